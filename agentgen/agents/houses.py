"""Houses as typification handles them, and the two ways in which it makes them fewer."""

import math
from typing import NamedTuple

from agentgen.agents.shaping import legible_box
from agentgen.compiled import helper
from agentgen.geometry.boxes import Box, distance_to, reach_along, widest_gap
from agentgen.geometry.points import cross, dot, length, squared, unit
from agentgen.structure.rows import longest_step
from agentgen.structure.site import SOLID, Limits, Site, fenced_off

INK = 1.15
"""Symbols may cover this many times the area that they stand for."""
SHOWN = 0.8
"""A house stays within this share of the reach from its symbol, which leaves some for displacement."""
SHED = 0.3
"""Under this share of the least area, a building beside a much larger one needs no symbol of its own."""
PARALLEL = math.sin(math.radians(7))


class House(NamedTuple):
    box: Box
    """Where it would stand once pushed off the roads."""
    away: complex
    """How far that is from where it was built."""
    members: int
    load: float
    """The source area that it stands for."""
    kind: int
    original: int
    """Its index among the state's buildings, or -1 if typification made it."""
    in_row: bool


@helper
def fewer_in_row(site: Site, row: list[House]) -> list[House]:
    """The evenly spaced houses that replace a row and keep its ends, or none if it can stay as it is."""
    limits, result, line, last = site.limits, row[:0], _smooth_line(row, site.limits), len(row) - 1
    tangents = [unit(line[min(k + 1, last)] - line[max(k - 1, 0)]) for k in range(len(row))]
    boxes, travelled = [_facing(row[k].box, tangents[k]) for k in range(len(row))], [0.0]
    half, common, load, along = 0j, 0j, 0.0, 0.0
    for k in range(len(row)):
        half, common, load = half + boxes[k].half * (1 / len(row)), common + boxes[k].axis, load + row[k].load
        if k:
            travelled.append(travelled[-1] + length(line[k] - line[k - 1]))
    size, common, span = 4 * half.real * half.imag, unit(common), travelled[-1]
    half = legible_box(Box(0j, 1 + 0j, half), size, limits).half
    for k in range(len(row)):
        along += 2 * reach_along(Box(0j, boxes[k].axis, half), tangents[k]) / len(row)
    fit = int(span / (along + limits.gap) + 0.15) + 1
    needed = math.ceil(span / (along + 1.6 * SHOWN * limits.reach) - 1e-6) + 1
    count = min(fit, max(needed, int(INK * load / size + 0.501)))
    if count >= len(row) or count < 2:
        return result

    step, k = span / (count - 1), 0
    for n in range(count):
        while k < last - 1 and travelled[k + 1] < n * step:
            k += 1
        share = (n * step - travelled[k]) / (travelled[k + 1] - travelled[k])
        at, nearest = line[k] + (line[k + 1] - line[k]) * share, k if share < 0.5 else k + 1
        axis = unit(boxes[k].axis + (boxes[k + 1].axis - boxes[k].axis) * share)
        if abs(cross(axis, boxes[nearest].axis)) > PARALLEL:
            axis = boxes[nearest].axis
        members = row[nearest].members
        for m in range(len(row)):
            if int(travelled[m] / step + 0.5) == n:
                members |= row[m].members
        if fenced_off(site.fences, row[nearest].box.centre, at):
            return row[:0]
        parallel = abs(cross(common, boxes[0].axis)) + abs(cross(common, axis)) < PARALLEL
        result.append(
            House(
                Box(at, common if parallel else axis, half),
                row[k].away + (row[k + 1].away - row[k].away) * share,
                members,
                load / count,
                row[0].kind,
                -1,
                True,
            )
        )
    return result


@helper
def _smooth_line(row: list[House], limits: Limits) -> list[complex]:
    """The houses' centres, on one straight line if they nearly are, and otherwise with their zigzag eased."""
    centres, middle, spread = [house.box.centre for house in row], 0j, 0j
    for centre in centres:
        middle += (centre - centres[0]) * (1 / len(row))
    middle += centres[0]
    for k in range(len(row)):
        spread += (centres[k] - middle) * (k - (len(row) - 1) / 2)
    direction, line = unit(spread), centres.copy()
    straight = True not in [
        abs(cross(direction, centre - middle)) > 0.6 * limits.detail for centre in centres
    ]
    for k in range(len(row)):
        if straight:
            line[k] = middle + direction * dot(direction, centres[k] - middle)
        elif 0 < k < len(row) - 1:
            chord = unit(centres[k + 1] - centres[k - 1])
            line[k] -= 0.5j * chord * cross(chord, centres[k] - centres[k - 1])
    return line


@helper
def _facing(box: Box, direction: complex) -> Box:
    """The same box, described by whichever of its four directions is nearest to this one."""
    along, across = dot(box.axis, direction), cross(box.axis, direction)
    if abs(along) >= abs(across):
        return Box(box.centre, box.axis * math.copysign(1.0, along), box.half)
    return Box(box.centre, box.axis * 1j * math.copysign(1.0, across), complex(box.half.imag, box.half.real))


@helper
def collapse_pairs(site: Site, houses: list[House]) -> bool:
    """Merge the houses that are each other's nearest candidate. Return whether any were."""
    limits, count = site.limits, len(houses)
    partner, least = [-1 for _ in houses], [longest_step(limits) ** 2 for _ in houses]
    for i in range(count):
        for j in range(i):
            gap = squared(houses[i].box.centre - houses[j].box.centre) * (1 + 1e-6)
            if gap < max(least[i], least[j]) and _should_merge(site, houses[i], houses[j]):
                for a, b in ((i, j), (j, i)):
                    if gap < least[a]:
                        partner[a], least[a] = b, gap / (1 + 1e-6)
    for i in range(count - 1, -1, -1):
        j = partner[i]
        if 0 <= j < i and partner[j] == i:
            houses[j] = _merged(limits, houses[i], houses[j])
            houses.pop(i)
    return len(houses) < count


@helper
def _should_merge(site: Site, one: House, other: House) -> bool:
    """Whether two houses overlap, are too dark or include a shed, and one symbol can show both."""
    limits, lighter, heavier = site.limits, min(one.load, other.load), max(one.load, other.load)
    dark = INK * (lighter + heavier) < 1.5 * limits.area and not (one.in_row and other.in_row)
    shed = lighter < min(SHED * limits.area, heavier / 3)
    if one.kind != other.kind or not (
        dark or shed or widest_gap(one.box, other.box, one.box.centre - other.box.centre)[0] < 0
    ):
        return False
    house, s = _merged(limits, one, other), 0
    while house.members >> s:
        if house.members >> s & 1:
            home = site.structures[s].home
            before = min(distance_to(one.box, home), distance_to(other.box, home))
            if distance_to(house.box, home) > max(SHOWN * limits.reach, before + 1e-9):
                return False
        s += 1
    return not fenced_off(site.fences, one.box.centre, other.box.centre)


@helper
def _merged(limits: Limits, one: House, other: House) -> House:
    """One house for two. A house in a row, or one beside its shed, stays as it is."""
    if (other.in_row, other.load) > (one.in_row, one.load * (1 + 1e-6)):
        one, other = other, one
    members, load = one.members | other.members, one.load + other.load
    if (one.in_row and not other.in_row) or other.load < one.load / 3:
        return House(one.box, one.away, members, load, one.kind, one.original, one.in_row)
    centre = one.box.centre + (other.box.centre - one.box.centre) * (other.load / load)
    box = legible_box(Box(centre, one.box.axis, one.box.half), min(load, 0.8 * SOLID * limits.area), limits)
    return House(
        box, one.away + (other.away - one.away) * (other.load / load), members, load, one.kind, -1, one.in_row
    )
