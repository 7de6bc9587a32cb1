"""Many outlines in one array, and the way to and from shapely."""

from typing import NamedTuple

import numpy as np
import shapely

from agentgen.geometry.points import NOWHERE


class Outlines(NamedTuple):
    points: np.ndarray
    first: np.ndarray
    """Outline `i` is `points[first[i] : first[i + 1]]`."""


def offsets(sizes: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def ranges(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """All the integers from each start to its stop, in one array."""
    first = offsets(stops - starts)
    return np.arange(first[-1]) + np.repeat(starts - first[:-1], stops - starts)


def gather(points: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> Outlines:
    return Outlines(points[ranges(starts, stops)], offsets(stops - starts))


def from_polygons(polygons: np.ndarray, unit: float) -> Outlines:
    """Outlines measured in `unit`s, from non-empty polygons."""
    xy, owner = shapely.get_coordinates(polygons, return_index=True)
    ring_counts = 1 + shapely.get_num_interior_rings(polygons)
    ring_sizes = np.repeat(np.bincount(owner, minlength=len(polygons)), ring_counts)
    first_ring, holed = offsets(ring_counts), ring_counts > 1
    ring_sizes[np.repeat(holed, ring_counts)] = shapely.get_num_coordinates(
        shapely.get_rings(polygons[holed])
    )
    first = offsets(ring_sizes)
    points = (xy / unit).view(np.complex128).ravel()

    ring = np.repeat(np.arange(len(ring_sizes)), ring_sizes)
    local = points - points[first[ring]]
    anticlockwise = np.bincount(ring, (local.conj() * np.roll(local, -1)).imag, len(ring_sizes)) > 0
    exterior = np.isin(np.arange(len(ring_sizes)), first_ring)
    slot = np.arange(len(points))
    turned = np.where((anticlockwise == exterior)[ring], slot, first[ring] + first[ring + 1] - 1 - slot)
    return Outlines(np.insert(points[turned], first[1:], NOWHERE), first[first_ring] + first_ring)


def to_polygons(outlines: Outlines, unit: float) -> np.ndarray:
    gaps = np.isnan(outlines.points)
    ends = np.flatnonzero(gaps)
    xy = outlines.points[~gaps].view(np.float64).reshape(-1, 2) * unit
    rings = np.concatenate([[0], ends - np.arange(len(ends))])
    return shapely.from_ragged_array(
        shapely.GeometryType.POLYGON, xy, (rings, np.searchsorted(ends, outlines.first))
    )
