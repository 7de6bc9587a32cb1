"""Territories: the fences round each group, which make it independent of all others.

They are the barriers nearby, and the midlines to other groups of the block. A midline is made of the
Voronoi edges between one group's probes and another's, and each group keeps half a gap from it.
"""

import math

import numpy as np

from agentgen.compiled import helper, kernel
from agentgen.geometry.fences import Fence, comes_near, no_fences
from agentgen.geometry.outline import no_points
from agentgen.geometry.points import Bounds, dot, squared, unit, within
from agentgen.structure.neighbours import neighbours
from agentgen.structure.network import Network
from agentgen.structure.site import FENCE


def fence_in(groups: np.ndarray, probes: np.ndarray, network: Network) -> np.ndarray:
    """The fences of all groups, end to end. Each group's range of them is set in `groups`."""
    points, rows = probes["at"].copy(), np.arange(len(groups) + 1)
    xy = points.view(np.float64).reshape(-1, 2)
    bounds = np.hstack([end.reduceat(xy, groups["first_probe"]) for end in (np.minimum, np.maximum)])
    tether, gap = network.tether_mm, network.limits.gap

    group, fence = network.fences_near(bounds, tether)
    i, j = neighbours(bounds, groups["block"], 2 * tether + gap)
    rival, of = np.concatenate([j, i]), np.concatenate([i, j])
    order = np.lexsort([rival, of])
    barriers = network.fences[fence], np.searchsorted(group, rows)
    rivals = rival[order], np.searchsorted(of[order], rows)
    return _fence_in(groups, points, bounds.view(np.complex128), *barriers, *rivals, tether, gap)


@kernel
def _fence_in(
    groups: np.ndarray,
    points: np.ndarray,
    corners: np.ndarray,
    barriers: np.ndarray,
    first_barrier: np.ndarray,
    rivals: np.ndarray,
    first_rival: np.ndarray,
    tether: float,
    gap: float,
) -> np.ndarray:
    fences, foreign = no_fences(), no_points()
    for g in range(len(groups)):
        group, bounds = groups[g], Bounds(corners[g, 0], corners[g, 1])
        own, group.first_fence = points[group.first_probe : group.end_probe], len(fences)
        for barrier in barriers[first_barrier[g] : first_barrier[g + 1]]:
            fence = Fence(barrier.a, barrier.b, barrier.clearance)
            for p in own:
                if comes_near(fence, Bounds(p, p), tether):
                    fences.append(fence)
                    break
        foreign.clear()
        for rival in rivals[first_rival[g] : first_rival[g + 1]]:
            for q in points[groups[rival].first_probe : groups[rival].end_probe]:
                if within(bounds, Bounds(q, q), 2 * tether + gap):
                    foreign.append(q)
        for p in own:
            _add_midlines(fences, p, own, foreign, tether + gap / 2, gap / 2)
        group.end_fence = len(fences)
    table = np.empty(len(fences), FENCE)
    for k in range(len(fences)):
        table[k].a, table[k].b, table[k].clearance = fences[k]
    return table


@helper
def _add_midlines(
    fences: list[Fence], p: complex, own: np.ndarray, foreign: list[complex], radius: float, clearance: float
) -> None:
    """Add the edges that the Voronoi cell of `p` shares with foreign probes, within `radius` of `p`."""
    rivals = [q for q in foreign if 0 < squared(q - p) < 4 * radius * radius]
    if len(rivals) == 0:
        return
    sites = rivals + [q for q in own if 0 < squared(q - p) < 4 * radius * radius]
    range_ = 4 * min(radius * radius, _cell_bound(p, sites))
    sites = [q for q in sites if squared(q - p) < range_]
    for q in rivals:
        if squared(q - p) >= range_:
            continue
        middle, along = (q - p) * 0.5, 1j * unit(q - p)
        high = (radius * radius - squared(middle)) ** 0.5
        low = -high
        for other in sites:
            if other != q:
                low, high = _nearer_part(middle, along, low, high, other - p)
                if low >= high:
                    break
        if high - low > 1e-9:
            fences.append(Fence(p + middle + along * low, p + middle + along * high, clearance))


@helper
def _cell_bound(p: complex, sites: list[complex]) -> float:
    """A squared radius that holds the Voronoi cell of `p`, by the nearest site in each octant."""
    nearest = [math.inf for _ in range(8)]
    for q in sites:
        step = q - p
        octant = 4 * (step.real > 0) + 2 * (step.imag > 0) + (abs(step.real) > abs(step.imag))
        nearest[octant] = min(nearest[octant], squared(step))
    return 0.6 * max(nearest)


@helper
def _nearer_part(
    middle: complex, along: complex, low: float, high: float, other: complex
) -> tuple[float, float]:
    """The part of a stretch of line that is nearer to the origin than to `other`."""
    room, rate = squared(other) / 2 - dot(middle, other), dot(along, other)
    if rate * high <= room and rate * low <= room:
        return low, high
    if rate * high > room and rate * low > room:
        return high, high
    return (low, room / rate) if rate > 0 else (room / rate, high)
