"""State trees on disk: a zip archive of a JSON header and raw little-endian arrays, in parts."""

import itertools
import json
import os
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from revision.errors import RevisionError
from revision.forest import NONE, Forest, concatenate
from revision.problem import Schema
from revision.rulebase import RuleBase, parse_rules

VERSION = 1
MAX_BYTES = 4 * 2**30
"""Of arrays, once unpacked: about 40 million states of 20 measures."""

_HEADER = "state-trees.json"
_TYPES = {"tree": "<i4", "parent": "<i4", "action": "<i2", "satisfaction": "<f8", "measures": "<f4"}


@dataclass(frozen=True)
class TreeLog:
    forest: Forest
    rules: RuleBase
    """The rules of the run. `forest.chosen_by(rules, states)` recovers the one behind each action."""
    fingerprint: Mapping[str, Any]
    """The settings that the states depend on."""


def write_trees(
    path: str | PathLike[str], forests: Iterable[Forest], rules: RuleBase, fingerprint: Mapping[str, Any]
) -> None:
    """Write forests one after another, holding one at a time. They are read back as one."""
    header = {
        "version": VERSION,
        "measures": rules.schema.measures,
        "actions": dict(rules.schema.actions),
        "counts": sorted(rules.schema.counts),
        "rules_name": rules.name,
        "rules": rules.to_toml(),
        "fingerprint": dict(fingerprint),
    }
    with zipfile.ZipFile(path, "w") as archive:

        def store(name: str, content: bytes) -> None:
            # A bare ZipInfo has a fixed date, so that equal runs give equal files.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)

        store(_HEADER, json.dumps(header).encode())
        for part, forest in enumerate(forests):
            for column, dtype in _TYPES.items():
                # Measure by measure, which packs better than state by state.
                store(f"{part}/{column}", getattr(forest, column).astype(dtype).tobytes(order="F"))


def is_tree_file(path: str | PathLike[str]) -> bool:
    """Whether a file starts as a tree file does, whatever its name and even if it is cut short."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return _HEADER.encode() in file.read(64) or os.fspath(path).endswith(".trees")


def read_trees(path: str | PathLike[str], *, fingerprint: Mapping[str, Any] | None = None) -> TreeLog:
    """Read a tree file, and refuse it if it was not made with the given settings."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise RevisionError(f"it unpacks to more than the limit of {MAX_BYTES / 2**30:g} GiB")
            header = json.loads(archive.read(_HEADER))
            if header["version"] != VERSION:
                raise RevisionError(f"it has version {header['version']}, and this release reads {VERSION}")
            if fingerprint is not None:
                _refuse_other_settings(header["fingerprint"], json.loads(json.dumps(dict(fingerprint))))
            actions = {action: tuple(measures) for action, measures in header["actions"].items()}
            schema = Schema(tuple(header["measures"]), actions, frozenset(header["counts"]))
            rules = parse_rules(header["rules"], schema, name=header["rules_name"])
            names = set(archive.namelist())
            parts = itertools.takewhile(lambda part: f"{part}/tree" in names, itertools.count())
            forests = [_read_part(archive, part, schema) for part in parts]
        if not forests:
            raise RevisionError("it holds no trees")
        return TreeLog(concatenate(forests), rules, header["fingerprint"])
    except RevisionError as error:
        raise RevisionError(f"cannot use the tree file {path}: {error}") from None
    except OSError as error:
        raise RevisionError(f"cannot read the tree file {path}: {error.strerror}") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
    ) as error:
        raise RevisionError(
            f"{path} is truncated, damaged or not a tree file; log the trees again"
        ) from error


def _refuse_other_settings(logged: Mapping[str, Any], wanted: Mapping[str, Any], table: str = "") -> None:
    for key in {**wanted, **logged}:
        then, now = logged.get(key), wanted.get(key)
        if isinstance(then, dict) and isinstance(now, dict):
            _refuse_other_settings(then, now, f"{table}{key}.")
        elif then != now:
            raise RevisionError(f"its {table}{key} is {then}, but this run's is {now}")


def _read_part(archive: zipfile.ZipFile, part: int, schema: Schema) -> Forest:
    columns = {name: np.frombuffer(archive.read(f"{part}/{name}"), dtype) for name, dtype in _TYPES.items()}
    columns["measures"] = columns["measures"].reshape(len(schema.measures), len(columns["tree"])).T
    forest = Forest(schema, **columns)
    if not _is_sound(forest):
        raise ValueError("the arrays do not form trees")
    return forest


def _is_sound(forest: Forest) -> bool:
    """The compiled walker does not check its indices, so they are checked here."""
    if not len(forest.tree) == len(forest.parent) == len(forest.action) == len(forest.satisfaction):
        return False
    made = np.flatnonzero(forest.parent != NONE)
    parent, action, actions = forest.parent[made], forest.action[made], len(forest.schema.actions)
    return bool(
        ((parent >= 0) & (parent < made) & (action >= 0) & (action < actions)).all()
        and (forest.tree[forest.roots] == np.arange(len(forest))).all()
        and (forest.tree[made] == forest.tree[parent]).all()
        and len(np.unique(parent.astype(np.int64) * actions + action)) == len(made)
    )
