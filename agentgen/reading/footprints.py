"""Turn features into footprints, a chunk at a time."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import shapely
from pyproj import CRS

from agentgen.reading import cleaning
from agentgen.reading.features import Features
from agentgen.reading.fields import importance_weights, label, labels, require_field
from agentgen.reading.formats import GEOMETRY
from agentgen.reading.projection import Projection
from agentgen.running.workers import Workers
from agentgen.specification import Specification
from agentgen.town import Footprints

SIDES = ("west", "south", "east", "north")
_SHAPE = {"source_row": pa.int64(), "polygon": pa.large_binary()} | dict.fromkeys(SIDES, pa.float64())
FOOTPRINT_SCHEMA = pa.schema(_SHAPE | {"importance": pa.float64(), "kind": pa.int64()})
REJECTED_SCHEMA = pa.schema({"source_row": pa.int64(), "reason": pa.string()})


class Chunk(NamedTuple):
    first_row: int
    wkb: pa.ChunkedArray
    crs: CRS | None

    def in_metres(self, projection: Projection) -> tuple[np.ndarray, np.ndarray]:
        return cleaning.in_metres(cleaning.parse(self.wkb), projection, self.crs)


def geometry_chunks(features: Features) -> Iterator[Chunk]:
    return (Chunk(start, table[GEOMETRY], features.crs_at(start)) for start, table in features.spool.chunks())


def to_footprints(table: pa.Table) -> Footprints:
    polygons = shapely.from_wkb(table["polygon"].to_numpy())
    return Footprints(
        polygons, *(table[name].to_numpy().copy() for name in ("importance", "kind", "source_row"))
    )


def make_footprints(
    features: Features, projection: Projection, roads: np.ndarray, spec: Specification, workers: Workers
) -> Iterator[tuple[pa.Table, pa.Table, int]]:
    """Yield each chunk's footprints, its rejected rows and the number of rows done."""
    importance_field, class_field = (
        name and require_field(name, features.fields, "buildings")
        for name in (spec.importance.field, spec.buildings.class_field)
    )
    kinds = {text: number for number, text in enumerate(_all_labels(features, class_field))}
    segments = cleaning.segment_index(roads if features.has_points else roads[:0])
    squares = partial(cleaning.squares, side_m=spec.buildings.point_size_m, roads=segments)
    # Points need all the roads at hand, which costs more to send than the workers would save.
    each = workers.map if workers.have_started and not features.has_points else map
    cleaned = each(partial(_clean, projection=projection, squares=squares), geometry_chunks(features))
    for (shapes, rejected), (start, table) in zip(cleaned, features.spool.chunks(), strict=True):
        importance, kind = np.ones(len(table)), np.zeros(len(table), np.int64)
        if importance_field:
            importance = importance_weights(table[importance_field], spec.importance)
        if class_field:
            distinct, index = labels(table[class_field])
            kind = np.array([kinds[text] for text in distinct])[index]
        rows = shapes["source_row"].to_numpy() - start
        footprints = pa.table([*shapes.columns, importance[rows], kind[rows]], schema=FOOTPRINT_SCHEMA)
        yield footprints, rejected, start + len(table)


def _clean(
    chunk: Chunk, projection: Projection, squares: Callable[[np.ndarray], np.ndarray]
) -> tuple[pa.Table, pa.Table]:
    geometries, sound = chunk.in_metres(projection)
    parts, owner = cleaning.single_parts(geometries[sound], np.flatnonzero(sound))
    cleaning.refuse_oversized(parts, owner + chunk.first_row)
    polygons, rows = cleaning.valid_polygons(parts, owner)
    is_point = shapely.get_dimensions(geometries)[owner] == 0
    polygons, rows = np.append(polygons, squares(parts[is_point])), np.append(rows, owner[is_point])
    order = np.argsort(rows, kind="stable")
    shapes = [
        rows[order] + chunk.first_row,
        shapely.to_wkb(polygons[order]),
        *shapely.bounds(polygons[order]).T,
    ]
    lost = np.flatnonzero(np.bincount(rows, minlength=len(geometries)) == 0)
    rejected = [lost + chunk.first_row, cleaning.why_unusable(geometries[lost], sound[lost])]
    return pa.table(shapes, schema=pa.schema(_SHAPE)), pa.table(rejected, schema=REJECTED_SCHEMA)


def unused_value_notes(features: Features, spec: Specification) -> Iterator[str]:
    """Point out never-remove values that no building has, which may be misspelt."""
    field, values = spec.importance.field, spec.importance.never_remove
    present = _all_labels(features, require_field(field, features.fields, "buildings")) if values else []
    for value in values:
        if label(value) not in present:
            yield f"No building has the never-remove value '{value}' in '{field}'."


def _all_labels(features: Features, field: str) -> list[str]:
    chunks = features.spool.chunks() if field else ()
    return sorted({text for _, table in chunks for text in labels(table[field])[0]})
