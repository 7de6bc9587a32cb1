"""The action cycle of Taillandier's section 2.1, compiled. Live runs and replays both go through it.

A walk needs no stack. It holds the state that it stands on and the last action that it tried there,
and the trees hold the way back, so it can pause wherever a child is missing.
"""

import numpy as np
from numba import njit

from revision.forest import NONE
from revision.rulebase import MAX_WEIGHT, Criteria

WALK = np.dtype(
    [
        ("candidate", np.int32),  # The row of weights and criteria that guides the walk.
        ("root", np.int32),  # Of a tree, or of a subtree that the walk takes for one.
        ("state", np.int32),
        ("tried", np.int32),
        ("wanted", np.int32),  # The action whose result is missing, or NONE once the walk has ended.
        ("best", np.int32),
        ("visited", np.int32),
        ("fruitless", np.int32),  # States in a row that did not beat the best.
    ]
)
CRITERIA = np.dtype([(name, np.float64) for name in Criteria._fields])

# So that a gain of exactly `min_gain`, such as 0.305 - 0.3, is not lost to rounding.
_ROUNDING = 1e-12


def start(candidates: np.ndarray, roots: np.ndarray) -> np.ndarray:
    walks = np.zeros(len(roots), WALK)
    walks["candidate"], walks["tried"], walks["visited"] = candidates, NONE, 1
    walks["root"] = walks["state"] = walks["best"] = roots
    return walks


@njit(cache=True)
def is_valid(gain: np.ndarray, min_gain: float) -> np.ndarray:
    return (gain > 0) & (gain >= min_gain - _ROUNDING)


@njit(cache=True)
def _has_ended(walk: np.void, best_satisfaction: float, criteria: np.void) -> bool:
    return (
        best_satisfaction >= criteria["satisfaction"]
        or walk["visited"] >= criteria["max_states"]
        or (0 < criteria["patience"] <= walk["fruitless"] and best_satisfaction >= criteria["patience_above"])
    )


@njit(cache=True, inline="always")
def _next_action(area: np.ndarray, weights: np.ndarray, walk: np.void) -> int:
    """The action after the last one tried, by falling weight and then in the schema's order."""
    state, candidate, tried = walk["state"], walk["candidate"], walk["tried"]
    ceiling = MAX_WEIGHT + 1 if tried == NONE else weights[candidate, area[state, tried]]
    chosen, highest = NONE, 0
    for action in range(area.shape[1]):
        weight = weights[candidate, area[state, action]]
        if highest < weight < ceiling + (action > tried):
            chosen, highest = action, weight
    return chosen


@njit(cache=True, nogil=True)
def advance(
    walks: np.ndarray,
    active: np.ndarray,
    parent: np.ndarray,
    made_by: np.ndarray,
    child: np.ndarray,
    satisfaction: np.ndarray,
    area: np.ndarray,
    weights: np.ndarray,
    criteria: np.ndarray,
    consulted: np.ndarray,
) -> None:
    """Take each active walk to its end, or to the first child that is missing.

    If `consulted` has rows, each walk marks in its own the areas whose weights it read.
    """
    for index in active:
        walk = walks[index]
        own_criteria = criteria[walk["candidate"]]
        walk["wanted"] = NONE
        while not _has_ended(walk, satisfaction[walk["best"]], own_criteria):
            state = walk["state"]
            if len(consulted) and walk["tried"] == NONE:
                for action in range(area.shape[1]):
                    consulted[index, area[state, action]] = True
            action = _next_action(area, weights, walk)
            if action == NONE:
                if state == walk["root"]:
                    break
                walk["state"], walk["tried"] = parent[state], made_by[state]
                continue
            reached = child[state, action]
            if reached == NONE:
                walk["wanted"] = action
                break
            walk["visited"] += 1
            walk["fruitless"] += 1
            if satisfaction[reached] > satisfaction[walk["best"]]:
                walk["best"], walk["fruitless"] = reached, 0
            if is_valid(satisfaction[reached] - satisfaction[state], own_criteria["min_gain"]):
                walk["state"], walk["tried"] = reached, NONE
            else:
                walk["tried"] = action
