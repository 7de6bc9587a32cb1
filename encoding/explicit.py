"""The next explicit concept: the union of the best concept of each subspace (section 2.2)."""

import numpy as np

from encoding.chance import Search, searched_by_chance
from encoding.codes import Encoding
from encoding.concepts import Concept, as_text
from encoding.gain import ROUNDING, Halves
from encoding.samples import Samples


def next_explicit_concept(
    encoding: Encoding, *, samples: Samples, search: Search, trials: int, rng: np.random.Generator
) -> Concept:
    """Search every subspace that the last concept made, and split those that beat chance on their own.

    A subspace that fails is random as far as can be told, so it stays whole for good (section 3).
    """
    codes = encoding.codes(samples.levels)
    wanted = np.flatnonzero(encoding.in_focus(codes))
    halves = Halves.of(samples.fitness[wanted], as_text(codes[wanted]))
    fresh = _just_split(codes)[wanted]

    members = np.zeros(len(wanted), bool)
    by_chance = np.zeros((len(halves.subspaces), trials))
    for subspace, rows in enumerate(halves.subspaces):
        if len(rows) > 1 and fresh[rows[0]]:
            members[rows] = search(halves.within(rows), rng)
            by_chance[subspace] = searched_by_chance(halves.within(rows), search, trials, rng)
    found = halves.information(members[:, None])[:, 0]

    def tested(subspaces: np.ndarray) -> tuple[float, float]:
        gain, chance = found[subspaces].sum(), by_chance[subspaces].sum(axis=0).max()
        return float(gain / halves.observations), float(chance / halves.observations)

    # The paper's test comes first: among many random subspaces, some pass on their own.
    whole = Concept(*tested(np.arange(len(found))), agreement=0.0)
    passed = found > by_chance.max(axis=1) + ROUNDING * halves.observations
    if not whole.beats_chance:
        return whole
    for rows, split in zip(halves.subspaces, passed, strict=True):
        members[rows] &= split
    for rows, swap in zip(halves.subspaces, halves.misoriented(members) & passed, strict=True):
        members[rows] ^= swap
    return Concept(*tested(passed), halves.agreement(members), members=tuple(wanted[members].tolist()))


def _just_split(codes: np.ndarray) -> np.ndarray:
    """Whether the last concept divided the subspace that each solution was in."""
    if not codes.shape[1]:
        return np.ones(len(codes), bool)
    before = as_text(codes[:, :-1])
    return np.isin(before, before[codes[:, -1]])
