"""The groups' state trees, for the report.

A run keeps no geometry of the states that it leaves behind. The search is deterministic, so it is run
again here and visits the same states.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from agentgen import extension
from agentgen.agents.problem import GroupProblem
from agentgen.progress import Progress
from agentgen.result import Result
from agentgen.structure.groups import Groups, find_groups
from agentgen.structure.network import build_network
from revision.cycle import solve
from revision.forest import NONE
from revision.rulebase import RuleBase
from revision.walker import is_valid

STATE_POLYGONS = 100_000
"""About this many polygons of states go into a report, for the worst groups first."""

_BATCH = 500


@dataclass
class Trees:
    """Columns that grow one group at a time. States are numbered on from group to group."""

    groups: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    states: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    rules: dict[str, int] = field(default_factory=dict)
    """The number of each rule's text."""
    polygons: list[shapely.Polygon] = field(default_factory=list)


def worst_first(groups: pd.DataFrame) -> np.ndarray:
    """Rank the groups. The root of the size keeps lone sheds, and mere bulk, from filling the list."""
    loss = (1 - groups.satisfaction) * np.sqrt(groups.structures)
    return np.lexsort((-loss, (groups.unresolved == 0) & (groups.error == "")))


def regroup(result: Result) -> Groups:
    """Return the engine's groups in the order of `result.groups`."""
    town, table = result.town, result.groups
    groups = find_groups(town.footprints, build_network(town.barriers, town.spec, result.scale))
    centres = shapely.get_coordinates(town.projection.to_metres(table.geometry.to_numpy()))
    known = KDTree(np.c_[groups.centres, groups.sizes])
    return groups.take(known.query(np.c_[centres, table.structures])[1])


def search_again(groups: Groups, table: pd.DataFrame, rules: RuleBase, progress: Progress) -> Trees:
    """Return the trees of the groups that `table` lists. One that failed in the run has no states."""
    order = worst_first(table)
    cost = (table.states * table.structures).to_numpy()[order]
    in_full = np.zeros(len(table), bool)
    in_full[order] = np.cumsum(cost) - cost < STATE_POLYGONS
    trees, searched = Trees(), np.flatnonzero(table.error == "")
    for start in range(0, len(searched), _BATCH):
        batch = searched[start : start + _BATCH]
        _add_batch(trees, groups.take(batch), rules, in_full[batch])
        progress("reporting", start + len(batch), len(searched))
    for failed in np.flatnonzero(table.error != ""):
        for name, nothing in (("states", 0), ("best", NONE), ("scores", None)):
            trees.groups[name].insert(failed, nothing)
    return trees


def _add_batch(trees: Trees, groups: Groups, rules: RuleBase, in_full: np.ndarray) -> None:
    problem = GroupProblem(groups)
    solution = solve(problem, rules)
    forest, handles = solution.forest, solution.handles
    rows = np.argsort(forest.tree, kind="stable")
    number = np.append(np.argsort(rows) + len(trees.states["parent"]), NONE)  # A root's parent stays NONE.
    measures = problem.measures(handles)
    scores = np.round([each.score(measures) for each in extension.agent().constraints.values()], 2).T
    gain = forest.satisfaction - forest.satisfaction[forest.parent]

    trees.groups["states"] += solution.states.tolist()
    trees.groups["best"] += number[solution.best].tolist()
    trees.groups["scores"] += scores[solution.best].tolist()
    columns = {
        "parent": number[forest.parent],
        "depth": forest.depth,
        "action": forest.action,
        "satisfaction": forest.satisfaction.round(3),
        "valid": is_valid(gain, rules.criteria.min_gain),
    }
    for name, column in columns.items():
        trees.states[name] += column[rows].tolist()
    for row, rule in zip(rows, forest.chosen_by(rules, rows), strict=True):
        polygons = problem.polygons(handles[row]) if in_full[forest.tree[row]] else None
        trees.states["rule"].append(trees.rules.setdefault(str(rule or ""), len(trees.rules)))
        trees.states["scores"].append(None if polygons is None else scores[row].tolist())
        trees.states["shapes"].append(0 if polygons is None else len(polygons))
        trees.polygons.extend(() if polygons is None else polygons)
