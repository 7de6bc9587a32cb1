"""Fit fields to what GDAL's formats can hold, without losing a value."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from agentgen.errors import InputError
from agentgen.reading.fields import free_names
from agentgen.reading.formats import GEOMETRY
from agentgen.writing.tables import OutputLayer

_DBF_NAME_BYTES, _DBF_TEXT_BYTES, _DBF_FIELDS = 10, 254, 255
_DBF_INTEGERS = range(-(10**17) + 1, 10**18)  # Longer ones are read back as floats.
_INTEGERS = range(-(2**63), 2**63)
_FLOAT_DIGITS = 15
_USE_GEOPACKAGE = "Write a GeoPackage (.gpkg) instead."


def fit_fields(layer: OutputLayer, driver: str, notes: list[str]) -> OutputLayer:
    """Return the layer with names and types that the driver keeps, noting each change."""
    is_dbf = driver == "ESRI Shapefile"
    fields = [field for field in layer.schema if field.name != GEOMETRY]
    if is_dbf and len(fields) > _DBF_FIELDS:
        raise InputError(f"A shapefile holds {_DBF_FIELDS} fields, not {len(fields)}. {_USE_GEOPACKAGE}")
    types = {field.name: _stored_type(field.type, driver) for field in fields}
    if is_dbf or any(pa.types.is_uint64(field.type) for field in fields):
        for table in layer.tables():
            for name in types:
                types[name] = _type_for_values(name, table[name], types[name], is_dbf, notes)
    # Outside a GeoPackage, GDAL takes a field named just so for the feature number, and drops it.
    reserved = types.keys() & {"OGC_FID"} if driver != "GPKG" else ()
    names = free_names(types, reserved, _DBF_NAME_BYTES if is_dbf else 255)
    if renamed := [f"{old} to {new}" for old, new in zip(types, names, strict=True) if old != new]:
        notes.append(f"Fields were renamed to suit the format: {', '.join(renamed)}.")
    stored = [
        field.with_name(name) if field.type == kind else pa.field(name, kind)
        for field, name, kind in zip(fields, names, types.values(), strict=True)
    ]
    schema = pa.schema(stored + list(layer.schema)[len(fields) :])

    def tables() -> Iterator[pa.Table]:
        for table in layer.tables():
            yield pa.table(list(map(_cast, table.columns, schema.types)), schema=schema)

    return replace(layer, schema=schema, tables=tables)


def _stored_type(kind: pa.DataType, driver: str) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return _stored_type(kind.value_type, driver)
    if pa.types.is_uint64(kind):
        return pa.int64()
    if pa.types.is_date32(kind) and driver == "FlatGeobuf":
        return pa.timestamp("ms")
    if pa.types.is_decimal(kind) and kind.precision <= _FLOAT_DIGITS:
        return pa.float64()
    if driver == "GeoJSON" and (
        pa.types.is_time32(kind) or getattr(kind, "extension_name", "") == "arrow.json"
    ):
        return kind
    is_plain = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_date32)
    if any(test(kind) for test in is_plain) or pa.types.is_timestamp(kind):
        return kind
    if _is_binary(kind) and driver in ("GPKG", "FlatGeobuf"):
        return pa.binary()
    is_list = pa.types.is_list(kind) and kind.value_type in (
        pa.string(),
        pa.int32(),
        pa.int64(),
        pa.float64(),
    )
    return kind if is_list and driver == "GeoJSON" else pa.string()


def _is_binary(kind: pa.DataType) -> bool:
    return pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_fixed_size_binary(kind)


def _type_for_values(
    name: str, column: pa.ChunkedArray, kind: pa.DataType, is_dbf: bool, notes: list[str]
) -> pa.DataType:
    if column.null_count == len(column):
        return kind
    if kind == pa.int64() and pa.types.is_integer(column.type):
        allowed = _DBF_INTEGERS if is_dbf else _INTEGERS
        if any(value not in allowed for value in pc.min_max(column).as_py().values()):
            notes.append(f"The numbers in '{name}' are too long for the format, so they are written as text.")
            return pa.string()
    if is_dbf and kind == pa.string():
        longest = pc.max(pc.binary_length(_cast(column, kind))).as_py()
        if longest > _DBF_TEXT_BYTES:
            raise InputError(
                f"The field '{name}' holds text of {longest} bytes, and a shapefile would cut it at "
                f"{_DBF_TEXT_BYTES}. {_USE_GEOPACKAGE}"
            )
    return kind


def _cast(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if kind == pa.string():
        return as_text(column)
    return column.cast(kind)


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return any column as text: lists and records as JSON, and bytes in hexadecimal."""
    spell: Callable[[Any], str]
    if isinstance(column.type, pa.BaseExtensionType) or pa.types.is_duration(column.type):
        spell = str
    elif _is_binary(column.type):
        spell = bytes.hex
    elif pa.types.is_nested(column.type):
        spell = json.JSONEncoder(ensure_ascii=False, default=str).encode
    else:
        return column.cast(pa.string())
    words = [None if value is None else spell(value) for value in column.to_pylist()]
    return pa.chunked_array([words], pa.string())
