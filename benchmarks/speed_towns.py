"""Inputs of any size for the speed benchmark."""

import itertools
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from agentgen import read_town

CRS = "EPSG:32632"
ORIGIN = np.array([400_000.0, 5_000_000.0])
ROW_WIDTH_M, MARGIN_M = 200_000, 1_000


def save(path: Path, buildings: np.ndarray, roads: np.ndarray | None = None) -> Path:
    """Write shapes that were drawn in metres around (0, 0), with two ordinary fields."""
    fields = pd.DataFrame({"id": np.char.add("w", np.arange(len(buildings)).astype(str)), "building": "yes"})
    for name, shapes, table in (("buildings", buildings, fields), ("roads", roads, None)):
        if shapes is not None:
            placed = shapely.transform(shapes, lambda xy: xy + ORIGIN)
            gpd.GeoDataFrame(table, geometry=placed, crs=CRS).to_file(path, layer=name, use_arrow=True)
    return path


def side_by_side(path: Path, towns: list[Path], count: int) -> Path:
    """Lay whole copies of the towns in rows, until there are at least `count` buildings."""
    read = [read_town(town) for town in towns]
    buildings: list[np.ndarray] = []
    roads: list[np.ndarray] = []
    x = y = row_height = 0.0
    for town in itertools.cycle(read):
        if sum(map(len, buildings)) >= count:
            break
        layers = town.footprints.polygons, town.barriers.geometries
        west, south, east, north = shapely.total_bounds(np.concatenate(layers))
        if x + east - west > ROW_WIDTH_M:
            x, y, row_height = 0.0, y + row_height + MARGIN_M, 0.0
        shift = np.array([x - west, y - south])
        for copies, shapes in zip((buildings, roads), layers, strict=True):
            copies.append(shapely.transform(shapes, lambda xy, shift=shift: xy + shift))
        x, row_height = x + east - west + MARGIN_M, max(row_height, north - south)
    return save(path, np.concatenate(buildings), np.concatenate(roads))


def terrace(path: Path, count: int) -> Path:
    """One row of touching houses of uneven depth, along a road."""
    x, depth = 6.0 * np.arange(count), np.random.default_rng(0).uniform(9, 13, count)
    return save(path, shapely.box(x, 5, x + 6, 5 + depth), shapely.linestrings([[(0, 0), (x[-1] + 6, 0)]]))


def huts(path: Path, count: int) -> Path:
    """A square field of huts about 12 m apart, with no roads."""
    lattice = 12.0 * np.array(np.divmod(np.arange(count), int(np.sqrt(count))))
    x, y = lattice + np.random.default_rng(0).uniform(0, 5, lattice.shape)
    return save(path, shapely.box(x, y, x + 5, y + 5))
