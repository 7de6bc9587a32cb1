"""From a code back to solutions, for concepts given by rules.

A code asks for several rules to hold or fail at once. A local search nearly always finds such a solution;
where it does not, an integer program finds one or proves that there is none. A random walk inside the
subspace then spreads the draws over it. All three move between the cells of each variable.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from encoding.concepts import Rule
from encoding.errors import EncodingError
from encoding.space import Space

SEARCH_STEPS_PER_CELL = 60
WALK_STEPS_PER_VARIABLE = 24
PROOF_SECONDS = 30


class Demands(NamedTuple):
    """Rules that must all hold: for each, the scores of the chosen cells must reach its need."""

    scores: np.ndarray  # By variable, cell and rule.
    needs: np.ndarray


class Inverter:
    """Finds and draws the solutions of one space that satisfy lists of rules."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._counts = np.array([len(variable.cells) - 1 for variable in space.variables])
        widest = self._counts.max()
        self._bounds = np.array(
            [
                np.pad(variable.cells, (0, widest + 1 - len(variable.cells)), "edge")
                for variable in space.variables
            ]
        )
        self._scores: dict[Rule, np.ndarray] = {}

    def demands(self, rules: Sequence[Rule], sides: Sequence[bool]) -> Demands:
        """That each rule holds, or fails where its side is false."""
        scores = np.zeros((len(rules), len(self._counts), self._counts.max()), np.int32)
        for index, rule in enumerate(rules):
            scores[index] = self._scores_of(rule)
        signs = np.where(sides, 1, -1).astype(np.int32)
        thresholds = np.array([rule.threshold for rule in rules], np.int32)
        needs = np.where(sides, thresholds, 1 - thresholds).astype(np.int32)
        return Demands(np.ascontiguousarray(scores.transpose(1, 2, 0) * signs), needs)

    def _scores_of(self, rule: Rule) -> np.ndarray:
        if rule not in self._scores:
            firsts = self._bounds[:, :-1]
            scores = self._scores[rule] = np.zeros(firsts.shape, np.int32)
            for condition, weight in zip(rule.conditions, rule.weights, strict=True):
                variable, low, high = self._space.conditions[condition]
                scores[variable, (low <= firsts[variable]) & (firsts[variable] <= high)] += weight
        return self._scores[rule]

    def cells(self, levels: np.ndarray) -> np.ndarray:
        """The cell of each variable of one solution."""
        return (self._bounds[:, 1:] <= levels[:, None]).sum(axis=1)

    def search(self, demands: Demands, cells: np.ndarray, rng: np.random.Generator) -> int:
        """Change `cells` to meet the demands in turn. Gives how many it met before one was too hard."""
        return _search(demands, self._bounds, cells, SEARCH_STEPS_PER_CELL * self._counts.sum(), rng)

    def solve(self, demands: Demands) -> np.ndarray | None:
        """Cells that meet the demands, or None if it is certain that none do."""
        from scipy.optimize import Bounds, LinearConstraint, milp
        from scipy.sparse import eye, kron

        variables, widest, _ = demands.scores.shape
        exists = np.arange(widest) < self._counts[:, None]
        result = milp(
            np.zeros(exists.size),
            integrality=1,
            bounds=Bounds(0, exists.ravel()),
            constraints=[
                LinearConstraint(kron(eye(variables), np.ones((1, widest))), 1, 1),
                LinearConstraint(demands.scores.reshape(exists.size, -1).T, demands.needs),
            ],
            options={"time_limit": PROOF_SECONDS},
        )
        if result.x is not None:
            return result.x.reshape(exists.shape).argmax(axis=1)
        if result.status != 2:  # SciPy's status for "infeasible".
            raise EncodingError(
                f"Could not tell within {PROOF_SECONDS} s whether any solution has this code."
            )
        return None

    def walk(self, demands: Demands, cells: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """The levels of solutions met on a random walk from `cells` that keeps to the demands."""
        return _walk(demands, self._bounds, cells, count, WALK_STEPS_PER_VARIABLE * len(cells), rng)


@njit(cache=True)
def _slack(demands: Demands, cells: np.ndarray) -> np.ndarray:
    slack = -demands.needs
    for variable, cell in enumerate(cells):
        for rule in range(len(slack)):
            slack[rule] += demands.scores[variable, cell, rule]
    return slack


@njit(cache=True, inline="always")
def _random_cell(bounds: np.ndarray, variable: int, rng: np.random.Generator) -> int:
    """A cell, with a chance in proportion to its levels."""
    level, cell = int(rng.random() * bounds[variable, -1]), 0
    while bounds[variable, cell + 1] <= level:
        cell += 1
    return cell


@njit(cache=True)
def _wander(
    demands: Demands,
    bounds: np.ndarray,
    cells: np.ndarray,
    slack: np.ndarray,
    kept: int,
    steps: int,
    rng: np.random.Generator,
) -> None:
    """Make random moves that keep the first `kept` demands met and the next, if any, no further off.

    Stops once that next demand is met. A move draws two variables anew, which lets it follow a thin slice
    such as "exactly 32 ones".
    """
    scores = demands.scores
    for _ in range(steps):
        if kept < len(slack) and slack[kept] >= 0:
            return
        one, other = int(rng.random() * len(cells)), int(rng.random() * len(cells))
        old_one, old_other = cells[one], cells[other]
        new_one = _random_cell(bounds, one, rng)
        new_other = old_other if other == one or rng.random() < 0.3 else _random_cell(bounds, other, rng)
        if new_one == old_one and new_other == old_other:
            continue
        for rule in range(min(kept + 1, len(slack))):
            change = scores[one, new_one, rule] - scores[one, old_one, rule]
            change += scores[other, new_other, rule] - scores[other, old_other, rule]
            if change < 0 and slack[rule] + change < 0:
                break
        else:
            for rule in range(len(slack)):
                slack[rule] += scores[one, new_one, rule] - scores[one, old_one, rule]
                slack[rule] += scores[other, new_other, rule] - scores[other, old_other, rule]
            cells[other] = new_other
            cells[one] = new_one


@njit(cache=True)
def _search(
    demands: Demands, bounds: np.ndarray, cells: np.ndarray, steps: int, rng: np.random.Generator
) -> int:
    slack = _slack(demands, cells)
    for rule in range(len(slack)):
        _wander(demands, bounds, cells, slack, rule, steps, rng)
        if slack[rule] < 0:
            return rule
    return len(slack)


@njit(cache=True)
def _walk(
    demands: Demands, bounds: np.ndarray, cells: np.ndarray, count: int, steps: int, rng: np.random.Generator
) -> np.ndarray:
    slack = _slack(demands, cells)
    levels = np.empty((count, len(cells)), np.int32)
    for draw in range(count):
        _wander(demands, bounds, cells, slack, len(slack), steps, rng)
        for variable, cell in enumerate(cells):
            first, beyond = bounds[variable, cell], bounds[variable, cell + 1]
            levels[draw, variable] = first + int(rng.random() * (beyond - first))
    return levels
