"""Squaring: walls that are nearly parallel or perpendicular are made exactly so."""

import math

import numpy as np

from agentgen.compiled import helper
from agentgen.geometry.outline import (
    Outline,
    as_outline,
    close_ring,
    is_wall,
    no_points,
    ring_end,
    wall_direction,
)
from agentgen.geometry.points import NOWHERE, cross, dot, is_nowhere, length, meet, unit

MAX_TURN = math.sin(math.radians(22))


@helper
def squared_up(outline: Outline, play: float, inward: bool) -> Outline:
    """Turn walls onto shared directions, moving no wall's end by more than `play`.

    A wall turns about its middle or, if `inward`, about the end that keeps it inside the building.
    """
    directions = _shared_directions(outline, play)
    points, start = no_points(), 0
    while start < len(outline):
        end, first = ring_end(outline, start), len(points)
        previous = end - 2
        for k in range(start, end - 1):
            u, v = directions[previous], directions[k]
            p, q = _pivot(outline, previous, u, inward), _pivot(outline, k, v, inward)
            if abs(cross(u, v)) > MAX_TURN or (cross(u, v) and length(meet(p, u, q, v) - outline[k]) < play):
                points.append(meet(p, u, q, v))
            else:  # A step, which simplification levels.
                points.append(p + u * dot(outline[k] - p, u))
                points.append(q + v * dot(outline[k] - q, v))
            previous = k
        close_ring(points, first)
        start = end + 1
    return as_outline(points)


@helper
def _pivot(outline: Outline, k: int, direction: complex, inward: bool) -> complex:
    a, b = outline[k], outline[k + 1]
    return (b if cross(direction, b - a) > 0 else a) if inward else (a + b) * 0.5


@helper
def _shared_directions(outline: Outline, play: float) -> np.ndarray:
    """A direction for each wall. The longest wall still free leads those that can follow it."""
    directions = np.empty(len(outline), np.complex128)
    for k in range(len(outline)):
        directions[k] = NOWHERE
    axis, agreement = wall_direction(outline)
    lead = axis if agreement > 0.6 else NOWHERE
    while True:
        longest = 0j
        for k in range(len(outline) - 2):
            if is_wall(outline, k) and is_nowhere(directions[k]):
                wall = outline[k + 1] - outline[k]
                nearest = lead if abs(dot(lead, wall)) > abs(cross(lead, wall)) else lead * 1j
                if abs(cross(nearest, wall)) <= min(2 * play, MAX_TURN * length(wall)):
                    directions[k] = nearest if dot(nearest, wall) > 0 else -nearest
                elif length(wall) > length(longest):
                    longest = wall
        if longest == 0:
            return directions
        lead = unit(longest)
