"""Which result building stands for which footprint."""

import math
from typing import NamedTuple

import numpy as np

from agentgen.agents.building import AMALGAMATED, TYPIFIED, Building
from agentgen.agents.drawings import Drawings, Scene, unpack
from agentgen.compiled import helper, kernel
from agentgen.geometry.outline import nearest_point
from agentgen.geometry.points import Bounds, squared, within
from agentgen.structure.site import Site, fenced_off

LINK = np.dtype(
    [("footprint", "i8"), ("building", "i8"), ("area", "f8"), ("importance", "f8"), ("shown", "i8")]
)
OUTCOMES = np.array(
    [
        ("kept", ""),
        ("merged", "touches other footprints"),
        ("merged", "too close to its neighbours"),
        ("typified", "one of several that a single symbol stands for"),
        ("removed", "no room beside its neighbours"),
        ("removed", "no room within reach"),
        ("removed", "lies on a barrier"),
    ],
    object,
)


class Links(NamedTuple):
    """One row for each footprint and building that stands for it, or one if there is none."""

    footprint: np.ndarray
    building: np.ndarray
    """-1 if there is none."""
    fate: np.ndarray
    reason: np.ndarray


def trace(scene: Scene, drawings: Drawings) -> np.ndarray:
    """A `LINK` for each probe, and more so that every building has one. Buildings count as in `rows`."""
    groups = scene.groups[drawings.states["group"]]
    states = drawings.states
    most = (groups["end_probe"] - groups["first_probe"]).sum() + 2 * (states["stop"] - states["start"]).sum()
    links = np.zeros(most, LINK)
    return links[: _trace(scene, drawings, links)]


def account(traced: np.ndarray, done: np.ndarray, covered: np.ndarray) -> tuple[Links, np.ndarray]:
    """The lineage, and each building's main footprint: the most important, then the largest."""
    keys, first, link = np.unique(traced["footprint"] * (len(done) + 1) + traced["building"] + 1, True, True)
    links, area = traced[first], np.bincount(link, traced["area"], len(keys))
    drawn = links["building"] >= 0
    order = np.flatnonzero(drawn)[
        np.lexsort([-first[drawn], area[drawn], links["importance"][drawn], links["building"][drawn]])
    ]
    main = np.empty(len(done), np.int64)
    main[links["building"][order]] = links["footprint"][order]

    links = links[drawn | ~np.isin(links["footprint"], links["footprint"][drawn])]
    building = links["building"]
    shared, operations = np.bincount(building + 1)[building + 1] > 1, np.append(done, 0)[building]
    outcome = np.select(
        [building < 0, ~shared, operations & TYPIFIED > 0, operations & AMALGAMATED > 0],
        [5 - links["shown"], 0, 3, 2],
        1,
    )
    fate, reason = OUTCOMES[np.append(outcome, np.full(len(covered), 6))].T
    return Links(
        np.append(links["footprint"], covered), np.append(building, np.full(len(covered), -1)), fate, reason
    ), main


@kernel
def _trace(scene: Scene, drawings: Drawings, links: np.ndarray) -> int:
    count = base = 0
    for i in range(len(drawings.states)):
        site, buildings = unpack(scene, drawings, i)
        reach, bounds = site.limits.reach, [b.bounds for b in buildings]
        sole = [-1 for _ in buildings]  # The one feature linked so far, or -2 for several.
        for probe in site.probes:
            nearest, least, shown = -1, math.inf, False
            for k in range(len(buildings)):
                if least > 0 and within(bounds[k], Bounds(probe.at, probe.at), reach):
                    point = nearest_point(buildings[k].outline, probe.at)
                    gap = squared(point - probe.at)
                    shown |= gap <= reach * reach
                    own = buildings[k].members >> probe.structure & 1 and gap <= min(least, reach * reach)
                    if own and (gap == 0 or not fenced_off(site.fences, probe.at, point)):
                        nearest, least = k, gap
            count = _link(links, count, probe, base + nearest if nearest >= 0 else -1, probe.area, shown)
            if nearest >= 0:
                sole[nearest] = probe.feature if sole[nearest] in (-1, probe.feature) else -2
        # A part of a terrace stands for the houses beside it too, even if another part is nearer to them.
        for k in range(len(buildings)):
            for _ in range(2):
                p = _nearest_probe(site, buildings[k], sole[k]) if sole[k] != -2 else -1
                if p >= 0:
                    count = _link(links, count, site.probes[p], base + k, 0.0, True)
                    sole[k] = site.probes[p].feature if sole[k] == -1 else -2
        base += len(buildings)
    return count


@helper
def _link(links: np.ndarray, count: int, probe: np.record, building: int, area: float, shown: bool) -> int:
    link = links[count]
    link.footprint, link.building, link.area = probe.footprint, building, area
    link.importance, link.shown = probe.importance, shown
    return count + 1


@helper
def _nearest_probe(site: Site, b: Building, skip: int) -> int:
    """The probe of the building's members that is nearest to it, other than the feature `skip`'s."""
    found, least = -1, math.inf
    for p in range(len(site.probes)):
        probe = site.probes[p]
        if b.members >> probe.structure & 1 and probe.feature != skip:
            point = nearest_point(b.outline, probe.at)
            gap = squared(point - probe.at) + (1e6 if fenced_off(site.fences, probe.at, point) else 0.0)
            if gap < least:
                found, least = p, gap
    return found
