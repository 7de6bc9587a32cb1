"""Turn whatever geometry a layer holds into valid, single, two-dimensional shapes."""

import numpy as np
import pyarrow as pa
import shapely
from pyproj import CRS
from shapely import GeometryType

from agentgen.errors import InputError
from agentgen.reading.projection import Projection

MOST_VERTICES = 100_000
WIDEST_M = 5_000
LEAST_AREA_M2 = 1e-4
"""Anything smaller is rounding noise, such as three points in a line after reprojection."""

NOTHING = np.array(None)
IMPOSSIBLE = "impossible coordinates"
FARTHEST_M = 1e9  # Some files mark a missing coordinate with the largest float.


def parse(wkb: pa.ChunkedArray) -> np.ndarray:
    """Return 2D geometries, with open rings closed and None for what cannot be read."""
    with np.errstate(invalid="ignore"):
        geometries = shapely.from_wkb(wkb.to_numpy(), on_invalid="fix")
    deep = shapely.get_coordinate_dimension(geometries) > 2
    geometries[deep] = shapely.force_2d(geometries[deep])
    return geometries


def in_metres(
    geometries: np.ndarray, projection: Projection, crs: CRS | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the geometries in true metres, and which of them have coordinates that make sense."""
    sound = _has_sound_coordinates(geometries)
    moved = projection.to_metres(np.where(sound, geometries, NOTHING), crs)
    sound &= _has_sound_coordinates(moved)
    return np.where(sound, moved, NOTHING), sound


def _has_sound_coordinates(geometries: np.ndarray) -> np.ndarray:
    xy = shapely.get_coordinates(geometries)
    ends = np.cumsum(shapely.get_num_coordinates(geometries))
    sound = np.ones(len(geometries), bool)
    sound[np.searchsorted(ends, np.flatnonzero(~(np.abs(xy) < FARTHEST_M)) // 2, side="right")] = False
    return sound


def single_parts(geometries: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the points, lines and polygons inside these geometries, and the row of each."""
    while (multiple := shapely.get_type_id(geometries) >= GeometryType.MULTIPOINT).any():
        parts, owner = shapely.get_parts(geometries[multiple], return_index=True)
        geometries = np.concatenate([geometries[~multiple], parts])
        rows = np.concatenate([rows[~multiple], rows[multiple][owner]])
    present = shapely.get_num_coordinates(geometries) > 0
    return geometries[present], rows[present]


def valid_polygons(parts: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the polygons among single parts, repaired where they need it, and the row of each."""
    is_polygon = shapely.get_type_id(parts) == GeometryType.POLYGON
    polygons, rows = parts[is_polygon], rows[is_polygon]
    broken = ~shapely.is_valid(polygons)
    # By structure, an outline that loops over itself stays solid instead of gaining a false courtyard.
    polygons[broken] = shapely.make_valid(polygons[broken], method="structure", keep_collapsed=False)
    polygons, rows = single_parts(polygons, rows)
    solid = shapely.area(polygons) >= LEAST_AREA_M2
    return polygons[solid], rows[solid]


def valid_lines(parts: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    kept = (shapely.get_dimensions(parts) == 1) & (shapely.length(parts) > 0)
    return parts[kept], rows[kept]


def why_unusable(geometries: np.ndarray, sound: np.ndarray) -> np.ndarray:
    """Return the reason that each of these geometries gave no footprint."""
    return np.select(
        [~sound, shapely.get_num_coordinates(geometries) == 0, shapely.get_dimensions(geometries) == 1],
        [IMPOSSIBLE, "no geometry", "a line, not a polygon"],
        "no area",
    )


def refuse_oversized(parts: np.ndarray, rows: np.ndarray) -> None:
    is_polygon = shapely.get_type_id(parts) == GeometryType.POLYGON
    parts, rows = parts[is_polygon], rows[is_polygon]
    bounds = shapely.bounds(parts)
    for sizes, limit, unit in (
        (shapely.get_num_coordinates(parts), MOST_VERTICES, "vertices"),
        ((bounds[:, 2:] - bounds[:, :2]).max(axis=1), WIDEST_M, "m from end to end"),
    ):
        if (sizes > limit).any():
            raise InputError(
                f"The building in row {rows[sizes.argmax()]} has {sizes.max():,.0f} {unit}, and the limit is "
                f"{limit:,}. Mend or delete it, or check that the layer and its CRS are the right ones."
            )


def squares(points: np.ndarray, side_m: float, roads: shapely.STRtree) -> np.ndarray:
    """Return a square on each point, turned to the nearest of the straight road segments."""
    direction = np.ones(len(points), complex)
    point, segment = roads.query_nearest(points)
    along = np.diff(shapely.get_coordinates(roads.geometries[segment]).reshape(-1, 2, 2), axis=1)[:, 0]
    angle = np.full(len(points), np.inf)
    np.minimum.at(angle, point, np.angle(along @ [1, 1j]) % (np.pi / 2))  # a tie must not hang on row order
    direction[point] = np.exp(1j * angle[point])
    centres = shapely.get_coordinates(points) @ [1, 1j]
    corners = centres[:, None] + direction[:, None] * side_m / 2 * np.array(
        [1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]
    )
    return shapely.polygons(np.stack([corners.real, corners.imag], axis=-1))


def segment_index(lines: np.ndarray) -> shapely.STRtree:
    """Return an index of the lines' straight segments."""
    xy, line = shapely.get_coordinates(lines, return_index=True)
    is_segment = (line[1:] == line[:-1]) & (xy[1:] != xy[:-1]).any(axis=1)
    return shapely.STRtree(shapely.linestrings(np.stack([xy[:-1], xy[1:]], axis=1)[is_segment]))
