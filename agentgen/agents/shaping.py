"""The building agent, which makes one shape legible and changes it as little as it can."""

import math

from agentgen.agents.building import ENLARGED, RECTANGLE, SIMPLIFIED, SQUARED, WIDENED
from agentgen.agents.fitting import fitted
from agentgen.compiled import helper
from agentgen.geometry.boxes import Box, bounding_box, box_outline
from agentgen.geometry.fences import AMPLE, no_fences
from agentgen.geometry.outline import (
    SQUARE,
    Outline,
    area_and_centre,
    as_outline,
    close_ring,
    no_points,
    perimeter,
    ring_end,
    smallest_rectangle,
    transformed,
    wall_direction,
)
from agentgen.geometry.overlay import add_buffer, enclosed, polygons_of
from agentgen.structure.site import SOLID, Limits

CROOKED = 16.0
"""Under this many times the least area, a shape without right angles may become a rectangle."""
ROUND = 0.94
"""A circle's area is 1 for its perimeter, a regular octagon's 0.95 and a square's 0.79."""


@helper
def orientation(outline: Outline) -> complex:
    """The walls' direction or, where they agree on none, that of the least bounding rectangle."""
    axis, agreement = wall_direction(outline)
    return axis if agreement > 0.15 else smallest_rectangle(outline)[0]


@helper
def legible_box(box: Box, area: float, limits: Limits) -> Box:
    """The box scaled to `area`, or to the least area, and widened at the cost of length if it is too thin."""
    quarter = max(area, limits.area * AMPLE) / 4
    least = max(limits.width, limits.detail) * AMPLE / 2
    long, short = max(box.half.real, box.half.imag), min(box.half.real, box.half.imag) + 1e-12
    scale = math.sqrt(quarter / (long * short))
    across = max(short * scale, least)
    along = max(quarter / across, min(long * scale, long) * 0.9, across)
    half = complex(along, across) if long == box.half.real else complex(across, along)
    return Box(box.centre, box.axis, half)


@helper
def rectangle(outline: Outline, limits: Limits) -> Box:
    """The legible rectangle with the outline's centre, orientation, elongation and, if it may, area."""
    area, centre = area_and_centre(outline)
    box = bounding_box(outline, orientation(outline))
    half, spare = box.half, box.half.real * box.half.imag - area / 4
    if 0 < spare < area / 20:  # Nearly a box: move all walls in alike, so that a long one keeps its ends.
        half -= (1 + 1j) * spare / (half.real + half.imag)
    return legible_box(Box(centre, box.axis, half), area, limits)


@helper
def enlarged(outline: Outline, least_area: float) -> Outline:
    area, centre = area_and_centre(outline)
    scale = math.sqrt(max(1.0, least_area * AMPLE / area))
    return transformed(outline, centre, 1 + 0j, complex(scale, scale), centre)


@helper
def widened(outline: Outline, least_width: float) -> Outline:
    axis, _, width = smallest_rectangle(outline)
    centre = area_and_centre(outline)[1]
    return transformed(outline, centre, axis, complex(1, max(1.0, least_width * AMPLE / width)), centre)


@helper
def regular_polygon(centre: complex, axis: complex, area: float, sides: int) -> Outline:
    radius, points = math.sqrt(2 * area / (sides * math.sin(2 * math.pi / sides))), no_points()
    for k in range(sides):
        angle = 2 * math.pi * (k + 0.5) / sides
        points.append(centre + axis * radius * complex(math.cos(angle), math.sin(angle)))
    close_ring(points, 0)
    return as_outline(points)


@helper
def shaped(outline: Outline, limits: Limits) -> tuple[list[Outline], int]:
    """The legible shape, in one part unless a neck had to be cut, and the operations that made it."""
    area, centre = area_and_centre(outline)
    box = bounding_box(outline, orientation(outline))
    done = (ENLARGED if area < limits.area else 0) | (WIDENED if 2 * box.half.imag < limits.width else 0)
    solid = area >= SOLID * limits.area
    walls = perimeter(outline)
    whole = ring_end(outline, 0) == len(outline) - 1

    sides = min(int(2 * math.sqrt(math.pi * area) / (limits.detail * 1.02)), 32)
    if whole and sides >= 8 and 4 * math.pi * area > ROUND * walls**2 and box.half.imag > 0.9 * box.half.real:
        return [regular_polygon(centre, box.axis, area, sides)], SIMPLIFIED

    # A rectangle will do if what it adds is smaller than a visible notch, or lies in a thin rim.
    spare = 4 * box.half.real * box.half.imag - area
    slight = spare < max(limits.detail**2, min(0.1 * area, walls * limits.detail / 8))
    # So it will for a small, compact building whose odd angles would read as a drawing error.
    slight |= area < CROOKED * limits.area and spare < 0.65 * area and not is_square(outline)
    if not (whole and slight) and (solid or (area >= limits.area and spare > 0.45 * area)):
        shape = outline
        if 2 * area / walls < 0.75 * limits.detail:  # All wings and no body, so none may be dropped.
            rings = no_points()
            add_buffer(rings, outline, limits.detail / 2 - area / walls)
            for grown in polygons_of(enclosed(as_outline(rings)), area):
                shape, done = grown, done | WIDENED
        parts = fitted(shape, no_fences(), limits)
        kept = sum([area_and_centre(part)[0] for part in parts])
        if kept > 0.6 * area or (len(parts) and spare > 2 * area):
            done |= SQUARED if len(parts[0]) == len(outline) else SQUARED | SIMPLIFIED
            return [legible_part(part, limits) for part in parts], done
    plain = len(outline) == 6
    return [box_outline(rectangle(outline, limits))], done | (SQUARED if plain else RECTANGLE)


@helper
def legible_part(part: Outline, limits: Limits) -> Outline:
    """A simplified part as it is or, if it is too small, too thin or small and crooked, its rectangle."""
    area = area_and_centre(part)[0]
    if area >= limits.area and len(part) < 40 and smallest_rectangle(part)[2] < limits.width:
        return widened(part, limits.width) if is_square(part) else box_outline(rectangle(part, limits))
    if area < limits.area or (area < SOLID * limits.area and not is_square(part)):
        return box_outline(rectangle(part, limits))
    return part


@helper
def is_square(outline: Outline) -> bool:
    return wall_direction(outline)[1] > SQUARE
