"""Read a town: the one way in for every command and for the Python API."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Unpack

import numpy as np
import pyarrow as pa
from pyproj import CRS

from agentgen.errors import InputError
from agentgen.progress import Progress, silent
from agentgen.reading import cleaning
from agentgen.reading.barriers import BarrierLayer, place_barriers, read_barrier, read_roads
from agentgen.reading.features import Features, gather
from agentgen.reading.footprints import (
    FOOTPRINT_SCHEMA,
    REJECTED_SCHEMA,
    geometry_chunks,
    make_footprints,
    to_footprints,
    unused_value_notes,
)
from agentgen.reading.projection import Projection, choose_projection, parse_crs
from agentgen.reading.sources import Data, Finder, ReadOptions
from agentgen.running.workers import Workers
from agentgen.specification import Barrier, Specification, SpecificationLike, load_specification, suggestion
from agentgen.spool import Spool
from agentgen.town import Barriers, Footprints

_ROWS_FOR_A_WORKER = 30_000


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
        chunks = [chunk.in_metres(self.projection)[0] for chunk in geometry_chunks(self.features)]
        return np.concatenate([np.empty(0, object), *chunks])


def read_town(
    buildings: Data,
    roads: Data | None = None,
    *,
    spec: SpecificationLike = None,
    folder: Path | None = None,
    workers: Workers | None = None,
    progress: Progress = silent,
    **options: Unpack[ReadOptions],
) -> Town:
    """Read and clean buildings, roads and barriers, given as paths, GeoDataFrames or lists of them.

    Without `roads`, a layer of that name beside the buildings is used; `roads=[]` means none.
    With `folder`, the buildings are kept in files there rather than in memory. With `workers`, a large
    input is cleaned on them.
    """
    for name in options.keys() - ReadOptions.__annotations__:
        raise TypeError(f"There is no option '{name}'. {suggestion(name, ReadOptions.__annotations__)}")
    if not isinstance(options.get("barriers"), Mapping | None):
        raise TypeError("Give `barriers` by name: {'water': lakes}, or {'water': None} for the town's layer.")
    spec = load_specification(spec)
    given_crs, working_crs = parse_crs(options.get("crs")), parse_crs(options.get("working_crs"))
    notes: list[str] = []
    pool = workers or Workers(1)

    def on_reading(rows: int) -> None:
        progress("reading", rows, None)
        if pool.is_local and rows >= _ROWS_FOR_A_WORKER * pool.count:
            pool.start_early()

    with ExitStack() as cleanup:
        finder = Finder(options, cleanup)
        layers = finder.named(buildings, "buildings", options.get("layer"), "--layer")
        if not layers:
            raise InputError("No buildings were given.")
        barrier_layers = _read_barrier_layers(finder, buildings, roads, spec, given_crs, options, notes)
        features, corners = gather(layers, given_crs, folder, on_reading)
    if features.crs[0] is None:
        features = replace(features, crs=[_assumed_crs(barrier_layers, notes)] * len(layers))
    projection = choose_projection(features.crs[0], corners, working_crs)
    barriers, is_road = place_barriers(barrier_layers, projection, _places(corners, projection), notes)
    footprints, rejected = Spool(FOOTPRINT_SCHEMA, folder), [REJECTED_SCHEMA.empty_table()]
    notes += unused_value_notes(features, spec)
    for kept, unusable, done in make_footprints(
        features, projection, barriers.geometries[is_road], spec, pool
    ):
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
