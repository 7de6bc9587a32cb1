"""Trimming: a terrace or large building is set back from the road, and thickened inward to make up for it."""

import math

from agentgen.agents.building import (
    TRIMMED,
    Building,
    anchor,
    by_rank,
    drawn_anew,
    flaw_of,
    moved,
    no_buildings,
    standing,
)
from agentgen.agents.drawings import Drawings, Scene, pack, unpack
from agentgen.agents.fitting import fitted
from agentgen.agents.shaping import CROOKED, is_square, legible_part
from agentgen.agents.thickening import thickened
from agentgen.compiled import helper, kernel
from agentgen.geometry.boxes import box_outline, escape, segment_box
from agentgen.geometry.fences import AMPLE, Fence, add_walls, obstruction
from agentgen.geometry.inscribed import inscribed_box
from agentgen.geometry.outline import Outline, area_and_centre, is_wall, winding
from agentgen.geometry.points import is_nowhere, length, squared, within
from agentgen.structure.site import SOLID, Limits, Site, fences_near

STEP_BACK = 0.6
"""A building moves whole, rather than be trimmed, if that takes under this share of the reach."""


@kernel
def trim(scene: Scene, drawings: Drawings) -> Drawings:
    """Set terraces and large buildings back from roads and from each other, thickening them inward."""
    children = []
    for i in range(len(drawings.states)):
        site, buildings = unpack(scene, drawings, i)
        placed, houses = no_buildings(), no_buildings()
        for k in by_rank(site, buildings):
            b = buildings[k]
            for part in _set_back(site, b, placed) if b.area >= SOLID * site.limits.area else [b]:
                (placed if part.area >= SOLID * site.limits.area else houses).append(part)
        children.append(placed + houses)
    return pack(drawings, children)


@helper
def _set_back(site: Site, b: Building, placed: list[Building]) -> list[Building]:
    """What is left clear of the barriers and of the buildings placed. A small part may need a push."""
    limits, range_, parts = site.limits, site.limits.reach + site.limits.detail, no_buildings()
    barriers = fences_near(site.fences, b.bounds, range_)
    fences = barriers.copy()
    for other in placed:
        add_walls(fences, other.outline, limits.gap, b.bounds, range_ + limits.gap)
    whole = moved(b, _step_back(b, fences, limits))
    if not _obstructed(whole, fences) and not _buried(whole, placed):
        return [whole]
    for outline in fitted(thickened(b.outline, barriers, limits), fences.copy(), limits):
        part = drawn_anew(site, _rectified(outline, limits), b.members, b.done | TRIMMED)
        part = moved(part, _step_back(part, fences, limits))
        if _obstructed(part, fences) and flaw_of(outline, area_and_centre(outline)[0], limits) == 0:
            part = drawn_anew(site, outline, b.members, b.done | TRIMMED)  # Better crooked than blank.
        hopeless = _buried(part, placed) or (part.area >= SOLID * limits.area and _obstructed(part, fences))
        if not hopeless and not is_nowhere(anchor(site, part.outline, b.members)):
            parts.append(part)
            add_walls(fences, part.outline, limits.gap, b.bounds, range_)
    return [b] if len(parts) == 0 and standing(site.structures, b.members).importance == math.inf else parts


@helper
def _rectified(part: Outline, limits: Limits) -> Outline:
    """The rectangle inside a small, crooked remainder, if it is most of it."""
    area = area_and_centre(part)[0]
    if limits.area < area < CROOKED * limits.area and not is_square(part):
        box = inscribed_box(part, limits.width * AMPLE)
        inside = 4 * box.half.real * box.half.imag
        if inside > max(limits.area * AMPLE, min(0.6 * area, area - 2.5 * limits.area)):
            return box_outline(box)
    return legible_part(part, limits)


@helper
def _obstructed(b: Building, fences: list[Fence]) -> bool:
    return True in [obstruction(b.outline, b.bounds, fence) > 0 for fence in fences]


@helper
def _buried(b: Building, others: list[Building]) -> bool:
    return True in [within(b.bounds, o.bounds, 0.0) and winding(o.outline, b.outline[0]) != 0 for o in others]


@helper
def _step_back(b: Building, fences: list[Fence], limits: Limits) -> complex:
    """The shift that takes a compact building clear of the fences, or 0 if a short one will not."""
    outline, shift = b.outline, 0j
    if len(outline) > 20 or length(b.bounds.high - b.bounds.low) > 12 * limits.width:
        return 0j
    near = [fence for fence in fences if obstruction(outline, b.bounds, fence)]
    for _ in range(4):
        for a, z, clearance in near:
            worst, fence = 0j, segment_box(a, z)
            for k in range(len(outline) - 2):
                if is_wall(outline, k):
                    push = escape(segment_box(outline[k], outline[k + 1]), fence, shift, clearance * AMPLE)
                    worst = push if squared(push) > squared(worst) else worst
            shift += worst
    return shift if length(b.centre + shift - b.home) < STEP_BACK * limits.reach else 0j
