"""CSV files as spreadsheets save them: the separator, the header and the way numbers are written."""

import csv
import io
import os
import statistics
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from encoding.errors import EncodingError

MAX_BYTES = 100_000_000
SEPARATORS = (";", "\t", "|", ",")
MISSING = ("", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none")
_HEAD_ROWS = 50
_SPACES = "[ \u00a0\u202f']"


@dataclass(frozen=True)
class Sheet:
    """The cells under a header, as text, indexed by their line in the file. Blank rows are left out."""

    name: str
    cells: pd.DataFrame
    separator: str

    def missing(self, column: str) -> np.ndarray:
        return self.cells[column].str.lower().isin(MISSING).to_numpy()

    def error_at(self, column: str, wrong: np.ndarray, problem: str) -> EncodingError:
        """An error that names the first wrong cell of a column."""
        line, text = next(self.cells[column][wrong].items())
        return EncodingError(f"{self.name}, line {line}, column {column!r}: {text!r} {problem}")

    def numbers(self, columns: list[str], decimal: str | None = None) -> np.ndarray:
        """These columns as numbers, with NaN for what is none. One decimal mark holds for them all."""
        if decimal not in (None, ".", ","):
            raise EncodingError(f"The decimal mark is '.' or ',', not {decimal!r}.")
        # Tables of bits and scores repeat a few texts, so each is parsed once.
        which, texts = pd.factorize(pd.concat([self.cells[column] for column in columns]))
        point, comma = (
            _parsed(pd.Series(texts), mark)[which].reshape(len(columns), -1).T for mark in (".", ",")
        )
        return point if (decimal or self._decimal_mark(columns, point, comma)) == "." else comma

    def _decimal_mark(self, columns: list[str], point: np.ndarray, comma: np.ndarray) -> str:
        only_point, only_comma = ~np.isnan(point) & np.isnan(comma), np.isnan(point) & ~np.isnan(comma)
        if only_point.any() and only_comma.any():
            rarer, mark = (
                (only_comma, "comma") if only_comma.sum() <= only_point.sum() else (only_point, "point")
            )
            raise self._first_error(
                columns, rarer, f"has a decimal {mark}, unlike other cells. Use one mark."
            )
        if only_point.any() or only_comma.any():
            return "." if only_point.any() else ","
        # What is left, such as 1,234, reads either way: the smaller reading takes its mark as decimal.
        has_point, has_comma = np.abs(point) < np.abs(comma), np.abs(comma) < np.abs(point)
        if self.separator == "," and not has_comma.any():
            return "."
        same_order = (
            np.argsort(point, axis=0, kind="stable") == np.argsort(comma, axis=0, kind="stable")
        ).all()
        if not same_order:
            raise self._first_error(
                columns,
                has_point | has_comma,
                "may show decimals or thousands. Name the mark with --decimal.",
            )
        return "," if has_comma.any() else "."

    def _first_error(self, columns: list[str], wrong: np.ndarray, problem: str) -> EncodingError:
        column = int(wrong.any(axis=0).argmax())
        return self.error_at(columns[column], wrong[:, column], problem)


def _parsed(texts: pd.Series, decimal: str) -> np.ndarray:
    """The numbers, where the other mark or a space may group thousands."""
    point, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    texts = texts.str.replace("\u2212", "-")
    whole = rf"(\d*|[1-9]\d{{0,2}}(({group}|{_SPACES})\d{{3}})+)"
    valid = texts.str.fullmatch(rf"[+-]?({whole}({point}\d*)?(e[+-]?\d+)?|inf|infinity)", case=False)
    valid &= texts.str.fullmatch(r"[+-]?([.,]?\d.*|inf.*)", case=False)
    plain = texts.where(valid, "nan").str.replace(f"{group}|{_SPACES}", "", regex=True).str.replace(",", ".")
    return plain.to_numpy(object).astype(float)


def read_sheet(path: str | os.PathLike[str]) -> Sheet:
    """Read a UTF-8 file of separated values. Titles above the header and blank columns are passed over."""
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise EncodingError(f"{path} is larger than {MAX_BYTES // 10**6} MB. Use a sample of its rows.")
        text = Path(path).read_text("utf-8-sig")
        fits = {separator: _fit(text, separator) for separator in SEPARATORS}
        # Decimal commas divide rows too, so any other separator that divides most rows comes first.
        separator = next(
            found for found, fit in fits.items() if fit > 0.8 * max(fits.values()) or found == ","
        )
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows = {line: row for line, row in enumerate(reader, 1) if _filled(row)}
    except OSError as error:
        raise EncodingError(f"Cannot read {path}: {error.strerror}.") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise EncodingError(f"{path} is not a CSV file in UTF-8 ({error}). Save it as one.") from error

    # A title fills one cell, or at any rate far fewer than the names do.
    usual = statistics.median_low([_filled(row) for row in islice(rows.values(), _HEAD_ROWS)] or [0])
    header_line = next((line for line, row in rows.items() if _filled(row) > max(usual / 3, usual > 1)), None)
    if header_line is None or header_line == max(rows):
        raise EncodingError(f"{path} needs a row of column names, and rows of solutions below it.")
    header = [name.strip() for name in rows[header_line]]
    while not header[-1]:
        header.pop()
    rows = {line: row for line, row in rows.items() if line > header_line}
    for line, row in rows.items():
        if len(row) < len(header) or _filled(row[len(header) :]):
            raise EncodingError(
                f"{path}, line {line}: {len(row)} cells under {len(header)} column names."
                + (
                    " Decimal commas need quotes or semicolons."
                    if len(row) > len(header) and separator == ","
                    else ""
                )
            )
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise EncodingError(f"{path}, line {header_line}: more than one column is named {repeated[0]!r}.")

    names = [name or f"column {index + 1}" for index, name in enumerate(header)]
    cells = pd.DataFrame([row[: len(names)] for row in rows.values()], list(rows), names, dtype="string")
    cells = cells.apply(lambda column: column.str.strip())
    used = [name for name, given in zip(names, header, strict=True) if given or (cells[name] != "").any()]
    return Sheet(str(path), cells[used], separator)


def _filled(row: list[str]) -> int:
    return len(row) - row.count("") if "".join(row).strip() else 0


def _fit(text: str, separator: str) -> int:
    """How many of the first rows this separator divides."""
    rows = islice(csv.reader(io.StringIO(text[:1_000_000]), delimiter=separator), _HEAD_ROWS)
    return sum(len(row) > 1 for row in rows)
