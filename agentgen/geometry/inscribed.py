"""The largest rectangle inside a polygon, nearly."""

import math

import numpy as np

from agentgen.compiled import helper
from agentgen.geometry.boxes import Box
from agentgen.geometry.outline import Outline, extent, is_wall, winding
from agentgen.geometry.points import length, unit

SLABS = 20


@helper
def inscribed_box(outline: Outline, width: float) -> Box:
    """The largest box at least `width` across that stands on one of the longer walls. It may have no size."""
    longest, best = 0.0, Box(outline[0], 1 + 0j, 0j)
    for k in range(len(outline) - 2):
        if is_wall(outline, k):
            longest = max(longest, length(outline[k + 1] - outline[k]))
    for k in range(len(outline) - 2):
        if length(outline[k + 1] - outline[k]) > 0.6 * longest:
            axis = unit(outline[k + 1] - outline[k])
            box = _along_spine(outline, outline[k] + 0.5j * width * axis, axis, width)
            if box.half.real * box.half.imag > best.half.real * best.half.imag * (1 + 1e-6):
                best = box
    return best


@helper
def _along_spine(outline: Outline, origin: complex, axis: complex, width: float) -> Box:
    """Cut the polygon into slabs across a line, and take the best run of the room above and below it."""
    low, high = extent(outline, origin, axis)
    left, step = low.real + 1e-6, ((high - low).real - 2e-6) / SLABS
    above, below = np.empty(SLABS, np.float64), np.empty(SLABS, np.float64)
    for s in range(SLABS):
        inside = winding(outline, origin + axis * (left + (s + 0.5) * step))
        above[s] = below[s] = math.inf if inside else 0.0
    for k in range(len(outline) - 2):
        a, b = (outline[k] - origin) * axis.conjugate(), (outline[k + 1] - origin) * axis.conjugate()
        if is_wall(outline, k):
            a, b = (a, b) if a.real < b.real else (b, a)
            slope = (b.imag - a.imag) / (b.real - a.real + 1e-12)
            for s in range(
                max(0, math.floor((a.real - left) / step)), min(SLABS, math.ceil((b.real - left) / step))
            ):
                one = a.imag + slope * max(0.0, left + s * step - a.real)
                other = b.imag - slope * max(0.0, b.real - left - (s + 1) * step)
                if max(one, other) > 0:
                    above[s] = min(above[s], max(0.0, min(one, other)))
                if min(one, other) < 0:
                    below[s] = min(below[s], max(0.0, -max(one, other)))
    best = Box(origin, axis, 0j)
    for first in range(SLABS):
        up = down = math.inf
        for last in range(first, SLABS):
            up, down = min(up, above[last]), min(down, below[last])
            half = complex((last + 1 - first) * step, up + down) * 0.5
            if (
                min(half.real, half.imag) >= width / 2
                and half.real * half.imag > best.half.real * best.half.imag
            ):
                best = Box(
                    origin + axis * complex(left + first * step + half.real, (up - down) / 2), axis, half
                )
    return best
