"""Typification: houses are replaced by fewer houses in the same pattern.

Rows become evenly spaced rows that keep their ends. Elsewhere the closest pairs collapse to their
weighted middle, as in Burghardt and Cecconi's mesh simplification. Houses go where they are too tight,
and also where their symbols would be much darker than the ground.
"""

import math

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
from agentgen.agents.houses import SHED, SHOWN, House, collapse_pairs, fewer_in_row
from agentgen.agents.surroundings import nearest_building
from agentgen.compiled import helper, kernel
from agentgen.geometry.boxes import (
    Box,
    box_outline,
    escape,
    segment_box,
)
from agentgen.geometry.points import length
from agentgen.structure.rows import Post, find_rows, longest_step
from agentgen.structure.site import SOLID, Site, fenced_off, fences_near


@kernel
def typify(scene: Scene, drawings: Drawings) -> Drawings:
    """Replace rows, grids and clusters of houses by fewer, evenly spaced houses."""
    children = []
    for i in range(len(drawings.states)):
        site, buildings = unpack(scene, drawings, i)
        child, houses = no_buildings(), [House(Box(0j, 0j, 0j), 0j, 0, 0.0, 0, 0, False) for _ in range(0)]
        for k in range(len(buildings)):
            b, source = buildings[k], standing(site.structures, buildings[k].members)
            symbol = b.flaw == 0 and is_box(b.outline) and b.area < SOLID * site.limits.area
            if symbol and source.importance < math.inf:
                box, load = _off_the_road(site, b), min(source.area, 2 * b.area)
                houses.append(House(box, box.centre - b.home, b.members, load, source.kind, k, False))
            else:
                child.append(b)
        houses = [house for house in houses if not _joins_a_neighbour(site, house, child)]
        for _ in range(2):  # The second pass takes the columns of a grid.
            count = len(houses)
            houses = _typify_rows(site, houses)
            if len(houses) == count:
                break
        while collapse_pairs(site, houses):
            pass
        for house in houses:
            if house.original >= 0:
                b = buildings[house.original]
                child.append(with_members(b, house.members, TYPIFIED if house.members != b.members else 0))
            else:
                child.append(
                    drawn_anew(site, box_outline(house.box), house.members, TYPIFIED | RECTANGLE, house.away)
                )
        children.append(child)
    return pack(drawings, children)


@helper
def _off_the_road(site: Site, b: Building) -> Box:
    box, shift = box_of(b), 0j
    for a, z, clearance in fences_near(site.fences, b.bounds, 0.0):
        shift += escape(box, segment_box(a, z), shift, clearance)
    shift *= min(
        1.0, max(0.0, SHOWN * site.limits.reach - length(b.centre - b.home)) / (length(shift) + 1e-12)
    )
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
    posts = [Post(house.box.centre, house.box.axis, house.kind) for house in houses]
    result, replaced = houses[:0], [False for _ in houses]
    for row in find_rows(posts, longest_step(site.limits)):
        for house in fewer_in_row(site, [houses[k] for k in row]):
            result.append(house)
            for k in row:
                replaced[k] = True
    for k in range(len(houses)):
        if not replaced[k]:
            result.append(houses[k])
    return result
