"""Structures: the fragments of one block and kind that touch, dissolved into one outline."""

import numpy as np

from agentgen.compiled import helper, kernel
from agentgen.geometry.boxes import Box, box_outline, form_of
from agentgen.geometry.fences import crowding
from agentgen.geometry.outline import (
    Outline,
    area_and_centre,
    as_outline,
    bounds_of,
    extend,
    no_points,
    perimeter,
    wall_direction,
)
from agentgen.geometry.overlay import add_buffer, enclosed, polygons_of, tidied
from agentgen.geometry.ragged import Outlines, offsets
from agentgen.structure.fragments import Fragments
from agentgen.structure.neighbours import clusters, neighbours, outline_bounds
from agentgen.structure.site import STRUCTURE

TOUCH_M = 0.05
"""Walls this close were meant to be shared."""
SURVEY_M = 0.15
"""Corners that stand out less than this are noise."""
PIXEL_M = 2.5
PILE_M = 1.0
MAX_FRAGMENTS = 500
"""A longer terrace is drawn in several parts, which bounds the work on any one group."""


def dissolve(
    fragments: Fragments, importance: np.ndarray, kind: np.ndarray, metres_per_mm: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The structures, their outlines' points, and the structure of each fragment."""
    outlines, table, block = fragments
    bounds = outline_bounds(outlines)
    distinct, twin = _distinct(bounds * metres_per_mm, table["inside"] * metres_per_mm, kind, block)
    i, j = neighbours(bounds[distinct], block[distinct], TOUCH_M / metres_per_mm)
    one, other = distinct[i], distinct[j]
    joined = (kind[one] == kind[other]) & _touching(outlines, one, other, TOUCH_M / metres_per_mm)
    cluster = clusters(i[joined], j[joined], np.ones(len(distinct)), MAX_FRAGMENTS)
    owner = cluster[twin]
    order = distinct[np.argsort(cluster, kind="stable")]
    first = offsets(np.bincount(cluster))

    structures = np.zeros(len(first) - 1, STRUCTURE)
    points = _dissolve(outlines, order, first, structures, 1 / metres_per_mm)
    leader = order[first[:-1]]
    house = (np.diff(first) == 1) & ~np.isnan(table["home"][leader])
    structures["home"][house] = table["home"][leader[house]]
    structures["kind"], structures["next_in_row"] = kind[leader], -1
    np.maximum.at(structures["importance"], owner, importance)
    return structures, points, owner


def _distinct(
    bounds_m: np.ndarray, inside_m: np.ndarray, *labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The first of each pile of fragments that lie on top of each other, and the pile of every fragment.

    Address points in a tower block come in thousands, and the pairs among them would come in millions.
    """
    key = np.zeros(len(bounds_m), np.int64)
    for column in (*bounds_m.T / PILE_M, inside_m.real / PILE_M, inside_m.imag / PILE_M, *labels):
        key = key * 0x5851F42D4C957F2D + np.floor(column).astype(np.int64)
    _, first, pile = np.unique(key, return_index=True, return_inverse=True)
    distinct = np.sort(first)
    return distinct, np.searchsorted(distinct, first)[pile]


@kernel
def _touching(outlines: Outlines, i: np.ndarray, j: np.ndarray, tolerance: float) -> np.ndarray:
    points, first = outlines
    touching = np.empty(len(i), np.bool_)
    for k in range(len(i)):
        one, other = points[first[i[k]] : first[i[k] + 1]], points[first[j[k]] : first[j[k] + 1]]
        touching[k] = crowding(one, bounds_of(one), other, tolerance) > 0
    return touching


@kernel
def _dissolve(
    outlines: Outlines, order: np.ndarray, first: np.ndarray, structures: np.ndarray, metre: float
) -> np.ndarray:
    points, rings = no_points(), no_points()
    for s in range(len(structures)):
        outline = outlines.points[outlines.first[order[first[s]]] : outlines.first[order[first[s]] + 1]]
        if first[s + 1] - first[s] > 1:
            rings.clear()
            for f in order[first[s] : first[s + 1]]:
                add_buffer(
                    rings, outlines.points[outlines.first[f] : outlines.first[f + 1]], 0.6 * TOUCH_M * metre
                )
            outline = enclosed(as_outline(rings))
        outline = _cleaned(outline, outlines.points[outlines.first[order[first[s]]]], metre)
        structure = structures[s]
        structure.start, structure.stop = len(points), len(points) + len(outline)
        structure.area, structure.home = area_and_centre(outline)
        form = form_of(outline, structure.area)
        structure.axis, structure.squareness, structure.elongation, structure.convexity = form
        extend(points, outline)
    return as_outline(points)


@helper
def _cleaned(region: Outline, somewhere: complex, metre: float) -> Outline:
    """The largest polygon without noise or the staircase of a traced raster; a speck if nothing is left."""
    tolerance = SURVEY_M * metre
    if len(region) > 24:
        step = perimeter(region) / len(region)
        if step < PIXEL_M * metre and wall_direction(region)[1] > 0.999:
            tolerance = max(tolerance, step)
    parts = polygons_of(tidied(region, tolerance), (SURVEY_M * metre) ** 2)
    parts = parts if len(parts) else polygons_of(region, 0.0)
    if len(parts) == 0:
        return box_outline(Box(somewhere, 1 + 0j, complex(tolerance, tolerance)))
    largest = parts[0]
    for part in parts[1:]:
        if area_and_centre(part)[0] > area_and_centre(largest)[0]:
            largest = part
    return largest
