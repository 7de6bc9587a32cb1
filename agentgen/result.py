"""What `generalise` returns."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from agentgen.errors import InputError
from agentgen.progress import Progress, silent
from agentgen.reading import Town
from agentgen.report.scene import Bounds, Scene
from agentgen.running.assembly import Assembly, attribute_names
from agentgen.specification import Specification, fingerprint
from agentgen.summary import Summary
from agentgen.writing.layers import Destination
from agentgen.writing.staging import PathLike, staged
from agentgen.writing.tables import to_frame
from revision.rulebase import RuleBase
from revision.treefile import write_trees

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LAYERS = ("buildings", "lineage", "built_up", "groups")


class Result:
    """A generalised town. Its frames are in the input's CRS, and are made when first asked for."""

    def __init__(self, town: Town, rules: RuleBase, assembly: Assembly, summary: Summary) -> None:
        self.town = town
        self.rules = rules
        self.summary = summary
        self._assembly = assembly

    def __repr__(self) -> str:
        return f"<Result: {self.summary.buildings_out:,} buildings at 1:{self.scale:,}>"

    @property
    def scale(self) -> int:
        return self.summary.scale

    @property
    def spec(self) -> Specification:
        return self.town.spec

    @cached_property
    def buildings(self) -> gpd.GeoDataFrame:
        """The attributes of each building's main source, then gen_id, gen_ops, gen_count and gen_group."""
        frame = to_frame(self._assembly.buildings_layer(), self.town.projection.crs)
        first, *others = self.town.features.layers
        if (
            first.frame is not None and not others
        ):  # The caller's own dtypes and objects, which Arrow may lack.
            given = first.frame.iloc[self._assembly.main_rows].reset_index(drop=True)
            for (name, new_name), (_, column) in zip(
                attribute_names(self.town).items(), given.items(), strict=True
            ):
                if name not in self._assembly.merged_fields:
                    frame[new_name] = column
        return frame

    @cached_property
    def lineage(self) -> pd.DataFrame:
        """For each input feature and building that stands for it: source_row, gen_id, fate and reason."""
        return to_frame(self._assembly.lineage_layer(), None).astype({"gen_id": "Int64"})

    @cached_property
    def built_up(self) -> gpd.GeoDataFrame:
        """The blocks that are too tight to hold legible buildings."""
        return to_frame(self._assembly.built_up_layer(), self.town.projection.crs)

    @cached_property
    def groups(self) -> gpd.GeoDataFrame:
        """A point for each group, with its satisfaction, states, and anything that went wrong."""
        return to_frame(self._assembly.groups_layer(), self.town.projection.crs)

    @cached_property
    def scene(self) -> Scene:
        """The source, the result and the barriers in true metres, as pictures and reports draw them."""
        after, built_up = (
            self.town.projection.to_metres(frame.geometry.to_numpy())
            for frame in (self.buildings, self.built_up)
        )
        return Scene(self.town.footprints.polygons, after, self.town, self.scale, built_up)

    def plot(self, *, bounds: Bounds | None = None) -> "Figure":
        """Draw the source beside the result, with `bounds` as west, south, east, north in the input's CRS."""
        from matplotlib import pyplot

        from agentgen.report.picture import before_and_after

        if bounds is not None:
            bounds = self.town.projection.to_metres(np.array([shapely.box(*bounds)]))[0].bounds
        return before_and_after(self.scene, pyplot.figure(), bounds)

    def write(
        self, path: PathLike, *, overwrite: bool = False, groups: bool = False, engine: str = "pyogrio"
    ) -> list[str]:
        """Write the layers, whole or not at all, and return notes on any field that the format changed."""
        assembly = self._assembly
        layers = {"buildings": assembly.buildings_layer(), "lineage": assembly.lineage_layer()}
        if self.summary.built_up:
            layers["built_up"] = assembly.built_up_layer()
        if groups or self.summary.unresolved or self.summary.failed_groups:
            layers["groups"] = assembly.groups_layer()
        destination = Destination(Path(path), LAYERS, overwrite, tuple(self.town.files), engine)
        return destination.write(layers, self.town.projection.crs)

    def write_trees(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the state trees, in the order of `groups`. A group that failed has none."""
        if "trees" not in self._assembly.spools:
            raise InputError("The state trees were not kept. Call generalise() with keep_trees=True.")
        forests = self._assembly.forests(self.rules.schema)
        with staged(path, overwrite=overwrite, inputs=self.town.files) as temporary:
            write_trees(temporary, forests, self.rules, fingerprint(self.spec, self.scale))

    def write_picture(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a .png, .svg or .pdf that has the map's scale when it is printed at 100%."""
        from agentgen.report.picture import save_at_true_scale

        with staged(path, overwrite=overwrite, inputs=self.town.files) as temporary:
            save_at_true_scale(self.scene, temporary)

    def write_report(self, path: PathLike, *, overwrite: bool = False, progress: Progress = silent) -> None:
        """Write one HTML file, which works offline, with the map and each group's state tree."""
        from agentgen.report.generalisation import generalisation_page

        with staged(path, overwrite=overwrite, inputs=self.town.files) as temporary:
            temporary.write_text(generalisation_page(self, progress), encoding="utf-8")
