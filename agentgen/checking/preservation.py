"""How much of the source a generalised layer keeps. Shares are estimated from evenly scattered points."""

import numpy as np
import pandas as pd
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from agentgen.checking.legibility import clearances_mm
from agentgen.specification import Buildings
from agentgen.town import Barriers

SHED_M2 = 25
"""A free-standing building under this area, on the ground, need not be shown."""
LARGE = 4
"""A structure is large at this many times the least area, and needs half that to stand for it."""
CELL_MM = 2.0

_POINTS_A_POLYGON, _LEAST_POINTS = 10, 50_000
_PLASTIC_NUMBER = 1.324717957244746  # Multiples of its inverse powers fill a square evenly (Roberts 2018).


def preservation(
    source: np.ndarray,
    result: np.ndarray,
    legible: np.ndarray,
    barriers: Barriers,
    limits: Buildings,
    scale: int,
) -> dict[str, float | None]:
    """Return the figures that docs/checking.md defines; None where there is nothing to measure.

    All are valid polygons in metres. `legible` holds those of the result that have no fault.
    """
    mm = scale / 1000
    reach, detail = limits.max_displacement_mm * mm, limits.min_detail_mm * mm
    large_m2 = LARGE * limits.min_area_mm2 * mm**2

    structures = _dissolved(source)
    i, j = shapely.STRtree(structures).query(structures, "intersects")  # Parts that meet only at a corner.
    _, whole = connected_components(coo_array((np.ones(len(i)), (i, j)), (len(structures),) * 2))
    sizes = np.bincount(whole, shapely.area(structures))
    houses = shapely.point_on_surface(source)
    houses = houses[~_within(houses, structures[sizes[whole] < SHED_M2], 0)]
    large = shapely.points(_scatter(structures[sizes[whole] >= large_m2]))
    large = large[~_within(large, barriers.geometries, clearances_mm(barriers) * mm)]
    courtyards = shapely.points(_scatter(_courtyards(structures, 2 * detail)))
    courtyards = courtyards[~_within(courtyards, structures, detail)]
    drawn = _dissolved(result)
    return {
        "shown": _percentage(_within(houses, legible, reach)),
        "distinct": _ratio(100 * len(legible), (sizes >= SHED_M2).sum(), 1),
        "large_kept": _percentage(_within(large, legible[shapely.area(legible) >= large_m2 / 2], detail)),
        "courtyards_kept": _percentage(~_within(courtyards, result, 0)),
        "grounded": _percentage(_within(shapely.points(_scatter(drawn)), structures, reach)),
        "pattern": _correlation(structures, drawn, CELL_MM * mm),
        "ink": _ratio(shapely.area(result).sum(), sizes.sum(), 2),
    }


def _dissolved(polygons: np.ndarray) -> np.ndarray:
    return shapely.get_parts(shapely.disjoint_subset_union_all(polygons))


def _scatter(polygons: np.ndarray) -> np.ndarray:
    """Return the coordinates of points that each stand for an equal share of the polygons' area."""
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(polygons))
    if not len(triangles):
        return np.empty((0, 2))
    steps = np.arange(max(_LEAST_POINTS, _POINTS_A_POLYGON * len(polygons))) + 0.5
    covered = np.cumsum(shapely.area(triangles))
    chosen = np.searchsorted(covered, steps / len(steps) * covered[-1])
    corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[chosen, :3]
    low, high = np.sort([steps / _PLASTIC_NUMBER % 1, steps / _PLASTIC_NUMBER**2 % 1], axis=0)
    return np.einsum("cp,pcx->px", [low, high - low, 1 - high], corners)


def _courtyards(structures: np.ndarray, margin: float) -> np.ndarray:
    """Return what lies more than `margin` inside the structures' holes."""
    holed = structures[shapely.get_num_interior_rings(structures) > 0]
    holes = shapely.difference(shapely.polygons(shapely.get_exterior_ring(holed)), holed)
    return shapely.buffer(holes, -margin)


def _within(points: np.ndarray, shapes: np.ndarray, distance: float | np.ndarray) -> np.ndarray:
    _, near = shapely.STRtree(points).query(shapes, "dwithin", distance=distance)
    return np.bincount(near, minlength=len(points)) > 0


def _correlation(before: np.ndarray, after: np.ndarray, cell: float) -> float | None:
    """Return the correlation of the two layers' areas, over the cells that hold any."""
    if not len(before) or not len(after):
        return None
    table = pd.concat([_area_by_cell(layer, cell) for layer in (before, after)], axis=1).fillna(0)
    return (
        round(float(table[0].corr(table[1])), 3) if np.ptp(table.round(6).to_numpy(), axis=0).all() else None
    )


def _area_by_cell(polygons: np.ndarray, cell: float) -> pd.Series:
    first, last = np.hsplit((shapely.bounds(polygons) // cell).astype(int), 2)
    columns, rows = (last - first + 1).T
    owner = np.repeat(np.arange(len(polygons)), columns * rows)
    row, column = np.divmod(np.arange(len(owner)) - np.searchsorted(owner, owner), columns[owner])
    x, y = first[owner, 0] + column, first[owner, 1] + row
    boxes = shapely.box(x * cell, y * cell, (x + 1) * cell, (y + 1) * cell)
    areas = pd.Series(shapely.area(shapely.intersection(polygons[owner], boxes))).groupby([x, y]).sum()
    return areas[areas > 0]


def _percentage(kept: np.ndarray) -> float | None:
    return _ratio(100 * kept.sum(), len(kept), 1)


def _ratio(part: float, whole: float, digits: int) -> float | None:
    return round(float(part / whole), digits) if whole else None
