"""Finding room for one building among fixed obstacles."""

import math

from agentgen.agents.building import descending, flaw_of
from agentgen.agents.surroundings import Obstacle
from agentgen.compiled import helper
from agentgen.geometry.boxes import Box, box_outline, distance_to, escape, reach_along, separation
from agentgen.geometry.fences import AMPLE
from agentgen.geometry.outline import Outline, area_and_centre, as_outline, close_ring, no_points
from agentgen.geometry.points import NOWHERE, cross, dot, squared
from agentgen.structure.site import Limits


@helper
def room_for_a_disc(p: complex, radius: float, obstacles: list[Obstacle]) -> complex:
    """Where a disc comes to rest among the obstacles, or `NOWHERE`: a cheap way to rule out a jam."""
    for _ in range(8):
        worst = 0.0
        for body, clearance in obstacles:
            if distance_to(body, p) < clearance + radius:
                push = escape(Box(p, body.axis, 0j), body, 0j, clearance + radius)
                p, worst = p + push * 1.2, max(worst, squared(push))
        if worst < (radius / 10) ** 2:
            return p
    return NOWHERE


@helper
def settled(box: Box, obstacles: list[Obstacle]) -> Box:
    """The box pushed clear of every obstacle, or `NOWHERE` if a few sweeps do not do it."""
    shift = 0j
    for sweep in range(10):
        before, clear = shift, True
        for obstacle, clearance in obstacles:
            push = escape(box, obstacle, shift, clearance * AMPLE)
            if squared(push) > (clearance * (AMPLE - 1)) ** 2:
                shift, clear = shift + push * (1.0 if sweep % 2 else 1.2), False
        if clear:
            return Box(box.centre + shift, box.axis, box.half)
        if squared(shift - before) < 1e-6:
            break
    return Box(NOWHERE, box.axis, box.half)


@helper
def pocket(frame: Box, spot: complex, obstacles: list[Obstacle], limits: Limits) -> Outline:
    """The convex room round a free spot, less the corners too fine to see. Empty if that is illegible."""
    corners, cuts = list(box_outline(frame)[:4]), [(0j, 0.0) for _ in range(0)]
    for k in descending([1 / (1 + distance_to(body, spot)) for body, _ in obstacles]):
        body, clearance = obstacles[k]
        cleared = [dot(n, body.centre - spot) + reach_along(body, n) + clearance <= d for n, d in cuts]
        if True not in cleared:
            gap, normal = separation(Box(spot, body.axis, 0j), body, 0j, math.inf)
            cuts.append((normal, clearance * AMPLE - gap))
            corners = _clipped(corners, spot + normal * cuts[-1][1], normal)
    while len(corners) >= 3:
        points = corners.copy()
        close_ring(points, 0)
        outline = as_outline(points)
        if flaw_of(outline, area_and_centre(outline)[0], limits) == 0:
            return outline
        ears = [
            cross(corners[k - 1] - corners[k - 2], corners[k] - corners[k - 1]) for k in range(len(corners))
        ]
        corners.pop(descending(ears)[-1] - 1)
    return as_outline(no_points())


@helper
def _clipped(corners: list[complex], origin: complex, normal: complex) -> list[complex]:
    """The part of a convex polygon that lies ahead of a line."""
    kept = no_points()
    for k in range(len(corners)):
        before, here = dot(normal, corners[k - 1] - origin), dot(normal, corners[k] - origin)
        if before * here < 0:
            kept.append(corners[k - 1] + (corners[k] - corners[k - 1]) * (before / (before - here)))
        if here >= 0:
            kept.append(corners[k])
    return kept
