"""A table that may be larger than memory: written once in chunks, then read by row number."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

SPOOL_PREFIX = "spool-"


def save_table(table: pa.Table, path: Path) -> None:
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table.combine_chunks())


def map_table(path: Path) -> pa.Table:
    """Return a saved table without reading it: only the pages that are used are loaded."""
    with pa.memory_map(str(path)) as file:
        return pa.ipc.open_file(file).read_all()


class Spool:
    """Arrow tables, end to end. They are kept in files in a folder or, without a folder, in memory."""

    def __init__(self, schema: pa.Schema, folder: Path | None = None) -> None:
        self.schema = schema
        self._folder = Path(tempfile.mkdtemp(prefix=SPOOL_PREFIX, dir=folder)) if folder else None
        if self._folder:
            weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self._chunks: list[pa.Table | Path] = []
        self._starts = [0]

    def __len__(self) -> int:
        return self._starts[-1]

    @property
    def starts(self) -> np.ndarray:
        """The first row of each chunk."""
        return np.array(self._starts[:-1], np.int64)

    def chunk_of(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.starts, rows, side="right") - 1

    def append(self, chunk: pa.Table | Path) -> None:
        """Add a table, or a file that holds one."""
        if self._folder and not isinstance(chunk, Path):
            table, chunk = chunk, self._folder / f"{len(self._chunks)}.arrow"
            save_table(table, chunk)
        self._chunks.append(chunk)
        self._starts.append(len(self) + len(self.chunk(-1)))

    def chunks(self) -> Iterator[tuple[int, pa.Table]]:
        """Yield each chunk after the number of its first row."""
        return ((self._starts[index], self.chunk(index)) for index in range(len(self._chunks)))

    def column(self, name: str) -> np.ndarray:
        """Return a copy of one whole column."""
        empty = self.schema.empty_table()[name].to_numpy()
        return np.concatenate([empty, *(table[name].to_numpy().copy() for _, table in self.chunks())])

    def take(self, rows: np.ndarray, columns: Sequence[str] | None = None) -> pa.Table:
        """Return these rows in this order, opening only the chunks that hold them."""
        columns = self.schema.names if columns is None else columns
        order = np.argsort(rows, kind="stable")
        ordered = rows[order]
        cuts = np.searchsorted(ordered, self._starts)
        parts = [self.schema.empty_table().select(columns)] + [
            self.chunk(index)
            .select(columns)
            .take(ordered[cuts[index] : cuts[index + 1]] - self._starts[index])
            for index in np.flatnonzero(np.diff(cuts)).tolist()
        ]
        return pa.concat_tables(parts).take(np.argsort(order))

    def chunk(self, index: int) -> pa.Table:
        chunk = self._chunks[index]
        return map_table(chunk) if isinstance(chunk, Path) else chunk
