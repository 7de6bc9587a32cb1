"""Displacement, and removal of the buildings for which displacement finds no room."""

import math

import numpy as np

from agentgen.agents.building import AMALGAMATED, Building, rank, standing, with_members
from agentgen.agents.crowd import Crowd, gather_crowd, keep_rows_in_line, relax, scattered
from agentgen.agents.drawings import Drawings, Scene, pack, unpack
from agentgen.compiled import helper, kernel
from agentgen.geometry.outline import winding
from agentgen.structure.site import Site

SWEEPS = 30


def displace(scene: Scene, drawings: Drawings) -> Drawings:
    """Push buildings off the roads and apart, moving neighbours and rows together."""
    return _settle(scene, drawings, False)


def remove(scene: Scene, drawings: Drawings) -> Drawings:
    """Remove the most conflicted buildings one by one, letting their neighbours into the room."""
    return _settle(scene, drawings, True)


@kernel
def _settle(scene: Scene, drawings: Drawings, removing: bool) -> Drawings:
    children = []
    for i in range(len(drawings.states)):
        site, buildings = unpack(scene, drawings, i)
        if len(buildings):
            crowd = gather_crowd(site, buildings)
            if removing:
                _thin_out(site, buildings, crowd)
            else:
                relax(crowd, site.limits.reach, 1)
                keep_rows_in_line(site, buildings, crowd)
                relax(crowd, site.limits.reach, SWEEPS)
            buildings = scattered(site, buildings, crowd)
        children.append(buildings)
    return pack(drawings, children)


@helper
def _thin_out(site: Site, buildings: list[Building], crowd: Crowd) -> None:
    movers, count = crowd.movers, len(buildings)
    ranks = [
        rank(site, b) if standing(site.structures, b.members).importance < math.inf else math.inf
        for b in buildings
    ]
    for i in range(count):
        if movers[i].present < 0 and ranks[i] < math.inf:
            movers[i].present = 0
            _absorb(site, buildings, i)
    relax(crowd, site.limits.reach, 1)
    blame = np.empty(count + 1, np.float64)
    while True:
        blame[count] = 0.0
        for i in range(count):
            blame[i] = math.sqrt(movers[i].stress) / ranks[i] if movers[i].mobility else 0.0
        # Each cluster of conflicts gives up its worst building in the same round.
        worst = [blame[i] > 0 for i in range(count + 1)]
        for i, j, _, _, _ in crowd.contacts:
            if blame[i] > 0 and blame[j] > 0:
                worst[i if blame[i] < blame[j] else j] = False
        if True not in worst:
            return
        for i in range(count):
            movers[i].moved = 0 if movers[i].stress else -1
            if worst[i]:
                movers[i].present = 0
        for i, j, _, _, _ in crowd.contacts:
            for gone, stays in ((i, j), (j, i)):
                if worst[gone] and stays < count and movers[stays].mobility and movers[stays].stress:
                    movers[stays].shift -= (movers[stays].shift + movers[stays].away) * 0.3
        relax(crowd, site.limits.reach, SWEEPS)


@helper
def _absorb(site: Site, buildings: list[Building], i: int) -> None:
    """Let the building that has grown over building `i` stand for it, if they are of one kind."""
    kind = standing(site.structures, buildings[i].members).kind
    for j in range(len(buildings)):
        host = buildings[j]
        covers = host.area > buildings[i].area and winding(host.outline, buildings[i].centre)
        if covers and standing(site.structures, host.members).kind == kind:
            buildings[j] = with_members(host, buildings[i].members, AMALGAMATED)
