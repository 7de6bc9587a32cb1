"""Samples from a table: a row for each solution, and a column for each variable or function."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from encoding.errors import EncodingError
from encoding.samples import Samples
from encoding.sheets import Sheet, read_sheet
from encoding.space import Space, Variable

NOT_A_NUMBER = "is not a number."


@dataclass(frozen=True)
class Table:
    """The samples in a table, the row that each came from, and what was passed over."""

    samples: Samples
    rows: np.ndarray  # From 0, not counting the header or blank rows.
    notes: tuple[str, ...]


def read_table(
    path: str | os.PathLike[str],
    *,
    fitness: str | Sequence[str],
    variables: str | Sequence[str] | None = None,
    minimise: bool = False,
    decimal: str | None = None,
) -> Table:
    """Read a CSV file. `fitness` and `variables` are column names or patterns such as "f*".

    By default the variables are all other columns but those that only name or number the rows. An empty
    fitness cell is missing, and counts as neither good nor bad.
    """
    sheet = read_sheet(path)
    functions = _matching(sheet, fitness)
    candidates = _matching(sheet, variables) if variables else list(sheet.cells.columns)
    candidates = [name for name in candidates if name not in functions]
    numbers = dict(zip(functions + candidates, sheet.numbers(functions + candidates, decimal).T, strict=True))
    for name in functions:
        if (wrong := np.isnan(numbers[name]) & ~sheet.missing(name)).any():
            raise sheet.error_at(name, wrong, NOT_A_NUMBER)
    if _ends_in_a_summary(sheet, np.column_stack(list(numbers.values()))):
        raise EncodingError(
            f"{path}, line {sheet.cells.index[-1]}: the last row sums up the others. Remove it."
        )
    values = np.column_stack([numbers[name] for name in functions]) * (-1 if minimise else 1)

    columns = {name: _variable_values(sheet, name, numbers[name]) for name in candidates}
    labels = [] if variables else [name for name, column in columns.items() if _only_labels_rows(column)]
    notes = [f"Column {name!r} only labels the rows, so it is not a variable." for name in labels]
    columns = {
        name: column for name, column in columns.items() if name not in labels and len(set(column)) > 1
    }
    if not columns:  # Then solutions are known only by name.
        name = labels[0] if labels else "row"
        columns = {name: sheet.cells[name].to_numpy(str) if labels else np.arange(len(values)).astype(str)}
        notes.clear()
    coded = {name: np.unique(column, return_inverse=True) for name, column in columns.items()}
    space = Space(tuple(Variable(name, tuple(known.tolist())) for name, (known, _) in coded.items()))
    levels = np.column_stack([level for _, level in coded.values()]).astype(np.int32)

    rows = np.flatnonzero(~np.isnan(values).all(axis=1))
    if not len(rows):
        raise EncodingError(f"{path} holds no fitness value.")
    if missing := int(np.isnan(values).sum()):
        notes.append(
            f"{missing:,} of {values.size:,} fitness values are missing; they count as neither good nor bad."
        )
    if len(rows) < len(values):
        notes.append(f"Rows with no fitness at all are left out: {len(values) - len(rows):,}.")
    if repeats := len(rows) - len(np.unique(levels[rows], axis=0)):
        notes.append(f"Rows that repeat a solution are averaged with it: {repeats:,}.")
    return Table(Samples(space, levels[rows], values[rows], tuple(functions)), rows, tuple(notes))


def read_solutions(path: str | os.PathLike[str], space: Space, *, decimal: str | None = None) -> np.ndarray:
    """The values of a space's variables in each row of a CSV file."""
    sheet = read_sheet(path)
    names = [variable.name for variable in space.variables]
    if absent := [name for name in names if name not in sheet.cells]:
        raise EncodingError(f"{path} has no column {absent[0]!r}, which is a variable of the encoding.")
    solutions = sheet.numbers(names, decimal).astype(object)
    for index, variable in enumerate(space.variables):
        if not variable.ordered:
            solutions[:, index] = sheet.cells[variable.name]
        elif (wrong := np.isnan(solutions[:, index].astype(float))).any():
            raise sheet.error_at(variable.name, wrong, NOT_A_NUMBER)
    return solutions


def _matching(sheet: Sheet, patterns: str | Sequence[str]) -> list[str]:
    names = list(sheet.cells.columns)
    found: set[str] = set()
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        matches = (
            [name for name in names if name == pattern]
            or [name for name in names if fnmatchcase(name, pattern)]
            or [name for name in names if fnmatchcase(name.lower(), pattern.lower())]
        )
        if not matches:
            shown = ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
            raise EncodingError(f"No column of {sheet.name} matches {pattern!r}. Its columns are: {shown}")
        found.update(matches)
    if not found:
        raise EncodingError("Name at least one fitness column.")
    return [name for name in names if name in found]


def _ends_in_a_summary(sheet: Sheet, numbers: np.ndarray) -> bool:
    """Whether the last row is labelled as a total or mean, or holds the sum of every column."""
    if sheet.cells.iloc[-1].str.fullmatch(r"(grand )?(totals?|sum|mean|average):?", case=False).any():
        return True
    given = np.isfinite(numbers[-1])
    last, above = numbers[-1, given], numbers[:-1, given]
    return len(above) > 3 and bool(last.any()) and np.allclose(np.nansum(above, axis=0), last, 1e-4, 0)


def _variable_values(sheet: Sheet, name: str, numbers: np.ndarray) -> np.ndarray:
    """A column as numbers if it mostly holds numbers, or else as texts."""
    texts = sheet.cells[name].to_numpy(str)
    is_number, blank = ~np.isnan(numbers), texts == ""
    if blank.all():
        return texts
    numeric = 2 * is_number.sum() > (~blank).sum()
    if (absent := sheet.missing(name) if numeric else blank).any():
        raise sheet.error_at(
            name,
            absent,
            "leaves a variable without a value. Fill it in, or choose the columns with --variables.",
        )
    # Strings of bits, such as 0110, are names however much they look like numbers.
    if not numeric or (
        len(set(np.char.str_len(texts))) == 1 and sheet.cells[name].str.fullmatch("[01]{3,}").all()
    ):
        return texts
    if (wrong := ~np.isfinite(numbers)).any():
        raise sheet.error_at(name, wrong, "is not a number, as the rest of its column is.")
    return numbers.astype(int) if ((numbers % 1 == 0) & (np.abs(numbers) < 2**53)).all() else numbers


def _only_labels_rows(column: np.ndarray) -> bool:
    """Distinct texts, or whole numbers that nearly count the rows."""
    if len(column) <= 2 or len(np.unique(column)) < len(column):
        return False
    return column.dtype.kind == "U" or (column.dtype.kind == "i" and np.ptp(column) < 2 * len(column))
