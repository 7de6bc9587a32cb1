"""Best paths of trees and subtrees, and the examples that they give (Taillandier, section 3.2)."""

from dataclasses import dataclass

import numpy as np

from revision.exploration import open_states, valid_states
from revision.forest import NONE, Forest
from revision.rulebase import Criteria


def best_paths(forest: Forest) -> tuple[np.ndarray, np.ndarray]:
    """For each state, the best state of its subtree and the action that leads toward it.

    Of equally good states the nearest is the best, then the one reached by the earliest actions.
    A state that is the best of its own subtree has no such action.
    """
    best = np.arange(len(forest.parent))
    toward = np.full(len(best), NONE)
    for depth in range(forest.depth.max(initial=0), 0, -1):
        children = np.flatnonzero(forest.depth == depth)
        ends = best[children]
        children = children[
            np.lexsort((forest.action[children], forest.depth[ends], -forest.satisfaction[ends]))
        ]
        parents, first = np.unique(forest.parent[children], return_index=True)
        winners = children[first]
        better = forest.satisfaction[best[winners]] > forest.satisfaction[parents]
        best[parents[better]] = best[winners[better]]
        toward[parents[better]] = forest.action[winners[better]]
    return best, toward


def fewest_states(forest: Forest) -> np.ndarray:
    """The states on the shortest path to each tree's best state, both ends included."""
    return forest.depth[best_paths(forest)[0][forest.roots]] + 1


@dataclass(frozen=True, eq=False)
class Examples:
    """One row for each state from which the search went on."""

    measures: np.ndarray
    ideal: np.ndarray
    """The action that should have priority, or NONE where no action leads to anything better."""
    tried: np.ndarray
    """Whether each action's result is logged."""
    valid: np.ndarray
    """Whether each action gave a valid state."""
    weight: np.ndarray
    """Sums to 1 for each depth of each tree: a walk passes one state there, however wide the tree."""


def build_examples(forest: Forest, criteria: Criteria) -> Examples:
    made = forest.parent != NONE
    tried = np.zeros((len(made), len(forest.schema.actions)), np.bool_)
    valid = tried.copy()
    tried[forest.parent[made], forest.action[made]] = True
    valid[forest.parent[made], forest.action[made]] = valid_states(forest, criteria)[made]
    states = np.flatnonzero(tried.any(axis=1) & open_states(forest, criteria))
    ideal, weight = best_paths(forest)[1][states], forest.share_of_level(states)
    return Examples(forest.measures[states], ideal, tried[states], valid[states], weight)
