"""Read what the user knows about each building from its fields."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from agentgen.errors import InputError
from agentgen.specification import Importance, suggestion


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip().casefold()


def match_field(name: str, names: Sequence[str]) -> str | None:
    """Return the field of this name. Formats change the case of names, so case only breaks ties."""
    return name if name in names else next((n for n in names if _folded(n) == _folded(name)), None)


def require_field(name: str, names: Sequence[str], owner: str) -> str:
    if found := match_field(name, names):
        return found
    raise InputError(f"The {owner} have no field '{name}'. {suggestion(name, names)}")


def free_names(names: Iterable[str], taken: Iterable[str], longest: int = 255) -> list[str]:
    """Return the names, cut to so many bytes and numbered where they clash in any case."""
    names, used = list(names), {name.casefold() for name in taken}
    fitting = {name.casefold() for name in names if len(name.encode()) <= longest}
    result = []
    for name in names:
        candidate, number = name.encode()[:longest].decode(errors="ignore") or "field", 0
        while candidate.casefold() in used or (candidate != name and candidate.casefold() in fitting):
            number += 1
            candidate = name.encode()[: longest - len(f"_{number}")].decode(errors="ignore") + f"_{number}"
        used.add(candidate.casefold())
        result.append(candidate)
    return result


def label(value: Any) -> str:
    """Return one spelling for a value, whether a format stored it as 2, 2.0 or ' 2'."""
    if value is None or value != value:
        return ""
    if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()):
        value = int(value)
    text = _folded(str(value))
    return {"true": "1", "false": "0"}.get(text, text)


def labels(column: pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    """Return the labels of a column's distinct values, and which of them each row has."""
    if pa.types.is_nested(column.type) or pa.types.is_null(column.type):
        column = pa.chunked_array([[label(value) for value in column.to_pylist()]], pa.string())
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    encoded = pc.dictionary_encode(column.combine_chunks(), null_encoding="encode")
    return [label(value) for value in encoded.dictionary.to_pylist()], encoded.indices.to_numpy()


def importance_weights(column: pa.ChunkedArray, importance: Importance) -> np.ndarray:
    known = {"": 1.0} | {label(value): weight for value, weight in importance.weights.items()}
    known |= {label(value): np.inf for value in importance.never_remove}
    has_table = bool(importance.weights or importance.never_remove)

    def weight(text: str) -> float:
        if text in known:
            return known[text]
        try:
            number = float(text)
        except ValueError:
            number = 1.0 if has_table else np.nan
        if number > 0 or (number == 0 and has_table):
            return number or 1.0
        raise InputError(
            f"The importance field '{importance.field}' holds '{text}', which is not a positive number. "
            "Say what it means with --never-remove, or with `weights` in the specification."
        )

    distinct, index = labels(column)
    return np.array([weight(text) for text in distinct], float)[index]
