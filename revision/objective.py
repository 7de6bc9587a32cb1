"""What the search maximises: Perf, with guards against fitting a small sample too well."""

from dataclasses import dataclass

import numpy as np

from revision.exploration import open_states
from revision.forest import Forest
from revision.perf import perf
from revision.rulebase import Criteria
from revision.settings import BALANCE

_SUBTREES = 24
"""For each tree, on average."""
_SUBTREE_DEPTH = 5
_SUBTREE_SHARE = 0.7
_CHANGE_COST = 0.01
"""For each weight or criterion that differs from the initial one, as a share of the balance."""
_DEFECT_COST = 0.1
"""For a walk that ends with a defect. A small sample shows few of them, so each must count for much."""
_SHORTFALL_COST = 10.0
"""For each unit of satisfaction below the floor: steep, but a search may cross it."""

RESULT = np.dtype([("satisfaction", np.float64), ("states", np.int32), ("defective", np.bool_)], align=True)


def draw_subtrees(forest: Forest, criteria: Criteria, rng: np.random.Generator) -> np.ndarray:
    """States near the roots to start further walks from, with an equal chance for each tree and depth.

    Good rules pass few of a tree's states, so walks from the roots alone never meet most of the
    situations that other instances will bring, and would turn off the actions that those need.
    """
    states = np.flatnonzero(
        open_states(forest, criteria) & (forest.depth > 0) & (forest.depth <= _SUBTREE_DEPTH)
    )
    if len(states) <= _SUBTREES * len(forest):
        return states
    chance = forest.share_of_level(states)
    return np.sort(rng.choice(states, _SUBTREES * len(forest), replace=False, p=chance / chance.sum()))


@dataclass(frozen=True)
class Objective:
    """Scores the `RESULT`s along the last axis: first those of walks from the roots, then from subtrees."""

    roots: int
    balance: float = BALANCE
    floor: float = 0.0
    """The least mean satisfaction, from the roots, that is acceptable."""

    def score(self, results: np.ndarray, changes: np.ndarray) -> np.ndarray:
        value = self._worth(results[..., : self.roots])
        if results.shape[-1] > self.roots:
            value = value + _SUBTREE_SHARE * (self._worth(results[..., self.roots :]) - value)
        return value - _CHANGE_COST * self.balance * changes - _SHORTFALL_COST * self.shortfall(results)

    def shortfall(self, results: np.ndarray) -> np.ndarray:
        return np.maximum(self.floor - results["satisfaction"][..., : self.roots].mean(axis=-1), 0)

    def _worth(self, results: np.ndarray) -> np.ndarray:
        defects = results["defective"].mean(axis=-1)
        return perf(results["satisfaction"], results["states"], self.balance) - _DEFECT_COST * defects
