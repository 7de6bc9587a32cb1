"""Read a town: the one way in for every command and for the Python API."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Unpack

import numpy as np
import pyarrow as pa
import shapely
from pyproj import CRS

from agentgen.errors import InputError
from agentgen.progress import Progress, silent
from agentgen.reading import cleaning
from agentgen.reading.barriers import BarrierLayer, place_barriers, read_barrier, read_roads
from agentgen.reading.features import Features, gather
from agentgen.reading.fields import importance_weights, label, labels, require_field
from agentgen.reading.formats import GEOMETRY
from agentgen.reading.projection import Projection, choose_projection, parse_crs
from agentgen.reading.sources import Data, Finder, ReadOptions
from agentgen.specification import Barrier, Specification, SpecificationLike, load_specification, suggestion
from agentgen.spool import Spool
from agentgen.town import Barriers, Footprints

SIDES = ("west", "south", "east", "north")
FOOTPRINT_SCHEMA = pa.schema(
    {"source_row": pa.int64(), "polygon": pa.large_binary(), "importance": pa.float64(), "kind": pa.int64()}
    | dict.fromkeys(SIDES, pa.float64())
)
REJECTED_SCHEMA = pa.schema({"source_row": pa.int64(), "reason": pa.string()})


@dataclass(frozen=True)
class Town:
    """A town, read and cleaned. The properties load all of it; a large job reads the spools by parts."""

    features: Features
    footprint_spool: Spool
    """One row for each polygon, in true metres: see `FOOTPRINT_SCHEMA`."""
    rejected: pa.Table
    """The `source_row` of each feature that gave no polygon, and the `reason`."""
    barriers: Barriers
    is_road: np.ndarray
    """Which of the barriers are roads."""
    projection: Projection
    spec: Specification
    notes: list[str]
    """Sentences for the user on what was assumed or left out."""
    files: set[Path]

    def __len__(self) -> int:
        return len(self.features.spool)

    @cached_property
    def footprints(self) -> Footprints:
        return to_footprints(self.footprint_spool.take(np.arange(len(self.footprint_spool))))

    @cached_property
    def source_row(self) -> np.ndarray:
        """The input row of each footprint."""
        return self.footprint_spool.column("source_row")

    def unrepaired(self) -> np.ndarray:
        """Return each input row's geometry in true metres, but otherwise as it came; None if unreadable."""
        chunks = [shapes for _, _, shapes, _ in _chunks(self.features, self.projection)]
        return np.concatenate([np.empty(0, object), *chunks])


def to_footprints(table: pa.Table) -> Footprints:
    polygons = shapely.from_wkb(table["polygon"].to_numpy())
    return Footprints(polygons, table["importance"].to_numpy().copy(), table["kind"].to_numpy().copy())


def read_town(
    buildings: Data,
    roads: Data | None = None,
    *,
    spec: SpecificationLike = None,
    folder: Path | None = None,
    progress: Progress = silent,
    **options: Unpack[ReadOptions],
) -> Town:
    """Read and clean buildings, roads and barriers, given as paths, GeoDataFrames or lists of them.

    Without `roads`, a layer of that name beside the buildings is used; `roads=[]` means none.
    With `folder`, the buildings are kept in files there rather than in memory.
    """
    for name in options.keys() - ReadOptions.__annotations__:
        raise TypeError(f"There is no option '{name}'. {suggestion(name, ReadOptions.__annotations__)}")
    spec = load_specification(spec)
    given_crs, working_crs = parse_crs(options.get("crs")), parse_crs(options.get("working_crs"))
    notes: list[str] = []
    with ExitStack() as cleanup:
        finder = Finder(options, cleanup)
        layers = finder.named(buildings, "buildings", options.get("layer"), "--layer")
        if not layers:
            raise InputError("No buildings were given.")
        barrier_layers = _read_barrier_layers(finder, buildings, roads, spec, given_crs, options, notes)
        features, corners = gather(layers, given_crs, folder, progress)
    if features.crs[0] is None:
        features = replace(features, crs=[_assumed_crs(barrier_layers, notes)] * len(layers))
    projection = choose_projection(features.crs[0], corners, working_crs)
    barriers, is_road = place_barriers(barrier_layers, projection, _places(corners, projection), notes)
    footprints, rejected = Spool(FOOTPRINT_SCHEMA, folder), [REJECTED_SCHEMA.empty_table()]
    for kept, unusable, done in _clean(features, projection, barriers.geometries[is_road], spec, notes):
        footprints.append(kept)
        rejected.append(unusable)
        progress("cleaning", done, len(features.spool))
    return Town(
        features,
        footprints,
        pa.concat_tables(rejected),
        barriers,
        is_road,
        projection,
        spec,
        notes,
        finder.files,
    )


def _read_barrier_layers(
    finder: Finder,
    buildings: Data,
    roads: Data | None,
    spec: Specification,
    given_crs: CRS | None,
    options: ReadOptions,
    notes: list[str],
) -> list[BarrierLayer]:
    if roads is None:
        found = finder.beside(buildings, "roads", options.get("roads_layer"))
    else:
        found = finder.named(roads, "roads", options.get("roads_layer"), "--roads-layer")
    if roads is None and not found:
        notes.append(
            "No roads were used. Name them with --roads or --roads-layer to keep buildings off them."
        )
    layers = [read_roads(layer, spec.roads, given_crs, notes) for layer in found]
    given = options.get("barriers") or {}
    for name in dict.fromkeys([*spec.barriers, *given]):
        barrier = spec.barriers.get(name, Barrier())
        data = given[name] if given.get(name) is not None else barrier.file or None
        if data is None:
            found = finder.beside(buildings, name, barrier.layer or name)
        else:
            found = finder.named(data, name, barrier.layer or None, f"`layer` under [barriers.{name}]")
        layers += [read_barrier(layer, barrier, given_crs) for layer in found]
    return layers


def _assumed_crs(barriers: list[BarrierLayer], notes: list[str]) -> CRS | None:
    """Return the CRS for buildings that have none and are not in degrees."""
    for layer in barriers:
        if layer.crs and layer.crs.is_geographic:
            raise InputError(
                f"The buildings have no CRS, so they cannot be laid over {layer.label}. Give it with --crs."
            )
        if layer.crs:
            unit = layer.crs.axis_info[0].unit_name.replace("metre", "metres")
            notes.append(f"The buildings have no CRS, so that of {layer.label} is assumed, in {unit}.")
            return layer.crs
    notes.append("The buildings have no CRS, so metres are assumed. Give one with --crs if that is wrong.")
    return None


def _places(corners: np.ndarray, projection: Projection) -> np.ndarray:
    """Return, in metres, a corner of each building's bounding box."""
    places = projection.points_to_metres(corners)
    return places[(np.abs(places) < cleaning.FARTHEST_M).all(axis=1)]


def _chunks(
    features: Features, projection: Projection
) -> Iterator[tuple[int, pa.Table, np.ndarray, np.ndarray]]:
    for start, table in features.spool.chunks():
        yield (
            start,
            table,
            *cleaning.in_metres(cleaning.parse(table[GEOMETRY]), projection, features.crs_at(start)),
        )


def _clean(
    features: Features, projection: Projection, roads: np.ndarray, spec: Specification, notes: list[str]
) -> Iterator[tuple[pa.Table, pa.Table, int]]:
    """Yield each chunk's footprints, its rejected rows and the number of rows done."""
    importance_field, class_field = (
        name and require_field(name, features.fields, "buildings")
        for name in (spec.importance.field, spec.buildings.class_field)
    )
    for name in spec.attributes:
        require_field(name, features.fields, "buildings")
    kinds = {text: number for number, text in enumerate(_all_labels(features, class_field))}
    if spec.importance.never_remove:
        _note_unused_values(spec, _all_labels(features, importance_field), notes)
    road_segments = cache(lambda: cleaning.segment_index(roads))
    for start, table, geometries, sound in _chunks(features, projection):
        parts, owner = cleaning.single_parts(geometries[sound], np.flatnonzero(sound))
        cleaning.refuse_oversized(parts, owner + start)
        polygons, rows = cleaning.valid_polygons(parts, owner)
        is_point = shapely.get_dimensions(geometries)[owner] == 0
        if is_point.any():
            squares = cleaning.squares(parts[is_point], spec.buildings.point_size_m, road_segments())
            polygons, rows = np.concatenate([polygons, squares]), np.concatenate([rows, owner[is_point]])
        order = np.argsort(rows, kind="stable")
        polygons, rows = polygons[order], rows[order]
        importance, kind = np.ones(len(table)), np.zeros(len(table), np.int64)
        if importance_field:
            importance = importance_weights(table[importance_field], spec.importance)
        if class_field:
            distinct, index = labels(table[class_field])
            kind = np.array([kinds[text] for text in distinct])[index]
        kept = [
            rows + start,
            shapely.to_wkb(polygons),
            importance[rows],
            kind[rows],
            *shapely.bounds(polygons).T,
        ]
        lost = np.flatnonzero(np.bincount(rows, minlength=len(table)) == 0)
        unusable = [lost + start, cleaning.why_unusable(geometries[lost], sound[lost])]
        yield (
            pa.table(kept, schema=FOOTPRINT_SCHEMA),
            pa.table(unusable, schema=REJECTED_SCHEMA),
            start + len(table),
        )


def _all_labels(features: Features, field: str) -> list[str]:
    chunks = features.spool.chunks() if field else ()
    return sorted({text for _, table in chunks for text in labels(table[field])[0]})


def _note_unused_values(spec: Specification, present: list[str], notes: list[str]) -> None:
    for value in spec.importance.never_remove:
        if label(value) not in present:
            notes.append(
                f"No building has the value '{value}' in '{spec.importance.field}', to never remove."
            )
