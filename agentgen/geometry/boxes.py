"""Turned rectangles. Most small-scale buildings are one, and a segment is one with no width."""

import math
from typing import NamedTuple

import numpy as np

from agentgen.compiled import helper
from agentgen.geometry.outline import Outline, extent, wall_direction
from agentgen.geometry.points import NOWHERE, cross, dot, length, squared, unit


class Box(NamedTuple):
    centre: complex
    axis: complex
    half: complex
    """Half the size along the axis and, as the imaginary part, across it."""


@helper
def bounding_box(outline: Outline, axis: complex) -> Box:
    """The box round the outline, turned to `axis` or a right angle from it: whichever is its long side."""
    low, high = extent(outline, outline[0], axis)
    centre, half = outline[0] + axis * (low + high) * 0.5, (high - low) * 0.5
    if half.real >= half.imag:
        return Box(centre, axis, half)
    return Box(centre, axis * 1j, complex(half.imag, half.real))


class Form(NamedTuple):
    """What a shape should keep when it is generalised."""

    axis: complex
    squareness: float
    elongation: float
    convexity: float


@helper
def form_of(outline: Outline, area: float) -> Form:
    axis, squareness = wall_direction(outline)
    box = bounding_box(outline, axis)
    return Form(
        box.axis, squareness, box.half.imag / box.half.real, area / (4 * box.half.real * box.half.imag)
    )


@helper
def segment_box(a: complex, b: complex) -> Box:
    return Box((a + b) * 0.5, unit(b - a), complex(length(b - a) / 2, 0))


@helper
def box_outline(box: Box) -> Outline:
    outline = np.empty(6, np.complex128)
    one, other = box.axis * box.half, box.axis * box.half.conjugate()
    outline[0], outline[1] = box.centre - one, box.centre + other
    outline[2], outline[3] = box.centre + one, box.centre - other
    outline[4], outline[5] = outline[0], NOWHERE
    return outline


@helper
def reach_along(box: Box, direction: complex) -> float:
    return box.half.real * abs(dot(box.axis, direction)) + box.half.imag * abs(cross(box.axis, direction))


@helper
def widest_gap(one: Box, other: Box, apart: complex) -> tuple[float, complex]:
    """The widest gap along the boxes' axes, and its direction, if `one` is at `apart` from `other`.

    It is negative if they overlap, and never more than the distance between them.
    """
    widest, direction = -math.inf, 0j
    for axis in (other.axis * 1j, other.axis, one.axis * 1j, one.axis):
        gap = abs(dot(apart, axis)) - reach_along(one, axis) - reach_along(other, axis)
        if gap > widest:
            widest, direction = gap, axis if dot(apart, axis) >= 0 else -axis
    return widest, direction


@helper
def separation(one: Box, other: Box, shift: complex, enough: float) -> tuple[float, complex]:
    """The distance and direction from `other` to `one`, moved by `shift`. Exact only under `enough`."""
    apart = one.centre + shift - other.centre
    gap, direction = widest_gap(one, other, apart)
    if 1e-9 < gap < enough:
        towards, away = _from_nearest_corner(other, one, -apart), _from_nearest_corner(one, other, apart)
        link = away if squared(away) < squared(towards) else -towards
        return length(link), unit(link)
    return gap, direction


@helper
def escape(one: Box, other: Box, shift: complex, clearance: float) -> complex:
    """The shortest further move that takes `one`, moved by `shift`, to `clearance` from `other`."""
    gap, direction = separation(one, other, shift, clearance)
    return direction * max(0.0, clearance - gap)


@helper
def _from_nearest_corner(one: Box, other: Box, apart: complex) -> complex:
    """The shortest vector from `other` to a corner of `one`."""
    turn = other.axis.conjugate()
    best = complex(math.inf, 0)
    for corner in (one.half, -one.half, one.half.conjugate(), -one.half.conjugate()):
        p = (apart + one.axis * corner) * turn
        x, y = other.half.real, other.half.imag
        link = p - complex(min(max(p.real, -x), x), min(max(p.imag, -y), y))
        if squared(link) < squared(best):
            best = link
    return best * other.axis


@helper
def distance_to(box: Box, p: complex) -> float:
    along, across = abs(dot(box.axis, p - box.centre)), abs(cross(box.axis, p - box.centre))
    return length(complex(max(along - box.half.real, 0.0), max(across - box.half.imag, 0.0)))
