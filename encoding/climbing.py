"""Searches for the best explicit concept of one subspace: a truth value for each solution (section 4).

A split keeps the votes on each side for each function, so trying a move costs one pass over the functions
and none over the solutions. The searches lower the *disorder* of the split; what it loses is information.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from encoding.gain import ROUNDING, Halves, count_votes, disorder, x_ln_x

# The paper's 10,000 evaluations for 256 solutions.
EVALUATIONS_PER_SOLUTION = 10_000 / 256
SPECTRAL_STARTS = 8
SMOOTH_STEPS = 5
SHARP_STEPS = 5


class Split(NamedTuple):
    members: np.ndarray
    good: np.ndarray  # Votes outside (row 0) and inside (row 1), for each function.
    bad: np.ndarray


def hill_climb(halves: Halves, rng: np.random.Generator, evaluations: int | None = None) -> np.ndarray:
    """The paper's search: flip one solution at a time, and start afresh when no flip helps."""
    if evaluations is None:
        evaluations = round(EVALUATIONS_PER_SOLUTION * len(halves.good))
    return _multistart(halves.good, halves.bad, x_ln_x(len(halves.good)), evaluations, rng)


def spectral_climb(halves: Halves, rng: np.random.Generator) -> np.ndarray:
    """Rank the solutions along a leading singular vector of the votes, take the best cut, and climb.

    Small gains grow with the squares of the differences in votes across a split, which is what the singular
    vector maximises. Several may be nearly as strong, hence several starts of the power iteration.
    """
    return _spectral(halves.good, halves.bad, x_ln_x(len(halves.good)), rng)


SEARCHES = {"spectral": spectral_climb, "climber": hill_climb}


@njit(cache=True)
def _split(good: np.ndarray, bad: np.ndarray, members: np.ndarray) -> Split:
    split = Split(members, np.empty((2, good.shape[1]), np.int32), np.empty((2, good.shape[1]), np.int32))
    for side, chosen in enumerate((~members, members)):
        count_votes(good, chosen, split.good[side])
        count_votes(bad, chosen, split.bad[side])
    return split


@njit(cache=True, fastmath=True)
def _disorder_after(split: Split, good: np.ndarray, bad: np.ndarray, step: int, table: np.ndarray) -> float:
    """The disorder if a solution with these votes came in (step 1) or went out (-1), or as it is (0)."""
    total = 0.0
    for f in range(len(good)):
        total += disorder(split.good[0, f] - step * good[f], split.bad[0, f] - step * bad[f], table)
        total += disorder(split.good[1, f] + step * good[f], split.bad[1, f] + step * bad[f], table)
    return total


@njit(cache=True)
def _flip(split: Split, good: np.ndarray, bad: np.ndarray, solution: int) -> None:
    side = int(split.members[solution])
    split.members[solution] = not side
    for f in range(good.shape[1]):
        split.good[side, f] -= good[solution, f]
        split.good[1 - side, f] += good[solution, f]
        split.bad[side, f] -= bad[solution, f]
        split.bad[1 - side, f] += bad[solution, f]


@njit(cache=True)
def _climb(
    good: np.ndarray, bad: np.ndarray, members: np.ndarray, table: np.ndarray, budget: int
) -> tuple[float, int]:
    """Improve `members` in place until no flip helps. Gives the disorder and the evaluations spent."""
    split = _split(good, bad, members)
    current = _disorder_after(split, good[0], bad[0], 0, table)
    spent, failures = 1, 0
    while failures < len(members) and spent < budget:
        solution = spent % len(members)
        tried = _disorder_after(split, good[solution], bad[solution], -1 if members[solution] else 1, table)
        spent += 1
        failures += 1
        if tried < current - ROUNDING * good.size:
            _flip(split, good, bad, solution)
            current, failures = tried, 0
    return current, spent


@njit(cache=True)
def _multistart(
    good: np.ndarray, bad: np.ndarray, table: np.ndarray, budget: int, rng: np.random.Generator
) -> np.ndarray:
    best, least = np.zeros(len(good), np.bool_), np.inf
    while budget > 0:
        members = np.empty(len(good), np.bool_)
        for solution in range(len(good)):
            members[solution] = rng.random() < 0.5
        reached, spent = _climb(good, bad, members, table, budget)
        budget -= spent
        if reached < least:
            best, least = members, reached
    return best


@njit(cache=True, fastmath=True)
def _power_step(balance: np.ndarray, scores: np.ndarray, sharp: bool) -> float:
    """One power iteration on the scores or, if `sharp`, on their sides of the mean. Gives the strength."""
    solutions, functions = balance.shape
    weights = scores - scores.mean()
    if sharp:
        weights = np.sign(weights)
        weights -= weights.mean()
    scale = np.float32(1 / max(np.sqrt((weights * weights).sum()), 1e-6))
    loadings = np.zeros(functions, np.float32)
    for solution in range(solutions):
        weight = weights[solution] * scale
        for f in range(functions):
            loadings[f] += weight * balance[solution, f]
    for solution in range(solutions):
        score = np.float32(0)
        for f in range(functions):
            score += loadings[f] * balance[solution, f]
        scores[solution] = score
    return (loadings * loadings).sum()


@njit(cache=True)
def _best_cut(good: np.ndarray, bad: np.ndarray, scores: np.ndarray, table: np.ndarray) -> np.ndarray:
    """The best concept of the form "score at most t"."""
    split = _split(good, bad, np.zeros(len(good), np.bool_))
    cut, least = scores[0], np.inf
    for solution in np.argsort(scores):
        tried = _disorder_after(split, good[solution], bad[solution], 1, table)
        _flip(split, good, bad, solution)
        if tried < least:
            cut, least = scores[solution], tried
    return scores <= cut


@njit(cache=True)
def _spectral(good: np.ndarray, bad: np.ndarray, table: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    balance = good.astype(np.float32) - bad.astype(np.float32)
    best, strongest = np.zeros(len(good), np.float32), -1.0
    for _ in range(SPECTRAL_STARTS):
        scores = np.empty(len(good), np.float32)
        for solution in range(len(good)):
            scores[solution] = rng.random()
        for step in range(SMOOTH_STEPS + SHARP_STEPS):
            strength = _power_step(balance, scores, step >= SMOOTH_STEPS)
        if strength > strongest:
            best, strongest = scores, strength
    members = _best_cut(good, bad, best, table)
    _climb(good, bad, members, table, 1000 * len(good))
    return members
