"""Problem domains: fitness functions over one search space, the user's own or those of section 4."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from encoding.errors import EncodingError
from encoding.samples import Samples
from encoding.space import MAX_LISTED, Space, fingerprints

# From the values of solutions, a row each, to the fitness of each.
Function = Callable[[np.ndarray], np.ndarray]

MAX_BITS = 512
MAX_FUNCTIONS = 10_000
MAX_FITNESS_VALUES = 20_000_000


@dataclass(frozen=True)
class Domain:
    """Named functions to maximise. Each takes an array with a row for each solution.

    `optima` holds the highest fitness of the functions for which it is known.
    """

    space: Space
    functions: Mapping[str, Function]
    optima: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.functions:
            raise EncodingError("A domain needs at least one function.")

    @classmethod
    def of(cls, space: Space, functions: Iterable[Callable[[np.ndarray], float]]) -> "Domain":
        """A domain from functions that take one solution at a time."""
        return cls(
            space, {f"f{index}": partial(_row_by_row, function) for index, function in enumerate(functions)}
        )

    def evaluate(self, levels: np.ndarray) -> Samples:
        """Every function's fitness for these solutions."""
        self.check_size(len(levels))
        solutions = self.space.values(levels)
        solutions.flags.writeable = False
        fitness = np.empty((len(levels), len(self.functions)))
        for column, (name, function) in enumerate(self.functions.items()):
            values = np.asarray(function(solutions))
            if values.shape != (len(levels),) or values.dtype.kind not in "biuf":
                raise EncodingError(f"Function {name!r} must give one number for each solution.")
            fitness[:, column] = values
        return Samples(self.space, levels, fitness, tuple(self.functions))

    def check_size(self, solutions: int) -> None:
        if solutions * max(len(self.functions), len(self.space.variables)) > MAX_FITNESS_VALUES:
            raise EncodingError(
                f"{solutions:,} solutions of this domain need more than {MAX_FITNESS_VALUES:,} values. "
                "Use fewer samples or functions."
            )

    def only(self, names: Iterable[str]) -> "Domain":
        """The domain with just these functions."""
        return Domain(self.space, {name: self.functions[name] for name in names}, self.optima)

    def halved(self) -> tuple["Domain", "Domain"]:
        """Every other function, and the rest: one half to extract from and one to test on."""
        names = list(self.functions)
        if len(names) < 2:
            raise EncodingError("Testing on unseen functions needs a domain of at least two.")
        return self.only(names[::2]), self.only(names[1::2])

    def optimum(self, name: str) -> float:
        """The highest fitness of a function: as given, or else by listing the space."""
        if name in self.optima:
            return self.optima[name]
        return float(np.nanmax(self.only([name]).evaluate(self.space.listed()).fitness))

    def relabelled(self, seed: int = 0) -> "Domain":
        """The same functions behind a hidden permutation of the space, which the variables do not reveal."""
        if self.space.size > MAX_LISTED:
            raise EncodingError(f"Only a space of up to {MAX_LISTED:,} solutions can be relabelled.")
        hidden = self.space.values(np.random.default_rng(seed).permutation(self.space.listed()))
        strides = np.cumprod(self.space.sizes) // self.space.sizes

        def behind(function: Function, solutions: np.ndarray) -> np.ndarray:
            return function(hidden[self.space.levels(solutions) @ strides])

        functions = {name: partial(behind, function) for name, function in self.functions.items()}
        return Domain(self.space, functions, self.optima)


def _row_by_row(function: Callable[[np.ndarray], float], solutions: np.ndarray) -> np.ndarray:
    return np.array([function(solution) for solution in solutions])


def orderable_coefficients(functions: int, bits: int, rng: np.random.Generator) -> np.ndarray:
    """Each bit outweighs all before it together; signs are random."""
    return np.cumprod(rng.uniform(2, 2.1, (functions, bits)), axis=1) * rng.choice([-1, 1], (functions, bits))


def counting_coefficients(functions: int, bits: int, rng: np.random.Generator) -> np.ndarray:
    """Coefficients of like size, with one sign for each function."""
    return rng.uniform(100, 120, (functions, bits)) * rng.choice([-1, 1], (functions, 1))


def hamming_coefficients(functions: int, bits: int, rng: np.random.Generator) -> np.ndarray:
    """Coefficients of like size and random signs."""
    return rng.uniform(100, 120, (functions, bits)) * rng.choice([-1, 1], (functions, bits))


LINEAR_DOMAINS = {
    "orderable": orderable_coefficients,
    "counting": counting_coefficients,
    "hamming": hamming_coefficients,
}
DOMAINS = (*LINEAR_DOMAINS, "random")


def linear_domain(coefficients: np.ndarray) -> Domain:
    """Linear functions of bit strings, one for each row of coefficients."""
    rows = {f"f{index}": row for index, row in enumerate(coefficients)}
    return Domain(
        Space.bits(coefficients.shape[1]),
        {name: partial(_weighted_sum, row) for name, row in rows.items()},
        {name: float(row[row > 0].sum()) for name, row in rows.items()},
    )


def _weighted_sum(coefficients: np.ndarray, solutions: np.ndarray) -> np.ndarray:
    return solutions @ coefficients


def _noise(seed: int, solutions: np.ndarray) -> np.ndarray:
    return fingerprints(solutions, seed) / 2.0**64


def make_domain(name: str, *, bits: int = 8, functions: int = 100, seed: int = 0) -> Domain:
    """One of the paper's domains: orderable, counting, hamming or random."""
    if name not in DOMAINS:
        raise EncodingError(f"There is no domain {name!r}. Choose from {', '.join(DOMAINS)}.")
    if not (1 <= bits <= MAX_BITS and 1 <= functions <= MAX_FUNCTIONS):
        raise EncodingError(f"A domain has 1 to {MAX_BITS} bits and 1 to {MAX_FUNCTIONS:,} functions.")
    rng = np.random.default_rng(seed)
    if name in LINEAR_DOMAINS:
        return linear_domain(LINEAR_DOMAINS[name](functions, bits, rng))
    seeds = rng.integers(2**63, size=functions).tolist()
    return Domain(Space.bits(bits), {f"f{index}": partial(_noise, key) for index, key in enumerate(seeds)})
