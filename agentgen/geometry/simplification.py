"""Removal of edges, necks and notches too fine to see, by the cheapest edit that is safe.

The edits are those of Ruas's and Sester's building simplification: drop a corner, extend two walls
to meet, level a step, or exaggerate a detail that is nearly large enough.
"""

import math

import numpy as np

from agentgen.compiled import helper
from agentgen.geometry.edits import CORNER, IMPOSSIBLE, Edit, level, mitre, push, shortcut
from agentgen.geometry.fences import AMPLE, ENOUGH, Fence
from agentgen.geometry.outline import Outline, as_outline, close_ring, no_points, ring_end, wall_direction
from agentgen.geometry.points import (
    NOWHERE,
    crosses,
    foot,
    is_nowhere,
    length,
    span,
    squared,
    squared_gap,
    unit,
    within,
)

DEEPEST = 1.25
"""No edit adds or takes away anything thicker than this many times the finest detail."""


@helper
def simplified(outline: Outline, detail: float, fences: list[Fence]) -> tuple[Outline, complex]:
    """Return rings with no detail under `detail` that keep clear of the fences, and `NOWHERE`.

    If no edit mends some place, return the rings so far and that place.
    """
    corners, axis = _linked(outline), wall_direction(outline)[0]
    pushes = len(corners)  # A push removes no corner, so only a budget makes sure of an end.
    edits = [IMPOSSIBLE for _ in range(0)]
    while True:
        corner, wall = _finest(corners, detail)
        if corner < 0:
            return _unlinked(corners), NOWHERE
        edits.clear()
        _add_removals(edits, corners, corner, wall, axis)
        removals = len(edits)
        if pushes > 0:
            _add_pushes(edits, corners, corner, wall, detail * AMPLE)
        chosen = _cheapest_safe(edits, corners, fences, DEEPEST * detail)
        if chosen < 0:
            return _unlinked(corners), corners[corner].at
        _apply(corners, edits[chosen])
        pushes -= chosen >= removals


@helper
def _finest(corners: np.ndarray, detail: float) -> tuple[int, int]:
    """The corner that begins the shortest edge and -1; failing that, a corner and a wall too near it."""
    least, found = (detail * ENOUGH) ** 2, -1
    for k in range(len(corners)):
        if corners[k].after >= 0 and squared(corners[corners[k].after].at - corners[k].at) < least:
            least, found = squared(corners[corners[k].after].at - corners[k].at), k
    if found >= 0:
        return found, -1
    for wall in range(len(corners)):
        end = corners[wall].after
        if end >= 0:
            for k in range(len(corners)):
                if corners[k].after >= 0 and k != wall and k != end:
                    p = corners[k].at
                    if squared(p - foot(p, corners[wall].at, corners[end].at)) < least:
                        return k, wall
    return -1, -1


@helper
def _add_removals(edits: list[Edit], corners: np.ndarray, k: int, wall: int, axis: complex) -> None:
    before, after = corners[k].before, corners[k].after
    edits.append(shortcut(corners, k, axis))
    if wall < 0 or wall == after:
        edits.append(shortcut(corners, after, axis))
    elif corners[wall].after == before:
        edits.append(shortcut(corners, before, axis))
    for start in (before, k, after):
        if start != after or wall < 0:
            edits.append(mitre(corners, start, corners[start].after))
            for share in (-1.0, 0.0, 1.0):
                edits.append(level(corners, start, share))
        if start != after:
            edits.append(mitre(corners, start, corners[corners[start].after].after))


@helper
def _add_pushes(edits: list[Edit], corners: np.ndarray, k: int, wall: int, detail: float) -> None:
    p, after = corners[k].at, corners[k].after
    facing = corners[after].at if wall < 0 else foot(p, corners[wall].at, corners[corners[wall].after].at)
    move = unit(p - facing) * (detail - length(p - facing))
    edits.append(push(corners, corners[k].before, move))
    edits.append(push(corners, after if wall < 0 else wall, -move))
    if wall >= 0:
        edits.append(push(corners, k, move))


@helper
def _cheapest_safe(edits: list[Edit], corners: np.ndarray, fences: list[Fence], deepest: float) -> int:
    while True:
        chosen, least = -1, math.inf
        for e in range(len(edits)):
            if edits[e].cost < least and edits[e].depth <= deepest:
                chosen, least = e, edits[e].cost
        if chosen < 0 or _is_safe(edits[chosen], corners, fences):
            return chosen
        edits[chosen] = IMPOSSIBLE


@helper
def _is_safe(edit: Edit, corners: np.ndarray, fences: list[Fence]) -> bool:
    """Whether the new walls keep clear of the fences, and cross no wall that stays."""
    one = corners[edit.first].after
    two = one if corners[one].after == edit.last else corners[one].after
    three = two if corners[two].after == edit.last else corners[two].after
    a = corners[edit.first].at
    for b in (edit.p, edit.q, corners[edit.last].at):
        if is_nowhere(b):
            continue
        bounds = span(a, b)
        for c, d, clearance in fences:
            if within(bounds, span(c, d), clearance) and squared_gap(a, b, c, d) < (clearance * ENOUGH) ** 2:
                return False
        for k in range(len(corners)):
            end = corners[k].after
            stays = end >= 0 and end != one and end != edit.last and k != one and k != two and k != three
            if stays and crosses(a, b, corners[k].at, corners[end].at):
                return False
        a = b
    return True


@helper
def _apply(corners: np.ndarray, edit: Edit) -> None:
    previous, k = edit.first, corners[edit.first].after
    for p in (edit.p, edit.q):
        if not is_nowhere(p):
            corners[k].at = p
            previous, k = k, corners[k].after
    while k != edit.last:
        corners[k].after, k = -1, corners[k].after
    corners[previous].after, corners[k].before = k, previous
    if corners[k].after in (k, previous):
        corners[k].after = corners[previous].after = -1


@helper
def _linked(outline: Outline) -> np.ndarray:
    corners, count, start = np.empty(len(outline), CORNER), 0, 0
    while start < len(outline):
        size = ring_end(outline, start) - start - 1
        for k in range(size):
            corner = corners[count + k]
            corner.at, corner.before, corner.after = outline[start + k], count + k - 1, count + k + 1
        corners[count].before, corners[count + size - 1].after = count + size - 1, count
        count, start = count + size, start + size + 2
    return corners[:count]


@helper
def _unlinked(corners: np.ndarray) -> Outline:
    points = no_points()
    for k in range(len(corners)):
        start = len(points)
        while corners[k].after >= 0:
            points.append(corners[k].at)
            corners[k].after, k = -1, corners[k].after
        close_ring(points, start)
    return as_outline(points)
