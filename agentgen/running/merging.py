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
        fields = {
            require_field(name, town.features.fields, "buildings"): rule
            for name, rule in town.spec.attributes.items()
        }
        self.rules = {name: rule for name, rule in fields.items() if rule != "main"}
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
                    f"{values.type} values. Choose another rule, or make the field a number."
                ) from None
            main = main.set_column(main.schema.get_field_index(name), name, column)
        return main


def _aggregate(
    rule: str, values: pa.ChunkedArray, building: np.ndarray, counts: np.ndarray, size: int
) -> pa.ChunkedArray:
    if rule == "sum":
        values = pc.multiply(values, pa.array(counts.astype(np.uint8)))
    links = pa.table({"building": building, "value": values})
    if rule == "list":
        return _listed(links, size)
    groups = links.group_by("building", use_threads=False).aggregate([("value", rule)])
    return groups[f"value_{rule}"].take(pc.index_in(pa.array(np.arange(size)), groups["building"]))


def _listed(links: pa.Table, size: int) -> pa.Array:
    """Return each building's distinct values in ascending order, as one text."""
    links = links.drop_null().group_by(links.column_names).aggregate([])
    links = links.sort_by([("building", "ascending"), ("value", "ascending")])
    offsets = np.searchsorted(links["building"].to_numpy(), np.arange(size + 1))
    words = as_text(links["value"]).combine_chunks()
    return pc.binary_join(
        pa.ListArray.from_arrays(offsets, words, mask=pa.array(np.diff(offsets) == 0)), SEPARATOR
    )
