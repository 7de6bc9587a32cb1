"""Draw groups: run the action cycle on each, force legibility, and assemble the result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from agentgen.agents.building import OPERATIONS
from agentgen.agents.drawings import Drawings, Scene, as_surveyed
from agentgen.agents.last_step import fallback, force_legibility
from agentgen.agents.lineage import Links, account, trace
from agentgen.agents.problem import GroupProblem
from agentgen.geometry.ragged import offsets, to_polygons
from agentgen.structure.groups import Groups
from revision.cycle import solve
from revision.forest import Forest, concatenate
from revision.rulebase import RuleBase

BATCH = 4000
"""About this many structures are searched together: enough to fill the kernels, and it bounds memory."""
BUILT_UP = 0.15
"""A block with no building drawn is built up if at least this share of it was built."""


class Outcomes(NamedTuple):
    """One value for each group."""

    satisfaction: np.ndarray
    states: np.ndarray
    forced: np.ndarray
    """Buildings changed or deleted by the last step."""
    unresolved: np.ndarray
    """Buildings left in conflict because they may never be removed."""
    error: np.ndarray
    """Why the fallback was used, or an empty text."""


@dataclass(frozen=True)
class Drawn:
    polygons: np.ndarray
    operations: np.ndarray
    group: np.ndarray
    main: np.ndarray
    """Each building's main footprint."""
    links: Links
    built_up: np.ndarray
    groups: Outcomes
    forest: Forest | None
    """One tree for each group that did not fail."""


class _Batch(NamedTuple):
    polygons: np.ndarray
    rows: np.ndarray
    group: np.ndarray
    links: np.ndarray
    outcomes: Outcomes
    forests: list[Forest]


def draw(
    groups: Groups,
    rules: RuleBase,
    *,
    progress: Callable[[int, int], None] | None = None,
    keep_trees: bool = False,
) -> Drawn:
    """Generalise each group. Its result does not depend on the others that are drawn with it."""
    batches, buildings = [], 0
    ends = np.flatnonzero(np.diff(offsets(groups.sizes)[:-1] // BATCH)) + 1
    for start, stop in zip([0, *ends], [*ends, len(groups)], strict=True):
        for first, batch in _drawn_or_isolated(groups, rules, start, stop):
            batch.links["building"][batch.links["building"] >= 0] += buildings
            batches.append(batch._replace(group=batch.group + first, forests=batch.forests * keep_trees))
            buildings += len(batch.polygons)
        if progress:
            progress(int(stop), len(groups))

    polygons, rows, group, traced = (np.concatenate([batch[k] for batch in batches]) for k in range(4))
    links, main = account(traced, rows["done"], groups.covered)
    outcomes = Outcomes(*map(np.concatenate, zip(*(batch.outcomes for batch in batches), strict=True)))
    forests = [forest for batch in batches for forest in batch.forests]
    forest = concatenate(forests) if forests else None
    return Drawn(polygons, _named(rows), group, main, links, _built_up(groups, group), outcomes, forest)


def _drawn_or_isolated(
    groups: Groups, rules: RuleBase, start: int, stop: int
) -> Iterator[tuple[int, _Batch]]:
    """Draw a range of groups, halving it on failure until the group at fault stands alone."""
    some = groups.take(slice(start, stop))
    try:
        problem = GroupProblem(some)
        found = solve(problem, rules)
        batch = _finished(some, problem.drawings(found.handle), found.satisfaction, found.states, "")
        outlines = batch.polygons[
            batch.rows["stop"] - batch.rows["start"] > 6
        ]  # Four corners cannot go wrong.
        if not (valid := shapely.is_valid(outlines)).all():
            raise ValueError(shapely.is_valid_reason(outlines[~valid][0]))
    except MemoryError:
        raise
    except Exception as error:
        if len(some) > 1:
            middle = (start + stop) // 2
            yield from _drawn_or_isolated(groups, rules, start, middle)
            yield from _drawn_or_isolated(groups, rules, middle, stop)
        else:
            scene = Scene(some.table, some.sites, some.points)
            drawings, nothing = fallback(scene, as_surveyed(scene, some.structures)), np.zeros(len(some), int)
            yield start, _finished(some, drawings, nothing * 0.0, nothing, f"{type(error).__name__}: {error}")
    else:
        yield start, batch._replace(forests=[found.forest])


def _finished(
    groups: Groups, best: Drawings, satisfaction: np.ndarray, states: np.ndarray, error: str
) -> _Batch:
    scene = Scene(groups.table, groups.sites, groups.points)
    drawings, forced = force_legibility(scene, best)
    rows, group = drawings.rows()
    unresolved = np.bincount(group[rows["fault"] > 0], minlength=len(groups))
    outcomes = Outcomes(satisfaction, states, forced, unresolved, np.full(len(groups), error, object))
    polygons = to_polygons(drawings.outlines(), groups.network.metres_per_mm)
    return _Batch(polygons, rows, group, trace(scene, drawings), outcomes, [])


def _named(rows: np.ndarray) -> np.ndarray:
    """What was done to each building, in words. One that is left in conflict is also `unresolved`."""
    names = (*OPERATIONS, "unresolved")
    kinds, kind = np.unique(rows["done"] | (rows["fault"] > 0) << len(OPERATIONS), return_inverse=True)
    words = [",".join(name for bit, name in enumerate(names) if bits >> bit & 1) for bits in kinds]
    return np.array(words, object)[kind]


def _built_up(groups: Groups, group_of_building: np.ndarray) -> np.ndarray:
    """The blocks that were built on, but are too tight to hold a legible building."""
    blocks, block = np.unique(groups.table["block"], return_inverse=True)
    blank = np.bincount(block[group_of_building], minlength=len(blocks)) == 0
    return groups.network.blocks[blocks[blank & (np.bincount(block, groups.table["built"]) >= BUILT_UP)]]
