"""What keeps a building from being printed: its shape, its neighbours, the roads, or where it has got to."""

import math

import numpy as np

from agentgen.agents.building import Building, anchor, rank, standing
from agentgen.compiled import helper
from agentgen.geometry.fences import Fence, crowding, obstruction
from agentgen.geometry.points import is_nowhere, squared, within
from agentgen.structure.site import LARGE, SOLID, Site, tether

TROUBLE = np.dtype(
    [
        ("road", "f8"),  # The share of a clearance that it takes.
        ("crowded", "f8"),  # The shares of the gap that it takes from buildings of higher rank.
        ("astray", "f8"),  # 1 if it is too far from its sources, or across a fence from them.
        ("by_solid", "f8"),  # 1 if it crowds a solid building.
        ("by_large", "f8"),
    ]
)


@helper
def troubles(site: Site, buildings: list[Building]) -> np.ndarray:
    """One record for each building. Of two in conflict, only the one that must give way is blamed."""
    limits, found = site.limits, np.empty(len(buildings), TROUBLE)
    for i in range(len(buildings)):
        b, trouble = buildings[i], found[i]
        trouble.road = trouble.crowded = trouble.by_solid = trouble.by_large = 0.0
        trouble.astray = b.done != 0 and _astray(site, b)
        for fence in site.fences:
            depth = obstruction(b.outline, b.bounds, Fence(fence.a, fence.b, fence.clearance))
            trouble.road = max(trouble.road, depth / fence.clearance)
    bounds = [b.bounds for b in buildings]
    for i in range(len(buildings)):
        for j in range(i):
            if within(bounds[i], bounds[j], limits.gap):
                one, other = buildings[i], buildings[j]
                depth = crowding(one.outline, one.bounds, other.outline, limits.gap)
                if depth:
                    yields = rank(site, one) <= rank(site, other) * (1 + 1e-7)
                    lesser, area = (found[i], other.area) if yields else (found[j], one.area)
                    lesser.crowded += depth / limits.gap
                    lesser.by_solid = max(lesser.by_solid, area >= SOLID * limits.area)
                    lesser.by_large = max(lesser.by_large, area >= LARGE * limits.area)
    return found


@helper
def severity(flaw: float, trouble: np.record) -> float:
    """From 0 for a building that can be printed to 1. Any fault at all counts for a good part of that."""
    if flaw > 0:
        return 0.9 + 0.1 * flaw
    depth = trouble.road + trouble.crowded / 2 + 2 * trouble.astray
    return 0.4 + 0.3 * depth / (1 + depth) if depth else 0.0


@helper
def weight_of(site: Site, members: int) -> float:
    """How much a set of structures matters: by importance, and by the root of its area."""
    source = standing(site.structures, members)
    return min(source.importance, 10.0) * math.sqrt(source.area / site.limits.area + 0.05)


@helper
def _astray(site: Site, b: Building) -> bool:
    if squared(b.centre - b.home) > site.limits.reach**2 or is_nowhere(anchor(site, b.outline, b.members)):
        return True
    probes, limit, near = site.probes, tether(site.limits) ** 2, 0
    if squared(b.bounds.high - b.bounds.low) < (tether(site.limits) - site.limits.reach) ** 2:
        return False
    for corner in b.outline:
        tried = 0
        while squared(corner - probes[near].at) > limit:
            near, tried = near + 1 if near + 1 < len(probes) else 0, tried + 1
            if tried == len(probes):
                return True
    return False
