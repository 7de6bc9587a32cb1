"""Displacement, and removal of the buildings for which displacement finds no room."""

import math

import numpy as np

from agentgen.agents.building import (
    AMALGAMATED,
    Building,
    box_of,
    by_rank,
    is_box,
    rank,
    standing,
    with_members,
)
from agentgen.agents.crowd import BURIED, Crowd, gather_crowd, keep_rows_in_line, nudge, relax, scattered
from agentgen.agents.drawings import Drawings, Scene, pack, unpack
from agentgen.compiled import helper, kernel
from agentgen.geometry.boxes import Box, widest_gap
from agentgen.geometry.outline import winding
from agentgen.geometry.points import squared
from agentgen.structure.site import LARGE, Site

SWEEPS = 30
SWEEPS_PER_REMOVAL = 8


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
        if removing:
            buildings = _without_hopeless(site, buildings)
        crowd = gather_crowd(site, buildings)
        relax(crowd, 1)
        keep_rows_in_line(site, buildings, crowd)
        relax(crowd, SWEEPS)
        if removing:
            _thin_out(site, buildings, crowd)
        buildings = scattered(site, buildings, crowd)
        children.append(buildings)
    return pack(drawings, children)


@helper
def _without_hopeless(site: Site, buildings: list[Building]) -> list[Building]:
    """Leave out the houses that lie so far over one of higher rank that no push would part them."""
    keep, boxes = [True for _ in buildings], [Box(0j, 0j, 0j) for _ in range(0)]
    for k in by_rank(site, buildings):
        b = buildings[k]
        if is_box(b.outline):
            box = box_of(b)
            for other in boxes:
                apart = box.centre - other.centre
                if (
                    squared(apart) < site.limits.area
                    and widest_gap(box, other, apart)[0] < -site.limits.gap / 2
                ):
                    keep[k] = standing(site.structures, b.members).importance == math.inf
                    break
            if keep[k]:
                boxes.append(box)
    return [buildings[k] for k in range(len(buildings)) if keep[k]]


@helper
def _thin_out(site: Site, buildings: list[Building], crowd: Crowd) -> None:
    movers, count = crowd.movers, len(buildings)
    ranks = [_rank_for_removal(site, b) for b in buildings]
    for i in range(count):
        if movers[i].present == BURIED and ranks[i] < math.inf:
            movers[i].present = 0
            _absorb(site, buildings, i)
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
            if worst[i]:
                movers[i].present = 0
            elif movers[i].stress and movers[i].mobility:  # It springs part of the way home.
                nudge(movers[i], (movers[i].shift + movers[i].away) * -0.3)
        relax(crowd, SWEEPS_PER_REMOVAL)


@helper
def _rank_for_removal(site: Site, b: Building) -> float:
    """Infinite for a building that must stay, and for a large one, which is for trimming to mend."""
    stays = b.area >= LARGE * site.limits.area or standing(site.structures, b.members).importance == math.inf
    return math.inf if stays else rank(site, b)


@helper
def _absorb(site: Site, buildings: list[Building], i: int) -> None:
    """Let the building that has grown over building `i` stand for it, if they are of one kind."""
    kind = standing(site.structures, buildings[i].members).kind
    for j in range(len(buildings)):
        host = buildings[j]
        covers = host.area > buildings[i].area and winding(host.outline, buildings[i].centre)
        if covers and standing(site.structures, host.members).kind == kind:
            buildings[j] = with_members(host, buildings[i].members, AMALGAMATED)
