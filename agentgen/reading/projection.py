"""Work out what the coordinates mean, and find a plane in which they are true metres."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import shapely
from pyproj import CRS, Geod, Transformer
from pyproj.exceptions import CRSError

from agentgen.errors import InputError

SCALE_TOLERANCE = 0.005
"""How far a working CRS may be from true scale: 0.001 mm on a gap of 0.2 mm."""

_LON_LAT = CRS("OGC:CRS84")
_LARGEST_IN_DEGREES = 0.05  # a building of 5 km if these are degrees, and of 5 cm if they are metres


@dataclass(frozen=True)
class Projection:
    """The way from the input's coordinates to true metres, and back."""

    crs: CRS | None
    """The CRS of the input, and so of the output. None if unknown: then coordinates are taken as metres."""
    working: CRS | None
    """The projected CRS in which the work is done, after its unit has been turned into metres."""

    def to_metres(self, geometries: np.ndarray, crs: CRS | None = None) -> np.ndarray:
        """Return geometries of the input's CRS, or of another, in true metres."""
        if self._is_in_metres(crs or self.crs):
            return geometries
        return shapely.transform(geometries, lambda xy: self.points_to_metres(xy, crs))

    def points_to_metres(self, xy: np.ndarray, crs: CRS | None = None) -> np.ndarray:
        return convert_points(xy, crs or self.crs, self.working) * self._unit_m

    def to_input(self, geometries: np.ndarray) -> np.ndarray:
        """Return geometries in true metres in the input's CRS."""
        if self._is_in_metres(self.crs):
            return geometries
        moved = shapely.transform(
            geometries, lambda xy: convert_points(xy / self._unit_m, self.working, self.crs)
        )
        return _unwrapped(moved) if self.crs and self.crs.is_geographic else moved

    @property
    def _unit_m(self) -> float:
        return self.working.axis_info[0].unit_conversion_factor if self.working else 1.0

    def _is_in_metres(self, crs: CRS | None) -> bool:
        return self.working is None or (self._unit_m == 1 and crs == self.working)


def _unwrapped(geometries: np.ndarray) -> np.ndarray:
    """Let a shape that lies on the antimeridian run past 180 degrees rather than round the world."""
    west, _, east, _ = shapely.bounds(geometries).T
    torn = east - west > 180
    geometries[torn] = shapely.transform(geometries[torn], lambda xy: xy + (xy[:, :1] < 0) * [360, 0])
    return geometries


@lru_cache(maxsize=32)
def _transformer(source: CRS, target: CRS) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)


def parse_crs(definition: Any) -> CRS | None:
    try:
        crs = None if definition is None else CRS.from_user_input(definition)
    except CRSError:
        raise InputError(f"'{definition}' is not a known CRS. Write it like EPSG:4326.") from None
    if crs and not (crs.is_projected or crs.is_geographic):
        raise InputError(f"{crs.name} is neither a projected nor a geographic CRS.")
    return crs


def layer_crs(label: str, declared: CRS | None, given: CRS | None, bounds: np.ndarray) -> CRS | None:
    """Return the CRS of a layer whose features have these bounds; None if it can only be assumed."""
    bounds = bounds[np.isfinite(bounds).all(axis=1)]
    if not len(bounds):
        return declared or given
    x, y = np.median(np.abs(bounds[:, :2]), axis=0)
    size = np.median((bounds[:, 2:] - bounds[:, :2]).max(axis=1))
    on_globe = x <= 360 and y <= 90
    could_be_degrees = on_globe and size < _LARGEST_IN_DEGREES

    def fits(crs: CRS) -> bool:
        return on_globe if crs.is_geographic else not (could_be_degrees and size > 0)

    for crs in (declared, given):
        if crs and fits(crs):
            return crs
    if wrong := given or declared:
        problem = "are not longitudes and latitudes" if wrong.is_geographic else "look like degrees"
        raise InputError(
            f"The coordinates of {label} {problem}, so its CRS cannot be {wrong.name}. "
            "Give the right one with --crs."
        )
    if could_be_degrees:
        raise InputError(
            f"There is no CRS for {label}, and its coordinates could be degrees. "
            "Give one with --crs, such as --crs EPSG:4326."
        )
    return None


def convert_points(points: np.ndarray, source: CRS | None, target: CRS | None) -> np.ndarray:
    if source is None or target is None or source == target:
        return points
    return np.column_stack(_transformer(source, target).transform(*points.T))


def choose_projection(crs: CRS | None, corners: np.ndarray, working: CRS | None) -> Projection:
    """Return the input's own plane if it is true to scale at the buildings, or else one that is."""
    if working and not working.is_projected:
        raise InputError(f"The working CRS must be a projected one, and {working.name} is not.")
    if crs is None or working:
        return Projection(crs, working if crs else None)
    rows = _outline_rows(corners)
    places = convert_points(corners[rows], crs, _LON_LAT)
    on_earth = np.isfinite(places).all(axis=1) & (np.abs(places[:, 1]) <= 90)
    rows, places = rows[on_earth], places[on_earth]
    if not len(rows):
        return Projection(crs, crs if crs.is_projected else CRS("EPSG:32631"))
    # A national grid stays in use in spite of a stray feature, which is then drawn in the grid's metres.
    if crs.is_projected and np.quantile(_scale_error(crs, places), 0.95) <= SCALE_TOLERANCE:
        return Projection(crs, crs)
    for candidate in _local_planes(places):
        if _scale_error(candidate, places).max() <= SCALE_TOLERANCE:
            return Projection(crs, candidate)
    east = _east_of(places[:, 0], np.median(places[:, 0]))
    west_end, east_end = (
        f"row {rows[index]} at longitude {places[index, 0]:.1f}" for index in (east.argmin(), east.argmax())
    )
    raise InputError(
        f"The buildings spread too far for one projection, from {west_end} to {east_end}. Split them into "
        "parts under 1,500 km from west to east, or name a projection to trust with --working-crs."
    )


def _outline_rows(corners: np.ndarray) -> np.ndarray:
    """Return the rows of the outermost corners and of a spread between them, whatever the rows' order."""
    rows = np.flatnonzero(np.isfinite(corners).all(axis=1))
    ranks = np.linspace(0, len(rows) - 1, min(len(rows), 200)).astype(int)
    return np.unique([rows[np.argsort(corners[rows, axis])[ranks]] for axis in (0, 1)])


def _east_of(longitudes: np.ndarray, origin: float) -> np.ndarray:
    return (longitudes - origin + 180) % 360 - 180


def _local_planes(places: np.ndarray) -> Iterator[CRS]:
    """Yield the UTM zone, then planes for a wider and for a polar extent."""
    east = _east_of(places[:, 0], places[0, 0])
    longitude = float(_east_of(places[0, 0] + (east.min() + east.max()) / 2, 0))
    north = places[:, 1].mean() >= 0
    yield CRS.from_epsg((32601 if north else 32701) + int((longitude + 180) // 6) % 60)
    yield CRS(proj="tmerc", lon_0=round(longitude, 1), k_0=0.9955, datum="WGS84")
    yield CRS(proj="stere", lat_0=90 if north else -90, k_0=0.9955, datum="WGS84")


def _scale_error(crs: CRS, places: np.ndarray) -> np.ndarray:
    """Return the worst relative error of a short step on the ground, in four directions, at each place."""
    step_m = 100.0
    starts = np.repeat(places, 4, axis=0)
    azimuths = np.tile([0.0, 45, 90, 135], len(places))
    ends = Geod(ellps="WGS84").fwd(starts[:, 0], starts[:, 1], azimuths, np.full(len(starts), step_m))[:2]
    with np.errstate(invalid="ignore"):
        steps = convert_points(np.column_stack(ends), _LON_LAT, crs) - convert_points(starts, _LON_LAT, crs)
    lengths_m = np.hypot(*steps.T) * crs.axis_info[0].unit_conversion_factor
    return np.nan_to_num(np.abs(lengths_m / step_m - 1), nan=1, posinf=1).reshape(-1, 4).max(axis=1)
