"""Which variables matter to every function of a domain, and which only to some."""

from dataclasses import dataclass

import numpy as np

from encoding.chance import trials_for
from encoding.gain import ROUNDING, VOTES, Halves
from encoding.samples import Samples

# The median alone would miss a variable that turns bad solutions into disasters, or good ones into the best.
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True)
class Influence:
    """The condition on one variable that gains most, and what it does for each function."""

    variable: str
    condition: int  # An index into the conditions of the space.
    effects: dict[str, float]  # What meeting it adds to fitness, by least squares beside the other variables.
    matters_in: list[str]  # The functions for which it gains more than chance.

    @property
    def reach(self) -> str:
        """One of "everywhere" (all functions, the same way), "local" and "nowhere"."""
        if not self.matters_in:
            return "nowhere"
        same_way = len({effect > 0 for effect in self.effects.values()}) == 1
        return "everywhere" if same_way and len(self.matters_in) == len(self.effects) else "local"


def influence(samples: Samples, *, significance: float = 0.01, seed: int = 0) -> list[Influence]:
    """Test each variable on each function, and list the variables by their mean gain, highest first.

    The gain of chance is the highest over all variables and functions, so `significance` is the probability
    that noise puts anything at all in the result.
    """
    samples = samples.distinct()
    features = samples.space.features(samples.levels)
    functions = [_cut_at_quantiles(fitness) for fitness in samples.fitness.T]

    def gains_of(concepts: np.ndarray) -> np.ndarray:
        return np.array([halves.gain(concepts) for halves in functions])

    rng = np.random.default_rng(seed)
    chance = max(gains_of(rng.permutation(features)).max(initial=0) for _ in range(trials_for(significance)))
    gains = gains_of(features)
    best: dict[int, int] = {}
    for condition in np.argsort(-gains.sum(axis=0), kind="stable").tolist():
        best.setdefault(samples.space.conditions[condition].variable, condition)
    effects = np.array([_effects(features[:, list(best.values())], fitness) for fitness in samples.fitness.T])
    return [
        Influence(
            variable=samples.space.variables[variable].name,
            condition=condition,
            effects=dict(zip(samples.names, own.tolist(), strict=True)),
            matters_in=np.array(samples.names)[gains[:, condition] > chance + ROUNDING].tolist(),
        )
        for (variable, condition), own in zip(best.items(), effects.T, strict=True)
    ]


def _cut_at_quantiles(fitness: np.ndarray) -> Halves:
    """Votes with a column for each quantile, in which the solutions above it are the good ones."""
    known = ~np.isnan(fitness)
    cuts = np.quantile(fitness[known] if known.any() else [0], QUANTILES, method="lower")
    good, bad = VOTES * (fitness[:, None] > cuts), VOTES * (fitness[:, None] <= cuts)
    return Halves(good.astype(np.uint8), bad.astype(np.uint8), [np.arange(len(fitness))])


def _effects(features: np.ndarray, fitness: np.ndarray) -> np.ndarray:
    finite = np.isfinite(fitness)
    return np.linalg.lstsq(np.column_stack([features, finite])[finite] * 1.0, fitness[finite])[0][:-1]
