"""Account for every input feature."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from agentgen.reading import Town
from agentgen.reading.formats import BATCH_ROWS
from agentgen.running.outcome import SCHEMAS
from agentgen.spool import Spool

NO_BUILDING = -1
REJECTED = "rejected"
UNEXPLAINED = "unexplained"


@dataclass(frozen=True)
class Lineage:
    """One link for each input row and building that stands for it, or one if there is none; in that order."""

    town: Town
    source_row: np.ndarray
    gen_id: np.ndarray
    fate: pa.DictionaryArray
    reason: pa.DictionaryArray

    def table(self, links: slice) -> pa.Table:
        rows, gen_id = self.source_row[links], self.gen_id[links]
        columns = {
            "source_row": rows,
            "gen_id": pa.array(gen_id, mask=gen_id == NO_BUILDING),
            "fate": self.fate[links].dictionary_decode(),
            "reason": self.reason[links].dictionary_decode(),
        }
        features = self.town.features
        if len(features.layers) > 1:
            layer = np.searchsorted(features.starts, rows, side="right") - 1
            columns["file"] = pa.array([each.label for each in features.layers]).take(layer)
            columns["file_row"] = rows - features.starts[layer]
        return pa.table(columns)

    def tables(self) -> Iterator[pa.Table]:
        return (
            self.table(slice(start, start + BATCH_ROWS)) for start in range(0, len(self.gen_id), BATCH_ROWS)
        )

    def fates(self) -> dict[str, int]:
        """Count the input rows by the fate of their first link."""
        counts = self.fate.filter(np.diff(self.source_row, prepend=-1) > 0).value_counts().to_pylist()
        return dict(Counter({count["values"]: count["counts"] for count in counts}).most_common())


def join_links(town: Town, spools: dict[str, Spool], gen_id: np.ndarray) -> Lineage:
    """Join the partitions' links. `gen_id` is the number of each building in the spool."""
    tables = []
    numbers = np.append(gen_id, NO_BUILDING)
    for (_, links), first in zip(spools["links"].chunks(), spools["buildings"].starts, strict=False):
        building = links["building"].to_numpy()
        building = numbers[np.where(building == NO_BUILDING, NO_BUILDING, building + first)]
        tables.append(links.set_column(1, "building", pa.array(building)))
    tables.append(_unlinked(town.rejected["source_row"].to_numpy(), REJECTED, town.rejected["reason"]))
    is_missing = np.ones(len(town), bool)
    for table in tables:
        is_missing[table["source_row"].to_numpy()] = False
    missing = np.flatnonzero(is_missing)
    tables.append(_unlinked(missing, "removed", pa.repeat(UNEXPLAINED, len(missing))))

    links = pa.concat_tables(tables)
    rows, building = links["source_row"].to_numpy(), links["building"].to_numpy()
    fate, reason = (links[name].combine_chunks() for name in ("fate", "reason"))
    order = np.lexsort((_rank(reason), _rank(fate), building, rows))
    rows, building = rows[order], building[order]
    # A feature has many links when it has many parts, or lies on both sides of a road.
    is_new = (np.diff(rows, prepend=-1) > 0) | (np.diff(building, prepend=-2) != 0)
    is_drawn = np.zeros(len(town), bool)
    is_drawn[rows[building != NO_BUILDING]] = True
    kept = is_new & ((building != NO_BUILDING) | ~is_drawn[rows])
    return Lineage(town, rows[kept], building[kept], fate.take(order[kept]), reason.take(order[kept]))


def _unlinked(rows: np.ndarray, fate: str, reasons: pa.Array) -> pa.Table:
    columns = [rows, np.full(len(rows), NO_BUILDING), pa.repeat(fate, len(rows)), reasons]
    return pa.table(columns, names=SCHEMAS["links"].names).cast(SCHEMAS["links"])


def _rank(words: pa.DictionaryArray) -> np.ndarray:
    """Return each word's place in the alphabet, which unlike its code is the same for any partitions."""
    return np.argsort(np.argsort(words.dictionary.to_pylist())).astype(np.int16)[words.indices.to_numpy()]
