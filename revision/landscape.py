"""The space of rule bases that the local search moves through, scored by replay."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from revision import walker
from revision.areas import Areas
from revision.cycle import Cycle, Progress
from revision.filtering import MoveFilter
from revision.forest import NONE
from revision.objective import RESULT, Objective
from revision.perf import Outcome
from revision.rulebase import MAX_WEIGHT, Criteria
from revision.settings import BALANCE
from revision.space import StateSpace

LADDERS: Mapping[str, Sequence[float]] = {
    "min_gain": (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05),
    "satisfaction": (0.9, 0.95, 0.97, 0.98, 0.99, 0.995),
    "max_states": (20, 30, 50, 100, 200),  # Any lower would cut off the hard instances that a sample lacks.
    "patience": (0, 1, 2, 3, 4, 6, 8, 12, 20),
    "patience_above": (0.0, 0.5, 0.6, 0.7, 0.8, 0.9),
}
"""The values that each criterion may take, besides its initial one."""


class Point(NamedTuple):
    """A step of the convergence curve: the best rule base after so many were tested, from the roots."""

    tested: int
    perf: float
    satisfaction: float
    states: float


class Replays(NamedTuple):
    """One value for each walk."""

    satisfaction: np.ndarray
    states: np.ndarray
    best: np.ndarray
    finished: np.ndarray
    """False where a walk left the logged trees and nothing could compute the state that it needed.
    The figures are then the worst that the walk could end with: its best so far, and its cap."""


def replay(
    cycle: Cycle,
    candidates: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
    criteria: Sequence[Criteria],
    consulted: np.ndarray | None = None,
) -> Replays:
    """Walk from each of these states under the candidate beside it."""
    space = cycle.space
    walks = walker.start(candidates, starts)
    cycle.run(walks, weights, criteria, grow=space.problem is not None, consulted=consulted)
    finished = walks["wanted"] == NONE
    caps = np.array([own.max_states for own in criteria])[candidates]
    states, best = np.where(finished, walks["visited"], caps), walks["best"]
    return Replays(space.satisfaction[best], states, best, finished)


class Landscape:
    """A current solution, its neighbours and the best solution tested so far.

    A solution has one setting for each variable: first the areas' weights, then each criterion's
    place on its ladder. A move is a row of (variable, setting).
    """

    def __init__(
        self,
        space: StateSpace,
        areas: Areas,
        criteria: Criteria,
        *,
        budget: int,
        ladders: Mapping[str, Sequence[float]] = LADDERS,
        move_filter: MoveFilter | None = None,
        coefficient: float = 0.0,
        filtered_share: float = 1.0,
        balance: float = BALANCE,
        max_loss: float = 1.0,
        subtrees: np.ndarray | None = None,
        defects: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.budget, self.coefficient, self.move_filter = budget, coefficient, move_filter
        self._filter_until = filtered_share * budget
        self._cycle, self._areas = Cycle(space, areas), len(areas)
        self._objective, self._progress = Objective(len(space), balance), progress
        self._defects = [space.schema.measures.index(defects)] if defects else []
        self._starts = space.roots if subtrees is None else np.concatenate([space.roots, subtrees])
        self._ladders = [sorted({own, *ladders.get(name, ())}) for name, own in criteria._asdict().items()]
        settings = [MAX_WEIGHT + 1] * len(areas) + [len(ladder) for ladder in self._ladders]
        self._all_moves = np.array([(v, s) for v, count in enumerate(settings) for s in range(count)])
        rungs = [ladder.index(own) for ladder, own in zip(self._ladders, criteria, strict=True)]
        self.initial = np.array([*areas.weights, *rungs], np.int8)
        self.restart(self.initial)
        floor = self._results["satisfaction"][: len(space)].mean() - max_loss
        self._objective = replace(self._objective, floor=floor)
        self.tested = 0
        self.best, self.best_value = self.current, self.value
        self.history = [self._point(0, self._results)]

    @property
    def exhausted(self) -> bool:
        return self.tested >= self.budget

    def criteria(self, solution: np.ndarray) -> Criteria:
        rungs = solution[self._areas :].tolist()
        return Criteria._make(ladder[rung] for ladder, rung in zip(self._ladders, rungs, strict=True))

    def moves(self) -> np.ndarray:
        """The moves from the current solution that can change a walk and that pass the filter."""
        variable, setting = self._all_moves.T
        moves = self._all_moves[(self.current[variable] != setting) & self._depends[variable].any(axis=1)]
        if self.move_filter is None or self.tested >= self._filter_until:
            return moves
        kept = moves[:, 0] >= self._areas  # The examples say nothing about criteria.
        variable, setting = moves[~kept].T
        kept[~kept] = self.move_filter.keeps(self.current[: self._areas], variable, setting, self.coefficient)
        if not kept.any() and self._filter_until < self.budget:
            self._filter_until = self.tested
            return moves
        return moves[kept]

    def test(self, moves: np.ndarray) -> np.ndarray:
        """The value of the solution that each move leads to. Only the walks that it can change are redone."""
        solutions = np.tile(self.current, (len(moves), 1))
        solutions[np.arange(len(moves)), moves[:, 0]] = moves[:, 1]
        results = np.tile(self._results, (len(moves), 1))
        redone = np.nonzero(self._depends[moves[:, 0]])
        results[redone] = self._replay(solutions, *redone)
        values = self._value(solutions, results)
        for index in np.flatnonzero(values > self.best_value).tolist():
            if values[index] > self.best_value and not self._objective.shortfall(results[index]):
                self.best, self.best_value = solutions[index], values[index]
                self.history.append(self._point(self.tested + index + 1, results[index]))
        self.tested += len(moves)
        if self._progress:
            self._progress(min(self.tested, self.budget), self.budget)
        return values

    def go(self, move: np.ndarray) -> None:
        solution = self.current.copy()
        solution[move[0]] = move[1]
        self.restart(solution)

    def restart(self, solution: np.ndarray) -> None:
        """Make any solution the current one."""
        walks = np.arange(len(self._starts))
        consulted = np.zeros((len(walks), len(solution)), np.bool_)
        consulted[:, self._areas :] = True
        self._results = self._replay(solution[None], np.zeros_like(walks), walks, consulted)
        self._depends = np.ascontiguousarray(consulted.T)
        self.current, self.value = solution, float(self._value(solution, self._results))

    def _replay(
        self,
        solutions: np.ndarray,
        candidates: np.ndarray,
        walks: np.ndarray,
        consulted: np.ndarray | None = None,
    ) -> np.ndarray:
        criteria = [self.criteria(solution) for solution in solutions]
        found = replay(self._cycle, candidates, self._starts[walks], solutions, criteria, consulted)
        results = np.empty(len(walks), RESULT)
        results["satisfaction"], results["states"] = found.satisfaction, found.states
        results["defective"] = self._cycle.space.measures[found.best[:, None], self._defects].any(axis=1)
        return results

    def _value(self, solutions: np.ndarray, results: np.ndarray) -> np.ndarray:
        return self._objective.score(results, (solutions != self.initial).sum(axis=-1))

    def _point(self, tested: int, results: np.ndarray) -> Point:
        own = results[: self._objective.roots]
        outcome = Outcome(own["satisfaction"], own["states"], self._objective.balance)
        return Point(tested, **outcome.summary())
