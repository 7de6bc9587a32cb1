"""What the action cycle needs to know about the problem that it solves."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np


class States(NamedTuple):
    """A batch of states, one a row."""

    handle: np.ndarray
    """Integers that name the states to the problem, and mean nothing to the cycle."""
    satisfaction: np.ndarray
    """From 0 to 1."""
    measures: np.ndarray
    """Finite numbers, in one column for each of the schema's measures."""


@dataclass(frozen=True)
class Schema:
    """The vocabulary of a problem's rules."""

    measures: tuple[str, ...]
    actions: Mapping[str, tuple[str, ...]]
    """The measures that each action's rules may use. Actions of equal weight are tried in this order."""
    counts: frozenset[str] = frozenset()
    """The measures that are whole numbers from 0 up. Rules need say nothing of their other values."""


class Problem(Protocol):
    """A set of independent instances, each to be improved by a sequence of actions."""

    @property
    def schema(self) -> Schema: ...

    def roots(self) -> States:
        """The initial state of each instance."""

    def apply(self, action: str, parents: np.ndarray) -> States:
        """The state that `action` makes from each of these handles. Pure and deterministic."""
