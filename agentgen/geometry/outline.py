"""Outlines, and their measures.

An outline is a polygon as one complex array. Each ring is closed and followed by `NOWHERE`; the
exterior comes first, and the inside is to the left of every wall. Slot `k` to slot `k + 1` is a wall
wherever both are points.
"""

import math

import numpy as np

from agentgen.compiled import helper
from agentgen.geometry.points import NOWHERE, Bounds, cross, dot, foot, is_nowhere, length, squared, unit

Outline = np.ndarray

SQUARE = 0.91
"""A shape reads as right-angled if its walls agree this well with `wall_direction`."""


@helper
def is_wall(outline: Outline, k: int) -> bool:
    return not is_nowhere(outline[k] + outline[k + 1])


@helper
def ring_end(outline: Outline, start: int) -> int:
    """The slot of the `NOWHERE` that ends the ring beginning at `start`."""
    while not is_nowhere(outline[start]):
        start += 1
    return start


@helper
def close_ring(points: list[complex], start: int) -> None:
    """End the ring that begins at `start` in a growing outline, or discard it if it encloses nothing."""
    if len(points) - start >= 3:
        points.append(points[start])
        points.append(NOWHERE)
    else:
        while len(points) > start:
            points.pop()


@helper
def no_points() -> list[complex]:
    return [0j for _ in range(0)]


@helper
def extend(points: list[complex], outline: Outline) -> None:
    for p in outline:
        points.append(p)


@helper
def as_outline(points: list[complex]) -> Outline:
    outline = np.empty(len(points), np.complex128)
    for k in range(len(points)):
        outline[k] = points[k]
    return outline


@helper
def area_and_centre(outline: Outline) -> tuple[float, complex]:
    twice, moment = 0.0, 0j
    for k in range(len(outline) - 1):
        if is_wall(outline, k):
            a, b = outline[k] - outline[0], outline[k + 1] - outline[0]
            twice += cross(a, b)
            moment += (a + b) * cross(a, b)
    return twice / 2, (outline[0] + moment * (1 / (3 * twice)) if twice else NOWHERE)


@helper
def perimeter(outline: Outline) -> float:
    total = 0.0
    for k in range(len(outline) - 1):
        if is_wall(outline, k):
            total += length(outline[k + 1] - outline[k])
    return total


@helper
def extent(outline: Outline, origin: complex, axis: complex) -> Bounds:
    """The bounds in a frame whose x runs from `origin` along the unit vector `axis`."""
    left = bottom = math.inf
    right = top = -math.inf
    for p in outline:
        if not is_nowhere(p):
            x, y = dot(axis, p - origin), cross(axis, p - origin)
            left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
    return Bounds(complex(left, bottom), complex(right, top))


@helper
def bounds_of(outline: Outline) -> Bounds:
    return extent(outline, 0j, 1 + 0j)


@helper
def winding(outline: Outline, p: complex) -> int:
    turns = 0
    for k in range(len(outline) - 1):
        a, b = outline[k] - p, outline[k + 1] - p
        if a.imag <= 0 < b.imag and cross(a, b) > 0:
            turns += 1
        elif b.imag <= 0 < a.imag and cross(a, b) < 0:
            turns -= 1
    return turns


@helper
def nearest_point(outline: Outline, p: complex) -> complex:
    """The point of the polygon nearest to `p`, which is `p` itself if it is inside."""
    if winding(outline, p):
        return p
    best, least = NOWHERE, math.inf
    for k in range(len(outline) - 2):
        q = foot(p, outline[k], outline[k + 1])
        if squared(q - p) < least:
            best, least = q, squared(q - p)
    return best


@helper
def wall_direction(outline: Outline) -> tuple[complex, float]:
    """The outer walls' mean direction, up to right angles, and their agreement with it from 0 to 1."""
    total, walls = 0j, 0.0
    for k in range(ring_end(outline, 0) - 1):
        wall = outline[k + 1] - outline[k]
        doubled = unit(wall * wall)
        total += doubled * doubled * length(wall)
        walls += length(wall)
    angle = math.atan2(total.imag, total.real) / 4
    return complex(math.cos(angle), math.sin(angle)), length(total) / walls


@helper
def smallest_rectangle(outline: Outline) -> tuple[complex, float, float]:
    """The long axis, length and width of the least bounding rectangle, found along the convex hull."""
    ring = outline[: ring_end(outline, 0)]
    first = ring[0]
    for p in ring:
        if p.real < first.real or (p.real == first.real and p.imag < first.imag):
            first = p
    here, axis, size = first, 1 + 0j, complex(math.inf, math.inf)
    for _ in range(len(ring)):
        ahead = here
        for p in ring:
            turn = cross(ahead - here, p - here)
            if turn < 0 or (turn == 0 and squared(p - here) > squared(ahead - here)):
                ahead = p
        low, high = extent(ring, here, unit(ahead - here))
        if _bulk(high - low) < _bulk(size):
            axis, size = unit(ahead - here), high - low
        here = ahead
        if here == first:
            break
    return (axis, size.real, size.imag) if size.real >= size.imag else (axis * 1j, size.imag, size.real)


@helper
def _bulk(size: complex) -> float:
    """A rectangle's area, with ties going to the narrower: all three round an acute triangle are equal."""
    return size.real * size.imag * min(size.real, size.imag) ** 0.001


@helper
def finest_detail(outline: Outline) -> float:
    """The shortest edge, neck or notch: the least distance from a corner to a wall that it is not on."""
    least = math.inf
    for k in range(len(outline) - 2):
        a, b = outline[k], outline[k + 1]
        if is_wall(outline, k):
            for p in outline:
                gap = squared(p - foot(p, a, b))
                if gap < least and p != a and p != b:
                    least = gap
    return math.sqrt(least)


@helper
def transformed(outline: Outline, origin: complex, axis: complex, stretch: complex, to: complex) -> Outline:
    """Stretch along and across `axis` by the two parts of `stretch`, and move `origin` to `to`."""
    result = np.empty(len(outline), np.complex128)
    for k in range(len(outline)):
        p = outline[k] - origin
        result[k] = to + axis * complex(dot(axis, p) * stretch.real, cross(axis, p) * stretch.imag)
    return result


@helper
def translated(outline: Outline, shift: complex) -> Outline:
    return transformed(outline, outline[0], 1 + 0j, 1 + 1j, outline[0] + shift)
