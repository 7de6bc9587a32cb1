"""What drawing a partition gives, and how it is kept so that a killed run can resume."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

import agentgen
import revision
from agentgen.spool import map_table, save_table

Outcome = dict[str, pa.Table]
"""A table for each name in `SCHEMAS`, and perhaps one of "trees"."""

TEXT = pa.dictionary(pa.int32(), pa.string())
_PLACE = {"x": pa.float64(), "y": pa.float64(), "wkb": pa.large_binary()}
"""A point to sort by, in metres, and the geometry in the input's CRS."""

# `group` and `building` are rows of the same outcome's tables.
SCHEMAS = {
    "buildings": pa.schema(
        {"source_row": pa.int64(), "group": pa.int64(), "operations": pa.string(), "area": pa.float64()}
        | _PLACE
    ),
    "links": pa.schema({"source_row": pa.int64(), "building": pa.int64(), "fate": TEXT, "reason": TEXT}),
    "built_up": pa.schema(_PLACE),
    "groups": pa.schema(
        {"structures": pa.int32(), "satisfaction": pa.float64(), "states": pa.int32()}
        | {"forced": pa.int32(), "unresolved": pa.int32(), "error": pa.string()}
        | _PLACE
    ),
}
FINISHED_PREFIX = "finished-"


class Checkpoints:
    """Finished partitions, in a folder named after the code and all else that they depend on."""

    def __init__(self, work_folder: Path, dependencies: Iterable[bytes | pa.Buffer]) -> None:
        digest = hashlib.sha256()
        sources = sorted(
            file for package in (agentgen, revision) for file in Path(*package.__path__).rglob("*.py")
        )
        for contents in (map(Path.read_bytes, sources), dependencies):
            for content in contents:
                digest.update(hashlib.sha256(content).digest())
        self._folder = work_folder / f"{FINISHED_PREFIX}{digest.hexdigest()[:32]}"

    def find(self, number: int) -> dict[str, Path]:
        """Return the files of a finished partition by table, or none."""
        folder = self._folder / str(number)
        files = {file.stem: file for file in folder.glob("*.arrow")}
        try:
            if SCHEMAS.keys() <= files.keys() and all(map_table(file).schema for file in files.values()):
                return files
        except pa.ArrowInvalid:
            pass
        shutil.rmtree(folder, ignore_errors=True)
        return {}

    def save(self, number: int, outcome: Outcome) -> dict[str, Path]:
        self._folder.mkdir(exist_ok=True)
        unfinished = Path(tempfile.mkdtemp(prefix="unfinished-", dir=self._folder))
        for name, table in outcome.items():
            save_table(table, unfinished / f"{name}.arrow")
            with (unfinished / f"{name}.arrow").open("rb+") as file:
                os.fsync(file.fileno())
        folder = unfinished.rename(self._folder / str(number))
        return {name: folder / f"{name}.arrow" for name in outcome}
