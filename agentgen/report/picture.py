"""Draw a scene with Matplotlib: before and after, or at its true size for printing."""

from os import PathLike
from os.path import basename, splitext
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.path import Path
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from agentgen.errors import InputError
from agentgen.report.scene import COLOURS, Bounds, Scene, rings

DPI = 600
LONGEST_MM = {".png": 600, ".svg": 5_000, ".pdf": 5_000}
"""A PNG of this size takes 800 MB to draw, and a PDF page may have 200 inches."""

_MM_AN_INCH = 25.4
_POLYGONS_A_PATH = 500  # One path for each is slow, and one for all overflows the rasteriser.


def before_and_after(scene: Scene, figure: Figure, bounds: Bounds | None = None) -> Figure:
    """Return the source and the result side by side, on axes that pan and zoom together."""
    bounds = bounds or scene.bounds
    west, south, east, north = bounds
    figure.set_size_inches(12, np.clip(6 * (north - south) / (east - west), 2, 10) + 0.4)
    figure.set_layout_engine("constrained")
    left, right = figure.subplots(1, 2, sharex=True, sharey=True)
    draw_before(left, scene, bounds)
    draw_after(right, scene, bounds)
    left.set_title("Source")
    right.set_title(f"Generalised for 1:{scene.scale:,}")
    add_scale_bar(left)
    return figure


def sheet_size_mm(scene: Scene, path: PathLike[str]) -> np.ndarray:
    """Return the scene's width and height at its scale, if a file of this name can hold it."""
    extension = splitext(path)[1].lower()
    if extension not in LONGEST_MM:
        raise InputError(f"The name of the picture {basename(path)} must end in .png, .svg or .pdf.")
    west, south, east, north = scene.bounds
    size_mm = np.array([east - west, north - south]) / scene.mm
    if size_mm.max() > LONGEST_MM[extension]:
        limits = ", ".join(f"{limit:,} mm for {name}" for name, limit in LONGEST_MM.items())
        raise InputError(
            f"At 1:{scene.scale:,} the picture would be {size_mm.max():,.0f} mm long; the limit is {limits}."
        )
    return size_mm


def save_at_true_scale(scene: Scene, path: PathLike[str]) -> None:
    """Write the result so that, printed at 100%, it has the scene's scale."""
    figure = Figure(figsize=tuple(sheet_size_mm(scene, path) / _MM_AN_INCH))
    draw_after(figure.add_axes((0, 0, 1, 1), frameon=False), scene, scene.bounds)
    figure.savefig(path, dpi=DPI)


def draw_before(axes: Axes, scene: Scene, bounds: Bounds) -> None:
    _draw_ground(axes, scene, bounds)
    paint(axes, scene.before, facecolor=COLOURS["before"], edgecolor="white", linewidth=0.15)


def draw_after(axes: Axes, scene: Scene, bounds: Bounds) -> None:
    _draw_ground(axes, scene, bounds)
    paint(axes, scene.built_up, facecolor=COLOURS["built_up"], zorder=0)
    paint(axes, scene.after, facecolor=COLOURS["after"])


def paint(axes: Axes, polygons: np.ndarray, **style: Any) -> None:
    """Add those of the polygons that lie in the axes' view."""
    (west, east), (south, north) = axes.get_xlim(), axes.get_ylim()
    polygons = polygons[shapely.intersects(shapely.box(west, south, east, north), polygons)]
    starts = range(0, len(polygons), _POLYGONS_A_PATH)
    paths = [_path(polygons[start : start + _POLYGONS_A_PATH]) for start in starts]
    axes.add_collection(PathCollection(paths, **{"linewidth": 0, "snap": False} | style), autolim=False)


def add_scale_bar(axes: Axes) -> None:
    west, east = axes.get_xlim()
    metres = 10 ** int(np.log10((east - west) / 3))
    bar = AnchoredSizeBar(axes.transData, metres, f"{metres:,} m", "lower left", pad=0.4, sep=3)
    bar.patch.set_linewidth(0)
    axes.add_artist(bar)


def _draw_ground(axes: Axes, scene: Scene, bounds: Bounds) -> None:
    axes.set(xlim=bounds[::2], ylim=bounds[1::2], xticks=[], yticks=[], aspect="equal")
    axes.spines[:].set_color("#c5cad0")
    for name, symbols in scene.symbols(bounds).items():
        paint(axes, symbols, facecolor=COLOURS[name], gid=name)


def _path(polygons: np.ndarray) -> Path:
    xy, sizes, _ = rings(polygons)
    codes, ends = np.full(len(xy), Path.LINETO), np.cumsum(sizes)
    codes[ends - sizes], codes[ends - 1] = Path.MOVETO, Path.CLOSEPOLY
    return Path(xy, codes)
