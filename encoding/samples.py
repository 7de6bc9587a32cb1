"""Solutions with their fitness under each function of a domain."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from encoding.errors import EncodingError
from encoding.space import Space


@dataclass(frozen=True)
class Samples:
    """A row for each solution and a fitness column for each function. Higher is better; NaN is missing."""

    space: Space
    levels: np.ndarray
    fitness: np.ndarray
    names: tuple[str, ...]

    @classmethod
    def of(
        cls, space: Space, solutions: ArrayLike, fitness: ArrayLike, *, names: Sequence[str] | None = None
    ) -> "Samples":
        """Samples from the values of solutions, and fitness with a row for each of them."""
        levels = space.levels(solutions)
        table = np.asarray(fitness, float)
        if table.ndim not in (1, 2) or len(table) != len(levels) or not table.size:
            raise EncodingError(f"Fitness needs one row for each of the {len(levels)} solutions.")
        table = table.reshape(len(levels), -1)
        names = [f"f{index}" for index in range(table.shape[1])] if names is None else names
        if len(names) != table.shape[1]:
            raise EncodingError(f"There are {len(names)} names for {table.shape[1]} functions.")
        return cls(space, levels, table, tuple(names))

    def distinct(self) -> "Samples":
        """Each solution once, in a fixed order, with the mean of its known values."""
        levels, solution = np.unique(self.levels, axis=0, return_inverse=True)
        known = ~np.isnan(self.fitness)
        total, count = np.zeros((2, len(levels), len(self.names)))
        with np.errstate(invalid="ignore"):
            np.add.at(total, solution.ravel(), np.where(known, self.fitness, 0))
            np.add.at(count, solution.ravel(), known)
            return Samples(self.space, levels, total / count, self.names)

    def varying(self) -> "Samples":
        """Without the functions that take one value or none, and so have no good half."""
        varies = np.fmax.reduce(self.fitness) > np.fmin.reduce(self.fitness)
        if not varies.any():
            raise EncodingError("Every function is constant, so no solution is better than another.")
        names = tuple(name for name, kept in zip(self.names, varies, strict=True) if kept)
        return Samples(self.space, self.levels, self.fitness[:, varies], names)
