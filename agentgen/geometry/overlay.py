"""Union, difference and offset of outlines, all by one rule: keep what the rings wind around.

Actions overlay a few dozen walls at a time, each building against those placed before it. That
order cannot be vectorised, and a call to GEOS costs more than a building's whole time budget.
"""

import math

import numpy as np

from agentgen.compiled import helper
from agentgen.geometry.outline import (
    Outline,
    area_and_centre,
    as_outline,
    bounds_of,
    close_ring,
    extend,
    is_wall,
    no_points,
    ring_end,
    winding,
)
from agentgen.geometry.points import cross, crosses, dot, foot, is_nowhere, meet, span, squared, unit, within

JITTER_MM = 1e-7
NOISE_MM = 1e-4
RUN = 8
"""Walls are searched for crossings in runs of this many, each with one bounding box."""


@helper
def enclosed(rings: Outline) -> Outline:
    """The region that the rings wind around at least once anticlockwise.

    Rings may cross themselves and each other. Anticlockwise rings unite; clockwise rings subtract.
    """
    if len(rings) == 0:
        return rings
    points = _in_general_position(rings)
    crossings = _crossings(points)
    count = len(points) + len(crossings)
    # Nodes are the slots, then two for each crossing: one on either wall.
    place, after = np.empty(count, np.complex128), np.empty(count, np.int64)
    step, kept = np.empty(count, np.int64), np.empty(count, np.int64)
    for k in range(len(points)):
        place[k], after[k], step[k], kept[k] = points[k], k + 1, 0, 0
    for c in range(len(crossings)):
        node, wall, other = len(points) + c, crossings[c], crossings[c ^ 1]
        u, v = points[wall + 1] - points[wall], points[other + 1] - points[other]
        place[node], step[node] = meet(points[wall], u, points[other], v), 1 if cross(v, u) > 0 else -1
        before = wall
        while after[before] >= len(points) and dot(place[after[before]] - place[node], u) < 0:
            before = after[before]
        after[node], after[before] = after[before], node
    _mark_boundary(points, after, step, kept)

    result = no_points()
    for node in range(count):
        start = len(result)
        while kept[node]:
            kept[node] = 0
            result.append(place[node] + rings[0])
            node = after[node]
            if node >= len(points):
                node = len(points) + ((node - len(points)) ^ 1)
        close_ring(result, start)
    return tidied(as_outline(result), NOISE_MM)


@helper
def _in_general_position(rings: Outline) -> Outline:
    """Shake the corners invisibly, so that no two walls overlap or meet at an end."""
    points, start, seed = np.empty(len(rings), np.complex128), 0, 1
    for k in range(len(rings)):
        x = seed * 48271 % 2147483647
        seed = x * 48271 % 2147483647
        points[k] = rings[k] - rings[0] + complex(x, seed) * (JITTER_MM / 2147483647)
        if is_nowhere(rings[k]):
            points[k - 1], start = points[start], k + 1
    return points


@helper
def _crossings(points: Outline) -> list[int]:
    """The walls that cross, two by two."""
    walls = len(points) - 1
    runs = [bounds_of(points[k : k + RUN + 1]) for k in range(0, walls, RUN)]
    found = [0 for _ in range(0)]
    for r in range(len(runs)):
        for s in range(r, len(runs)):
            if within(runs[r], runs[s], 0.0):
                for i in range(r * RUN, min(r * RUN + RUN, walls)):
                    if is_wall(points, i) and within(span(points[i], points[i + 1]), runs[s], 0.0):
                        for j in range(max(i + 2, s * RUN), min(s * RUN + RUN, walls)):
                            if crosses(points[i], points[i + 1], points[j], points[j + 1]):
                                found.append(i)
                                found.append(j)
    return found


@helper
def _mark_boundary(points: Outline, after: np.ndarray, step: np.ndarray, kept: np.ndarray) -> None:
    """Mark the nodes from which a ring runs on with a winding number of exactly 1 on its left."""
    start = 0
    while start < len(points):
        end = ring_end(points, start)
        west = start
        for k in range(start, end - 1):
            if points[k].real < points[west].real:
                west = k
        corner, before = points[west], points[west - 1 if west > start else end - 2]
        turns = winding(points[:start], corner) + winding(points[end:], corner)
        turns += cross(corner - before, points[west + 1] - corner) > 0
        node = west
        while True:
            turns += step[node]
            kept[node] = turns == 1
            if after[node] == end - 1:
                after[node] = start
            node = after[node]
            if node == west:
                break
        start = end + 1


@helper
def tidied(outline: Outline, tolerance: float) -> Outline:
    """Drop the corners that lie within `tolerance` of the wall that would replace them."""
    result, start = no_points(), 0
    while start < len(outline):
        count = ring_end(outline, start) - start - 1
        ring, first = outline[start : start + count + 1], len(result)
        # The corner farthest from any other is a true one, so the walk starts there.
        anchor = 0
        for k in range(count):
            if squared(ring[k] - ring[0]) > squared(ring[anchor] - ring[0]):
                anchor = k
        last = anchor
        result.append(ring[anchor])
        for k in range(anchor + 1, anchor + count):
            a, b = ring[_wrapped(last, count)], ring[_wrapped(k + 1, count)]
            for skipped in range(last + 1, k + 1):
                p = ring[_wrapped(skipped, count)]
                if squared(p - foot(p, a, b)) > tolerance * tolerance:
                    result.append(ring[_wrapped(k, count)])
                    last = k
                    break
        close_ring(result, first)
        start += count + 2
    return as_outline(result)


@helper
def _wrapped(k: int, count: int) -> int:
    return k if k < count else k - count


@helper
def polygons_of(region: Outline, least_area: float) -> list[Outline]:
    """Split a region into outlines of one polygon each, leaving out tiny polygons and holes."""
    shells, holes, start = [region for _ in range(0)], [region for _ in range(0)], 0
    areas = [0.0 for _ in range(0)]
    while start < len(region):
        ring = region[start : ring_end(region, start) + 1]
        area = area_and_centre(ring)[0]
        if area > least_area:
            shells.append(ring)
            areas.append(area)
        elif area < -least_area:
            holes.append(ring)
        start += len(ring)
    for hole in holes:
        owner, least = -1, math.inf
        for s in range(len(shells)):
            if areas[s] < least and winding(shells[s], hole[0]):
                owner, least = s, areas[s]
        if owner >= 0:
            joined = no_points()
            extend(joined, shells[owner])
            extend(joined, hole)
            shells[owner] = as_outline(joined)
    return shells


@helper
def add_offset(points: list[complex], outline: Outline, pushes: np.ndarray) -> None:
    """Add rings for `enclosed` in which each wall is pushed outward by its own distance, with mitres."""
    start = 0
    while start < len(outline):
        end, first = ring_end(outline, start), len(points)
        previous = end - 2
        for k in range(start, end - 1):
            corner, u, v = outline[k], unit(outline[k] - outline[previous]), unit(outline[k + 1] - outline[k])
            p, q = corner - 1j * u * pushes[previous], corner - 1j * v * pushes[k]
            most, mitre = max(abs(pushes[previous]), abs(pushes[k])), meet(p, u, q, v)
            if most == 0:
                points.append(corner)
            elif cross(u, v) * (pushes[previous] + pushes[k]) < 0:
                points.append(p)
                points.append(corner)
                points.append(q)
            elif squared(mitre - corner) < 4 * most * most:
                points.append(mitre)
            else:
                overshoot = most if dot(u, v) < 0 else 0.0
                points.append(p + u * overshoot)
                points.append(q - v * overshoot)
            previous = k
        close_ring(points, first)
        start = end + 1


@helper
def add_buffer(points: list[complex], outline: Outline, distance: float) -> None:
    pushes = np.empty(len(outline), np.float64)
    for k in range(len(outline)):
        pushes[k] = distance
    add_offset(points, outline, pushes)
