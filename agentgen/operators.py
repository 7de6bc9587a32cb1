"""The building operators and legibility measures, on single shapely polygons.

Sizes are in the polygon's own units, which must be those of a plane. For example, 100 m² and 5 m are
the default area and detail at 1:25,000.
"""

import numpy as np
import shapely
from shapely import Polygon

from agentgen.agents.shaping import enlarged, shaped, widened
from agentgen.agents.shaping import rectangle as rectangle_of
from agentgen.compiled import kernel
from agentgen.geometry.boxes import box_outline
from agentgen.geometry.fences import crowding
from agentgen.geometry.outline import (
    Outline,
    area_and_centre,
    as_outline,
    bounds_of,
    extend,
    finest_detail,
    no_points,
    smallest_rectangle,
)
from agentgen.geometry.overlay import enclosed, polygons_of
from agentgen.geometry.points import length
from agentgen.geometry.ragged import Outlines, from_polygons, to_polygons
from agentgen.geometry.squaring import squared_up
from agentgen.structure.site import Limits

__all__ = ["area_width_detail", "distance", "enlarge", "rectangle", "simplify", "square", "widen"]


def enlarge(polygon: Polygon, *, area: float) -> Polygon:
    """Scale about the centre to at least this area."""
    return _polygon(enlarged(_outline(polygon), area))


def widen(polygon: Polygon, *, width: float) -> Polygon:
    """Stretch across the long axis to at least this width."""
    return _polygon(widened(_outline(polygon), width))


def rectangle(polygon: Polygon, *, area: float = 0, width: float = 0) -> Polygon:
    """The rectangle with the same centre, orientation, elongation and area, grown to these minimums."""
    return _polygon(box_outline(rectangle_of(_outline(polygon), Limits(area, width, 0, 0, 0))))


def square(polygon: Polygon, *, tolerance: float) -> Polygon:
    """Make nearly right angles exact, moving no wall's end by more than `tolerance`."""
    parts = polygons_of(enclosed(squared_up(_outline(polygon), tolerance, False)), 0.0)
    return max(map(_polygon, parts), key=shapely.area, default=polygon)


def simplify(polygon: Polygon, *, detail: float) -> Polygon | shapely.MultiPolygon:
    """Remove or exaggerate every edge, neck and notch under `detail`, keeping courtyards and right angles.

    A neck that cannot be widened is cut, which gives several parts.
    """
    # The agent's tolerances are set for a detail of about a fifth of its unit.
    unit, limits = 5 * detail, Limits(0.04, 0.2, 0.2, 0.2, 0.5)
    parts = to_polygons(Outlines(*_simplified(_outline(polygon, unit), limits)), unit)
    return parts[0] if len(parts) == 1 else shapely.MultiPolygon(list(parts))


def area_width_detail(polygons: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each polygon's area, the width of its least bounding rectangle, and its finest edge, neck or notch."""
    area, width, detail = _area_width_detail(from_polygons(np.asarray(polygons), 1))
    return area, width, detail


def distance(polygons: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The gap between each polygon and its counterpart: 0 if they touch or overlap."""
    return _distance(from_polygons(np.asarray(polygons), 1), from_polygons(np.asarray(others), 1))


def _outline(polygon: Polygon, unit: float = 1) -> Outline:
    if not isinstance(polygon, Polygon) or polygon.is_empty or not polygon.is_valid:
        raise ValueError("An operator needs one valid polygon that is not empty.")
    return from_polygons(np.array([shapely.remove_repeated_points(polygon)]), unit).points


def _polygon(outline: Outline) -> Polygon:
    return to_polygons(Outlines(outline, np.array([0, len(outline)])), 1)[0]


@kernel
def _simplified(outline: Outline, limits: Limits) -> tuple[np.ndarray, np.ndarray]:
    points, first = no_points(), [0]
    for part in shaped(outline, limits)[0]:
        extend(points, part)
        first.append(len(points))
    return as_outline(points), np.array(first)


@kernel
def _area_width_detail(outlines: Outlines) -> np.ndarray:
    points, first = outlines
    table = np.empty((3, len(first) - 1), np.float64)
    for i in range(len(first) - 1):
        outline = points[first[i] : first[i + 1]]
        table[0, i], table[1, i] = area_and_centre(outline)[0], smallest_rectangle(outline)[2]
        table[2, i] = finest_detail(outline)
    return table


@kernel
def _distance(ones: Outlines, others: Outlines) -> np.ndarray:
    gaps = np.empty(len(ones.first) - 1, np.float64)
    for i in range(len(gaps)):
        one, other = (
            ones.points[ones.first[i] : ones.first[i + 1]],
            others.points[others.first[i] : others.first[i + 1]],
        )
        ample = 2 * length(one[0] - other[0]) + 1
        gaps[i] = ample - crowding(one, bounds_of(one), other, ample)
    return gaps
