"""Trimming: a terrace or large building is set back from the road, and thickened inward to make up for it."""

import math

import numpy as np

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
from agentgen.compiled import helper, kernel
from agentgen.geometry.boxes import box_outline, escape, segment_box
from agentgen.geometry.fences import AMPLE, Fence, add_walls, obstruction
from agentgen.geometry.inscribed import inscribed_box
from agentgen.geometry.outline import Outline, area_and_centre, as_outline, is_wall, no_points, winding
from agentgen.geometry.overlay import add_offset, enclosed, polygons_of
from agentgen.geometry.points import cross, is_nowhere, length, squared, unit, within
from agentgen.structure.site import SOLID, Limits, Site, fences_near

STEP_BACK = 0.6
"""A building moves whole, rather than be trimmed, if that takes under this share of the reach."""
THICKEN = 0.76
"""A back wall advances by at most this share of the reach, unless the strip would be too thin."""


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
    for outline in fitted(_thickened(b.outline, barriers, limits), fences.copy(), limits):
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


@helper
def _thickened(outline: Outline, barriers: list[Fence], limits: Limits) -> Outline:
    """Advance each back wall by the depth that a barrier takes from the front opposite it."""
    pushes, any_push = np.empty(len(outline), np.float64), False
    for k in range(len(outline) - 1):
        pushes[k] = _advance(outline, k, barriers, limits) if is_wall(outline, k) else 0.0
        any_push |= pushes[k] > 0
    if not any_push:
        return outline
    rings = no_points()
    add_offset(rings, outline, pushes)
    parts = polygons_of(enclosed(as_outline(rings)), limits.detail**2)
    return parts[0] if len(parts) == 1 else outline


@helper
def _advance(outline: Outline, k: int, barriers: list[Fence], limits: Limits) -> float:
    wall = outline[k + 1] - outline[k]
    inward, lost, needed, room = 1j * unit(wall), 0.0, 0.0, math.inf
    for share in (0.2, 0.5, 0.8):
        p = outline[k] + wall * share
        free = math.inf  # How deep the building may be from here.
        for a, b, clearance in barriers:
            facing = abs(cross(inward, unit(b - a)))
            if facing > 0.7:
                free = min(free, _ray(p, inward, a, b) - clearance / facing)
        depth = yard = math.inf
        for other in range(len(outline) - 2):
            if other != k:
                depth = min(depth, _ray(p, inward, outline[other], outline[other + 1]))
                yard = min(yard, _ray(p, -inward, outline[other], outline[other + 1]))
        if free < depth < math.inf:
            lost, needed = lost + (depth - free) / 3, max(needed, limits.width * 1.1 - free)
        if yard > 3 * limits.gap:
            room = min(room, (yard - 1.5 * limits.gap) / 2)
    advance = max(min(lost, THICKEN * limits.reach, room), min(needed, 0.96 * limits.reach))
    return advance if advance > limits.detail / 10 else 0.0


@helper
def _ray(p: complex, direction: complex, a: complex, b: complex) -> float:
    """How far a ray goes before it hits a segment."""
    if not cross(direction, a - p) * cross(direction, b - p) <= 0:
        return math.inf
    distance = cross(a - p, b - a) / cross(direction, b - a)
    return distance if distance > 0 else math.inf
