"""Read roads and other barriers, and decide which are drawn and how wide."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import shapely
from pyproj import CRS

from agentgen.errors import InputError
from agentgen.reading import cleaning
from agentgen.reading.fields import label, labels, match_field, require_field
from agentgen.reading.formats import GEOMETRY, Layer
from agentgen.reading.projection import Projection, layer_crs
from agentgen.specification import OSM_DRAWN, Barrier, Roads, suggestion
from agentgen.town import Barriers

NEAR_M = 2_000
"""Barriers farther than this from the buildings' extent are left out; if all are, the input is wrong."""

_OSM_CLASSES = {*OSM_DRAWN, "footway", "path", "track", "service", "cycleway", "steps", "bridleway"}
_OSM_FIELDS = ("highway", "fclass")  # The second is Geofabrik's name for it.
_NO_TUNNEL = ("", "no", "0", "f")


@dataclass(frozen=True)
class BarrierLayer:
    """One layer as it came, with only the fields that matter."""

    label: str
    crs: CRS | None
    geometries: np.ndarray
    width_mm: np.ndarray
    """NaN where the feature is not drawn."""
    gap_mm: float
    is_roads: bool


def read_roads(layer: Layer, roads: Roads, given_crs: CRS | None, notes: list[str]) -> BarrierLayer:
    names = layer.fields.names
    osm_field = next(filter(None, (match_field(name, names) for name in _OSM_FIELDS)), None)
    tunnel_field, class_field = match_field("tunnel", names), None
    if roads.width_by_class_mm:
        is_default = roads.class_field == Roads().class_field
        class_field = (is_default and osm_field) or require_field(roads.class_field, names, "roads")
    geometries, (highway, tunnel, road_class) = _read(layer, [osm_field, tunnel_field, class_field])
    dimensions = shapely.get_dimensions(geometries[shapely.get_num_coordinates(geometries) > 0])
    if len(dimensions) and not (dimensions == 1).any():
        raise InputError(
            f"There are no lines in {layer.label}, but roads must be centre lines. "
            "Choose another file or --roads-layer; areas to keep clear go in --barrier."
        )
    width_mm = np.full(len(geometries), roads.width_mm)
    is_osm = not _OSM_CLASSES.isdisjoint(highway)
    if is_osm:
        width_mm[~np.isin(highway, [label(name) for name in roads.osm_drawn])] = np.nan
    for name, width in roads.width_by_class_mm.items():
        width_mm[road_class == label(name)] = width
        if label(name) not in (present := set(road_class)) and label(name) not in _OSM_CLASSES:
            notes.append(
                f"No road in {layer.label} has the class '{name}'. {suggestion(name, sorted(present)[:50])}"
            )
    hidden = Counter(name or "no class" for name in highway[np.isnan(width_mm)])
    if is_osm and not roads.osm_tunnels:
        underground = ~np.isin(tunnel, _NO_TUNNEL) & ~np.isnan(width_mm)
        hidden += Counter(tunnel=int(underground.sum()))
        width_mm[underground] = np.nan
    if hidden:
        kinds = ", ".join(f"{name} {count:,}" for name, count in hidden.most_common(8))
        notes.append(
            f"{hidden.total():,} of {len(geometries):,} OpenStreetMap ways are not drawn as roads "
            f"({kinds}{', ...' if len(hidden) > 8 else ''}). The specification's [roads] can change that."
        )
    crs = layer_crs(layer.label, layer.crs, given_crs, shapely.bounds(geometries))
    return BarrierLayer(layer.label, crs, geometries, width_mm, roads.gap_mm, is_roads=True)


def read_barrier(layer: Layer, barrier: Barrier, given_crs: CRS | None) -> BarrierLayer:
    geometries, (tunnel,) = _read(layer, [match_field("tunnel", layer.fields.names)])
    if shapely.get_dimensions(geometries).max(initial=-1) == 0:
        raise InputError(f"There are only points in {layer.label}, but a barrier must be lines or polygons.")
    width_mm = np.where(np.isin(tunnel, _NO_TUNNEL), barrier.width_mm, np.nan)
    crs = layer_crs(layer.label, layer.crs, given_crs, shapely.bounds(geometries))
    return BarrierLayer(layer.label, crs, geometries, width_mm, barrier.gap_mm, is_roads=False)


def _read(layer: Layer, fields: list[str | None]) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the geometries, and the labels in each field: empty ones for a field that is None."""
    geometries = [np.empty(0, object)]
    columns = [[np.empty(0, object)] for _ in fields]
    for table in layer.tables():
        geometries.append(cleaning.parse(table[GEOMETRY]))
        for field, column in zip(fields, columns, strict=True):
            distinct, index = labels(table[field] if field else pa.chunked_array([pa.repeat("", len(table))]))
            column.append(np.array(distinct, object)[index])
    return np.concatenate(geometries), [np.concatenate(column) for column in columns]


def place_barriers(
    layers: list[BarrierLayer], projection: Projection, places: np.ndarray, notes: list[str]
) -> tuple[Barriers, np.ndarray]:
    """Return the drawn barriers in metres, and which are roads. `places` are the buildings', in metres."""
    parts = [(np.empty(0, object), np.empty(0), np.empty(0), np.empty(0, bool))]
    for layer in layers if len(places) else []:
        if layer.crs is None and projection.crs is not None:
            notes.append(f"There is no CRS for {layer.label}, so it is taken to be that of the buildings.")
        shapes, rows = _clean(layer, projection)
        if layer.is_roads and len(rows) and not _any_near(shapes, places):
            raise InputError(
                f"The roads in {layer.label} lie nowhere near the buildings: none is within {NEAR_M:,} m. "
                "Check the file and the CRS of both, or run with --no-roads."
            )
        west, south, east, north = shapely.bounds(shapes).T
        (x0, y0), (x1, y1) = places.min(axis=0) - NEAR_M, places.max(axis=0) + NEAR_M
        near = (east >= x0) & (west <= x1) & (north >= y0) & (south <= y1)
        if not near.any():
            notes.append(f"Nothing in {layer.label} lies near the buildings.")
        if unusable := len(layer.geometries) - len(np.unique(rows)):
            notes.append(f"{unusable:,} features of {layer.label} have no usable geometry and are left out.")
        kept = near & ~np.isnan(layer.width_mm[rows])
        gaps, are_roads = np.full(kept.sum(), layer.gap_mm), np.full(kept.sum(), layer.is_roads)
        parts.append((shapes[kept], layer.width_mm[rows[kept]], gaps, are_roads))
    geometries, width_mm, gap_mm, is_road = map(np.concatenate, zip(*parts, strict=True))
    return Barriers(geometries, width_mm, gap_mm), is_road


def _clean(layer: BarrierLayer, projection: Projection) -> tuple[np.ndarray, np.ndarray]:
    geometries, sound = cleaning.in_metres(layer.geometries, projection, layer.crs)
    if layer.is_roads and not sound.any() and shapely.get_num_coordinates(layer.geometries).any():
        raise InputError(f"The roads in {layer.label} lie nowhere near the buildings. Check the CRS of both.")
    parts = cleaning.single_parts(geometries[sound], np.flatnonzero(sound))
    found = [cleaning.valid_lines(*parts)] + ([] if layer.is_roads else [cleaning.valid_polygons(*parts)])
    shapes, rows = map(np.concatenate, zip(*found, strict=True))
    return shapes, rows


def _any_near(shapes: np.ndarray, places: np.ndarray) -> bool:
    tree = shapely.STRtree(shapes)
    return any(
        tree.query_nearest(shapely.points(places[start : start + 256]), max_distance=NEAR_M).size
        for start in range(0, len(places), 256)
    )
