"""State trees as rows of a table, so that those of many partitions can be put in the order of the groups."""

import numpy as np
import pyarrow as pa

from revision.forest import NONE, Forest
from revision.problem import Schema


def forest_table(forest: Forest) -> pa.Table:
    """Return the states tree by tree. Each names its parent by how many rows earlier it stands."""
    forest = forest.take(np.arange(len(forest)))
    back = np.where(forest.parent == NONE, 0, np.arange(len(forest.parent)) - forest.parent)
    measures = pa.FixedSizeListArray.from_arrays(forest.measures.ravel(), forest.measures.shape[1])
    return pa.table(
        {"back": back, "action": forest.action, "satisfaction": forest.satisfaction, "measures": measures}
    )


def table_forest(table: pa.Table, schema: Schema) -> Forest:
    back, action, satisfaction = (
        table[name].to_numpy().copy() for name in ("back", "action", "satisfaction")
    )
    measures = (
        table["measures"].combine_chunks().flatten().to_numpy().reshape(-1, len(schema.measures)).copy()
    )
    tree = np.cumsum(back == 0, dtype=np.int32) - 1
    parent = np.where(back == 0, NONE, np.arange(len(back)) - back).astype(np.int32)
    return Forest(schema, tree, parent, action, satisfaction, measures)


def no_trees(schema: Schema) -> pa.Table:
    nothing = np.empty(0, np.int32)
    measures = np.empty((0, len(schema.measures)), np.float32)
    return forest_table(Forest(schema, nothing, nothing, nothing.astype(np.int16), np.empty(0), measures))
