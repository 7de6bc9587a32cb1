"""State trees as flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from revision.areas import Areas
from revision.problem import Schema
from revision.rulebase import Rule, RuleBase

NONE = -1
"""The parent and the action of a root, and a child that has not been computed."""


@dataclass(frozen=True, eq=False)
class Forest:
    """One tree for each instance, one row for each state.

    A state comes after its parent, and roots come in the order of their trees. In the forest of a
    single run, each tree's states are in the order in which they were visited.
    """

    schema: Schema
    tree: np.ndarray
    parent: np.ndarray
    action: np.ndarray
    """The place in the schema of the action that made each state."""
    satisfaction: np.ndarray
    measures: np.ndarray

    def __len__(self) -> int:
        return len(self.roots)

    @cached_property
    def roots(self) -> np.ndarray:
        return np.flatnonzero(self.parent == NONE)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of states in each tree."""
        return np.bincount(self.tree, minlength=len(self))

    @cached_property
    def depth(self) -> np.ndarray:
        """The number of actions that lead to each state."""
        depth = np.zeros(len(self.parent), np.int32)
        states, above = np.arange(len(depth)), self.parent
        while (deeper := above != NONE).any():
            states, above = states[deeper], self.parent[above[deeper]]
            depth[states] += 1
        return depth

    def level(self, states: np.ndarray) -> np.ndarray:
        """A number that states share if they have the same tree and depth, and that sorts by these."""
        return self.tree[states].astype(np.int64) * len(self.tree) + self.depth[states]

    def share_of_level(self, states: np.ndarray) -> np.ndarray:
        """A weight for each of these states, that sums to 1 for each depth of each tree."""
        _, level, width = np.unique(self.level(states), return_inverse=True, return_counts=True)
        return 1 / width[level]

    def path(self, state: int) -> list[int]:
        """The states from the root down to this one."""
        path = [int(state)]
        while self.parent[path[-1]] != NONE:
            path.append(int(self.parent[path[-1]]))
        return path[::-1]

    def chosen_by(self, rules: RuleBase, states: np.ndarray) -> list[Rule | None]:
        """The rule that proposed the action that made each state, or None for a root."""
        areas = Areas.of(rules)
        found = areas.locate(self.measures[self.parent[states]])
        return [
            None if action == NONE else areas.rules[row[action]]
            for row, action in zip(found, self.action[states], strict=True)
        ]

    def take(self, trees: np.ndarray) -> "Forest":
        """These distinct trees, numbered in the order given."""
        new_tree = np.full(len(self), NONE, np.int32)
        new_tree[trees] = np.arange(len(trees))
        tree = new_tree[self.tree]
        kept = np.flatnonzero(tree != NONE)
        kept = kept[np.argsort(tree[kept], kind="stable")]
        new_state = np.full(len(tree) + 1, NONE, np.int32)  # The extra place maps NONE to itself.
        new_state[kept] = np.arange(len(kept))
        parent = new_state[self.parent[kept]]
        return Forest(
            self.schema, tree[kept], parent, self.action[kept], self.satisfaction[kept], self.measures[kept]
        )


def concatenate(forests: Sequence[Forest]) -> Forest:
    """The trees of one or more forests of the same schema, numbered on from one to the next."""
    trees, parents, first_tree, first_state = [], [], 0, 0
    for forest in forests:
        trees.append(forest.tree + first_tree)
        parents.append(np.where(forest.parent == NONE, NONE, forest.parent + first_state))
        first_tree += len(forest)
        first_state += len(forest.parent)
    return Forest(
        forests[0].schema,
        np.concatenate(trees),
        np.concatenate(parents),
        np.concatenate([forest.action for forest in forests]),
        np.concatenate([forest.satisfaction for forest in forests]),
        np.concatenate([forest.measures for forest in forests]),
    )
