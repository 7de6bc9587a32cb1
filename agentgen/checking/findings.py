"""Check a building layer, from whatever tool, and hold what was found."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

import geopandas as gpd
import msgspec
import numpy as np
import pandas as pd
import shapely

from agentgen.checking.legibility import KINDS, find_faults
from agentgen.checking.preservation import preservation
from agentgen.errors import InputError
from agentgen.progress import Progress, silent
from agentgen.reading import Data, ReadOptions, Town, cleaning, read_town
from agentgen.running.compiling import announcing_compilation
from agentgen.specification import Specification, SpecificationLike, load_specification, parse_scale

MARK_MM = 0.1
"""The radius of the mark that stands for a conflict with no area of its own."""


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """What `check` found. Each polygon of a multi-part feature counts as a building."""

    scale: int
    preservation: dict[str, float | None] | None
    """How much of the source is kept, if one was given."""
    _town: Town
    _parts: np.ndarray
    _rows: np.ndarray
    _faults: pd.DataFrame

    @property
    def ok(self) -> bool:
        """Whether there is no fault."""
        return self._faults.empty

    @property
    def faults(self) -> dict[str, int]:
        """The number of buildings with each kind of fault."""
        return {kind: int(self._faults.part[self._faults.conflict == kind].nunique()) for kind in KINDS}

    @property
    def notes(self) -> list[str]:
        """What was assumed or left out in reading."""
        return self._town.notes

    @property
    def files(self) -> set[Path]:
        """The files that were read."""
        return self._town.files

    @property
    def summary(self) -> dict[str, Any]:
        """What `agentgen check --json` prints."""
        return {
            "scale": self.scale,
            "ok": self.ok,
            "buildings": len(self._parts),
            "legible": len(self._parts) - int(self._faults.part.nunique()),
            "faults": self.faults,
            "preservation": self.preservation,
            "notes": self.notes,
        }

    @cached_property
    def conflicts(self) -> gpd.GeoDataFrame:
        """One polygon for each fault, in the checked layer's CRS: the building, or the place of the clash."""
        faults, projection = self._faults, self._town.projection
        places = self._parts[faults.part]
        other_row = pd.Series(pd.NA, faults.index, "Int64")
        for kind, others in (("too_close", self._parts), ("on_road", self._town.barriers.geometries)):
            clash = (faults.conflict == kind).to_numpy()
            other = faults.other[clash].to_numpy(int)
            places[clash] = shapely.shortest_line(places[clash], others[other])
            if others is self._parts:
                other_row[clash] = self._rows[other]
        thin = shapely.area(places) == 0
        places[thin] = shapely.buffer(
            shapely.convex_hull(places[thin]), MARK_MM * self.scale / 1000, quad_segs=3
        )
        table = faults[["conflict", "measure", "found", "required"]].round(4)
        table = table.assign(source_row=self._rows[faults.part], other_row=other_row)
        return gpd.GeoDataFrame(table, geometry=projection.to_input(places), crs=projection.crs)

    def __repr__(self) -> str:
        return f"<Findings at 1:{self.scale:,}: {self.faults}>"


def check(
    buildings: Data,
    roads: Data | None = None,
    *,
    scale: float | str,
    spec: SpecificationLike = None,
    source: Data | None = None,
    source_layer: str | None = None,
    progress: Progress = silent,
    **options: Unpack[ReadOptions],
) -> Findings:
    """Measure buildings, as they are and without repair, against a specification.

    Given the `source` that they were made from, also measure how much of it they keep. Roads and other
    barriers are then looked for beside the source, and failing that beside the buildings.
    """
    scale, spec = parse_scale(scale), _limits_only(load_specification(spec))
    if source is None:
        original, town = None, read_town(buildings, roads, spec=spec, progress=progress, **options)
    else:
        source_options: ReadOptions = {**options, "layer": source_layer}
        original = read_town(source, roads, spec=spec, progress=progress, **source_options)
        town = _read_beside(original, buildings, roads, options)
    parts, rows = _parts(town)
    progress("measuring", 0, None)
    with announcing_compilation(progress):
        faults = find_faults(parts, town.barriers, spec.buildings, scale)
    kept = None
    if original is not None:
        legible = np.delete(parts, faults.part)
        layers = original.footprints.polygons, town.footprints.polygons, legible
        kept = preservation(*layers, town.barriers, spec.buildings, scale)
    return Findings(scale, kept, town, parts, rows, faults)


def _parts(town: Town) -> tuple[np.ndarray, np.ndarray]:
    """Return the single geometries and their rows. One with impossible coordinates is an empty polygon."""
    parts, rows = cleaning.single_parts(town.unrepaired(), np.arange(len(town)))
    rejected = town.rejected.to_pandas()
    lost = rejected.source_row[rejected.reason == cleaning.IMPOSSIBLE].to_numpy()
    return np.append(parts, np.full(len(lost), shapely.Polygon())), np.append(rows, lost)


def _limits_only(spec: Specification) -> Specification:
    """Leave out the settings that name fields of the buildings, which another tool's layer may not have."""
    limits = msgspec.structs.replace(spec.buildings, class_field="")
    return Specification(buildings=limits, roads=spec.roads, barriers=spec.barriers)


def _read_beside(source: Town, buildings: Data, roads: Data | None, options: ReadOptions) -> Town:
    """Read the buildings into the same metres as their source, and with the barriers that lie beside that."""
    own: ReadOptions = {**options, "working_crs": source.projection.working}
    own["crs"] = options.get("crs") or source.projection.crs
    if source.is_road.any() or roads is not None:
        own["barriers"] = own["roads_layer"] = None
        town = read_town(buildings, [], **own)
        town = replace(town, barriers=source.barriers, is_road=source.is_road, notes=source.notes)
    else:
        town = read_town(buildings, roads, spec=source.spec, **own)
    if source.projection.crs is None and town.projection.crs is not None:
        raise InputError("The source has no CRS, unlike the buildings. Give it with --crs.")
    return replace(town, files=town.files | source.files)
