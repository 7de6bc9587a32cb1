"""A building as drawn in one state of a group."""

import math
from typing import NamedTuple

import numpy as np

from agentgen.compiled import helper
from agentgen.geometry.boxes import Box, segment_box
from agentgen.geometry.fences import ENOUGH
from agentgen.geometry.outline import (
    Outline,
    area_and_centre,
    bounds_of,
    finest_detail,
    is_wall,
    nearest_point,
    smallest_rectangle,
    translated,
    wall_direction,
)
from agentgen.geometry.points import NOWHERE, Bounds, dot, length, squared, unit
from agentgen.structure.site import HOUSE, Limits, Site, fenced_off

OPERATIONS = (
    "amalgamated",
    "typified",
    "simplified",
    "squared",
    "rectangle",
    "enlarged",
    "widened",
    "trimmed",
    "displaced",
    "restored",
    "extended",
    "forced",
)
(
    AMALGAMATED,
    TYPIFIED,
    SIMPLIFIED,
    SQUARED,
    RECTANGLE,
    ENLARGED,
    WIDENED,
    TRIMMED,
    DISPLACED,
    RESTORED,
    EXTENDED,
    FORCED,
) = (1 << bit for bit in range(len(OPERATIONS)))

UNKNOWN = -1.0


class Building(NamedTuple):
    outline: Outline
    members: int
    """Bit `s` is set if it stands for the group's structure `s`."""
    done: int
    """The bits of the operations that made it."""
    home: complex
    """Its centre must stay within reach of this point."""
    flaw: float
    """How illegible its shape is, from 0 to 1. `UNKNOWN` until its state has been surveyed."""
    area: float
    centre: complex
    bounds: Bounds


@helper
def building(outline: Outline, members: int, done: int, home: complex, flaw: float) -> Building:
    area, centre = area_and_centre(outline)
    return Building(outline, members, done, home, flaw, area, centre, bounds_of(outline))


@helper
def drawn_anew(site: Site, outline: Outline, members: int, done: int, away: complex = 0j) -> Building:
    """A building that is drawn `away` from its home, unless it stands for one house."""
    area, centre = area_and_centre(outline)
    home = centre - away
    for s in range(len(site.structures)):
        if members == 1 << s and site.structures[s].area < HOUSE * site.limits.area:
            home = site.structures[s].home
    return Building(outline, members, done, home, UNKNOWN, area, centre, bounds_of(outline))


@helper
def moved(b: Building, shift: complex) -> Building:
    if squared(shift) < 1e-14:
        return b
    bounds = Bounds(b.bounds.low + shift, b.bounds.high + shift)
    outline = translated(b.outline, shift)
    return Building(outline, b.members, b.done | DISPLACED, b.home, b.flaw, b.area, b.centre + shift, bounds)


@helper
def with_members(b: Building, members: int, done: int) -> Building:
    return Building(b.outline, b.members | members, b.done | done, b.home, b.flaw, b.area, b.centre, b.bounds)


@helper
def no_buildings() -> list[Building]:
    nothing = np.empty(0, np.complex128)
    return [Building(nothing, 0, 0, 0j, 0.0, 0.0, 0j, Bounds(0j, 0j)) for _ in range(0)]


class Standing(NamedTuple):
    """What a set of structures amounts to."""

    structures: int
    area: float
    importance: float
    landmark: float
    kind: int


@helper
def standing(structures: np.ndarray, members: int) -> Standing:
    count, area, importance, landmark, kind, s = 0, 0.0, 0.0, 0.0, 0, 0
    while members >> s:
        if members >> s & 1:
            structure = structures[s]
            count, area, kind = count + 1, area + structure.area, structure.kind
            importance, landmark = max(importance, structure.importance), max(landmark, structure.landmark)
        s += 1
    return Standing(count, area, importance, landmark, kind)


@helper
def leash_of(site: Site, members: int, area: float) -> float:
    """How far a building may move: less if it is much larger than its sources, or its far side strays."""
    source = standing(site.structures, members)
    overhang = (math.sqrt(area) - math.sqrt(source.area / source.structures)) / 2
    return site.limits.reach * max(0.5, min(0.998, 1.08 - overhang / site.limits.reach))


@helper
def rank(site: Site, b: Building) -> float:
    """Of two buildings in conflict, the one of lower rank gives way."""
    source = standing(site.structures, b.members)
    size = b.area / 4 + min(source.area, 1.25 * b.area) * (1 + source.landmark / 4)
    return min(source.importance, 1e12) * size


@helper
def by_rank(site: Site, buildings: list[Building]) -> list[int]:
    return descending([rank(site, b) for b in buildings])


@helper
def descending(keys: list[float]) -> list[int]:
    """The indices of a short list from its greatest key down. Keys equal up to rounding keep their order."""
    order = [0 for _ in keys]
    for i in range(len(keys)):
        k = i
        while k > 0 and keys[order[k - 1]] * (1 + 1e-7) < keys[i]:
            order[k], k = order[k - 1], k - 1
        order[k] = i
    return order


@helper
def flaw_of(outline: Outline, area: float, limits: Limits) -> float:
    """The mean shortfall in size, width and granularity: 0 for a legible shape."""
    small = area / limits.area
    # A fine edge settles the matter without the search for necks and notches.
    detail = math.inf
    for k in range(len(outline) - 2):
        if is_wall(outline, k):
            detail = min(detail, length(outline[k + 1] - outline[k]))
    if detail >= limits.detail * ENOUGH and not is_box(outline):
        detail = finest_detail(outline)
    low, high = bounds_of(outline)
    width = area / length(high - low)  # A lower bound, and enough for most large buildings.
    if is_box(outline):
        width = detail
    elif width < limits.width:
        width = smallest_rectangle(outline)[2]
    flaw = 0.0
    for share in (small, width / limits.width, detail / limits.detail):
        flaw += 0.0 if share >= ENOUGH else (1 - max(share, 0.0)) / 3
    return flaw


@helper
def needs_squaring(b: Building) -> bool:
    """Whether no operator has had the chance to make its right angles exact, and they are not."""
    return (
        not b.done & (SQUARED | SIMPLIFIED | RECTANGLE | TRIMMED) and wall_direction(b.outline)[1] < 1 - 1e-7
    )


@helper
def is_box(outline: Outline) -> bool:
    if len(outline) != 6:
        return False
    u, v = outline[1] - outline[0], outline[2] - outline[1]
    return abs(dot(u, v)) < 1e-6 and squared(outline[3] - outline[0] - v) < 1e-12


@helper
def box_of(b: Building) -> Box:
    """The box that a building is, if `is_box`."""
    u, v = b.outline[1] - b.outline[0], b.outline[2] - b.outline[1]
    return Box(b.centre, unit(u), complex(length(u), length(v)) * 0.5)


@helper
def add_bodies(bodies: list[Box], b: Building) -> None:
    """Add the boxes by which a building meets others: itself, or else its walls."""
    if is_box(b.outline):
        bodies.append(box_of(b))
    else:
        for k in range(len(b.outline) - 2):
            if is_wall(b.outline, k):
                bodies.append(segment_box(b.outline[k], b.outline[k + 1]))


@helper
def anchor(site: Site, outline: Outline, members: int) -> complex:
    """A probe of the members that is within reach of the outline with no fence between, or `NOWHERE`."""
    for s in range(len(site.structures)):
        if members >> s & 1:
            for probe in site.probes[site.structures[s].first_probe : site.structures[s].end_probe]:
                q = nearest_point(outline, probe.at)
                near = squared(q - probe.at) <= site.limits.reach**2
                if near and (q == probe.at or not fenced_off(site.fences, probe.at, q)):
                    return probe.at
    return NOWHERE
