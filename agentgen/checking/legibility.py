"""Find what is illegible in a layer, with the measures that the constraints use."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from agentgen import operators
from agentgen.specification import Buildings
from agentgen.town import Barriers

KINDS = ("invalid", "collapsed", "too_small", "too_detailed", "too_close", "on_road")
TOLERANCE = 0.01
"""A measure may fall this share short of its limit, so that rounding and reprojection make no faults."""

_CHUNK = 250


class _Shortfall(NamedTuple):
    kind: str
    measure: str
    part: np.ndarray
    found: np.ndarray
    limit: np.ndarray | float
    other: np.ndarray | None = None
    """The part or the barrier that is too near."""


def find_faults(parts: np.ndarray, barriers: Barriers, limits: Buildings, scale: int) -> pd.DataFrame:
    """Return one row for each measure by which a part fails, in map millimetres.

    The parts are single geometries in metres, as they came: they may be invalid, or not polygons at all.
    """
    solid = shapely.area(parts) > 0
    drawn = np.flatnonzero(solid)
    tables = [
        pd.DataFrame({"conflict": "invalid", "part": np.flatnonzero(solid & ~shapely.is_valid(parts))}),
        pd.DataFrame({"conflict": "collapsed", "part": np.flatnonzero(~solid)}),
    ]
    for kind, measure, part, found, limit, other in _measure(parts[drawn], barriers, limits, scale / 1000):
        table = pd.DataFrame({"conflict": kind, "part": drawn[part], "measure": measure})
        table["found"], table["required"] = found, limit
        if other is not None:
            table["other"] = drawn[other] if kind == "too_close" else other
        tables.append(table[table.found < table.required * (1 - TOLERANCE)])
    return pd.concat(tables, ignore_index=True)


def clearances_mm(barriers: Barriers) -> np.ndarray:
    """Return how far buildings must keep from each barrier's line or outline."""
    return barriers.width_mm / 2 + barriers.gap_mm


def _measure(polygons: np.ndarray, barriers: Barriers, limits: Buildings, mm: float) -> Iterator[_Shortfall]:
    every = np.arange(len(polygons))
    area, width, detail = operators.area_width_detail(polygons)
    yield _Shortfall("too_small", "area_mm2", every, area / mm**2, limits.min_area_mm2)
    yield _Shortfall("too_small", "width_mm", every, width / mm, limits.min_width_mm)
    yield _Shortfall("too_detailed", "detail_mm", every, detail / mm, limits.min_detail_mm)

    gaps = np.full(len(polygons), limits.gap_mm)
    part, other, found = _worst_neighbours(polygons, polygons, gaps * mm, operators.distance)
    yield _Shortfall("too_close", "distance_mm", part, found / mm, limits.gap_mm, other)

    clearances = clearances_mm(barriers)
    part, other, found = _worst_neighbours(polygons, barriers.geometries, clearances * mm, shapely.distance)
    yield _Shortfall("on_road", "distance_mm", part, found / mm, clearances[other], other)


def _worst_neighbours(
    polygons: np.ndarray, others: np.ndarray, clearances: np.ndarray, measure: Callable[..., np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the polygons that lie within another's clearance, the one most infringed, and the distance."""
    tree = shapely.STRtree(polygons)
    worst, distances = np.full(len(polygons), -1), np.zeros(len(polygons))
    kept_share = np.ones(len(polygons))
    for start in range(0, len(others), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        other, part = tree.query(others[chunk], "dwithin", distance=clearances[chunk])
        other += start
        counts = (
            (kept_share[part] > 0) & (clearances[other] > 0) & ((other != part) | (others is not polygons))
        )
        other, part = other[counts], part[counts]
        distance = measure(polygons[part], others[other])
        share = distance / clearances[other]
        np.minimum.at(kept_share, part, share)
        least = share == kept_share[part]
        worst[part[least]], distances[part[least]] = other[least], distance[least]
    part = np.flatnonzero(worst >= 0)
    return part, worst[part], distances[part]
