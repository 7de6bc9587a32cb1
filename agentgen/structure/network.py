"""The roads and other barriers, as fences to keep clear of and as the blocks that they enclose."""

from dataclasses import dataclass

import numpy as np
import shapely

from agentgen.specification import Specification
from agentgen.structure.neighbours import near_pairs, segment_bounds
from agentgen.structure.site import FENCE, Limits, tether
from agentgen.town import Barriers

OPEN_COUNTRY = -1


@dataclass(frozen=True)
class Network:
    blocks: np.ndarray
    """Polygons, in metres. The ground outside them all is the block `OPEN_COUNTRY`."""
    covered: np.ndarray
    """Whether each block lies inside a barrier, such as a lake."""
    fences: np.ndarray
    limits: Limits
    metres_per_mm: float

    @property
    def tether_mm(self) -> float:
        return tether(self.limits)

    @property
    def independent_m(self) -> float:
        """Footprints farther apart than this cannot affect each other's result."""
        return (2 * self.tether_mm + self.limits.gap) * self.metres_per_mm

    def fences_near(self, bounds_mm: np.ndarray, margin_mm: float) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a row of bounds and a fence whose clearance may come within the margin of it."""
        fences = self.fences
        grown = segment_bounds(fences["a"], fences["b"]) + np.outer(fences["clearance"], [-1, -1, 1, 1])
        return near_pairs(bounds_mm, grown, margin_mm)

    def block_at(self, points_m: np.ndarray) -> np.ndarray:
        block = np.full(len(points_m), OPEN_COUNTRY)
        found, point = shapely.STRtree(points_m).query(self.blocks, "contains")
        block[point] = found
        return block


def build_network(barriers: Barriers, spec: Specification, scale: float) -> Network:
    """Find the fences and blocks. The barriers need not be noded, and their order does not matter."""
    wanted, metres_per_mm = spec.buildings, scale / 1000
    sizes = wanted.min_area_mm2, wanted.min_width_mm, wanted.min_detail_mm
    limits = Limits(*map(float, (*sizes, wanted.gap_mm, wanted.max_displacement_mm)))

    areal = shapely.get_dimensions(barriers.geometries) == 2
    edges = barriers.geometries.copy()
    edges[areal] = shapely.boundary(edges[areal])
    lines, barrier = shapely.get_parts(edges, return_index=True)
    # Buildings in different blocks never see each other, so a barrier must at least keep the gap.
    clearance = np.maximum(barriers.width_mm / 2 + barriers.gap_mm, limits.gap / 2)[barrier]

    xy, line = shapely.get_coordinates(lines, return_index=True)
    points = (xy / metres_per_mm).view(np.complex128).ravel()
    start = np.flatnonzero((line[1:] == line[:-1]) & (points[1:] != points[:-1]))
    fences = np.empty(len(start), FENCE)
    fences["a"], fences["b"] = np.sort(np.c_[points[start], points[start + 1]]).T
    fences["clearance"] = clearance[line[start]]
    fences = fences[np.lexsort([fences[name] for name in ("clearance", "b", "a")])]

    blocks = shapely.get_parts(shapely.polygonize([shapely.union_all(lines)]))
    covered = np.zeros(len(blocks), bool)
    inner = shapely.STRtree(shapely.point_on_surface(blocks))
    covered[inner.query(barriers.geometries[areal], "contains")[1]] = True
    return Network(blocks, covered, fences, limits, metres_per_mm)
