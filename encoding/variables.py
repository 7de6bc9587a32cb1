"""Which variables matter to every function of a domain, and which only to some."""

from dataclasses import dataclass

import numpy as np

from encoding.chance import trials_for
from encoding.gain import ROUNDING, Halves
from encoding.samples import Samples


@dataclass(frozen=True)
class Influence:
    """For each function, the gain of the best single condition on one variable."""

    variable: str
    gains: dict[str, float]
    random_gain: float
    directions: dict[str, int]  # 1 where later values are better, -1 where worse, 0 where chance explains it.

    @property
    def reach(self) -> str:
        """One of "everywhere" (all functions, the same way), "local" and "nowhere"."""
        directions = set(self.directions.values())
        return "nowhere" if directions == {0} else "everywhere" if len(directions) == 1 else "local"


def influence(samples: Samples, *, significance: float = 0.01, seed: int = 0) -> list[Influence]:
    """Test each variable on each function, and list the variables by their mean gain, highest first.

    The gain of chance is the highest over all variables and functions, so `significance` is the probability
    that noise puts anything at all in the result.
    """
    samples = samples.distinct()
    features = samples.space.features(samples.levels)
    functions = [Halves.of(samples.fitness[:, [column]]) for column in range(len(samples.names))]

    def gains_of(concepts: np.ndarray) -> np.ndarray:
        return np.array([halves.gain(concepts) for halves in functions])

    rng = np.random.default_rng(seed)
    chance = max(gains_of(rng.permutation(features)).max(initial=0) for _ in range(trials_for(significance)))
    gains = gains_of(features)
    leans = np.array([halves.centred()[:, 0] @ features for halves in functions])
    owners = np.array([condition.variable for condition in samples.space.conditions])

    found = []
    for variable in np.unique(owners):
        best = np.arange(len(functions)), np.where(owners == variable, gains, -1).argmax(axis=1)
        directions = np.sign(leans[best]).astype(int) * (gains[best] > chance + ROUNDING)
        found.append(
            Influence(
                samples.space.variables[variable].name,
                dict(zip(samples.names, gains[best].tolist(), strict=True)),
                float(chance),
                dict(zip(samples.names, directions.tolist(), strict=True)),
            )
        )
    return sorted(found, key=lambda entry: -sum(entry.gains.values()))
