"""Run the action cycle on many instances at once, live or by replay."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from revision import walker
from revision.areas import Areas
from revision.errors import RevisionError
from revision.forest import NONE, Forest
from revision.problem import Problem
from revision.rulebase import Criteria, RuleBase
from revision.space import StateSpace, with_room

Progress = Callable[[int, int], None]
"""Told how much is done, and of what total."""

_NO_RECORD = np.empty((0, 0), np.bool_)


@dataclass(frozen=True, eq=False)
class Solution:
    """The best state found for each instance."""

    handle: np.ndarray
    satisfaction: np.ndarray
    states: np.ndarray
    """How many were visited, the root included."""
    best: np.ndarray
    """Its row in the forest."""
    forest: Forest
    handles: np.ndarray
    """The handle of every state in the forest."""


class Cycle:
    """Walks one state space under any weights of one set of areas."""

    def __init__(self, space: StateSpace, areas: Areas) -> None:
        if space.schema != areas.schema or list(space.schema.actions) != list(areas.schema.actions):
            raise RevisionError("the rules and the states do not have the same actions and measures")
        self.space = space
        self.areas = areas
        self._area = np.empty((0, len(space.schema.actions)), np.int32)
        self._located = 0

    def run(
        self,
        walks: np.ndarray,
        weights: np.ndarray,
        criteria: Sequence[Criteria],
        *,
        grow: bool = True,
        consulted: np.ndarray | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Finish these walks, each under its candidate's row of `weights` and `criteria`.

        The children that they wait for are computed together. Without `grow`, such walks stay unfinished.
        """
        space, table = self.space, np.array(list(criteria), walker.CRITERIA)
        active = np.arange(len(walks))
        while len(active):
            self._locate_new_states()
            trees = (space.parent, space.action, space.child, space.satisfaction, self._area)
            walker.advance(
                walks, active, *trees, weights, table, _NO_RECORD if consulted is None else consulted
            )
            if not grow:
                return
            active = active[walks["wanted"][active] != NONE]
            if progress:
                progress(len(walks) - len(active), len(walks))
            if len(active):
                space.grow(walks["state"][active], walks["wanted"][active])

    def _locate_new_states(self) -> None:
        start, end = self._located, self.space.size
        if start < end:
            self._area = with_room(self._area, start, end)
            self._area[start:end] = self.areas.locate(self.space.measures[start:end])
            self._located = end


def solve(
    problem: Problem | Forest | StateSpace, rules: RuleBase, *, progress: Progress | None = None
) -> Solution:
    """Search each instance depth first under the rules, and keep its best state.

    Given a forest, this is a replay, and raises `MissingStateError` if the rules leave the logged trees.
    Given a state space, it reuses the states that are there and adds those that it needs.
    """
    space = problem if isinstance(problem, StateSpace) else StateSpace(problem)
    areas = Areas.of(rules)
    walks = walker.start(np.zeros(len(space), np.int32), space.roots)
    Cycle(space, areas).run(walks, areas.weights[None], [rules.criteria], progress=progress)
    best, handles = walks["best"].copy(), space.handle[: space.size]
    return Solution(
        handles[best], space.satisfaction[best], walks["visited"].copy(), best, space.forest, handles
    )
