"""The settings of a revision. Imports nothing heavy, so that a command line can show the defaults."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from revision.errors import RevisionError

SAMPLE = 50
LEAST_SAMPLE = 10
LEAST_HELD_OUT = 10
CAP = 1000
LEAVES = 8
FILTER = 0.1
BALANCE = 0.005
"""In Taillandier's Table 1, the expert's rules gain this much Perf from halving the states alone."""

_LIMITS = {
    "sample": (LEAST_SAMPLE, 10_000),
    "held_out": (LEAST_HELD_OUT, 100_000),
    "cap": (10, 100_000),
    "leaves": (1, 32),
    "filter": (0, 1),
    "filtered_share": (0, 1),
    "budget": (1, 10_000_000),
    "balance": (0, 1),
    "max_loss": (0, 1),
    "seed": (0, math.inf),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    sample: int | None = None
    """Instances to learn from. By default 50, or two thirds of them if that is fewer."""
    held_out: int = 200
    """The most other instances to check the result on."""
    cap: int = CAP
    """The most states to explore in one tree."""
    leaves: int = LEAVES
    """The most areas to learn for one action, before they are cut by its initial rules."""
    filter: float | None = FILTER
    """The filtering coefficient, or None for no filter."""
    filtered_share: float = 0.4
    """The first part of the budget, in which the filter applies. The rest finds what it has hidden."""
    weights_only: bool = False
    """Keep the validity and ending criteria as they are."""
    method: str | Callable[..., None] = "tabu"
    """A name in `revision.search.METHODS`, or any `SearchMethod`."""
    budget: int = 8000
    """Rule bases to test."""
    balance: float = BALANCE
    """The satisfaction that halving the states is worth in Perf."""
    max_loss: float | None = None
    """The most mean satisfaction that the search may give up on the sample, whatever it saves.

    By default 0.005 for weights alone, and 0.002 with the criteria, which fit a sample more closely."""
    subtrees: bool = True
    """Also score rules on walks that start inside the trees. The paper does not."""
    defects: str | None = None
    """A measure that is 0 in an acceptable result. Rules that leave it higher are charged for it."""
    seed: int = 0

    @property
    def allowed_loss(self) -> float:
        return (0.005 if self.weights_only else 0.002) if self.max_loss is None else self.max_loss

    def __post_init__(self) -> None:
        for name, (least, greatest) in _LIMITS.items():
            if (value := getattr(self, name)) is not None and not least <= value <= greatest:
                raise RevisionError(f"{name} must be from {least} to {greatest}, not {value}")
