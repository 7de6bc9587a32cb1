"""Thickening: the ground that a road takes from the front of a building is given back behind it."""

import math

import numpy as np

from agentgen.compiled import helper
from agentgen.geometry.fences import Fence
from agentgen.geometry.outline import Outline, as_outline, is_wall, no_points
from agentgen.geometry.overlay import add_offset, enclosed, polygons_of
from agentgen.geometry.points import cross, unit
from agentgen.structure.site import Limits

THICKEN = 0.76
"""A back wall advances by at most this share of the reach, unless the strip would be too thin."""


@helper
def thickened(outline: Outline, barriers: list[Fence], limits: Limits) -> Outline:
    """Advance each back wall by the depth that a barrier takes from the front opposite it."""
    pushes, any_push = np.empty(len(outline), np.float64), False
    for k in range(len(outline) - 1):
        pushes[k] = _advance(outline, k, barriers, limits) if is_wall(outline, k) else 0.0
        any_push |= pushes[k] > 0
    if not any_push:
        return outline
    rings = no_points()
    add_offset(rings, outline, pushes)
    parts = polygons_of(enclosed(as_outline(rings)), limits.detail**2)
    return parts[0] if len(parts) == 1 else outline


@helper
def _advance(outline: Outline, k: int, barriers: list[Fence], limits: Limits) -> float:
    wall = outline[k + 1] - outline[k]
    inward, lost, needed, room = 1j * unit(wall), 0.0, 0.0, math.inf
    for share in (0.2, 0.5, 0.8):
        p = outline[k] + wall * share
        free = math.inf  # How deep the building may be from here.
        for a, b, clearance in barriers:
            facing = abs(cross(inward, unit(b - a)))
            if facing > 0.7:
                free = min(free, _ray(p, inward, a, b) - clearance / facing)
        depth = yard = math.inf
        for other in range(len(outline) - 2):
            if other != k:
                depth = min(depth, _ray(p, inward, outline[other], outline[other + 1]))
                yard = min(yard, _ray(p, -inward, outline[other], outline[other + 1]))
        if free < depth < math.inf:
            lost, needed = lost + (depth - free) / 3, max(needed, limits.width * 1.1 - free)
        if yard > 3 * limits.gap:
            room = min(room, (yard - 1.5 * limits.gap) / 2)
    advance = max(min(lost, THICKEN * limits.reach, room), min(needed, 0.96 * limits.reach))
    return advance if advance > limits.detail / 10 else 0.0


@helper
def _ray(p: complex, direction: complex, a: complex, b: complex) -> float:
    """How far a ray goes before it hits a segment."""
    if not cross(direction, a - p) * cross(direction, b - p) <= 0:
        return math.inf
    distance = cross(a - p, b - a) / cross(direction, b - a)
    return distance if distance > 0 else math.inf
