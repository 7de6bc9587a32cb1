"""Points, vectors, segments and upright bounding boxes."""

import math
from typing import NamedTuple

from agentgen.compiled import helper

NOWHERE = complex(math.nan, math.nan)


class Bounds(NamedTuple):
    low: complex
    high: complex


@helper
def is_nowhere(p: complex) -> bool:
    return p.real != p.real


@helper
def dot(u: complex, v: complex) -> float:
    return u.real * v.real + u.imag * v.imag


@helper
def cross(u: complex, v: complex) -> float:
    """Positive when `v` points to the left of `u`."""
    return u.real * v.imag - u.imag * v.real


@helper
def squared(u: complex) -> float:
    return u.real * u.real + u.imag * u.imag


@helper
def length(u: complex) -> float:
    """The same as `abs`, without its slow care for overflow."""
    return math.sqrt(u.real * u.real + u.imag * u.imag)


@helper
def unit(u: complex) -> complex:
    size = math.sqrt(u.real * u.real + u.imag * u.imag) + 1e-300
    return complex(u.real / size, u.imag / size)


@helper
def foot(p: complex, a: complex, b: complex) -> complex:
    """The point of the segment from `a` to `b` that is nearest to `p`."""
    along, full = dot(p - a, b - a), squared(b - a)
    if along <= 0:
        return a
    return b if along >= full else a + (b - a) * (along / full)


@helper
def crosses(a: complex, b: complex, c: complex, d: complex) -> bool:
    """Whether two segments pass through each other. Touching does not count."""
    return cross(b - a, c - a) * cross(b - a, d - a) < 0 and cross(d - c, a - c) * cross(d - c, b - c) < 0


@helper
def meet(p: complex, u: complex, q: complex, v: complex) -> complex:
    """Where the line through `p` along `u` meets the line through `q` along `v`; `NOWHERE` if parallel."""
    return p + u * (cross(q - p, v) / cross(u, v)) if cross(u, v) else NOWHERE


@helper
def squared_gap(a: complex, b: complex, c: complex, d: complex) -> float:
    """The squared distance between two segments."""
    if crosses(a, b, c, d):
        return 0.0
    from_first = min(squared(a - foot(a, c, d)), squared(b - foot(b, c, d)))
    return min(from_first, min(squared(c - foot(c, a, b)), squared(d - foot(d, a, b))))


@helper
def span(a: complex, b: complex) -> Bounds:
    return Bounds(
        complex(min(a.real, b.real), min(a.imag, b.imag)), complex(max(a.real, b.real), max(a.imag, b.imag))
    )


@helper
def within(one: Bounds, other: Bounds, margin: float) -> bool:
    """Whether two bounding boxes are within `margin` of each other on both axes."""
    return (
        (one.low.real - other.high.real <= margin)
        & (other.low.real - one.high.real <= margin)
        & (one.low.imag - other.high.imag <= margin)
        & (other.low.imag - one.high.imag <= margin)
    )
