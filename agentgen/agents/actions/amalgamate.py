"""Amalgamation: buildings too close to tell apart become one shape, made from their true outlines."""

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
    return reshape(scene, _merge(scene, drawings, False), True)


def fill(scene: Scene, drawings: Drawings) -> Drawings:
    """Draw dense fabric as one shape, closing its alleys and light wells but not its courtyards."""
    return reshape(scene, _merge(scene, drawings, True), True)


@kernel
def _merge(scene: Scene, drawings: Drawings, filling: bool) -> Drawings:
    children = []
    for i in range(len(drawings.states)):
        site, buildings = unpack(scene, drawings, i)
        child, taken, distance = no_buildings(), 0, (FILL if filling else JOIN) * site.limits.gap
        crammed = scene.groups[drawings.states[i].group].density > CRAMMED
        for members in _close_sets(site, scene.sources, distance, filling, filling and crammed):
            if not _worth_merging(site, buildings, members, filling):
                continue
            for part in _closed(site, scene.sources, members, distance / 2):
                inside = _members_inside(site, part, members)
                source = standing(site.structures, inside)
                truthful = crammed or source.area > BUILT * area_and_centre(part)[0]
                if truthful and source.structures >= (1 if filling else 2):
                    child.append(drawn_anew(site, part, inside, AMALGAMATED))
                    taken |= inside
        children.append(child + [b for b in buildings if b.members & ~taken])
    return pack(drawings, children)


@helper
def _close_sets(site: Site, sources: np.ndarray, distance: float, filling: bool, crammed: bool) -> list[int]:
    """The sets of structures linked by gaps under `distance`. Unless filling, a link needs a large one."""
    structures = site.structures
    outlines = [sources[s.start : s.stop] for s in structures]
    bounds, sets = [bounds_of(outline) for outline in outlines], [1 << s for s in range(len(structures))]
    for s in range(len(structures)):
        one = structures[s]
        for t in range(len(structures) if filling or one.area >= LARGE * site.limits.area else 0):
            other = structures[t]
            if other.kind == one.kind and sets[s] != sets[t] and within(bounds[s], bounds[t], distance):
                askew = not crammed and abs(cross(one.axis, other.axis) * dot(one.axis, other.axis)) > ASKEW
                if crowding(outlines[t], bounds[t], outlines[s], distance / 4 if askew else distance):
                    joined = sets[s] | sets[t]
                    sets = [joined if members & joined else members for members in sets]
    return [sets[s] for s in range(len(sets)) if sets[s] not in sets[:s]]


@helper
def _worth_merging(site: Site, buildings: list[Building], members: int, filling: bool) -> bool:
    source = standing(site.structures, members)
    if filling:
        return source.area > LARGE * site.limits.area
    merged = [b for b in buildings if b.done & AMALGAMATED and b.members & members == members]
    return source.structures > 1 and len(merged) == 0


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
    return polygons_of(enclosed(as_outline(rings)), (site.limits.detail / 10) ** 2)


@helper
def _members_inside(site: Site, part: Outline, members: int) -> int:
    inside = 0
    for s in range(len(site.structures)):
        if members >> s & 1 and winding(part, site.probes[site.structures[s].first_probe].at):
            inside |= 1 << s
    return inside
