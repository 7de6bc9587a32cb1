"""The one function that draws a partition, here, in a worker or on Dask."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import shapely

from agentgen.engine import draw
from agentgen.reading import Projection
from agentgen.reading.footprints import to_footprints
from agentgen.running.outcome import SCHEMAS, Outcome
from agentgen.running.trees import forest_table, no_trees
from agentgen.structure.groups import find_groups
from agentgen.structure.network import Network
from revision.rulebase import RuleBase


@dataclass(frozen=True)
class Task:
    """All that a partition needs, so that a worker shares no files with the caller."""

    footprints: pa.Table
    network: Network
    blocks: np.ndarray | None
    rules: RuleBase
    projection: Projection
    keep_trees: bool


def draw_partition(task: Task, progress: Callable[[int, int], None] | None = None) -> Outcome:
    groups = find_groups(to_footprints(task.footprints), task.network, blocks=task.blocks)
    drawn = draw(groups, task.rules, progress=progress, keep_trees=task.keep_trees)
    source_row = task.footprints["source_row"].to_numpy()

    def placed(shapes: np.ndarray) -> list[np.ndarray]:
        inner_points = shapely.get_coordinates(shapely.point_on_surface(shapes))
        return [*inner_points.T, shapely.to_wkb(task.projection.to_input(shapes))]

    links, scores = drawn.links, drawn.groups
    area = shapely.area(drawn.polygons)
    columns = {
        "buildings": [source_row[drawn.main], drawn.group, drawn.operations, area, *placed(drawn.polygons)],
        "links": [source_row[links.footprint], links.building, links.fate, links.reason],
        "built_up": placed(drawn.built_up),
        "groups": [
            *(
                groups.sizes,
                scores.satisfaction,
                scores.states,
                scores.forced,
                scores.unresolved,
                scores.error,
            ),
            *placed(shapely.points(groups.centres)),
        ],
    }
    outcome = {name: _table(columns[name], schema) for name, schema in SCHEMAS.items()}
    if task.keep_trees:
        outcome["trees"] = no_trees(task.rules.schema) if drawn.forest is None else forest_table(drawn.forest)
    return outcome


def _table(columns: list[np.ndarray], schema: pa.Schema) -> pa.Table:
    arrays = [pa.array(column).cast(kind) for column, kind in zip(columns, schema.types, strict=True)]
    return pa.table(arrays, schema=schema)
