"""A search space of discrete variables.

Callers see a solution as a row of *values*. Inside the package it is a row of *levels*: the position of
each value in its variable's list.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from encoding.errors import EncodingError

Value = int | float | str

MAX_LISTED = 65_536
MAX_CELLS = 16
MAX_CONDITIONS = 4096


@dataclass(frozen=True)
class Variable:
    """A name and its possible values: rising numbers, or texts, which have no order."""

    name: str
    values: tuple[Value, ...]

    def __post_init__(self) -> None:
        if len({isinstance(value, str) for value in self.values}) != 1:
            raise EncodingError(f"Variable {self.name!r} needs values that are all numbers or all texts.")
        if list(self.values) != sorted(set(self.values)) or any(value != value for value in self.values):
            raise EncodingError(f"The values of variable {self.name!r} must be distinct and sorted.")

    @property
    def ordered(self) -> bool:
        return not isinstance(self.values[0], str)

    @cached_property
    def cells(self) -> np.ndarray:
        """Bounds of the runs of levels that learned concepts tell apart: cell c is cells[c]:cells[c + 1]."""
        count = min(len(self.values), MAX_CELLS) if self.ordered else len(self.values)
        return np.arange(count + 1) * len(self.values) // count


class Condition(NamedTuple):
    """Holds when the level of a variable lies between `low` and `high`, both included."""

    variable: int
    low: int
    high: int


@dataclass(frozen=True)
class Space:
    """All combinations of the values of some variables."""

    variables: tuple[Variable, ...]

    def __post_init__(self) -> None:
        if not self.variables:
            raise EncodingError("A search space needs at least one variable.")

    @classmethod
    def of(cls, variables: Mapping[str, Iterable[Value]]) -> "Space":
        """The space with these values for each name.

        >>> Space.of({"lanes": range(1, 5), "surface": ["tar", "gravel"]}).size
        8
        """
        return cls(
            tuple(
                Variable(name, tuple(np.unique(list(values)).tolist())) for name, values in variables.items()
            )
        )

    @classmethod
    def bits(cls, count: int) -> "Space":
        """Bit strings, with variables x0, x1 and so on."""
        return cls(tuple(Variable(f"x{index}", (0, 1)) for index in range(count)))

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.array([len(variable.values) for variable in self.variables])

    @property
    def size(self) -> int:
        return math.prod(self.sizes.tolist())

    @property
    def only_names(self) -> bool:
        """Whether solutions are just texts, which give a rule nothing to go by."""
        return len(self.variables) == 1 and not self.variables[0].ordered

    def listed(self) -> np.ndarray:
        """The levels of every solution, with the first variable changing fastest."""
        if self.size > MAX_LISTED:
            raise EncodingError(
                f"The space has more than {MAX_LISTED:,} solutions, too many to list. "
                "Use schemata or linear concepts."
            )
        strides = np.cumprod(self.sizes) // self.sizes
        return (np.arange(self.size)[:, None] // strides % self.sizes).astype(np.int32)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """The levels of uniformly random solutions."""
        return rng.integers(self.sizes, size=(count, len(self.sizes)), dtype=np.int32)

    def values(self, levels: np.ndarray) -> np.ndarray:
        """Levels to values: a numeric array, or one of objects if any variable holds text."""
        values, offsets = self._values_in_a_row
        return values[levels + offsets]

    @cached_property
    def _values_in_a_row(self) -> tuple[np.ndarray, np.ndarray]:
        numeric = all(variable.ordered for variable in self.variables)
        values = [value for variable in self.variables for value in variable.values]
        return np.array(values, dtype=None if numeric else object), np.cumsum(self.sizes) - self.sizes

    def levels(self, solutions: ArrayLike, *, exact: bool = True) -> np.ndarray:
        """Values to levels. Unless `exact`, a many-valued number may lie between or beyond known values."""
        rows = np.atleast_2d(solutions if isinstance(solutions, np.ndarray) else np.array(solutions, object))
        if rows.ndim != 2 or rows.shape[1] != len(self.variables):
            raise EncodingError(
                f"A solution is a row of {len(self.variables)} values, one for each variable."
            )
        levels = np.empty(rows.shape, np.int32)
        for index, variable in enumerate(self.variables):
            known = np.array(variable.values)
            try:
                column = rows[:, index].astype(float if variable.ordered else str)
            except (TypeError, ValueError) as error:
                raise EncodingError(f"Variable {variable.name!r} takes numbers: {error}.") from error
            levels[:, index] = np.maximum(np.searchsorted(known, column, side="right") - 1, 0)
            loose = not exact and variable.ordered and len(known) > MAX_CELLS
            unknown = np.isnan(column) if loose else known[levels[:, index]] != column
            if unknown.any():
                raise EncodingError(f"Variable {variable.name!r} has no value {column[unknown][0]}.")
        return levels

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        """What learned concepts are made of: "at least" for numbers, "equals" for texts."""
        conditions = []
        for index, variable in enumerate(self.variables):
            last = len(variable.values) - 1
            if variable.ordered or last <= 1:
                conditions += [Condition(index, int(low), last) for low in variable.cells[1:-1]]
            else:
                conditions += [Condition(index, level, level) for level in range(last + 1)]
        return tuple(conditions)

    def features(self, levels: np.ndarray) -> np.ndarray:
        """Whether each solution (row) meets each condition (column)."""
        variable, low, high = np.array(self.conditions, np.int32).reshape(-1, 3).T
        chosen = levels[:, variable]
        return np.ascontiguousarray((low <= chosen) & (chosen <= high))


def fingerprints(levels: np.ndarray, seed: int) -> np.ndarray:
    """A random 64-bit number for each solution, which depends only on the solution and the seed."""
    keys = np.random.default_rng(seed).integers(2**64, size=levels.shape[1] + 1, dtype=np.uint64)
    mixed = levels.astype(np.uint64) @ keys[1:] + keys[0]
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # The multipliers of SplitMix64.
        mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(multiplier)
    return mixed ^ (mixed >> np.uint64(31))
