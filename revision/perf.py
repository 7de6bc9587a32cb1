"""Perf, the one figure that ranks rule bases, and paired comparisons of what they achieve."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from revision.settings import BALANCE


def perf(satisfaction: np.ndarray, states: np.ndarray, balance: float = BALANCE) -> np.ndarray:
    """Mean satisfaction less `balance` for each doubling of the mean states, along the last axis."""
    return satisfaction.mean(axis=-1) - balance * np.log2(states.mean(axis=-1))


class Interval(NamedTuple):
    """An estimate with its 95% confidence interval."""

    estimate: float
    low: float
    high: float


class Difference(NamedTuple):
    satisfaction: Interval
    states: Interval
    perf: Interval


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one rule base achieves on each of a set of instances."""

    satisfaction: np.ndarray
    states: np.ndarray
    balance: float = BALANCE

    @property
    def perf(self) -> float:
        return float(perf(self.satisfaction, self.states, self.balance))

    def summary(self) -> dict[str, float]:
        return {
            "satisfaction": float(self.satisfaction.mean()),
            "states": float(self.states.mean()),
            "perf": self.perf,
        }

    def __sub__(self, other: "Outcome") -> Difference:
        """Paired differences, on the same two or more instances."""
        satisfaction, states = self.satisfaction - other.satisfaction, self.states - other.states
        return Difference(
            _interval(satisfaction.mean(), satisfaction),
            _interval(states.mean(), states),
            _interval(self.perf - other.perf, self._influence() - other._influence()),
        )

    def _influence(self) -> np.ndarray:
        """Each instance's part in Perf, to first order (the delta method)."""
        return self.satisfaction - self.balance / math.log(2) * self.states / self.states.mean()


def _interval(estimate: float, differences: np.ndarray) -> Interval:
    from scipy.special import stdtrit

    count = len(differences)
    margin = stdtrit(count - 1, 0.975) * differences.std(ddof=1) / math.sqrt(count)
    return Interval(float(estimate), float(estimate - margin), float(estimate + margin))
