"""The local edits from which simplification chooses, each with its cost in area."""

import math
from typing import NamedTuple

import numpy as np

from agentgen.compiled import helper
from agentgen.geometry.points import NOWHERE, cross, dot, length, meet, squared, unit

CORNER = np.dtype([("at", "c16"), ("before", "i8"), ("after", "i8")])
"""Rings under edit are linked corners. A deleted corner has `after` set to -1."""

SKEW_COST = 0.2
"""The cost of each millimetre of wall that leaves the building's own directions."""
SHORTCUT_COST = 2.5
PUSH_COST = 2.0
"""These two multiply an edit's area: a new slanted wall, or an exaggerated detail, misleads more."""


class Edit(NamedTuple):
    """Replace the corners between `first` and `last` by `p` and `q`, either of which may be `NOWHERE`."""

    cost: float
    depth: float
    """The thickness of what it adds or takes away."""
    first: int
    last: int
    p: complex
    q: complex


IMPOSSIBLE = Edit(math.inf, math.inf, 0, 0, NOWHERE, NOWHERE)


@helper
def _skew(wall: complex, axis: complex) -> float:
    size = length(wall) + 1e-300
    return min(size, 6 * abs(dot(wall, axis) * cross(wall, axis)) / size)


@helper
def _thickness(u: complex, v: complex) -> float:
    """The least height of the triangle with these two sides."""
    return abs(cross(u, v)) / math.sqrt(max(squared(u), squared(v), squared(u + v)) + 1e-300)


@helper
def _slide(corner: complex, side: complex, p: complex, direction: complex) -> complex:
    """Where a corner goes, along its other wall `side`, when its wall moves onto a new line."""
    if cross(side, direction) ** 2 > 0.1 * squared(side):
        return meet(corner, side, p, direction)
    return p + direction * dot(corner - p, direction)


@helper
def shortcut(corners: np.ndarray, k: int, axis: complex) -> Edit:
    """Drop a corner."""
    first, last = corners[k].before, corners[k].after
    u, v = corners[k].at - corners[first].at, corners[last].at - corners[k].at
    skew = _skew(u + v, axis) - _skew(u, axis) - _skew(v, axis)
    cost = SHORTCUT_COST * abs(cross(u, v)) / 2 + SKEW_COST * max(0.0, skew)
    return Edit(cost, _thickness(u, v), first, last, NOWHERE, NOWHERE)


@helper
def mitre(corners: np.ndarray, k: int, j: int) -> Edit:
    """Replace the corners from `k` to `j` by the point where the walls on either side meet."""
    first, last = corners[k].before, corners[j].after
    a, b, c, d = corners[first].at, corners[k].at, corners[j].at, corners[last].at
    p = meet(a, b - a, d, c - d)
    if not (dot(p - a, b - a) > 0 and dot(p - d, c - d) > 0 and squared(p - b) < 4 * squared(c - b)):
        return IMPOSSIBLE
    middle = corners[corners[k].after].at
    cost = (abs(cross(b - p, middle - p)) + abs(cross(middle - p, c - p))) / 2
    return Edit(
        cost, max(_thickness(b - p, p - middle), _thickness(middle - p, p - c)), first, last, p, NOWHERE
    )


@helper
def level(corners: np.ndarray, k: int, share: float) -> Edit:
    """Remove the step that begins at corner `k` by bringing the walls on either side onto one line.

    `share` is how far that line is from the first wall towards the second. If it is negative, the
    line keeps the building's area.
    """
    before, after = corners[k].before, corners[corners[k].after].after
    first, last = corners[before].before, corners[after].after
    a, b, c, d = corners[before].at, corners[k].at, corners[corners[k].after].at, corners[after].at
    one, other = length(b - a), length(d - c)
    if first == after or dot(b - a, d - c) <= 0.85 * one * other:
        return IMPOSSIBLE
    share = other / (one + other) if share < 0 else share
    direction = unit(b - a if share < 0.5 else d - c)
    through = (a + b + (c + d - a - b) * share) * 0.5
    move_one = (abs(cross(direction, a - through)) + abs(cross(direction, b - through))) / 2
    move_other = (abs(cross(direction, c - through)) + abs(cross(direction, d - through))) / 2
    cost, depth = one * move_one + other * move_other, max(min(one, move_one), min(other, move_other))
    p = _slide(a, a - corners[first].at, through, direction)
    q = _slide(d, d - corners[last].at, through, direction)
    # Moving one wall wholly changes less area, but biases the building's size.
    return Edit(cost * (0.6 if 0 < share < 1 else 1.0), depth, first, last, p, q)


@helper
def push(corners: np.ndarray, k: int, move: complex) -> Edit:
    """Move the wall that begins at corner `k`, parallel to itself, until it has gone as far as `move`."""
    j = corners[k].after
    first, last, a, b = corners[k].before, corners[j].after, corners[k].at, corners[j].at
    direction = unit(b - a)
    if cross(direction, move) ** 2 < 0.4 * squared(move):
        return IMPOSSIBLE
    through = a + 1j * direction * (squared(move) / cross(direction, move))
    p = _slide(a, a - corners[first].at, through, direction)
    q = _slide(b, b - corners[last].at, through, direction)
    return Edit(PUSH_COST * length(through - a) * length(b - a), length(through - a), first, last, p, q)
