"""A small made-up town, and ways to run the product on it and to test what comes out."""

import contextlib
import io
import json
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import shapely

from agentgen.cli import main

DATA = Path(__file__).parents[1] / "data"
CRS = "EPSG:32635"
ORIGIN = np.array([497_000.0, 6_710_000.0])  # at 60° north
SLACK = 0.99


def layer(shapes, crs=CRS, **columns):
    """A frame of shapes that were drawn in metres around (0, 0)."""
    placed = shapely.transform(np.array(shapes, object), lambda xy: xy + ORIGIN)
    return gpd.GeoDataFrame(columns, geometry=placed, crs=crs)


def houses(count=6, **columns):
    """Houses of 8 by 7 m, too small for 1:25,000 but far enough apart to be kept one for one."""
    return layer([shapely.box(40 * k, 20, 40 * k + 8, 27) for k in range(count)], **columns)


def street(**columns):
    return layer([shapely.LineString([(-50, 14), (300, 14)])], **columns)


def save_town(path, buildings=None, roads=None, **others):
    layers = {"buildings": houses() if buildings is None else buildings}
    for name, frame in (layers | {"roads": street() if roads is None else roads} | others).items():
        frame.to_file(path, layer=name)
    return path


def same_map(one, other, tolerance=1e-3):
    one, other = (shapely.normalize(frame.to_crs(CRS).geometry.to_numpy()) for frame in (one, other))
    one, other = (
        sorted(shapes, key=lambda shape: np.round(shape.bounds, 1).tolist()) for shapes in (one, other)
    )
    return len(one) == len(other) > 0 and bool((shapely.hausdorff_distance(one, other) <= tolerance).all())


def faults(result):
    """The names of the promises that a result breaks, measured with shapely alone."""
    town, limits, mm = result.town, result.spec.buildings, result.scale / 1000 * SLACK
    shapes = town.projection.to_metres(result.buildings.geometry.to_numpy())
    tree, lineage = shapely.STRtree(shapes), result.lineage
    corners = shapely.get_coordinates(shapely.oriented_envelope(shapes)).reshape(-1, 5, 2)
    width = np.linalg.norm(np.diff(corners[:, :3], axis=1), axis=2).min(axis=1)
    clearance = (town.barriers.width_mm / 2 + town.barriers.gap_mm) * mm
    found = {
        "invalid": ~shapely.is_valid(shapes),
        "too small": shapely.area(shapes) < limits.min_area_mm2 * mm**2,
        "too narrow": width < limits.min_width_mm * mm,
        "too detailed": shapely.minimum_clearance(shapes) < limits.min_detail_mm * mm,
        "too close": tree.query(shapes, "dwithin", distance=limits.gap_mm * mm).shape[1] > len(shapes),
        "on a barrier": tree.query(town.barriers.geometries, "dwithin", distance=clearance).size,
        "unaccounted": set(lineage.source_row) != set(range(len(town))),
        "unexplained": lineage.reason == "unexplained",
        "without a source": set(lineage.gen_id.dropna()) != set(result.buildings.gen_id),
        "failed": result.summary.failed_groups,
    }
    return [name for name, broken in found.items() if np.any(broken)]


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def refuses(self, *words):
        """Whether the command gave up with one message that holds these words."""
        is_one_message = self.err.startswith("Error: ") and self.err.count("\n") == 1
        return self.status == 2 and is_one_message and all(word in self.err for word in words)


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as exit:
            return Run(exit.code, out.getvalue(), err.getvalue())
    raise AssertionError("the command did not exit")


def run_generalise(source, output, *options):
    return run("generalise", source, "--scale", "25k", "-o", output, "--json", *options)
