"""Put the partitions' outcomes together in an order that depends on the map alone."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa

from agentgen.reading import Town
from agentgen.reading.fields import free_names
from agentgen.reading.formats import BATCH_ROWS, GEOMETRY
from agentgen.running.lineage import NO_BUILDING, Lineage, join_links
from agentgen.running.merging import Merger
from agentgen.running.partitions import z_order
from agentgen.running.trees import table_forest
from agentgen.spool import Spool
from agentgen.writing.tables import OutputLayer
from revision.forest import Forest
from revision.problem import Schema

OWN_FIELDS = pa.schema(
    {"gen_id": pa.int64(), "gen_ops": pa.string(), "gen_count": pa.int32(), "gen_group": pa.int64()}
)
_GEOMETRY_FIELD = pa.field(GEOMETRY, pa.large_binary())


def attribute_names(town: Town) -> dict[str, str]:
    """Return the output's name for each of the user's fields: the same, unless it is one of ours."""
    fields, taken = town.features.fields, OWN_FIELDS.names
    clashing = [name for name in fields if name.casefold() in taken]
    renamed = free_names([f"src_{name}" for name in clashing], [*fields, *taken])
    return {name: name for name in fields} | dict(zip(clashing, renamed, strict=True))


def _buildings_schema(town: Town, fields: pa.Schema) -> pa.Schema:
    names = attribute_names(town)
    attributes = [field.with_name(names[field.name]) for field in fields if field.name != GEOMETRY]
    return pa.schema([*attributes, *OWN_FIELDS, _GEOMETRY_FIELD])


def unmerged_layer(town: Town) -> OutputLayer:
    """Return the input in the shape of the output, to try a format on before the work starts."""
    schema = _buildings_schema(town, town.features.spool.schema)

    def tables() -> Iterator[pa.Table]:
        for _, table in town.features.spool.chunks():
            own = [pa.nulls(len(table), kind) for kind in OWN_FIELDS.types]
            yield pa.table([*table.columns[:-1], *own, table[GEOMETRY]], schema=schema)

    return OutputLayer(schema, tables, "Polygon")


class Assembly:
    """The layers of a result. Only numbers are held in memory; rows are fetched as they are written."""

    def __init__(self, town: Town, spools: dict[str, Spool]) -> None:
        self._town = town
        self.spools = spools
        self._order = {name: _map_order(spools[name]) for name in ("buildings", "groups", "built_up")}
        self._merger = Merger(town)
        self.lineage: Lineage = join_links(town, spools, np.argsort(self._order["buildings"]))

    @property
    def merged_fields(self) -> list[str]:
        return list(self._merger.rules)

    @property
    def main_rows(self) -> np.ndarray:
        """The input row that each building takes its attributes from."""
        return self.spools["buildings"].column("source_row")[self._order["buildings"]]

    def buildings_layer(self) -> OutputLayer:
        schema = _buildings_schema(self._town, self._merger.schema)
        buildings, linked = self.spools["buildings"], self.lineage.gen_id

        def tables() -> Iterator[pa.Table]:
            counts = np.bincount(linked[linked != NO_BUILDING], minlength=len(buildings))
            group_number = np.argsort(self._order["groups"])
            for numbers, table in self._in_order("buildings"):
                partition = buildings.chunk_of(self._order["buildings"][numbers])
                group = group_number[self.spools["groups"].starts[partition] + table["group"].to_numpy()]
                attributes = self._town.features.spool.take(table["source_row"].to_numpy())
                if self._merger.rules:
                    attributes = self._merger.merged(attributes, *self._sources(numbers))
                own = [numbers, table["operations"], counts[numbers], group]
                yield pa.table([*attributes.columns[:-1], *own, table["wkb"]], schema=schema)

        return OutputLayer(schema, tables, "Polygon")

    def lineage_layer(self) -> OutputLayer:
        return OutputLayer(self.lineage.table(slice(0)).schema, self.lineage.tables)

    def built_up_layer(self) -> OutputLayer:
        return self._numbered("built_up", "area_id", "Polygon")

    def groups_layer(self) -> OutputLayer:
        return self._numbered("groups", "gen_group", "Point")

    def forests(self, schema: Schema) -> Iterator[Forest]:
        """Yield the state trees in parts, in the order of the groups. A group that failed has none."""
        trees, order = self.spools["trees"], self._order["groups"]
        has_tree = self.spools["groups"].column("error") == ""
        order = (np.cumsum(has_tree) - 1)[order[has_tree[order]]]
        roots = np.flatnonzero(trees.column("back") == 0)
        sizes = np.diff(roots, append=len(trees))
        for start in range(0, max(len(order), 1), BATCH_ROWS):
            groups = order[start : start + BATCH_ROWS]
            shift = roots[groups] - (np.cumsum(sizes[groups]) - sizes[groups])
            states = np.repeat(shift, sizes[groups]) + np.arange(sizes[groups].sum())
            yield table_forest(trees.take(states), schema)

    def _in_order(self, name: str) -> Iterator[tuple[np.ndarray, pa.Table]]:
        order = self._order[name]
        for start in range(0, len(order), BATCH_ROWS):
            numbers = np.arange(start, min(start + BATCH_ROWS, len(order)))
            yield numbers, self.spools[name].take(order[numbers])

    def _numbered(self, name: str, key: str, geometry_type: str) -> OutputLayer:
        fields = [field for field in self.spools[name].schema if field.name not in ("x", "y", "wkb")]
        schema = pa.schema([pa.field(key, pa.int64()), *fields, _GEOMETRY_FIELD])

        def tables() -> Iterator[pa.Table]:
            for numbers, table in self._in_order(name):
                yield pa.table(
                    [numbers, *(table[field.name] for field in fields), table["wkb"]], schema=schema
                )

        return OutputLayer(schema, tables, geometry_type)

    def _sources(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each link to a run of buildings: its place in the run, the row, and if it counts."""
        links, gen_id, is_largest = self._links_by_building
        part = links[slice(*np.searchsorted(gen_id, [numbers[0], numbers[-1] + 1]))]
        return self.lineage.gen_id[part] - numbers[0], self.lineage.source_row[part], is_largest[part]

    @cached_property
    def _links_by_building(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows, gen_id = self.lineage.source_row, self.lineage.gen_id
        area = self.spools["buildings"].column("area")[self._order["buildings"]][gen_id]
        by_size = np.lexsort((-area, rows))
        is_largest = np.zeros(len(rows), bool)
        is_largest[by_size[np.diff(rows[by_size], prepend=-1) > 0]] = True
        links = np.argsort(gen_id, kind="stable")
        return links, gen_id[links], is_largest


def _map_order(spool: Spool) -> np.ndarray:
    x, y = spool.column("x"), spool.column("y")
    ties = [spool.column(name) for name in ("source_row", "satisfaction") if name in spool.schema.names]
    return np.lexsort((*ties, y, x, z_order(np.column_stack([x, y]))))
