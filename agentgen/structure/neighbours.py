"""Which things are near each other, and clusters of them that are bounded in size."""

import numpy as np
import shapely

from agentgen.compiled import helper, kernel
from agentgen.geometry.outline import bounds_of
from agentgen.geometry.ragged import Outlines


@kernel
def outline_bounds(outlines: Outlines) -> np.ndarray:
    """One row of west, south, east and north for each outline."""
    points, first = outlines
    bounds = np.empty((len(first) - 1, 4), np.float64)
    for i in range(len(bounds)):
        low, high = bounds_of(points[first[i] : first[i + 1]])
        bounds[i, 0], bounds[i, 1], bounds[i, 2], bounds[i, 3] = low.real, low.imag, high.real, high.imag
    return bounds


def segment_bounds(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    ends = np.stack([np.c_[a.real, a.imag], np.c_[b.real, b.imag]])
    return np.hstack([ends.min(axis=0), ends.max(axis=0)])


def near_pairs(bounds: np.ndarray, others: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of rows, in order, whose bounds are within `margin` of each other."""
    grown = bounds + margin * np.array([-1, -1, 1, 1])
    i, j = shapely.STRtree(shapely.box(*others.T)).query(shapely.box(*grown.T))
    return np.divmod(np.sort(i * len(others) + j), max(len(others), 1))


def neighbours(bounds: np.ndarray, zone: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
    """The near pairs within each zone, each once."""
    i, j = near_pairs(bounds, bounds, margin)
    keep = (i < j) & (zone[i] == zone[j])
    return i[keep], j[keep]


def clusters(i: np.ndarray, j: np.ndarray, size: np.ndarray, cap: float) -> np.ndarray:
    """Number the sets that these links join, skipping a link if it would make a set larger than `cap`."""
    leader = np.arange(len(size))
    _join(leader, i, j, size.astype(float), float(cap))
    return (np.cumsum(leader == np.arange(len(size))) - 1)[leader]


@kernel
def _join(leader: np.ndarray, i: np.ndarray, j: np.ndarray, size: np.ndarray, cap: float) -> None:
    for link in range(len(i)):
        a, b = _leader_of(leader, i[link]), _leader_of(leader, j[link])
        if a != b and size[a] + size[b] <= cap:
            leader[max(a, b)] = min(a, b)
            size[min(a, b)] = size[a] + size[b]
    for k in range(len(leader)):
        leader[k] = _leader_of(leader, k)


@helper
def _leader_of(leader: np.ndarray, k: int) -> int:
    while leader[k] != k:
        leader[k] = leader[leader[k]]
        k = leader[k]
    return k
