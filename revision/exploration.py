"""The exploration stage: log every action from every valid state."""

import numpy as np

from revision.cycle import Progress
from revision.forest import NONE, Forest
from revision.rulebase import Criteria
from revision.settings import CAP
from revision.space import StateSpace
from revision.walker import is_valid


def explore(
    space: StateSpace, criteria: Criteria, *, cap: int = CAP, progress: Progress | None = None
) -> np.ndarray:
    """Grow each tree until it is full or has `cap` states, and say which are full.

    Each round expands the best open state at every depth of every tree. A tree that meets the cap
    then holds good paths from all its levels, where a depth-first search would hold one corner.
    Logged trees stay as they are.
    """
    while True:
        forest = space.forest
        missing = space.child[: space.size] == NONE
        unexpanded = np.flatnonzero(missing.any(axis=1) & open_states(forest, criteria))
        full = np.bincount(forest.tree[unexpanded], minlength=len(space)) == 0
        if progress:
            progress(int(np.where(full, cap, np.minimum(forest.sizes, cap)).sum()), cap * len(space))
        chosen = _best_at_each_depth(forest, unexpanded[forest.sizes[forest.tree[unexpanded]] < cap])
        if space.problem is None or not len(chosen):
            return full
        row, action = np.nonzero(missing[chosen])
        parent = chosen[row]
        tree = forest.tree[parent]
        fits = forest.sizes[tree] + np.arange(len(tree)) - np.searchsorted(tree, tree) < cap
        space.grow(parent[fits], action[fits])


def valid_states(forest: Forest, criteria: Criteria) -> np.ndarray:
    gain = forest.satisfaction - forest.satisfaction[forest.parent]
    return (forest.parent == NONE) | is_valid(gain, criteria.min_gain)


def open_states(forest: Forest, criteria: Criteria) -> np.ndarray:
    """The states from which the cycle would go on: valid, and not good enough to end it."""
    return valid_states(forest, criteria) & (forest.satisfaction < criteria.satisfaction)


def _best_at_each_depth(forest: Forest, states: np.ndarray) -> np.ndarray:
    """In order of tree and depth."""
    states = states[np.argsort(-forest.satisfaction[states], kind="stable")]
    return states[np.unique(forest.level(states), return_index=True)[1]]
