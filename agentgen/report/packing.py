"""Put a page's data in the compact form that `templates/shapes.js` reads."""

import base64
import gzip
from typing import Any

import msgspec
import numpy as np

from agentgen.report.scene import Scene, rings

UNIT_MM = 0.002
"""Coordinates are rounded to this length on the map, a hundredth of the finest legible detail."""


def pack_shapes(layers: dict[str, np.ndarray], scene: Scene) -> dict[str, dict[str, Any]]:
    """Return each layer's polygons as whole steps from point to point, from the scene's lower left."""
    origin, unit = scene.bounds[:2], UNIT_MM * scene.mm
    packed = {}
    for name, polygons in layers.items():
        xy, ring_sizes, ring_counts = rings(polygons)
        unclosed = np.delete(xy, np.cumsum(ring_sizes) - 1, axis=0)
        steps = np.diff(np.rint((unclosed - origin) / unit).astype(int), axis=0, prepend=0)
        packed[name] = {"unit": unit, "steps": steps.ravel(), "points": ring_sizes - 1, "rings": ring_counts}
    return packed


def pack(data: dict[str, Any]) -> str:
    """Return gzipped JSON in base 64, in which no text of the user's can end the script element."""
    document = msgspec.json.encode(data, enc_hook=lambda array: array.tolist())
    return base64.b64encode(gzip.compress(document, compresslevel=6, mtime=0)).decode()
