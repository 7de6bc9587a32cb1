"""Give a building that stands for several features its attributes, by the specification's rules."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from agentgen.errors import InputError
from agentgen.reading import Town
from agentgen.reading.fields import require_field
from agentgen.writing.columns import as_text

SEPARATOR = "; "


class Merger:
    def __init__(self, town: Town) -> None:
        self._spool = town.features.spool
        self.rules = {
            require_field(name, town.features.fields, "buildings"): rule
            for name, rule in town.spec.attributes.items()
            if rule != "main"
        }
        nothing = np.empty(0, np.int64)
        self.schema = self.merged(self._spool.take(nothing), nothing, nothing, nothing.astype(bool)).schema

    def merged(self, main: pa.Table, building: np.ndarray, rows: np.ndarray, counts: np.ndarray) -> pa.Table:
        """Return the buildings' main attributes with the rules applied, given the links to their sources.

        A source that was cut in pieces `counts` towards the sum of only one, so that totals hold.
        """
        for name, rule in self.rules.items():
            values = self._spool.take(rows, [name])[name]
            if pa.types.is_dictionary(values.type):
                values = values.cast(values.type.value_type)
            try:
                column = _aggregate(rule, values, building, counts, len(main))
            except pa.ArrowNotImplementedError:
                raise InputError(
                    f"The rule '{rule}' under [attributes] does not suit the field '{name}', which holds "
                    f"{values.type} values. Choose main or list, or make the field a number."
                ) from None
            main = main.set_column(main.schema.get_field_index(name), name, column)
        return main


def _aggregate(
    rule: str, values: pa.ChunkedArray, building: np.ndarray, counts: np.ndarray, size: int
) -> pa.ChunkedArray:
    if rule == "sum":
        values = pc.multiply(values, pa.array(counts.astype(np.uint8)))
    links = pa.table({"building": building, "value": as_text(values) if rule == "list" else values})
    groups = links.group_by("building", use_threads=False).aggregate(
        [("value", "distinct" if rule == "list" else rule)]
    )
    column = groups.column(1).take(pc.index_in(pa.array(np.arange(size)), groups["building"]))
    if rule == "list":
        return pc.if_else(pc.equal(pc.list_value_length(column), 0), None, pc.binary_join(column, SEPARATOR))
    return column
