"""Probes: one point in each house, and a lattice of them in each larger footprint."""

import math

import numpy as np

from agentgen.compiled import helper, kernel
from agentgen.geometry.outline import Outline, as_outline, extent, is_wall, no_points, wall_direction, winding
from agentgen.geometry.points import length, squared, unit
from agentgen.geometry.ragged import Outlines
from agentgen.structure.fragments import Fragments
from agentgen.structure.site import PROBE


def place_probes(fragments: Fragments, pitch: float) -> tuple[np.ndarray, np.ndarray]:
    """The probes, and the fragment of each."""
    table = fragments.table
    counts = np.empty(len(table), np.int64)
    points = _scatter(fragments.outlines, table["inside"].copy(), pitch, counts)
    fragment = np.repeat(np.arange(len(table)), counts)
    probes = np.zeros(len(points), PROBE)
    probes["at"], probes["area"] = points, (table["area"] / counts)[fragment]
    probes["count"], probes["footprint"] = np.diff(fragment, prepend=-1), table["footprint"][fragment]
    return probes, fragment


@kernel
def _scatter(outlines: Outlines, inside: np.ndarray, pitch: float, counts: np.ndarray) -> np.ndarray:
    points = no_points()
    for f in range(len(inside)):
        outline, start = outlines.points[outlines.first[f] : outlines.first[f + 1]], len(points)
        points.append(inside[f])
        for corner in outline:
            if squared(corner - inside[f]) > pitch * pitch:
                _add_lattice(points, outline, inside[f], pitch)
                _add_rim(points, start, outline, pitch)
                break
        counts[f] = len(points) - start
    return as_outline(points)


@helper
def _add_lattice(points: list[complex], outline: Outline, inside: complex, pitch: float) -> None:
    axis = wall_direction(outline)[0]
    low, high = extent(outline, inside, axis)
    columns, rows = math.ceil((high - low).real / pitch), math.ceil((high - low).imag / pitch)
    for column in range(columns):
        for row in range(rows):
            p = low + complex(
                (high - low).real * (column + 0.5) / columns, (high - low).imag * (row + 0.5) / rows
            )
            if squared(p) > pitch * pitch / 16 and winding(outline, inside + axis * p):
                points.append(inside + axis * p)


@helper
def _add_rim(points: list[complex], start: int, outline: Outline, pitch: float) -> None:
    """Add probes along the walls of wings so thin that the lattice missed them."""
    nearest = start
    for k in range(len(outline) - 2):
        if is_wall(outline, k):
            wall = outline[k + 1] - outline[k]
            steps = math.ceil(length(wall) / pitch)
            for step in range(steps):
                p = outline[k] + wall * ((step + 0.5) / steps) + 1e-6j * unit(wall)
                if squared(points[nearest] - p) > pitch * pitch:
                    for other in range(start, len(points)):
                        if squared(points[other] - p) < squared(points[nearest] - p):
                            nearest = other
                    if squared(points[nearest] - p) > pitch * pitch:
                        points.append(p)
