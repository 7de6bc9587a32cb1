"""Good halves and information gain (section 2.2).

A solution casts two votes for each function: both good if it is above the median of its subspace, both bad
if below, one of each if it equals the median, and none if its fitness is missing. So equal solutions are
treated alike, and every count is an integer whose x ln x can be looked up.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

VOTES = 2
# Gains closer than this, in nats, differ by rounding alone.
ROUNDING = 1e-9


@dataclass(frozen=True)
class Halves:
    """The good and bad votes of solutions (rows) for functions (columns), taken within each subspace."""

    good: np.ndarray
    bad: np.ndarray
    subspaces: list[np.ndarray]  # The rows of each.

    @classmethod
    def of(cls, fitness: np.ndarray, subspace: np.ndarray | None = None) -> "Halves":
        """Halve each subspace, given by a label for each row, or else the whole."""
        subspaces = rows_by_label(np.zeros(len(fitness)) if subspace is None else subspace)
        good = np.zeros(fitness.shape, np.uint8)
        known = ~np.isnan(fitness)
        functions = np.arange(fitness.shape[1])
        for rows in subspaces:
            values = fitness[rows]
            ranked, count = np.sort(values, axis=0), known[rows].sum(axis=0)
            lower, upper = ranked[(count - 1) // 2, functions], ranked[count // 2, functions]
            good[rows] = (values > lower).astype(np.uint8) + (values >= upper)
        return cls(good, (VOTES * known - good).astype(np.uint8), subspaces)

    def within(self, rows: np.ndarray) -> "Halves":
        """One of the subspaces on its own."""
        return Halves(self.good[rows], self.bad[rows], [np.arange(len(rows))])

    def among(self, chosen: np.ndarray) -> "Halves":
        """The chosen solutions alone, with the votes that they have among all."""
        position = np.cumsum(chosen) - 1
        subspaces = [position[rows[chosen[rows]]] for rows in self.subspaces]
        return Halves(self.good[chosen], self.bad[chosen], [rows for rows in subspaces if len(rows)])

    @cached_property
    def observations(self) -> int:
        """Known fitness values, or 1 if there is none. Information divided by this is gain."""
        return max(int(self.good.sum() + self.bad.sum()) // VOTES, 1)

    def information(self, concepts: np.ndarray) -> np.ndarray:
        """Nats that each concept (a column of memberships) tells in each subspace, over all functions."""
        order, starts, table = self._layout
        members = np.ascontiguousarray(concepts[order].T)
        return _information(self.good[order], self.bad[order], starts, members, table)

    def gain(self, concepts: np.ndarray) -> np.ndarray:
        """The conditional gain of each concept: the mean over functions and, by size, over subspaces.

        >>> halves = Halves.of(np.array([[1.0], [2.0], [3.0], [4.0]]))
        >>> halves.gain(np.array([[0, 0], [0, 1], [1, 1], [1, 0]], bool))
        array([0.69314718, 0.        ])
        """
        return self.information(concepts).sum(axis=0) / self.observations

    def centred(self) -> np.ndarray:
        """Good minus bad votes, less what is usual for the function in the subspace."""
        balance = self.good.astype(np.float32) - self.bad
        votes = (self.good + self.bad).astype(np.float32)
        for rows in self.subspaces:
            balance[rows] -= votes[rows] * balance[rows].sum(axis=0) / np.maximum(votes[rows].sum(axis=0), 1)
        return balance

    def lean(self, concept: np.ndarray) -> np.ndarray:
        """For each subspace and function, how much better than usual the members of a concept are."""
        balance = self.centred()
        sums = [balance[rows[concept[rows]]].sum(axis=0) for rows in self.subspaces]
        return np.array(sums).reshape(len(sums), self.good.shape[1])

    def agreement(self, concept: np.ndarray) -> float:
        """The share of functions for which the members of a concept are better than the rest."""
        return float((self.lean(concept).sum(axis=0) > 1e-3).mean())

    def misoriented(self, concept: np.ndarray) -> np.ndarray:
        """The subspaces in which to swap a concept for its complement, which gains the same.

        Afterwards a function that prefers the members in one subspace tends to prefer them in all, so that
        the union means one thing; and on the whole the members are the better side.
        """
        lean = self.lean(concept)
        along = lean @ np.linalg.svd(lean, full_matrices=False).Vh[0]
        swap = along < 0
        return swap if lean[~swap].sum() >= lean[swap].sum() else ~swap

    @cached_property
    def _layout(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sizes = [len(rows) for rows in self.subspaces]
        order = np.concatenate([np.empty(0, np.intp), *self.subspaces])
        return order, np.cumsum([0, *sizes]), x_ln_x(max(sizes, default=0))


def rows_by_label(labels: np.ndarray) -> list[np.ndarray]:
    """The rows that hold each distinct label, in the order of the labels."""
    order = np.argsort(labels, kind="stable")
    ranked = labels[order]
    return np.split(order, np.flatnonzero(ranked[1:] != ranked[:-1]) + 1) if len(order) else []


def x_ln_x(solutions: int) -> np.ndarray:
    """x ln x for every count of votes that this many solutions can cast, scaled to nats a solution."""
    votes = np.arange(VOTES * solutions + 1.0)
    return votes * np.log(np.maximum(votes, 1)) / VOTES


@njit(cache=True, inline="always")
def disorder(good: int, bad: int, table: np.ndarray) -> float:
    """The paper's |C| E(p) for a set with these votes."""
    # Unsigned indices spare Numba's check for negative ones.
    return table[np.uint32(good + bad)] - table[np.uint32(good)] - table[np.uint32(bad)]


@njit(cache=True)
def count_votes(votes: np.ndarray, members: np.ndarray, totals: np.ndarray) -> None:
    """Set `totals` to the votes of the members, for each function."""
    totals[:] = 0
    for row in range(len(members)):
        if members[row]:
            for function in range(len(totals)):
                totals[function] += votes[row, function]


@njit(cache=True)
def _information(
    good: np.ndarray, bad: np.ndarray, starts: np.ndarray, concepts: np.ndarray, table: np.ndarray
) -> np.ndarray:
    information = np.zeros((len(starts) - 1, len(concepts)))
    counts = np.empty((4, good.shape[1]), np.int32)
    all_good, all_bad, good_in, bad_in = counts[0], counts[1], counts[2], counts[3]
    for subspace in range(len(starts) - 1):
        first, last = starts[subspace], starts[subspace + 1]
        everyone = np.ones(last - first, np.bool_)
        count_votes(good[first:last], everyone, all_good)
        count_votes(bad[first:last], everyone, all_bad)
        for concept in range(len(concepts)):
            count_votes(good[first:last], concepts[concept][first:last], good_in)
            count_votes(bad[first:last], concepts[concept][first:last], bad_in)
            told = 0.0
            for f in range(good.shape[1]):
                told += disorder(all_good[f], all_bad[f], table) - disorder(good_in[f], bad_in[f], table)
                told -= disorder(all_good[f] - good_in[f], all_bad[f] - bad_in[f], table)
            information[subspace, concept] = max(told, 0.0)
    return information
