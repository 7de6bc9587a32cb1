"""The step after the search that guarantees legibility, and the fallback for a group that failed."""

import math

import numpy as np

from agentgen.agents.actions.restore import restore
from agentgen.agents.actions.shape import reshape
from agentgen.agents.building import FORCED, RECTANGLE, UNKNOWN, Building, drawn_anew, no_buildings, standing
from agentgen.agents.drawings import Drawings, Scene, pack, unpack
from agentgen.agents.shaping import legible_box, rectangle
from agentgen.agents.survey import survey
from agentgen.compiled import helper, kernel
from agentgen.geometry.boxes import Box, box_outline
from agentgen.geometry.outline import nearest_point
from agentgen.geometry.points import squared
from agentgen.structure.site import Site


def force_legibility(scene: Scene, best: Drawings) -> tuple[Drawings, np.ndarray]:
    """Shape what is illegible and delete what is still at fault. Also count those buildings in each state.

    Nothing is moved or searched for. A building that may never be removed stays, with its `fault` set.
    """
    rows, state = best.rows()
    forced = np.bincount(state[rows["fault"] > 0], minlength=len(best.states))
    vital = np.concatenate([[0], np.cumsum(np.isinf(scene.sites.structures["importance"]))])
    groups = scene.groups[best.states["group"]]
    needy = np.flatnonzero(forced + vital[groups["end_structure"]] - vital[groups["first_structure"]])
    if not len(needy):
        return best, forced
    flawed = rows["flaw"] > 0
    rows["done"][flawed] |= FORCED
    rows["flaw"][flawed] = UNKNOWN
    compact = best.with_rows(rows, state)
    drawings = reshape(scene, compact.take(needy), True)
    for step in (_insist, _without_faults):
        survey(scene, drawings)
        drawings = step(scene, drawings)
    survey(scene, drawings)
    return compact.replaced(needy, drawings), forced


def fallback(scene: Scene, roots: Drawings) -> Drawings:
    """Plain rectangles, at the nearest free spots if not in place: safe input for the last step."""
    drawings = _rectangles(scene, roots)
    for step in (_without_faults, restore):
        survey(scene, drawings)
        drawings = step(scene, drawings)
    survey(scene, drawings)
    return drawings


@kernel
def _rectangles(scene: Scene, drawings: Drawings) -> Drawings:
    children = []
    for i in range(len(drawings.states)):
        site, buildings = unpack(scene, drawings, i)
        children.append([_as_rectangle(site, b) for b in buildings])
    return pack(drawings, children)


@helper
def _as_rectangle(site: Site, b: Building) -> Building:
    return drawn_anew(site, box_outline(rectangle(b.outline, site.limits)), b.members, RECTANGLE | FORCED)


@kernel
def _insist(scene: Scene, drawings: Drawings) -> Drawings:
    """Make sure that each footprint that may never be removed has a legible building within reach."""
    children = []
    for i in range(len(drawings.states)):
        site, buildings = unpack(scene, drawings, i)
        child = no_buildings()
        for b in buildings:
            child.append(_as_rectangle(site, b) if b.flaw > 0 else b)
        for probe in site.probes:
            if probe.count and probe.importance == math.inf:
                own = [b for b in child if b.members >> probe.structure & 1]
                if True not in [
                    squared(nearest_point(b.outline, probe.at) - probe.at) <= site.limits.reach**2
                    for b in own
                ]:
                    box = legible_box(
                        Box(probe.at, site.structures[probe.structure].axis, 1 + 1j), 0.0, site.limits
                    )
                    child.append(drawn_anew(site, box_outline(box), 1 << probe.structure, RECTANGLE | FORCED))
        children.append(child)
    return pack(drawings, children)


@kernel
def _without_faults(scene: Scene, drawings: Drawings) -> Drawings:
    children = []
    for i in range(len(drawings.states)):
        site, buildings = unpack(scene, drawings, i)
        child = no_buildings()
        for k in range(len(buildings)):
            vital = standing(site.structures, buildings[k].members).importance == math.inf
            if vital or drawings.buildings[drawings.states[i].start + k].fault == 0:
                child.append(buildings[k])
        children.append(child)
    return pack(drawings, children)
