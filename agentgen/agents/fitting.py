"""Fitting an outline into the room that it has: carved by fences, then simplified inside what is left."""

from agentgen.compiled import helper
from agentgen.geometry.fences import Fence, add_cutter, add_walls, with_cutters
from agentgen.geometry.outline import (
    SQUARE,
    Outline,
    area_and_centre,
    as_outline,
    bounds_of,
    extend,
    no_points,
    smallest_rectangle,
    wall_direction,
)
from agentgen.geometry.overlay import enclosed, polygons_of
from agentgen.geometry.points import is_nowhere
from agentgen.geometry.simplification import simplified
from agentgen.geometry.squaring import squared_up
from agentgen.structure.site import Limits

MAX_ROUNDS = 200
PLAY = 0.4
"""Squaring moves a corner by up to this share of the finest detail, and as much more on each further try."""
NEARLY_SQUARE = (0.6, 0.8)
"""How well a shape's walls must agree for each further try, if it is not yet square."""


@helper
def fitted(outline: Outline, fences: list[Fence], limits: Limits) -> list[Outline]:
    """The parts of the outline that keep clear of the fences and of each other, with no fine detail.

    Parts under a third of the least area are left out. The walls of the others are added to `fences`.
    """
    least, bounds, hemmed = limits.area / 3, bounds_of(outline), len(fences) > 0
    parts, work = [outline for _ in range(0)], [(part, 0) for part in polygons_of(outline, least)]
    for _ in range(MAX_ROUNDS):
        if len(work) == 0:
            break
        shape, squarings = work.pop()
        rings = with_cutters(shape, fences, limits.gap)
        if len(rings) == len(shape):
            rings, stuck = simplified(shape, limits.detail, fences)
            if not is_nowhere(stuck):
                rings = _bitten(rings, stuck, limits)
            elif len(rings) and _worth_squaring(rings, squarings, hemmed):
                squarings += 1
                rings = _squared_if_it_stays_wide(
                    rings, squarings * PLAY * limits.detail, hemmed, limits.width
                )
            elif len(rings) == len(shape):
                parts.append(rings)
                add_walls(fences, rings, limits.gap, bounds, limits.gap)
                continue
        for part in polygons_of(enclosed(rings), least):
            work.append((part, squarings))
            if len(work) > 1 and area_and_centre(work[-2][0])[0] > area_and_centre(part)[0]:
                work[-2], work[-1] = work[-1], work[-2]  # The largest part has the first claim.
    return parts


@helper
def _worth_squaring(rings: Outline, tries: int, hemmed: bool) -> bool:
    """A hemmed shape gets one try fewer, since each takes ground from it."""
    if tries == 0:
        return True
    return (
        tries + hemmed <= len(NEARLY_SQUARE) and NEARLY_SQUARE[tries - 1] < wall_direction(rings)[1] <= SQUARE
    )


@helper
def _squared_if_it_stays_wide(rings: Outline, play: float, hemmed: bool, width: float) -> Outline:
    """In a tight spot, a wedge that can be seen is better than a rectangle that cannot."""
    squared = squared_up(rings, play, hemmed)
    return rings if hemmed and len(rings) < 16 and smallest_rectangle(squared)[2] < width else squared


@helper
def _bitten(rings: Outline, at: complex, limits: Limits) -> Outline:
    """The rings with a square cutter at a place that no edit mends: it cuts a neck and opens a notch."""
    points = no_points()
    extend(points, rings)
    add_cutter(
        points, Fence(at, at + 1e-6 * wall_direction(rings)[0], limits.detail * 1.01), 2 * limits.detail
    )
    return as_outline(points)
