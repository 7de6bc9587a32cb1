"""Restoration: where something was built and the map shows nothing, a house goes to the nearest free spot."""

import math

import numpy as np

from agentgen.agents.building import (
    ENLARGED,
    RECTANGLE,
    RESTORED,
    TRIMMED,
    UNKNOWN,
    Building,
    box_of,
    building,
    descending,
    drawn_anew,
    is_box,
    leash_of,
)
from agentgen.agents.drawings import Drawings, Scene, pack, unpack
from agentgen.agents.placing import pocket, room_for_a_disc, settled
from agentgen.agents.shaping import legible_box
from agentgen.agents.surroundings import nearest_building, obstacles_near
from agentgen.compiled import helper, kernel
from agentgen.geometry.boxes import Box, box_outline, distance_to
from agentgen.geometry.fences import AMPLE
from agentgen.geometry.outline import Outline, as_outline, nearest_point, no_points, winding
from agentgen.geometry.points import NOWHERE, Bounds, cross, dot, is_nowhere, length, squared
from agentgen.structure.site import HOUSE, Site, fenced_off

SHOWN = 0.99
"""A probe counts as shown within this share of the reach."""
LEAN = 2.0
"""A neighbour up to this many times the reach away may be lengthened to show a probe."""
WORTH_A_POCKET = 1.5
"""A shape with odd angles is drawn only if it shows this many times the least area of what was built."""
STARTS = (0j, 0.7 + 0j, -0.7 + 0j, 0.7j, -0.7j, 0.6 + 0.6j, -0.6 + 0.6j, 0.6 - 0.6j, -0.6 - 0.6j)


@kernel
def restore(scene: Scene, drawings: Drawings) -> Drawings:
    """Put a house in the nearest free spot wherever buildings are left unshown."""
    children = []
    for i in range(len(drawings.states)):
        site, buildings = unpack(scene, drawings, i)
        limits, drawn, failed = site.limits, 0, [0j for _ in range(0)]
        for b in buildings:
            drawn |= b.members
        bounds = [b.bounds for b in buildings]
        wanting = [p for p in range(len(site.probes)) if _wants_a_house(site, buildings, bounds, drawn, p)]
        weights = [site.probes[p].area * min(site.probes[p].importance, 1e12) for p in wanting]
        for w in descending(weights) * 2:  # Twice, since a neighbour that has leant over may lean again.
            probe = site.probes[wanting[w]]
            tried = True in [squared(probe.at - p) < (limits.detail / 2) ** 2 for p in failed]
            if tried or not _wants_a_house(site, buildings, bounds, drawn, wanting[w]):
                continue
            box = _free_spot(site, buildings, probe)
            if not is_nowhere(box.centre):
                house = drawn_anew(site, box_outline(box), 1 << probe.structure, RESTORED | RECTANGLE)
            elif _neighbour_leans_over(site, buildings, bounds, probe.at):
                continue
            else:
                house = _filled_pocket(site, buildings, bounds, probe)
            if house.area > 0:
                buildings.append(house)
                bounds.append(house.bounds)
                drawn |= house.members
            else:
                failed.append(probe.at)
        children.append(buildings)
    return pack(drawings, children)


@helper
def _wants_a_house(site: Site, buildings: list[Building], bounds: list[Bounds], drawn: int, p: int) -> bool:
    """Whether a probe is unshown, or marks a whole house that no building stands for."""
    probe, reach = site.probes[p], SHOWN * site.limits.reach
    if not drawn >> probe.structure & 1 and site.structures[probe.structure].area > site.limits.area / 2:
        return True
    return nearest_building(buildings, bounds, probe.at, reach)[0] < 0


@helper
def _free_spot(site: Site, buildings: list[Building], probe: np.record) -> Box:
    """The least house that fits near a probe, by preference shaped and turned like its structure."""
    limits, at, source = site.limits, probe.at, site.structures[probe.structure]
    obstacles = obstacles_near(site, buildings, -1, at, limits.reach + math.sqrt(limits.area) * 1.2)
    street, least = source.axis, math.inf
    for body, clearance in obstacles:
        if clearance > limits.gap and distance_to(body, at) - clearance < least:
            street, least = body.axis, distance_to(body, at) - clearance
    end_on = abs(dot(source.axis, street)) <= abs(cross(source.axis, street))
    along = source.axis * 1j if end_on else source.axis
    own = legible_box(Box(at, 1 + 0j, complex(1, source.elongation) * 1e-6), 0.0, limits).half
    slim = legible_box(Box(at, 1 + 0j, complex(1e-6, 0)), 0.0, limits).half
    home, leash = at, limits.reach + math.sqrt(probe.area) / 2
    if source.area < HOUSE * limits.area:
        home, leash = source.home, leash_of(site, 1 << probe.structure, limits.width**2)

    tried = no_points()
    for start in STARTS:
        spot = room_for_a_disc(at + street * start * limits.reach, slim.imag * 0.95, obstacles)
        if not squared(spot - home) < (1.1 * leash) ** 2 or fenced_off(site.fences, at, spot):
            continue
        if True in [squared(spot - other) < (limits.detail / 4) ** 2 for other in tried]:
            continue
        tried.append(spot)
        for axis, half in ((source.axis, own), (along, slim), (along * 1j, slim), (street, slim)):
            box = settled(Box(spot, axis, half), obstacles)
            near = squared(box.centre - home) < leash**2 and distance_to(box, at) < SHOWN * limits.reach
            free = near and True not in [winding(b.outline, box.centre) != 0 for b in buildings]
            if free and not fenced_off(site.fences, at, box.centre):
                return box
    return Box(NOWHERE, 0j, 0j)


@helper
def _filled_pocket(site: Site, buildings: list[Building], bounds: list[Bounds], probe: np.record) -> Building:
    """A building in the shape of the room between roads, if that shows enough. Otherwise it has no area."""
    limits, at, radius = site.limits, probe.at, 2 * site.limits.reach
    obstacles = obstacles_near(site, buildings, -1, at, radius)
    spot = room_for_a_disc(at, 0.4 * limits.width, obstacles)
    if squared(spot - at) < radius**2 / 2 and not fenced_off(site.fences, at, spot):
        source = site.structures[probe.structure]
        outline = pocket(Box(at, source.axis, complex(radius, radius) * 0.7), spot, obstacles, limits)
        if len(outline) and True not in [winding(b.outline, spot) != 0 for b in buildings]:
            members, gain = _newly_shown(site, buildings, bounds, outline, source.kind)
            house = drawn_anew(site, outline, members, RESTORED | TRIMMED)
            if gain >= WORTH_A_POCKET * limits.area and squared(house.centre - house.home) < limits.reach**2:
                return house
    return Building(as_outline(no_points()), 0, 0, at, UNKNOWN, 0.0, at, Bounds(at, at))


@helper
def _newly_shown(
    site: Site, buildings: list[Building], bounds: list[Bounds], outline: Outline, kind: int
) -> tuple[int, float]:
    """The structures of one kind, and the built area, that only this outline would show."""
    members, area, reach = 0, 0.0, site.limits.reach
    for probe in site.probes:
        point = nearest_point(outline, probe.at)
        near = squared(point - probe.at) < reach * reach and site.structures[probe.structure].kind == kind
        new = near and nearest_building(buildings, bounds, probe.at, reach)[0] < 0
        if new and not fenced_off(site.fences, probe.at, point):
            members, area = members | 1 << probe.structure, area + probe.area
    return members, area


@helper
def _neighbour_leans_over(site: Site, buildings: list[Building], bounds: list[Bounds], at: complex) -> bool:
    """Whether the spot was unshown, and one of the rectangles round it could be made to show it."""
    reach = SHOWN * site.limits.reach
    if nearest_building(buildings, bounds, at, reach)[0] < 0:
        for k in range(len(buildings)):
            near = is_box(buildings[k].outline) and distance_to(box_of(buildings[k]), at) < LEAN * reach
            if near and _lengthened(site, buildings, k, at):
                bounds[k] = buildings[k].bounds
                return True
    return False


@helper
def _lengthened(site: Site, buildings: list[Building], k: int, at: complex) -> bool:
    """Lengthen a rectangle that nearly shows a spot until it does, slimming it if need be."""
    limits, reach, b, box = site.limits, SHOWN * site.limits.reach, buildings[k], box_of(buildings[k])
    local = (at - box.centre) * box.axis.conjugate()
    if abs(local.real) - box.half.real < abs(local.imag) - box.half.imag:
        box = Box(box.centre, box.axis * 1j, complex(box.half.imag, box.half.real))
    side = box.axis * math.copysign(1.0, dot(at - box.centre, box.axis))
    extra = 1.15 * (distance_to(box, at) - reach) + 0.01
    obstacles = obstacles_near(site, buildings, k, box.centre, length(box.half) + 1.5 * reach)
    for across in (box.half.imag, max(limits.width * AMPLE / 2, 0.75 * box.half.imag)):
        half = complex(box.half.real + extra / 2, across)
        longer = settled(Box(box.centre + side * extra / 2, box.axis, half), obstacles)
        near = squared(longer.centre - b.home) < reach * reach and distance_to(longer, at) < reach
        if near and distance_to(longer, b.centre) == 0 and 4 * half.real * across >= limits.area:
            buildings[k] = building(box_outline(longer), b.members, b.done | ENLARGED, b.home, UNKNOWN)
            return True
    return False
