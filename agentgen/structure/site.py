"""A group's fixed surroundings as the kernels see them, in map millimetres."""

from typing import NamedTuple

import numpy as np

from agentgen.compiled import helper
from agentgen.geometry.fences import Fence, comes_near, no_fences
from agentgen.geometry.points import Bounds, crosses, foot, length

STRUCTURE = np.dtype(
    [
        ("start", "i8"),  # Its outline's slots.
        ("stop", "i8"),
        ("first_probe", "i8"),  # Counted within the group.
        ("end_probe", "i8"),
        ("home", "c16"),
        ("area", "f8"),
        ("axis", "c16"),  # Of its walls.
        ("squareness", "f8"),
        ("elongation", "f8"),  # Width over length.
        ("convexity", "f8"),  # The share of its bounding box that it fills.
        ("importance", "f8"),
        ("kind", "i8"),
        ("landmark", "f8"),  # 1 if it stands alone, on a corner or at the end of a row.
        ("next_in_row", "i8"),  # Counted within the group; -1 if none.
    ]
)
"""Touching footprints of one block, dissolved."""

PROBE = np.dtype(
    [
        ("at", "c16"),
        ("area", "f8"),  # The built area that it stands for.
        ("count", "f8"),  # 1 for one probe of each footprint, and 0 for the rest.
        ("importance", "f8"),
        ("structure", "i8"),  # Counted within the group.
        ("footprint", "i8"),
        ("feature", "i8"),
    ]
)
"""A point in a footprint. Probes tell what a drawing shows, and where a group's territory lies."""

FENCE = np.dtype([("a", "c16"), ("b", "c16"), ("clearance", "f8")])

GROUP = np.dtype(
    [(f"{end}_{part}", "i8") for part in ("structure", "probe", "fence") for end in ("first", "end")]
    + [("block", "i8"), ("built", "f8"), ("density", "f8")]
)

SOLID = 2.0
"""From this many times the least area, a building is drawn by its outline rather than as a symbol."""
HOUSE = 1.05 * SOLID
"""Up to this, a footprint is moved whole, and its centre stays within reach of where it was."""
LARGE = 4.0


class Limits(NamedTuple):
    area: float
    width: float
    detail: float
    gap: float
    reach: float


class Site(NamedTuple):
    """The structures, probes and fences of one group, or of all groups end to end."""

    structures: np.ndarray
    probes: np.ndarray
    fences: np.ndarray
    limits: Limits


@helper
def tether(limits: Limits) -> float:
    """No corner of a building is drawn farther than this from its group's probes."""
    return 2.4 * max(limits.reach, limits.area**0.5, limits.width, limits.area / limits.width / 2)


@helper
def site_of(sites: Site, group: np.record) -> Site:
    return Site(
        sites.structures[group.first_structure : group.end_structure],
        sites.probes[group.first_probe : group.end_probe],
        sites.fences[group.first_fence : group.end_fence],
        sites.limits,
    )


@helper
def fences_near(fences: np.ndarray, bounds: Bounds, margin: float) -> list[Fence]:
    """The fences that may come within `margin` of the bounds, the nearest to their middle first.

    A building pushed by a farther segment first would slide along a bend instead of away from it.
    """
    near, gaps, middle = no_fences(), [0.0 for _ in range(0)], (bounds.low + bounds.high) * 0.5
    for record in fences:
        fence = Fence(record.a, record.b, record.clearance)
        if comes_near(fence, bounds, margin):
            gap, k = length(middle - foot(middle, fence.a, fence.b)) - fence.clearance, len(near)
            near.append(fence)
            gaps.append(gap)
            while k > 0 and gaps[k - 1] > gap + 1e-7:
                near[k], gaps[k], k = near[k - 1], gaps[k - 1], k - 1
            near[k], gaps[k] = fence, gap
    return near


@helper
def fenced_off(fences: np.ndarray, p: complex, q: complex) -> bool:
    """Whether the way from `p` to `q` crosses a fence, even where two of them join."""
    for fence in fences:
        overlap = (fence.b - fence.a) * 1e-6
        if crosses(p, q, fence.a - overlap, fence.b + overlap):
            return True
    return False
