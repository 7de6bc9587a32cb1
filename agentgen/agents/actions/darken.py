"""Darkening: where much was built and little is drawn, rectangles grow into the room that is left."""

import math

from agentgen.agents.building import ENLARGED, UNKNOWN, Building, box_of, building, is_box
from agentgen.agents.drawings import Drawings, Scene, pack, unpack
from agentgen.agents.surroundings import Obstacle, nearest_building, obstacles_near
from agentgen.compiled import helper, kernel
from agentgen.geometry.boxes import Box, box_outline, escape, reach_along
from agentgen.geometry.outline import nearest_point
from agentgen.geometry.points import Bounds, dot, length, squared, within
from agentgen.structure.site import Site

WORTH = 1.08
"""A rectangle grows if the built area nearest to it is this many times its own."""
CATCHMENT = 1.6
"""It answers for probes up to this many times the reach away, so it grows towards what is unshown."""
OVERHANG = 0.3
"""It may pass its outermost footprint by this share of the reach."""
STEP = 0.12
"""A side advances by at most this share of the reach in one round, so that neighbours share their room."""
ROUNDS = 6


@kernel
def darken(scene: Scene, drawings: Drawings) -> Drawings:
    """Grow rectangles towards the built area that they stand for, so that denser stays darker."""
    children = []
    for i in range(len(drawings.states)):
        site, buildings = unpack(scene, drawings, i)
        shares = _shares(site, buildings)
        loads = [sum([share * site.probes[p].area for p, share in own]) for own in shares]
        growing = [b.flaw == 0 and is_box(b.outline) for b in buildings]
        for _ in range(ROUNDS):
            for k in range(len(buildings)):
                if growing[k] and loads[k] > WORTH * buildings[k].area:
                    b, box = buildings[k], _grown(site, buildings, k, loads[k], shares[k])
                    growing[k] = 4 * box.half.real * box.half.imag > b.area * 1.001
                    if growing[k]:
                        buildings[k] = building(
                            box_outline(box), b.members, b.done | ENLARGED, b.home, UNKNOWN
                        )
        children.append(buildings)
    return pack(drawings, children)


@helper
def _shares(site: Site, buildings: list[Building]) -> list[list[tuple[int, float]]]:
    """Each building's probes, with its share of them. One midway between buildings is split evenly."""
    shares, bounds = [[(0, 0.0) for _ in range(0)] for _ in buildings], [b.bounds for b in buildings]
    claims, soft = [(0, 0.0) for _ in range(0)], site.limits.gap
    for p in range(len(site.probes)):
        at = site.probes[p].at
        nearest, gap = nearest_building(buildings, bounds, at, CATCHMENT * site.limits.reach)
        if nearest < 0:
            continue
        claims.clear()
        limit, total = math.sqrt(gap) + soft, 0.0
        for k in range(len(buildings)):
            if within(bounds[k], Bounds(at, at), limit):
                claim = limit - length(nearest_point(buildings[k].outline, at) - at)
                if claim > 0:
                    claims.append((k, claim))
                    total += claim
        for k, claim in claims:
            shares[k].append((p, claim / total))
    return shares


@helper
def _grown(
    site: Site, buildings: list[Building], k: int, area: float, shares: list[tuple[int, float]]
) -> Box:
    """Advance each side that has room and buildings before it by one step towards `area`."""
    reach, home, box = site.limits.reach, buildings[k].home, box_of(buildings[k])
    obstacles = obstacles_near(site, buildings, k, box.centre, length(box.half) + 2 * STEP * reach)
    wanted = min(STEP * reach, (area - buildings[k].area) / (3 * (box.half.real + box.half.imag)))
    for turn in (1 + 0j, -1 + 0j, 1j, -1j):
        side, farthest = box.axis * turn, 0.0
        for p, share in shares:
            probe = site.probes[p]
            farthest = max(farthest, dot(probe.at - box.centre, side) + share * math.sqrt(probe.area) / 2)
        most = min(wanted, farthest + OVERHANG * reach - reach_along(box, side))
        for step in (most, most / 3):
            growth = complex(abs(turn.real), abs(turn.imag)) * (step / 2)
            larger = Box(box.centre + side * (step / 2), box.axis, box.half + growth)
            if step > 0 and squared(larger.centre - home) < reach * reach and _is_clear(larger, obstacles):
                box = larger
                break
    return box


@helper
def _is_clear(box: Box, obstacles: list[Obstacle]) -> bool:
    return True not in [escape(box, body, 0j, clearance) != 0 for body, clearance in obstacles]
