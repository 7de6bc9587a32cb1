"""What a map shows, whether it becomes a picture or a page."""

from dataclasses import dataclass, field

import numpy as np
import shapely

from agentgen.reading import Town

COLOURS = {
    "barriers": "#b9dcf0",
    "built_up": "#a9a29b",
    "roads": "#f2c288",
    "before": "#5d646b",
    "after": "#1d2329",
    "outline": "#00a0a8",
}
MARGIN_MM = 2.0
LEAST_SYMBOL_MM = 0.05

Bounds = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class Scene:
    """Single polygons in true metres."""

    before: np.ndarray
    after: np.ndarray
    town: Town
    """Gives the roads and other barriers."""
    scale: int
    built_up: np.ndarray = field(default_factory=lambda: np.empty(0, object))

    @property
    def mm(self) -> float:
        """The ground length of a map millimetre."""
        return self.scale / 1000

    @property
    def bounds(self) -> Bounds:
        """The buildings' extent, with a margin."""
        shapes = np.concatenate([self.before, self.after])
        extent = shapely.total_bounds(shapes) if len(shapes) else np.zeros(4)
        west, south, east, north = extent + np.array([-1, -1, 1, 1]) * MARGIN_MM * self.mm
        return west, south, east, north

    def symbols(self, bounds: Bounds) -> dict[str, np.ndarray]:
        """The other barriers, then the roads, within these bounds, as polygons of their symbols' width."""
        barriers, is_road = self.town.barriers, self.town.is_road
        radius = np.maximum(barriers.width_mm, LEAST_SYMBOL_MM) / 2 * self.mm
        window = shapely.box(*bounds).buffer(radius.max(initial=0), join_style="mitre")
        inside = shapely.clip_by_rect(barriers.geometries, *window.bounds)
        symbols = shapely.buffer(inside, radius, quad_segs=3)
        shown = ~shapely.is_empty(symbols)
        return {
            "barriers": shapely.get_parts(symbols[shown & ~is_road]),
            "roads": shapely.get_parts(symbols[shown & is_road]),
        }


def square_round(polygons: np.ndarray, margin: float) -> Bounds:
    west, south, east, north = shapely.total_bounds(polygons)
    x, y, half = (west + east) / 2, (south + north) / 2, max(east - west, north - south) / 2 + margin
    return x - half, y - half, x + half, y + half


def rings(polygons: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return all the coordinates, the number in each closed ring, and the number of rings in each polygon."""
    outlines, owner = shapely.get_rings(shapely.orient_polygons(polygons), return_index=True)
    counts = np.bincount(owner, minlength=len(polygons))
    return shapely.get_coordinates(outlines), shapely.get_num_coordinates(outlines), counts
