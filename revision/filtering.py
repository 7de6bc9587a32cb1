"""Judge moves from the examples before testing them: steps 2 to 4 of Taillandier's section 3.3.2."""

from typing import NamedTuple

import numpy as np

from revision.forest import NONE


class Confusion(NamedTuple):
    """For each area, how its examples' priorities compare with the ideal ones."""

    true_positives: np.ndarray
    false_positives: np.ndarray
    true_negatives: np.ndarray
    false_negatives: np.ndarray


class MoveFilter:
    def __init__(self, area: np.ndarray, ideal: np.ndarray, area_count: int) -> None:
        """For each example: its `area` for each action, and the `ideal` action to give priority."""
        on_best_path = ideal != NONE
        examples = np.column_stack([area, ideal])[on_best_path]
        distinct, self._repeats = np.unique(examples, axis=0, return_counts=True)
        self._area = distinct[:, :-1]
        self._should = distinct[:, -1:] == np.arange(area.shape[1])
        self._shares = np.zeros((area_count, area_count), np.bool_)
        self._shares[self._area[:, :, None], self._area[:, None, :]] = True
        np.fill_diagonal(self._shares, False)

    def confusion(self, weights: np.ndarray) -> Confusion:
        """Step 2. The action that has priority is the one that the cycle would try first, if any."""
        proposed = weights[self._area]
        has = (proposed.argmax(axis=1)[:, None] == np.arange(proposed.shape[1])) & (proposed > 0)
        should = self._should

        def count(cases: np.ndarray) -> np.ndarray:
            return np.bincount(self._area.ravel(), (cases * self._repeats[:, None]).ravel(), len(weights))

        return Confusion(
            count(has & should), count(has & ~should), count(~has & ~should), count(~has & should)
        )

    def quality(self, weights: np.ndarray, moved: np.ndarray, to: np.ndarray) -> np.ndarray:
        """Step 3: the mean mark, weighted by importance, of each move of one area to a new weight.

        An area with no example of the kind that its mark needs has no importance. Where no area has
        any, the quality is infinite: the examples give no reason to drop the move.
        """
        tpos, fpos, tneg, fneg = self.confusion(weights)
        before, after = weights[moved, None], to[:, None]
        direct, indirect = moved[:, None] == np.arange(len(weights)), self._shares[moved]
        a = direct & (before < after)
        b = direct & (before > after)
        c = indirect & (weights > after) & (weights <= before)
        d = indirect & (weights < after) & (weights >= before)
        # A mark times its importance is the mark's numerator.
        marks = (a | c) @ fneg + (b | d) @ fpos
        importance = (a | c) @ (fneg + tneg) + (b | d) @ (fpos + tpos)
        return np.divide(marks, importance, out=np.full(len(moved), np.inf), where=importance > 0)

    def keeps(self, weights: np.ndarray, moved: np.ndarray, to: np.ndarray, coefficient: float) -> np.ndarray:
        """Step 4."""
        return self.quality(weights, moved, to) > coefficient
