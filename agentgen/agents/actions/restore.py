"""Restoration: where something was built and the map shows nothing, a house goes to the nearest free spot."""

import math

from agentgen.agents.building import (
    RECTANGLE,
    RESTORED,
    Building,
    descending,
    drawn_anew,
)
from agentgen.agents.drawings import Drawings, Scene, pack, unpack
from agentgen.agents.shaping import legible_box, orientation
from agentgen.agents.surroundings import Obstacle, nearest_building, obstacles_near
from agentgen.compiled import helper, kernel
from agentgen.geometry.boxes import Box, bounding_box, box_outline, distance_to, escape
from agentgen.geometry.fences import AMPLE
from agentgen.geometry.outline import winding
from agentgen.geometry.points import NOWHERE, Bounds, cross, dot, is_nowhere, squared
from agentgen.structure.site import Site, fenced_off

SHOWN = 0.95
"""A probe counts as shown within this share of the reach."""
STARTS = (0j, 0.7 + 0j, -0.7 + 0j, 0.7j, -0.7j)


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
        for w in descending(weights):
            probe = site.probes[wanting[w]]
            tried = True in [squared(probe.at - p) < (limits.detail / 2) ** 2 for p in failed]
            if tried or not _wants_a_house(site, buildings, bounds, drawn, wanting[w]):
                continue
            structure = site.structures[probe.structure]
            source = scene.sources[structure.start : structure.stop]
            plan = bounding_box(source, orientation(source))
            alone = structure.end_probe - structure.first_probe == 1 or structure.area < 2.1 * limits.area
            home = structure.home if structure.area < 2.1 * limits.area else NOWHERE
            box = _free_spot(site, buildings, Box(probe.at, plan.axis, plan.half if alone else 1 + 1j), home)
            if is_nowhere(box.centre):
                failed.append(probe.at)
            else:
                buildings.append(
                    drawn_anew(site, box_outline(box), 1 << probe.structure, RESTORED | RECTANGLE)
                )
                bounds.append(buildings[-1].bounds)
                drawn |= 1 << probe.structure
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
def _free_spot(site: Site, buildings: list[Building], plan: Box, home: complex) -> Box:
    """The least house that fits near the plan, by preference in its proportions and direction."""
    limits, at = site.limits, plan.centre
    obstacles = obstacles_near(site, buildings, -1, at, limits.reach + math.sqrt(limits.area) * 1.2)
    street, least = plan.axis, math.inf
    for body, clearance in obstacles:
        if clearance > limits.gap and distance_to(body, at) - clearance < least:
            street, least = body.axis, distance_to(body, at) - clearance

    own = legible_box(plan, 0.0, limits)
    slim = legible_box(
        Box(at, plan.axis, complex(limits.area / limits.width, limits.width)), 0.0, limits
    ).half
    along = plan.axis if abs(dot(plan.axis, street)) > abs(cross(plan.axis, street)) else plan.axis * 1j
    for axis, half in ((own.axis, own.half), (along, slim), (along * 1j, slim), (street, slim)):
        for start in STARTS:
            box = _settled(Box(at + street * start * limits.reach, axis, half), obstacles)
            near = (
                distance_to(box, at) < SHOWN * limits.reach
                and not squared(box.centre - home) > limits.reach**2
            )
            free = near and True not in [winding(b.outline, box.centre) != 0 for b in buildings]
            if free and not fenced_off(site.fences, at, box.centre):
                return box
    return Box(NOWHERE, 0j, 0j)


@helper
def _settled(box: Box, obstacles: list[Obstacle]) -> Box:
    """The box pushed clear of every obstacle, or `NOWHERE` if a few sweeps do not do it."""
    shift = 0j
    for _ in range(6):
        before, clear = shift, True
        for obstacle, clearance in obstacles:
            push = escape(box, obstacle, shift, clearance * AMPLE)
            if squared(push) > (clearance * (AMPLE - 1)) ** 2:
                shift, clear = shift + push * 1.05, False
        if clear:
            return Box(box.centre + shift, box.axis, box.half)
        if squared(shift - before) < 1e-6:
            break
    return Box(NOWHERE, box.axis, box.half)
