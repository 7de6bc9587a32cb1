"""Drawings: many states of many groups, in flat arrays that kernels take and return."""

from typing import NamedTuple

import numpy as np

from agentgen.agents.building import UNKNOWN, Building, building, no_buildings
from agentgen.compiled import helper
from agentgen.geometry.ragged import Outlines, gather, offsets, ranges
from agentgen.structure.site import Site, site_of

STATE = np.dtype([("group", "i8"), ("start", "i8"), ("stop", "i8")])
BUILDING = np.dtype(
    [
        ("start", "i8"),
        ("stop", "i8"),
        ("members", "i8"),
        ("done", "i8"),
        ("home", "c16"),
        ("flaw", "f8"),
        ("fault", "f8"),  # Set by the survey: 0 if the building can be printed as it is.
    ]
)


class Drawings(NamedTuple):
    """Each state is a range of buildings, and each building a range of points."""

    states: np.ndarray
    buildings: np.ndarray
    points: np.ndarray

    def take(self, states: np.ndarray) -> "Drawings":
        return self._replace(states=self.states[states])

    def rows(self) -> tuple[np.ndarray, np.ndarray]:
        """The buildings of all states, one state after another, and the state of each."""
        start, stop = self.states["start"], self.states["stop"]
        return self.buildings[ranges(start, stop)], np.repeat(np.arange(len(start)), stop - start)

    def outlines(self) -> Outlines:
        rows = self.rows()[0]
        return gather(self.points, rows["start"], rows["stop"])

    def with_rows(self, rows: np.ndarray, state: np.ndarray) -> "Drawings":
        """The same groups with other buildings, given as by `rows`."""
        states, first = self.states.copy(), offsets(np.bincount(state, minlength=len(self.states)))
        states["start"], states["stop"] = first[:-1], first[1:]
        points, slots = gather(self.points, rows["start"], rows["stop"])
        rows = rows.copy()
        rows["start"], rows["stop"] = slots[:-1], slots[1:]
        return Drawings(states, rows, points)

    def replaced(self, states: np.ndarray, others: "Drawings") -> "Drawings":
        """These drawings, with the others in place of the states named."""
        table, rows = self.states.copy(), others.buildings.copy()
        table[states] = others.states
        for end in ("start", "stop"):
            table[end][states] += len(self.buildings)
            rows[end] += len(self.points)
        return Drawings(
            table, np.concatenate([self.buildings, rows]), np.concatenate([self.points, others.points])
        )


class Scene(NamedTuple):
    """What never changes about a set of groups."""

    groups: np.ndarray
    sites: Site
    sources: np.ndarray
    """The points of the structures' outlines."""


def as_surveyed(scene: Scene, structures: np.ndarray) -> Drawings:
    """The first state of each group: its structures as they are."""
    sizes = scene.groups["end_structure"] - scene.groups["first_structure"]
    states, rows = np.zeros(len(sizes), STATE), np.zeros(len(structures), BUILDING)
    states["group"], state = np.arange(len(sizes)), np.repeat(np.arange(len(sizes)), sizes)
    for field in ("start", "stop", "home"):
        rows[field] = structures[field]
    rows["members"], rows["flaw"] = 1 << ranges(np.zeros_like(sizes), sizes), UNKNOWN
    return Drawings(states, rows, scene.sources).with_rows(rows, state)


@helper
def unpack(scene: Scene, drawings: Drawings, i: int) -> tuple[Site, list[Building]]:
    """The site and the buildings of one state."""
    state, buildings = drawings.states[i], no_buildings()
    for row in drawings.buildings[state.start : state.stop]:
        buildings.append(
            building(drawings.points[row.start : row.stop], row.members, row.done, row.home, row.flaw)
        )
    return site_of(scene.sites, scene.groups[state.group]), buildings


@helper
def pack(parents: Drawings, children: list[list[Building]]) -> Drawings:
    """New drawings of the same groups."""
    count = size = 0
    for child in children:
        for b in child:
            count, size = count + 1, size + len(b.outline)
    states = np.empty(len(children), STATE)
    rows = np.empty(count, BUILDING)
    points = np.empty(size, np.complex128)
    count = size = 0
    for i in range(len(children)):
        states[i].group, states[i].start = parents.states[i].group, count
        for b in children[i]:
            row = rows[count]
            row.start, row.members, row.done, row.home, row.flaw = size, b.members, b.done, b.home, b.flaw
            for p in b.outline:
                points[size] = p
                size += 1
            row.stop = size
            count += 1
        states[i].stop = count
    return Drawings(states, rows, points)
