"""Buildings that push each other apart: the mechanics behind displacement and removal.

Each contact between two boxes is satisfied in turn, the lighter building giving way more, so that a
push from a road passes along a whole row.
"""

import math
from typing import NamedTuple

import numpy as np

from agentgen.agents.building import TRIMMED, Building, add_bodies, is_box, leash_of, moved, no_buildings
from agentgen.compiled import helper
from agentgen.geometry.boxes import Box, segment_box, separation, widest_gap
from agentgen.geometry.fences import AMPLE
from agentgen.geometry.outline import winding
from agentgen.geometry.points import cross, length, squared, unit, within
from agentgen.structure.site import SOLID, Site, fenced_off, fences_near

MOVER = np.dtype(
    [
        ("shift", "c16"),
        ("away", "c16"),  # From its home, before this shift.
        ("leash", "f8"),  # How far from home it may go.
        ("mobility", "f8"),
        ("stress", "f8"),  # The sum of the conflicts that it is in.
        ("travel", "f8"),  # The length of its way so far.
        ("present", "i8"),
    ]
)
BURIED = -1
"""The `present` of a building that lies inside another, and so takes no part."""
YIELDING = 2
"""In this many last sweeps the lighter building gives way alone, so that a jam spares the heavier."""
JAMMED = 0.97
DEEP_MM = 0.1
"""Pushing is given up once a sweep leaves that share of the conflicts, and this much for each building."""
OVERSHOOT = 1.04
"""Pushes aim this far beyond the gap, or a chain of them would take for ever to settle."""


class Contact(NamedTuple):
    i: int
    j: int
    """Another building or, for a fence, the last mover, which stands for the ground."""
    one: int
    other: int
    """The two bodies."""
    clearance: float


class Crowd(NamedTuple):
    movers: np.ndarray
    bodies: list[Box]
    contacts: list[Contact]
    safe_until: list[float]
    """Each contact needs no look until its movers' travels add up to this."""


@helper
def gather_crowd(site: Site, buildings: list[Building]) -> Crowd:
    limits, ground = site.limits, len(buildings)
    movers: np.ndarray = np.empty(ground + 1, MOVER)
    bodies, first = [Box(0j, 0j, 0j) for _ in range(0)], [0]
    for mover in movers:
        mover.shift = mover.away = 0j
        mover.leash = mover.mobility = mover.stress = mover.travel = 0.0
        mover.present = 1
    for i in range(ground):
        b = buildings[i]
        fixed = len(b.outline) > 16 or (
            b.done & TRIMMED and (b.area >= SOLID * limits.area or not is_box(b.outline))
        )
        movers[i].away, movers[i].mobility = (
            b.centre - b.home,
            0.0 if fixed else 1 / max(b.area, limits.area) ** 2,
        )
        movers[i].leash = max(leash_of(site, b.members, b.area), length(movers[i].away))
        add_bodies(bodies, b)
        first.append(len(bodies))

    crowd = Crowd(movers, bodies, [Contact(0, 0, 0, 0, 0.0) for _ in range(0)], [0.0 for _ in range(0)])
    bounds, range_ = [b.bounds for b in buildings], 1.4 * limits.reach
    for i in range(ground):
        for j in range(i):
            if within(bounds[i], bounds[j], limits.gap + range_) and movers[i].mobility + movers[j].mobility:
                for inner, outer in ((i, j), (j, i)):
                    walled = first[outer + 1] - first[outer] > 1 and movers[inner].mobility
                    if walled and winding(buildings[outer].outline, buildings[inner].centre):
                        movers[inner].present = BURIED
                for one in range(first[i], first[i + 1]):
                    for other in range(first[j], first[j + 1]):
                        _add_contact(crowd, Contact(i, j, one, other, limits.gap), range_)
    # Fences come last, so that each sweep ends with the buildings off the roads.
    for i in range(ground):
        if movers[i].mobility:
            for a, z, clearance in fences_near(site.fences, bounds[i], limits.reach):
                bodies.append(segment_box(a, z))
                for one in range(first[i], first[i + 1]):
                    _add_contact(crowd, Contact(i, ground, one, len(bodies) - 1, clearance), limits.reach)
    return crowd


@helper
def _add_contact(crowd: Crowd, contact: Contact, range_: float) -> None:
    one, other = crowd.bodies[contact.one], crowd.bodies[contact.other]
    slack = widest_gap(one, other, one.centre - other.centre)[0] - contact.clearance
    if slack < range_:
        crowd.contacts.append(contact)
        crowd.safe_until.append(slack)


@helper
def relax(crowd: Crowd, sweeps: int) -> None:
    """Push the buildings apart, and note the stress that is left."""
    movers, bodies, contacts, safe_until = crowd
    for mover in movers:
        mover.stress = 0.0
    left, before = sweeps, math.inf
    while True:
        missing = 0.0
        for c in range(len(contacts)):
            i, j, one, other, clearance = contacts[c]
            a, b = movers[i], movers[j]
            if a.travel + b.travel <= safe_until[c] or min(a.present, b.present) <= 0:
                continue
            gap, direction = separation(bodies[one], bodies[other], a.shift - b.shift, clearance)
            if gap >= clearance:
                safe_until[c] = a.travel + b.travel + gap - clearance
            elif left == 0:
                a.stress, b.stress = a.stress + clearance - gap, b.stress + clearance - gap
            else:
                push = direction * (clearance * (OVERSHOOT if b.mobility else AMPLE) - gap)
                share = a.mobility / (a.mobility + b.mobility)
                if left <= YIELDING:
                    share = 1.0 if share >= 0.5 - 1e-6 else 0.0
                nudge(a, push * share)
                nudge(b, push * (share - 1))
                missing += clearance - gap
        if missing == 0:
            return
        jammed = missing > JAMMED * before and missing > (len(movers) - 1) * DEEP_MM
        left, before = min(left - 1, YIELDING) if jammed else left - 1, missing


@helper
def nudge(mover: np.record, push: complex) -> None:
    """Move a building as far as its leash allows."""
    if push != 0:
        away = mover.away + mover.shift + push
        if squared(away) > mover.leash**2:
            away = unit(away) * mover.leash
        mover.travel += length(away - mover.away - mover.shift)
        mover.shift = away - mover.away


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
                nudge(lagging, 1j * along * lag * 0.6)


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
