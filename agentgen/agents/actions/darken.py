"""Darkening: where much was built and little is drawn, rectangles grow into the room that is left."""

from agentgen.agents.building import ENLARGED, UNKNOWN, Building, box_of, building, is_box
from agentgen.agents.drawings import Drawings, Scene, pack, unpack
from agentgen.agents.surroundings import Obstacle, nearest_building, obstacles_near
from agentgen.compiled import helper, kernel
from agentgen.geometry.boxes import Box, box_outline, escape, reach_along
from agentgen.geometry.points import dot, length, squared
from agentgen.structure.site import Site

WORTH = 1.08
"""A rectangle grows if the built area nearest to it is this many times its own."""
CATCHMENT = 1.6
"""It answers for probes up to this many times the reach away, so it grows towards what is unshown."""
OVERHANG = 0.5
"""It may pass its outermost probe by this share of the reach."""


@kernel
def darken(scene: Scene, drawings: Drawings) -> Drawings:
    """Grow rectangles towards the built area that they stand for, so that denser stays darker."""
    children = []
    for i in range(len(drawings.states)):
        site, buildings = unpack(scene, drawings, i)
        bounds, loads, hosts = (
            [b.bounds for b in buildings],
            [0.0 for _ in buildings],
            [0 for _ in site.probes],
        )
        for p in range(len(hosts)):
            hosts[p] = nearest_building(buildings, bounds, site.probes[p].at, CATCHMENT * site.limits.reach)[
                0
            ]
            if hosts[p] >= 0:
                loads[hosts[p]] += site.probes[p].area
        for k in range(len(buildings)):
            b = buildings[k]
            if loads[k] > WORTH * b.area and b.flaw == 0 and is_box(b.outline):
                box = _grown(site, buildings, k, loads[k], hosts)
                if box.half != box_of(b).half:
                    buildings[k] = building(box_outline(box), b.members, b.done | ENLARGED, b.home, UNKNOWN)
        children.append(buildings)
    return pack(drawings, children)


@helper
def _grown(site: Site, buildings: list[Building], k: int, area: float, hosts: list[int]) -> Box:
    """Advance each side in turn, the ends first, until the box has `area` or is hemmed in."""
    reach, home, box = site.limits.reach, buildings[k].home, box_of(buildings[k])
    if box.half.real < box.half.imag:
        box = Box(box.centre, box.axis * 1j, complex(box.half.imag, box.half.real))
    obstacles = obstacles_near(site, buildings, k, box.centre, length(box.half) + 1.5 * reach)
    for turn in (1 + 0j, -1 + 0j, 1j, -1j):
        side, farthest = box.axis * turn, 0.0
        for p in range(len(hosts)):
            if hosts[p] == k:
                farthest = max(farthest, dot(site.probes[p].at - box.centre, side))
        wanted = (area - 4 * box.half.real * box.half.imag) / (2 * reach_along(box, side * 1j))
        step = min(wanted, reach, farthest + OVERHANG * reach - reach_along(box, side))
        for attempt in range(4 if step > reach / 20 else 0):
            growth = complex(abs(turn.real), abs(turn.imag)) * (step / 2)
            larger = Box(box.centre + side * (step / 2), box.axis, box.half + growth)
            if squared(larger.centre - home) < reach * reach and _is_clear(larger, obstacles):
                box = larger
                if attempt == 0:
                    break
            step /= 2
    return box


@helper
def _is_clear(box: Box, obstacles: list[Obstacle]) -> bool:
    for body, clearance in obstacles:  # noqa: SIM110  Numba compiles no generators.
        if escape(box, body, 0j, clearance) != 0:
            return False
    return True
