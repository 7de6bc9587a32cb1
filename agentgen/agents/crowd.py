"""Buildings that push each other apart: the mechanics behind displacement and removal.

Each contact between two boxes is satisfied in turn, the lighter building giving way more, so that a
push from a road passes along a whole row.
"""

import math
from typing import NamedTuple

import numpy as np

from agentgen.agents.building import SOLID, TRIMMED, Building, add_bodies, moved, no_buildings
from agentgen.compiled import helper
from agentgen.geometry.boxes import Box, escape, segment_box, widest_gap
from agentgen.geometry.fences import AMPLE, Fence, comes_near
from agentgen.geometry.outline import winding
from agentgen.geometry.points import cross, length, squared, unit, within
from agentgen.structure.site import Site, fenced_off

MOVER = np.dtype(
    [
        ("shift", "c16"),
        ("away", "c16"),  # From its home, before this shift.
        ("mobility", "f8"),
        ("stress", "f8"),  # The sum of the conflicts that it is in.
        ("moved", "i8"),  # The last sweep that moved it.
        ("present", "i8"),
    ]
)
YIELDING = 3
"""In this many last sweeps the lighter building gives way alone, so that a jam spares the heavier."""
OVERSHOOT = 1.02
"""Pushes aim this far beyond the gap, or a chain of them would take for ever to settle."""


class Contact(NamedTuple):
    i: int
    j: int
    """Another building or, for a fence, the last mover, which stands for the ground."""
    one: Box
    other: Box
    clearance: float


class Crowd(NamedTuple):
    movers: np.ndarray
    contacts: list[Contact]


@helper
def gather_crowd(site: Site, buildings: list[Building]) -> Crowd:
    limits, ground = site.limits, len(buildings)
    movers, bodies, first = np.empty(ground + 1, MOVER), [Box(0j, 0j, 0j) for _ in range(0)], [0]
    for i in range(ground + 1):
        mover = movers[i]
        mover.shift, mover.away, mover.mobility, mover.stress, mover.moved, mover.present = 0j, 0j, 0, 0, 0, 1
        if i < ground:
            b = buildings[i]
            mover.away = b.centre - b.home
            fixed = (b.done & TRIMMED and b.area >= SOLID * limits.area) or len(b.outline) > 16
            mover.mobility = 0.0 if fixed else 1 / max(b.area, limits.area) ** 2
            add_bodies(bodies, b)
            first.append(len(bodies))

    contacts = [Contact(0, 0, bodies[0], bodies[0], 0.0) for _ in range(0)]
    range_ = limits.gap + 1.4 * limits.reach
    for i in range(ground):
        for j in range(i):
            if movers[i].mobility + movers[j].mobility and within(
                buildings[i].bounds, buildings[j].bounds, range_
            ):
                for inner, outer in ((i, j), (j, i)):
                    if first[outer + 1] - first[outer] > 1 and winding(
                        buildings[outer].outline, buildings[inner].centre
                    ):
                        movers[inner].present = -1 if movers[inner].mobility else 1
                for one in range(first[i], first[i + 1]):
                    for other in range(first[j], first[j + 1]):
                        _add_contact(contacts, Contact(i, j, bodies[one], bodies[other], limits.gap), range_)
    for i in range(ground):
        if movers[i].mobility:
            for fence in site.fences:
                if comes_near(Fence(fence.a, fence.b, fence.clearance), buildings[i].bounds, limits.reach):
                    for one in range(first[i], first[i + 1]):
                        contact = Contact(
                            i, ground, bodies[one], segment_box(fence.a, fence.b), fence.clearance
                        )
                        _add_contact(contacts, contact, fence.clearance + limits.reach)
    return Crowd(movers, contacts)


@helper
def _add_contact(contacts: list[Contact], contact: Contact, range_: float) -> None:
    if widest_gap(contact.one, contact.other, contact.one.centre - contact.other.centre)[0] < range_:
        contacts.append(contact)


@helper
def relax(crowd: Crowd, reach: float, sweeps: int) -> None:
    """Push the buildings apart, starting from those whose `moved` is not negative, and note their stress.

    A building whose `present` is -1 is buried in another, and takes no part.
    """
    movers = crowd.movers
    for sweep in range(1, sweeps + 1):
        settled = True
        for i, j, one, other, clearance in crowd.contacts:
            a, b = movers[i], movers[j]
            awake = a.moved >= sweep - 1 or (b.moved >= sweep - 1 and j < len(movers) - 1)
            if awake and a.present > 0 and b.present > 0:
                push = escape(one, other, a.shift - b.shift, clearance * AMPLE)
                if squared(push) > (clearance * (AMPLE - 1)) ** 2:
                    push += unit(push) * clearance * (OVERSHOOT - 1) * (b.mobility > 0)
                    share = a.mobility / (a.mobility + b.mobility)
                    if sweep > sweeps - YIELDING:
                        share = 1.0 if share >= 0.5 else 0.0
                    _nudge(a, push * share, reach, sweep)
                    _nudge(b, push * (share - 1), reach, sweep)
                    settled = False
        if settled:
            break
    for mover in movers:
        mover.stress = 0.0
    for i, j, one, other, clearance in crowd.contacts:
        a, b = movers[i], movers[j]
        if a.present > 0 and b.present > 0 and (a.moved >= 0 or (b.moved >= 0 and j < len(movers) - 1)):
            push = escape(one, other, a.shift - b.shift, clearance)
            a.stress += length(push)
            b.stress += length(push)


@helper
def _nudge(mover: np.record, push: complex, reach: float, sweep: int) -> None:
    if push != 0:
        away = mover.away + mover.shift + push
        if squared(away) > reach * reach:
            away = unit(away) * reach * (2 - AMPLE)
        mover.shift, mover.moved = away - mover.away, sweep


@helper
def keep_rows_in_line(site: Site, buildings: list[Building], crowd: Crowd) -> None:
    """Where a road pushed one house of a row sideways, take its neighbours part of the way too."""
    movers, structures = crowd.movers, site.structures
    host = [-1 for _ in structures]
    for i in range(len(buildings)):
        for s in range(len(structures)):
            if buildings[i].members >> s & 1 and movers[i].mobility:
                host[s] = i
    for _ in range(3):
        for s in range(len(structures)):
            t = structures[s].next_in_row
            if t >= 0 and host[s] >= 0 and host[t] >= 0 and host[s] != host[t]:
                along, a, b = unit(structures[t].home - structures[s].home), movers[host[s]], movers[host[t]]
                aside, other = cross(along, a.away + a.shift), cross(along, b.away + b.shift)
                lagging = a if abs(aside) < abs(other) else b
                lag = math.copysign(abs(aside - other), other if abs(aside) < abs(other) else aside)
                _nudge(lagging, 1j * along * lag * 0.6, site.limits.reach, 0)


@helper
def scattered(site: Site, buildings: list[Building], crowd: Crowd) -> list[Building]:
    """The buildings still present, where the crowd left them. One that was pushed over a fence stays put."""
    result = no_buildings()
    for i in range(len(buildings)):
        b, shift = buildings[i], crowd.movers[i].shift
        if crowd.movers[i].present:
            result.append(
                b if shift == 0 or fenced_off(site.fences, b.centre, b.centre + shift) else moved(b, shift)
            )
    return result
