"""What lies round a spot: the building that shows it, and the obstacles to a new one."""

from agentgen.agents.building import Building, add_bodies
from agentgen.compiled import helper
from agentgen.geometry.boxes import Box, distance_to, segment_box
from agentgen.geometry.outline import nearest_point
from agentgen.geometry.points import Bounds, squared, within
from agentgen.structure.site import Site, fences_near

Obstacle = tuple[Box, float]
"""A body, and the distance to keep from it."""


@helper
def nearest_building(
    buildings: list[Building], bounds: list[Bounds], p: complex, reach: float
) -> tuple[int, float]:
    """The nearest of the buildings within reach of `p`, or -1, and its squared distance."""
    nearest, least, range_ = -1, reach * reach, reach
    for k in range(len(bounds)):
        if within(bounds[k], Bounds(p, p), range_):
            gap = squared(nearest_point(buildings[k].outline, p) - p)
            if gap == 0:
                return k, gap
            if gap <= least:
                nearest, least, range_ = k, gap, gap**0.5
    return nearest, least


@helper
def obstacles_near(
    site: Site, buildings: list[Building], skip: int, at: complex, radius: float
) -> list[Obstacle]:
    """The buildings other than `skip`, then the fences, that a shape within `radius` of `at` could offend."""
    gap, spot, bodies = site.limits.gap, Bounds(at, at), [Box(at, at, at) for _ in range(0)]
    for k in range(len(buildings)):
        if k != skip and within(buildings[k].bounds, spot, radius + gap):
            add_bodies(bodies, buildings[k])
    obstacles = [(body, gap) for body in bodies if distance_to(body, at) < radius + gap]
    for fence in fences_near(site.fences, spot, radius):
        obstacles.append((segment_box(fence.a, fence.b), fence.clearance))
    return obstacles
