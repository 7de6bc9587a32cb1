"""Gather the features of one or more layers in a spool, and settle the CRS of each layer."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import shapely
from pyproj import CRS

from agentgen.errors import InputError
from agentgen.reading import cleaning
from agentgen.reading.fields import free_names
from agentgen.reading.formats import GEOMETRY, Layer
from agentgen.reading.projection import convert_points, layer_crs
from agentgen.spool import Spool


@dataclass(frozen=True)
class Features:
    """The input's buildings as they came. Rows are numbered on from one layer to the next."""

    spool: Spool
    """The fields of all the layers, then the geometry."""
    layers: list[Layer]
    starts: np.ndarray
    """The first row of each layer."""
    crs: list[CRS | None]
    has_points: bool

    @property
    def fields(self) -> list[str]:
        return self.spool.schema.names[:-1]

    def crs_at(self, row: int) -> CRS | None:
        return self.crs[np.searchsorted(self.starts, row, side="right") - 1]


def gather(
    layers: list[Layer], given_crs: CRS | None, folder: Path | None, on_reading: Callable[[int], None]
) -> tuple[Features, np.ndarray]:
    """Return the features, and a corner of each one's box in the first layer's CRS."""
    names = [_distinct(layer.fields.names) for layer in layers]
    spool = Spool(_common_schema(layers, names), folder)
    starts, systems, corners, has_points = [], [], [], False
    for layer, own_names in zip(layers, names, strict=True):
        starts.append(len(spool))
        boxes = [np.empty((0, 4))]
        dimensions: set[int] = set()
        for table in layer.tables():
            geometries = cleaning.parse(table[GEOMETRY])
            boxes.append(shapely.bounds(geometries))
            dimensions.update(np.unique(shapely.get_dimensions(geometries[~np.isnan(boxes[-1][:, 0])])))
            spool.append(_conformed(table.rename_columns([*own_names, GEOMETRY]), spool.schema))
            on_reading(len(spool))
        if 1 in dimensions and 2 not in dimensions:
            raise InputError(
                f"There are lines in {layer.label}, but buildings must be polygons or points. "
                "Choose another file or --layer; roads go in --roads."
            )
        has_points |= 0 in dimensions
        bounds = np.concatenate(boxes)
        systems.append(layer_crs(layer.label, layer.crs, given_crs, bounds))
        if (systems[-1] is None) != (systems[0] is None):
            lacking = layer if systems[-1] is None else layers[0]
            raise InputError(
                f"There is no CRS for {lacking.label}, unlike other buildings. Give it with --crs."
            )
        corners.append(convert_points(bounds[:, :2], systems[-1], systems[0]))
    return Features(spool, layers, np.array(starts), systems, has_points), np.concatenate(corners)


def _distinct(names: list[str]) -> list[str]:
    return names if len(set(names)) == len(names) else free_names(names, ())


def _common_schema(layers: list[Layer], names: list[list[str]]) -> pa.Schema:
    """Return every layer's fields, each with a type that holds all its values."""
    fields: dict[str, pa.Field] = {}
    for layer, own_names in zip(layers, names, strict=True):
        for name, field in zip(own_names, layer.fields, strict=True):
            pair = [pa.schema([field.with_name(name)]), pa.schema([fields.get(name, field.with_name(name))])]
            try:
                fields[name] = pa.unify_schemas(pair, promote_options="permissive").field(0)
                if pair[0].field(0).metadata != pair[1].field(0).metadata:
                    fields[name] = fields[name].remove_metadata()
            except (pa.ArrowInvalid, pa.ArrowTypeError):
                fields[name] = pa.field(name, pa.string())
    return pa.schema([*fields.values(), (GEOMETRY, pa.large_binary())])


def _conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    columns = []
    for field in schema:
        present = field.name in table.column_names
        try:
            columns.append(
                table[field.name].cast(field.type) if present else pa.nulls(len(table), field.type)
            )
        except pa.ArrowException:
            raise InputError(
                f"The field '{field.name}' has types in the building layers that cannot be joined without "
                "loss. Give it one type, or different names."
            ) from None
    return pa.table(columns, schema=schema)
