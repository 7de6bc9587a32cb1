"""The gain that chance gives, against which every concept is tested (the "random gain" of Figure 1).

Each estimate shuffles the real votes within each subspace, so it has the real sizes, ties and gaps. The
threshold is the highest of `trials` shuffles, which noise beats once in `trials + 1`.
"""

import math
from collections.abc import Callable

import numpy as np
from numba import njit

from encoding.errors import EncodingError
from encoding.gain import Halves

Search = Callable[[Halves, np.random.Generator], np.ndarray]


def trials_for(significance: float) -> int:
    """How many shuffles it takes for noise to pass with this probability."""
    if not 0.0001 <= significance <= 0.5:
        raise EncodingError(f"The significance must lie between 0.0001 and 0.5, not {significance}.")
    return math.ceil(1 / significance - 1e-9) - 1


def searched_by_chance(halves: Halves, search: Search, trials: int, rng: np.random.Generator) -> np.ndarray:
    """The information that a search finds in each of some random domains shaped like this subspace.

    Each function is shuffled on its own, which leaves the functions nothing in common.
    """
    shuffled = Halves(halves.good.copy(), halves.bad.copy(), halves.subspaces)
    found = np.empty(trials)
    for trial in range(trials):
        _shuffle_columns(shuffled.good, shuffled.bad, rng)
        found[trial] = shuffled.information(search(shuffled, rng)[:, None]).item()
    return found


def held_out_by_chance(
    halves: Halves, concept: np.ndarray, trials: int, rng: np.random.Generator
) -> np.ndarray:
    """The information, by subspace and trial, of random concepts as large as one fitted on other samples.

    That is all that a concept fitted on a random domain is worth on new samples, whatever its class. The
    functions stay together, so that near copies of one function do not count as many witnesses.
    """
    shuffled = np.repeat(concept[:, None], trials, axis=1)
    for rows in halves.subspaces:
        shuffled[rows] = rng.permuted(shuffled[rows], axis=0)
    return halves.information(shuffled)


@njit(cache=True)
def _shuffle_columns(good: np.ndarray, bad: np.ndarray, rng: np.random.Generator) -> None:
    for row in range(1, len(good)):
        for f in range(good.shape[1]):
            other = int(rng.random() * (row + 1))
            good[row, f], good[other, f] = good[other, f], good[row, f]
            bad[row, f], bad[other, f] = bad[other, f], bad[row, f]
