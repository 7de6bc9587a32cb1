"""Amalgamation: buildings too close to tell apart become one shape, made from their true outlines."""

import math

import numpy as np

from agentgen.agents.actions.shape import reshape
from agentgen.agents.building import AMALGAMATED, Building, drawn_anew, no_buildings, standing
from agentgen.agents.drawings import Drawings, Scene, pack, unpack
from agentgen.compiled import helper, kernel
from agentgen.geometry.fences import crowding
from agentgen.geometry.outline import Outline, area_and_centre, as_outline, bounds_of, no_points, winding
from agentgen.geometry.overlay import add_buffer, enclosed, polygons_of, tidied
from agentgen.geometry.points import cross, dot, within
from agentgen.structure.site import LARGE, Site

JOIN = 0.4
"""A large building takes in the neighbours within this share of the gap."""
ASKEW = 0.1
"""A neighbour turned by about this many radians spoils the right angles, so it must be closer."""
BUILT = 0.56
"""At least this share of a merged shape was built, so that a suburb never reads as a centre."""
CRAMMED = 0.85
"""At this density a block holds about as much as the roads leave room for, so no shape can overstate it."""
FILL = 2.5
"""Filling closes the spaces narrower than this many gaps, which leaves real courtyards open."""


def amalgamate(scene: Scene, drawings: Drawings) -> Drawings:
    """Merge large buildings with the neighbours that nearly touch them."""
    limits = scene.sites.limits
    return reshape(scene, _merge(scene, drawings, JOIN * limits.gap, LARGE * limits.area), True)


def fill(scene: Scene, drawings: Drawings) -> Drawings:
    """Draw dense fabric as one shape, closing its alleys and light wells but not its courtyards."""
    return reshape(scene, _merge(scene, drawings, FILL * scene.sites.limits.gap, 0.0), True)


@kernel
def _merge(scene: Scene, drawings: Drawings, distance: float, least_area: float) -> Drawings:
    children = []
    for i in range(len(drawings.states)):
        site, buildings = unpack(scene, drawings, i)
        child, taken = no_buildings(), 0
        crammed = scene.groups[drawings.states[i].group].density > CRAMMED
        sets = _close_sets(site, scene.sources, buildings, distance, least_area)
        for members in sets:
            for part in _closed(site, scene.sources, members, distance / 2):
                inside = _members_inside(site, part, members)
                truthful = (
                    crammed or standing(site.structures, inside).area > BUILT * area_and_centre(part)[0]
                )
                if inside and truthful and (inside & (inside - 1) or least_area == 0):
                    child.append(drawn_anew(site, part, inside, AMALGAMATED))
                    taken |= inside
        for b in buildings:
            if b.members & ~taken:
                child.append(b)
        children.append(child)
    return pack(drawings, children)


@helper
def _close_sets(
    site: Site, sources: np.ndarray, buildings: list[Building], distance: float, least_area: float
) -> list[int]:
    """The sets of structures linked by gaps under `distance` that have one of `least_area` on a side."""
    structures = site.structures
    bounds = [bounds_of(sources[s.start : s.stop]) for s in structures]
    sets = [1 << s for s in range(len(structures))]
    for s in range(len(structures)):
        one = structures[s]
        for t in range(len(structures)):
            other = structures[t]
            if one.area < least_area or other.kind != one.kind or sets[s] == sets[t]:
                continue
            askew = least_area and abs(cross(one.axis, other.axis) * dot(one.axis, other.axis)) > ASKEW
            if within(bounds[s], bounds[t], distance) and crowding(
                sources[other.start : other.stop],
                bounds[t],
                sources[one.start : one.stop],
                distance / 4 if askew else distance,
            ):
                joined = sets[s] | sets[t]
                for k in range(len(sets)):
                    sets[k] = joined if joined >> k & 1 else sets[k]
    found = [0 for _ in range(0)]
    for members in sets:
        wanted = (
            members & (members - 1)
            if least_area
            else standing(structures, members).area > LARGE * site.limits.area
        )
        for b in buildings:
            wanted = wanted and not (b.members & members == members and b.done & AMALGAMATED and least_area)
        if wanted and members not in found:
            found.append(members)
    return found


@helper
def _closed(site: Site, sources: np.ndarray, members: int, radius: float) -> list[Outline]:
    """The morphological closing of these structures, with mitred corners."""
    rings = no_points()
    for s in range(len(site.structures)):
        if members >> s & 1:
            outline = sources[site.structures[s].start : site.structures[s].stop]
            add_buffer(rings, outline, radius)
    grown = tidied(enclosed(as_outline(rings)), radius / 20)
    rings.clear()
    add_buffer(rings, grown, -radius * 0.99)
    return polygons_of(enclosed(as_outline(rings)), math.pow(site.limits.detail / 10, 2))


@helper
def _members_inside(site: Site, part: Outline, members: int) -> int:
    inside = 0
    for s in range(len(site.structures)):
        if members >> s & 1 and winding(part, site.probes[site.structures[s].first_probe].at):
            inside |= 1 << s
    return inside
