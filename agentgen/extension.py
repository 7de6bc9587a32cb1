"""The group agent's actions, measures and constraints: the built-in ones, and those of other packages.

A package adds its own under the entry point groups `agentgen.actions`, `agentgen.measures` and
`agentgen.constraints`. The entry point's name is the name that rules and reports use.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any, NamedTuple

import numpy as np
import shapely

from agentgen.agents.actions.amalgamate import amalgamate, fill
from agentgen.agents.actions.darken import darken
from agentgen.agents.actions.displace import displace, remove
from agentgen.agents.actions.restore import restore
from agentgen.agents.actions.shape import shape
from agentgen.agents.actions.trim import trim
from agentgen.agents.actions.typify import typify
from agentgen.agents.building import EXTENDED, UNKNOWN
from agentgen.agents.constraints import CONSTRAINTS, Constraint
from agentgen.agents.drawings import Drawings, Scene
from agentgen.agents.survey import COUNTS, MEASURES
from agentgen.errors import InputError
from agentgen.geometry.ragged import from_polygons, gather, offsets, to_polygons
from agentgen.structure.site import Limits
from revision.problem import Schema

__all__ = ["Action", "Constraint", "Group", "Measure", "action", "agent", "descriptions", "measure", "schema"]


class Action(NamedTuple):
    run: Callable[[Scene, Drawings], Drawings]
    """From a batch of states to new arrays of their children. Pure and deterministic."""
    measures: tuple[str, ...]
    """What its rules may use, besides the number of times that it has been applied."""
    description: str


class Measure(NamedTuple):
    take: Callable[[Scene, Drawings], np.ndarray]
    description: str


def _summary(function: Callable[..., Any]) -> str:
    return (function.__doc__ or "").strip().partition("\n")[0].rstrip(".")


def _built_in(run: Callable[[Scene, Drawings], Drawings], *measures: str) -> Action:
    return Action(run, measures, _summary(run))


ACTIONS = {
    "shape": _built_in(shape, "unshaped", "density", "terraced", "times_fill"),
    "amalgamate": _built_in(amalgamate, "beside_large", "unshaped", "times_fill"),
    "fill": _built_in(fill, "unshaped", "density", "terraced", "times_shape"),
    "trim": _built_in(trim, "solid_conflicts", "large_conflicts", "unshaped"),
    "typify": _built_in(typify, "houses", "crowded", "ink", "unshaped", "solid_conflicts", "times_displace"),
    "displace": _built_in(displace, "faults", "unshaped", "solid_conflicts", "crowded"),
    "remove": _built_in(remove, "faults", "unshaped", "solid_conflicts", "times_trim"),
    "restore": _built_in(restore, "unshown", "dropped", "faults", "times_darken"),
    "darken": _built_in(darken, "pale", "unshown", "faults", "times_restore"),
}


@dataclass(frozen=True)
class Group:
    """One state of one group, as shapely geometries in map millimetres."""

    buildings: np.ndarray
    sources: np.ndarray
    """The structures as they were surveyed."""
    fences: np.ndarray
    """Segments of barriers, and of the midlines to other groups."""
    clearances: np.ndarray
    """The distance to keep from each fence."""
    limits: Limits


def action(*measures: str) -> Callable[[Callable[[Group], Sequence[shapely.Polygon | None]]], Action]:
    """Make an action whose rules may use these measures.

    The function returns a polygon for each of the group's buildings, in order, or None to remove it.
    """

    def decorate(function: Callable[[Group], Sequence[shapely.Polygon | None]]) -> Action:
        def run(scene: Scene, drawings: Drawings) -> Drawings:
            results = [(group.buildings, function(group)) for group in _groups(scene, drawings)]
            if any(len(before) != len(after) for before, after in results):
                raise ValueError(f"{function.__name__} must return one polygon or None for each building")
            old, new = (np.array([p for result in results for p in result[k]], object) for k in (0, 1))
            return _redrawn(drawings, old, new)

        return Action(run, measures, _summary(function))

    return decorate


def measure(function: Callable[[Group], float]) -> Measure:
    """Make a measure of a function that returns a finite number."""
    return Measure(
        lambda *batch: np.array([function(group) for group in _groups(*batch)], float), _summary(function)
    )


def _groups(scene: Scene, drawings: Drawings) -> Iterator[Group]:
    polygons = to_polygons(drawings.outlines(), 1)
    first = offsets(drawings.states["stop"] - drawings.states["start"])
    for k, group in enumerate(scene.groups[drawings.states["group"]]):
        structures = scene.sites.structures[group["first_structure"] : group["end_structure"]]
        sources = to_polygons(gather(scene.sources, structures["start"], structures["stop"]), 1)
        fences = scene.sites.fences[group["first_fence"] : group["end_fence"]]
        lines = shapely.linestrings(np.c_[fences["a"], fences["b"]].view(np.float64).reshape(-1, 2, 2))
        yield Group(
            polygons[first[k] : first[k + 1]], sources, lines, fences["clearance"], scene.sites.limits
        )


def _redrawn(drawings: Drawings, old: np.ndarray, new: np.ndarray) -> Drawings:
    """The states with new polygons. Where one is not a valid polygon, the old one stays."""
    rows, state = drawings.rows()
    usable = shapely.get_type_id(new) == shapely.GeometryType.POLYGON
    usable &= shapely.is_valid(new) & ~shapely.is_empty(new)
    changed, kept = usable & ~shapely.equals_exact(old, new), ~shapely.is_missing(new)
    rows["done"][changed] |= EXTENDED
    rows["flaw"][changed] = UNKNOWN
    points, first = from_polygons(np.where(changed, new, old), 1)
    rows["start"], rows["stop"] = first[:-1], first[1:]
    return drawings._replace(points=points).with_rows(rows[kept], state[kept])


class Agent(NamedTuple):
    actions: dict[str, Action]
    measures: dict[str, Measure]
    """Those beyond the survey's."""
    constraints: dict[str, Constraint]


@cache
def agent() -> Agent:
    """All that is built in or installed."""
    return Agent(
        ACTIONS | _installed("actions", Action, ACTIONS),
        _installed("measures", Measure, MEASURES),
        CONSTRAINTS | _installed("constraints", Constraint, CONSTRAINTS),
    )


def _installed(group: str, kind: type, taken: Iterable[str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for entry in sorted(entry_points(group=f"agentgen.{group}"), key=lambda entry: entry.name):
        if entry.name in {*taken, *found} or not isinstance(loaded := entry.load(), kind):
            raise InputError(
                f"The entry point '{entry.name} = {entry.value}' in agentgen.{group} must have a name of its "
                f"own and be an agentgen.extension.{kind.__name__}. Mend or uninstall its package."
            )
        found[entry.name] = loaded
    return found


def descriptions() -> dict[str, str]:
    """One line about each measure and action."""
    actions, measures, _ = agent()
    times = {f"times_{name}": f"How often `{name}` was applied on the way to this state" for name in actions}
    return MEASURES | times | {name: item.description for name, item in (measures | actions).items()}


@cache
def schema() -> Schema:
    """The vocabulary of rule bases."""
    actions, measures, _ = agent()
    known = (*MEASURES, *measures, *(f"times_{name}" for name in actions))
    for name, item in actions.items():
        if unknown := set(item.measures) - set(known):
            raise InputError(
                f"The action '{name}' uses measures that are not installed: {', '.join(sorted(unknown))}."
            )
    usable = {name: (*item.measures, f"times_{name}") for name, item in actions.items()}
    return Schema(known, usable, COUNTS.union(known[-len(actions) :]))
