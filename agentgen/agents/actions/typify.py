"""Typification: houses are replaced by fewer houses in the same pattern.

Rows become evenly spaced rows that keep their ends. Elsewhere the closest pairs collapse to their
weighted middle, as in Burghardt and Cecconi's mesh simplification. Houses go where they are too tight,
and also where their symbols would be much darker than the ground.
"""

import math
from typing import NamedTuple

from agentgen.agents.building import (
    RECTANGLE,
    TYPIFIED,
    Building,
    box_of,
    drawn_anew,
    is_box,
    no_buildings,
    standing,
    with_members,
)
from agentgen.agents.drawings import Drawings, Scene, pack, unpack
from agentgen.agents.shaping import legible_box
from agentgen.agents.surroundings import nearest_building
from agentgen.compiled import helper, kernel
from agentgen.geometry.boxes import (
    Box,
    box_outline,
    distance_to,
    escape,
    reach_along,
    segment_box,
    widest_gap,
)
from agentgen.geometry.fences import Fence, comes_near
from agentgen.geometry.points import NOWHERE, cross, dot, length, squared, unit
from agentgen.structure.landmarks import HOUSE, ROW_STEP
from agentgen.structure.rows import find_rows, row_length
from agentgen.structure.site import Site, fenced_off

INK = 1.25
"""Symbols may cover this many times the area that they stand for."""
SHOWN = 0.8
"""A house stays within this share of the reach from its symbol, which leaves some for displacement."""
SHED = 0.3
"""Under this share of the least area, a building beside a much larger one needs no symbol of its own."""
TIGHT = 0.0
"""Displacement is trusted to part houses whose gap is at least this share of the limit."""
IN_LINE = math.sin(math.radians(8))


class House(NamedTuple):
    box: Box
    """Where it would stand once pushed off the roads."""
    members: int
    load: float
    """The source area that it stands for."""
    kind: int
    original: int
    """Its index among the state's buildings, or -1 if typification made it."""
    in_row: bool


@kernel
def typify(scene: Scene, drawings: Drawings) -> Drawings:
    """Replace rows, grids and clusters of houses by fewer, evenly spaced houses."""
    children = []
    for i in range(len(drawings.states)):
        site, buildings = unpack(scene, drawings, i)
        child, houses = no_buildings(), [House(Box(0j, 0j, 0j), 0, 0.0, 0, 0, False) for _ in range(0)]
        for k in range(len(buildings)):
            b, source = buildings[k], standing(site.structures, buildings[k].members)
            if (
                b.flaw == 0
                and is_box(b.outline)
                and b.area <= HOUSE * site.limits.area
                and source.importance < math.inf
            ):
                houses.append(
                    House(
                        _off_the_road(site, b), b.members, min(source.area, 2 * b.area), source.kind, k, False
                    )
                )
            else:
                child.append(b)
        houses = [house for house in houses if not _joins_a_neighbour(site, house, child)]
        for _ in range(2):  # The second pass takes the columns of a grid.
            count = len(houses)
            houses = _typify_rows(site, houses)
            if len(houses) == count:
                break
        while _collapse_pairs(site, houses):
            pass
        for house in houses:
            if house.original >= 0:
                b = buildings[house.original]
                child.append(with_members(b, house.members, TYPIFIED if house.members != b.members else 0))
            else:
                child.append(drawn_anew(site, box_outline(house.box), house.members, TYPIFIED | RECTANGLE))
        children.append(child)
    return pack(drawings, children)


@helper
def _off_the_road(site: Site, b: Building) -> Box:
    box, shift = box_of(b), 0j
    for fence in site.fences:
        if comes_near(Fence(fence.a, fence.b, fence.clearance), b.bounds, 0.0):
            shift += escape(box, segment_box(fence.a, fence.b), shift, fence.clearance)
    shift *= min(1.0, SHOWN * site.limits.reach / (length(shift) + 1e-12))
    if shift == 0 or fenced_off(site.fences, box.centre, box.centre + shift):
        return box
    return Box(box.centre + shift, box.axis, box.half)


@helper
def _joins_a_neighbour(site: Site, house: House, others: list[Building]) -> bool:
    """If the house is a shed that one of the larger buildings shows, let that stand for it."""
    if house.load >= SHED * site.limits.area:
        return False
    at = house.box.centre
    k = nearest_building(others, [b.bounds for b in others], at, SHOWN * site.limits.reach)[0]
    if k < 0 or standing(site.structures, others[k].members).kind != house.kind:
        return False
    others[k] = with_members(others[k], house.members, TYPIFIED)
    return True


@helper
def _typify_rows(site: Site, houses: list[House]) -> list[House]:
    centres, result = [house.box.centre for house in houses], houses[:0]
    rows = find_rows(centres, [house.kind for house in houses], ROW_STEP * math.sqrt(site.limits.area))
    replaced = [False for _ in houses]
    for row in rows:
        for house in _fewer(site, houses, centres, row):
            result.append(house)
            for k in row:
                replaced[k] = True
    for k in range(len(houses)):
        if not replaced[k]:
            result.append(houses[k])
    return result


@helper
def _fewer(site: Site, houses: list[House], centres: list[complex], row: list[int]) -> list[House]:
    """The evenly spaced houses that replace a row, or none if it can stay as it is."""
    limits, result = site.limits, houses[:0]
    line = [centres[k] for k in row]
    tangents = [unit(line[min(k + 1, len(row) - 1)] - line[max(k - 1, 0)]) for k in range(len(row))]
    half, load, span = 0j, 0.0, row_length(centres, row)
    for k in range(len(row)):
        box, load = _facing(houses[row[k]].box, tangents[k]), load + houses[row[k]].load
        half += box.half * (1 / len(row))
        if 0 < k < len(row) - 1:
            bulge = cross(tangents[k], centres[row[k]] - centres[row[k - 1]])
            line[k] -= 1j * tangents[k] * bulge * 0.5
    size = 4 * half.real * half.imag
    half = legible_box(Box(0j, 1 + 0j, half), size, limits).half
    slant = _facing(houses[row[0]].box, tangents[0])
    along = 2 * reach_along(Box(0j, slant.axis, half), tangents[0])
    fit = int(span / (along + limits.gap) + 0.15) + 1
    needed = math.ceil(span / (along + 1.6 * SHOWN * limits.reach)) + 1
    count = min(fit, max(needed, int(INK * load / size + 0.5)))
    if count >= len(row) or count < 2:
        return result

    # Walk along the row, giving each old house to the nearest new one.
    step, travelled = span / (count - 1), [0.0]
    for k in range(1, len(row)):
        travelled.append(travelled[-1] + length(centres[row[k]] - centres[row[k - 1]]))
    k = 0
    for n in range(count):
        while k < len(row) - 2 and travelled[k + 1] < n * step:
            k += 1
        share = (n * step - travelled[k]) / (travelled[k + 1] - travelled[k])
        at, tangent = (
            line[k] + (line[k + 1] - line[k]) * share,
            tangents[k] + (tangents[k + 1] - tangents[k]) * share,
        )
        nearest = houses[row[k if share < 0.5 else k + 1]]
        axis, members = _facing(nearest.box, tangent).axis, nearest.members
        for m in range(len(row)):
            if int(travelled[m] / step + 0.5) == n:
                members |= houses[row[m]].members
        box = Box(at, unit(tangent) if abs(cross(axis, unit(tangent))) < IN_LINE else axis, half)
        if fenced_off(site.fences, nearest.box.centre, at):
            return houses[:0]
        result.append(House(box, members, load / count, nearest.kind, -1, True))
    return result


@helper
def _facing(box: Box, direction: complex) -> Box:
    """The same box, described along whichever of its axes is nearer to `direction`."""
    if abs(dot(box.axis, direction)) >= abs(cross(box.axis, direction)):
        return box
    return Box(box.centre, box.axis * 1j, complex(box.half.imag, box.half.real))


@helper
def _collapse_pairs(site: Site, houses: list[House]) -> bool:
    """Merge the houses that are each other's nearest candidate. Return whether any were."""
    limits, count = site.limits, len(houses)
    partner, least = [-1 for _ in houses], [(ROW_STEP**2) * limits.area for _ in houses]
    for i in range(count):
        for j in range(i):
            one, other = houses[i], houses[j]
            apart = one.box.centre - other.box.centre
            if squared(apart) < max(least[i], least[j]) and one.kind == other.kind:
                tight = widest_gap(one.box, other.box, apart)[0] < TIGHT * limits.gap
                dark = INK * (one.load + other.load) < 1.5 * limits.area and not (one.in_row and other.in_row)
                shed = min(one.load, other.load) < min(SHED * limits.area, max(one.load, other.load) / 3)
                if (tight or dark or shed) and _shows_all(site, _merged(site, one, other), one, other):
                    for a, b in ((i, j), (j, i)):
                        if squared(apart) < least[a]:
                            partner[a], least[a] = b, squared(apart)
    for i in range(count - 1, -1, -1):
        j = partner[i]
        if 0 <= j < i and partner[j] == i:
            houses[j] = _merged(site, houses[i], houses[j])
            houses.pop(i)
    return len(houses) < count


@helper
def _merged(site: Site, one: House, other: House) -> House:
    """One house for two. A house in a row, or one beside its shed, stays as it is."""
    if (other.in_row, other.load) > (one.in_row, one.load):
        one, other = other, one
    members, load = one.members | other.members, one.load + other.load
    if (one.in_row and not other.in_row) or other.load < one.load / 3:
        return House(one.box, members, load, one.kind, one.original, one.in_row)
    centre = one.box.centre + (other.box.centre - one.box.centre) * (other.load / load)
    area = min(load, HOUSE * site.limits.area)
    box = legible_box(Box(centre, one.box.axis, one.box.half), area, site.limits)
    return House(box, members, load, one.kind, -1, one.in_row)


@helper
def _shows_all(site: Site, house: House, one: House, other: House) -> bool:
    """Whether the merged house is on the same side as both, and near every structure that they showed."""
    limit, s = SHOWN * site.limits.reach, 0
    while house.members >> s:
        home = site.structures[s].home if house.members >> s & 1 else NOWHERE
        distance = distance_to(house.box, home)
        if (
            distance > limit
            and distance > min(distance_to(one.box, home), distance_to(other.box, home)) + 1e-9
        ):
            return False
        s += 1
    return not fenced_off(site.fences, one.box.centre, other.box.centre)
