"""The cleaned input of the generaliser: plain arrays, in true metres."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Footprints:
    """Valid, single, two-dimensional polygons. They may touch, overlap or repeat."""

    polygons: np.ndarray
    importance: np.ndarray
    """A positive weight each: 1 is ordinary, and infinity means "never remove"."""
    kind: np.ndarray
    """An integer each. Footprints of different kinds are never merged."""
    feature: np.ndarray
    """An integer each, which the parts of one input feature share."""

    def __len__(self) -> int:
        return len(self.polygons)


@dataclass(frozen=True)
class Barriers:
    """Roads, rivers, railways and lakes: valid, single, two-dimensional lines or polygons."""

    geometries: np.ndarray
    width_mm: np.ndarray
    """The width of each symbol, centred on the line or on the polygon's outline."""
    gap_mm: np.ndarray
    """The space to leave between each symbol and a building."""
