"""Fences: segments that buildings must keep clear of, be they roads, midlines or neighbours' walls."""

import math
from typing import NamedTuple

from agentgen.compiled import helper
from agentgen.geometry.outline import (
    Outline,
    as_outline,
    bounds_of,
    close_ring,
    extend,
    is_wall,
    no_points,
    winding,
)
from agentgen.geometry.points import Bounds, cross, span, squared, squared_gap, unit, within

AMPLE = 1.002
"""Shapes are built this much over a limit, so that rounding leaves them legal."""
ENOUGH = 0.9999
"""A limit counts as met from this share of it."""


class Fence(NamedTuple):
    a: complex
    b: complex
    clearance: float


@helper
def no_fences() -> list[Fence]:
    return [Fence(0j, 0j, 0.0) for _ in range(0)]


@helper
def add_walls(fences: list[Fence], outline: Outline, clearance: float, near: Bounds, margin: float) -> None:
    """Add the walls that come within `margin` of the bounds `near`."""
    for k in range(len(outline) - 2):
        if is_wall(outline, k) and within(span(outline[k], outline[k + 1]), near, margin):
            fences.append(Fence(outline[k], outline[k + 1], clearance))


@helper
def comes_near(fence: Fence, bounds: Bounds, margin: float) -> bool:
    """A quick test that is true at least whenever the fence's clearance is within `margin` of the bounds."""
    reach, along, half = fence.clearance + margin, fence.b - fence.a, (bounds.high - bounds.low) * 0.5
    if not within(span(fence.a, fence.b), bounds, reach):
        return False
    aside = abs(cross(along, bounds.low + half - fence.a))
    aside -= abs(along.real) * half.imag + abs(along.imag) * half.real
    return aside <= 0 or aside * aside <= reach * reach * squared(along)


@helper
def intrusion(outline: Outline, fence: Fence) -> float:
    """How far the walls reach into the fence's clearance: 0 if they keep out of it."""
    least, bounds = math.inf, span(fence.a, fence.b)
    for k in range(len(outline) - 2):
        if within(span(outline[k], outline[k + 1]), bounds, fence.clearance) and is_wall(outline, k):
            least = min(least, squared_gap(outline[k], outline[k + 1], fence.a, fence.b))
    return fence.clearance - math.sqrt(least) if least < (fence.clearance * ENOUGH) ** 2 else 0.0


@helper
def obstruction(outline: Outline, bounds: Bounds, fence: Fence) -> float:
    """The same as `intrusion`, but a fence wholly inside the polygon counts too."""
    if not comes_near(fence, bounds, 0.0):
        return 0.0
    return fence.clearance if winding(outline, fence.a) else intrusion(outline, fence)


@helper
def crowding(one: Outline, bounds: Bounds, other: Outline, gap: float) -> float:
    """How much of `gap` is missing between two polygons, the first of which has these bounds."""
    if winding(one, other[0]) or winding(other, one[0]):
        return gap
    worst = 0.0
    for k in range(len(other) - 2):
        if is_wall(other, k):
            wall = Fence(other[k], other[k + 1], gap)
            if comes_near(wall, bounds, 0.0):
                worst = max(worst, intrusion(one, wall))
    return worst


@helper
def add_cutter(points: list[complex], fence: Fence, square_below: float) -> None:
    """Add a clockwise ring round the fence's clearance. Narrow ones end square, wide ones bevelled."""
    first, radius = len(points), fence.clearance * AMPLE
    bevel = math.tan(math.pi / 8)
    for end, other in ((fence.a, fence.b), (fence.b, fence.a)):
        outward = unit(end - other) * radius
        if fence.clearance <= square_below:
            points.append(end + outward * (1 + 1j))
            points.append(end + outward * (1 - 1j))
        else:
            for corner in (complex(bevel, 1), complex(1, bevel), complex(1, -bevel), complex(bevel, -1)):
                points.append(end + outward * corner)
    close_ring(points, first)


@helper
def with_cutters(outline: Outline, fences: list[Fence], square_below: float) -> Outline:
    """The outline followed by a cutter for each fence that it is not clear of, ready for `enclosed`."""
    points, bounds = no_points(), bounds_of(outline)
    extend(points, outline)
    for fence in fences:
        if obstruction(outline, bounds, fence):
            add_cutter(points, fence, square_below)
    return as_outline(points)
