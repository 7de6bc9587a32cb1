"""Ways to sample a domain that is too large to list (section 6)."""

import numpy as np

from encoding.codes import RuleEncoding
from encoding.domains import Domain
from encoding.genetic import NaturalEncoding, evolve

DRAWS_PER_CODE = 96
SHORTEST_TRAJECTORY = 100


def trajectories(domain: Domain, count: int, rng: np.random.Generator) -> np.ndarray:
    """About `count` solutions that the genetic algorithm visits, in one run on each function."""
    names = rng.permutation(list(domain.functions))[: max(count // SHORTEST_TRAJECTORY, 1)].tolist()
    natural = NaturalEncoding(domain.space)
    runs = [
        evolve(domain.only([name]), natural, budget=count // len(names), seed=int(rng.integers(2**63)))
        for name in names
    ]
    return domain.space.levels(np.concatenate([run.solutions for run in runs]))


def from_codes(encoding: RuleEncoding, count: int, rng: np.random.Generator) -> np.ndarray:
    """About `count` solutions from a few of the subspaces found so far, however many there are.

    Subspaces are picked in proportion to their size or, in a focused extraction, among the promising ones.
    """
    picks = max(count // DRAWS_PER_CODE, 1)
    if encoding.focused:
        starts = encoding.nearest(encoding.promising_codes(picks, rng), rng)
    else:
        starts = encoding.space.draw(picks, rng)
    return encoding.siblings(starts, count // picks, rng, len(encoding))
