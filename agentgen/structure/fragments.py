"""Footprints cut where barriers cross them, so that each fragment lies in one block."""

from typing import NamedTuple

import numpy as np
import shapely

from agentgen.compiled import helper, kernel
from agentgen.geometry.boxes import Box, box_outline
from agentgen.geometry.fences import Fence, with_cutters
from agentgen.geometry.outline import Outline, area_and_centre, as_outline, extend, no_points, winding
from agentgen.geometry.overlay import enclosed, polygons_of
from agentgen.geometry.points import NOWHERE, length, unit
from agentgen.geometry.ragged import Outlines, from_polygons, gather
from agentgen.structure.neighbours import near_pairs, outline_bounds, segment_bounds
from agentgen.structure.network import Network
from agentgen.structure.site import HOUSE

CUT_M = 0.08
"""Half the width of a cut: wide enough that dissolving does not close it again."""

MANY_CORNERS = 1000

FRAGMENT = np.dtype(
    [("start", "i8"), ("stop", "i8"), ("footprint", "i8"), ("area", "f8"), ("inside", "c16"), ("home", "c16")]
)


class Fragments(NamedTuple):
    outlines: Outlines
    table: np.ndarray
    block: np.ndarray


def cut_footprints(
    polygons: np.ndarray, network: Network, blocks: np.ndarray | None
) -> tuple[Fragments, np.ndarray]:
    """The fragments worth drawing in these blocks, and the footprints there that lie inside a barrier.

    Fragments come in an order that does not depend on the footprints' order.
    """
    unit_m, fences = network.metres_per_mm, network.fences
    whole = from_polygons(_thinned(polygons, network.limits.detail * unit_m), unit_m)
    bounds = outline_bounds(whole)
    footprint, fence = near_pairs(bounds, segment_bounds(fences["a"], fences["b"]), CUT_M / unit_m)
    first = np.searchsorted(footprint, np.arange(len(polygons) + 1))
    points, table = _cut(whole, fences[fence], first, CUT_M / unit_m)
    block = network.block_at(shapely.points(table["inside"].real * unit_m, table["inside"].imag * unit_m))

    owner, dry = table["footprint"], ~np.append(network.covered, False)[block]
    by_size = np.lexsort([-table["area"], ~dry, owner])
    largest = np.zeros(len(table), bool)
    largest[by_size[np.diff(owner[by_size], prepend=-1) > 0]] = True
    # A house is drawn once, on the side where most of it stands.
    divisible = np.bincount(owner, table["area"])[owner] > HOUSE * network.limits.area
    table["home"][divisible] = NOWHERE
    wanted = np.ones(len(table), bool) if blocks is None else np.isin(block, blocks)
    keep = np.flatnonzero(wanted & dry & (largest | divisible & (table["area"] > network.limits.area / 4)))

    keep = keep[np.lexsort([table["area"][keep], table["inside"][keep]])]
    outlines = gather(points, table["start"][keep], table["stop"][keep])
    return Fragments(outlines, table[keep], block[keep]), owner[wanted & largest & ~dry]


def _thinned(polygons: np.ndarray, detail_m: float) -> np.ndarray:
    """Drop invisible corners from huge outlines, as work grows with the square of their number."""
    polygons = polygons.copy()
    for share in (0.02, 0.1, 0.3, 0.8):
        huge = shapely.get_num_coordinates(polygons) > MANY_CORNERS
        polygons[huge] = shapely.simplify(polygons[huge], share * detail_m)
    return polygons


@kernel
def _cut(
    whole: Outlines, fences: np.ndarray, first: np.ndarray, width: float
) -> tuple[np.ndarray, np.ndarray]:
    points, rows = no_points(), []
    for i in range(len(first) - 1):
        outline = whole.points[whole.first[i] : whole.first[i + 1]]
        crossing = [Fence(f.a, f.b, width) for f in fences[first[i] : first[i + 1]]]
        area, home = area_and_centre(outline)
        parts = _parts(outline, crossing, width)
        if len(parts) == 0:  # So thin that the cut took it all. A speck stands in for it.
            speck = Box(_inside(outline, home, area), 1 + 0j, complex(4 * width, 4 * width))
            parts = _parts(box_outline(speck), crossing, width)
        parts = parts if len(parts) else [outline]
        for part in parts:
            area, centre = area_and_centre(part)
            rows.append((len(points), len(part), i, area, _inside(part, centre, area), home))
            extend(points, part)
    table = np.empty(len(rows), FRAGMENT)
    for k in range(len(rows)):
        row = table[k]
        row.start, size, row.footprint, row.area, row.inside, row.home = rows[k]
        row.stop = row.start + size
    return as_outline(points), table


@helper
def _parts(outline: Outline, crossing: list[Fence], width: float) -> list[Outline]:
    rings = with_cutters(outline, crossing, width) if len(crossing) else outline
    return polygons_of(enclosed(rings), width * width) if len(rings) > len(outline) else [outline]


@helper
def _inside(outline: Outline, centre: complex, area: float) -> complex:
    """The centre or, if that is outside, a point behind the longest wall."""
    if area > 0 and winding(outline, centre):
        return centre
    longest = 0
    for k in range(len(outline) - 2):
        if length(outline[k + 1] - outline[k]) > length(outline[longest + 1] - outline[longest]):
            longest = k
    wall, middle = outline[longest + 1] - outline[longest], (outline[longest + 1] + outline[longest]) * 0.5
    depth = area / length(wall) / 4
    while depth > 1e-9 and not winding(outline, middle + 1j * unit(wall) * depth):
        depth /= 2
    return middle + 1j * unit(wall) * depth
