"""Cut a town into partitions that do not affect each other, so that the map has no seams."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import shapely

from agentgen.reading.footprints import SIDES
from agentgen.spool import Spool
from agentgen.structure.neighbours import clusters
from agentgen.structure.network import OPEN_COUNTRY, Network

PARTITION_SIZE = 10_000

_LARGE_BLOCK = 2_000  # footprints; a smaller block stays whole, so that it can be judged built up
_LEAST_CELL_M = 25.0
_COVER_CELL_M = 1_000.0
_ROW = 2**32  # A grid cell is one integer: its column times this, plus its row.


@dataclass(frozen=True)
class Partition:
    rows: np.ndarray
    """The footprints to load."""
    blocks: np.ndarray | None = None
    """The blocks to draw, or None for all. A footprint across a road is drawn in part by each side."""
    near_blocks: np.ndarray | None = None
    near_fences: np.ndarray | None = None

    def part_of(self, network: Network) -> Network:
        """Return only what matters to this partition. Other blocks are None, so that the numbers hold."""
        if self.near_blocks is None:
            return network
        blocks = np.full(len(network.blocks), None)
        blocks[self.near_blocks] = network.blocks[self.near_blocks]
        return replace(network, blocks=blocks, fences=network.fences[self.near_fences])


def plan_partitions(footprints: Spool, network: Network, size: int, threads: int) -> list[Partition]:
    """Return partitions of about `size` footprints: whole blocks, or far-apart clusters in a large one."""
    if len(footprints) <= size:
        return [Partition(np.arange(len(footprints)))] if len(footprints) else []
    index = shapely.STRtree(network.blocks)
    rows, block, bounds = _locate(footprints, index, threads)
    counts = np.bincount(block - OPEN_COUNTRY)[block - OPEN_COUNTRY]
    is_large = (counts > size) & ((counts > _LARGE_BLOCK) | (block == OPEN_COUNTRY))
    parts = []
    large_rows, large_block = rows[is_large], block[is_large]
    for members in _split(large_block):
        inside, number = large_rows[members], large_block[members[:1]]
        cluster = _clusters(bounds[inside], network.independent_m)
        parts += [(inside[part], number) for part in _pack(cluster, bounds[inside, :2], size)]
    rows, block = rows[~is_large], block[~is_large]
    for part in _pack(block, bounds[rows, :2], size):
        parts.append((np.unique(rows[part]), np.unique(block[part])))
    # The largest go first, so that no worker is left with one of them at the end.
    parts.sort(key=lambda part: -len(part[0]))

    covers = [_cover(bounds[rows]) for rows, _ in parts]
    box, fence = network.fences_near(np.concatenate(covers) / network.metres_per_mm, network.tether_mm)
    fences = np.split(fence, np.searchsorted(box, np.cumsum([len(cover) for cover in covers[:-1]])))
    return [
        Partition(rows, blocks, np.unique(index.query(shapely.box(*cover.T))[1]), np.unique(near))
        for (rows, blocks), cover, near in zip(parts, covers, fences, strict=True)
    ]


def _cover(bounds: np.ndarray) -> np.ndarray:
    """Return a few boxes that together hold all of these."""
    cell = np.floor(bounds[:, :2] / _COVER_CELL_M).astype(np.int64) @ [_ROW, 1]
    order = np.argsort(cell)
    starts = np.unique(cell[order], return_index=True)[1]
    low, high = np.hsplit(bounds[order], 2)
    return np.hstack([np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)])


def _locate(footprints: Spool, index: shapely.STRtree, threads: int) -> list[np.ndarray]:
    """Return each pair of a footprint and a block that it may lie in, and the bounds of every footprint."""

    def locate_chunk(number: int, start: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        table = footprints.chunk(number)
        bounds = np.column_stack([table[side].to_numpy() for side in SIDES])
        boxes = shapely.STRtree(shapely.box(*bounds.T))
        nearby = np.unique(index.query(shapely.box(*_cover(bounds).T))[1])
        # Most footprints are well inside one block, and need not even be parsed.
        around, inner = boxes.query(index.geometries[nearby], "contains_properly")
        outer = np.flatnonzero(np.bincount(inner, minlength=len(table)) == 0)
        shapes = shapely.STRtree(shapely.from_wkb(table["polygon"].take(outer).to_numpy()))
        touched, touching = shapes.query(index.geometries[nearby], "intersects")
        outside = np.delete(outer, shapes.query(index.geometries[nearby], "contains_properly")[1])
        rows = np.concatenate([inner, outer[touching], outside])
        blocks = np.concatenate([nearby[around], nearby[touched], np.full(len(outside), OPEN_COUNTRY)])
        return start + rows, blocks, bounds

    with ThreadPoolExecutor(threads) as pool:  # GEOS lets go of the interpreter.
        found = list(pool.map(locate_chunk, itertools.count(), footprints.starts))
    return [np.concatenate(arrays) for arrays in zip(*found, strict=True)]


def _clusters(bounds: np.ndarray, apart_m: float) -> np.ndarray:
    """Label boxes so that those with different labels are more than this far apart."""
    corners = np.floor(bounds / max(apart_m * 1.01, _LEAST_CELL_M)).astype(np.int64)
    home = corners[:, 0] * _ROW + corners[:, 1]
    across, up = (corners[:, 2:] - corners[:, :2] + 1).T
    counts = across * up
    step = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    column, row = np.divmod(step, np.repeat(up, counts))
    cells = np.unique(np.repeat(home, counts) + column * _ROW + row)
    neighbours = cells[:, None] + [1, _ROW - 1, _ROW, _ROW + 1]
    found = np.searchsorted(cells, neighbours).clip(max=len(cells) - 1)
    cell, side = np.nonzero(cells[found] == neighbours)
    return clusters(cell, found[cell, side], np.ones(len(cells)), np.inf)[np.searchsorted(cells, home)]


def _pack(unit: np.ndarray, places: np.ndarray, size: int) -> list[np.ndarray]:
    """Share items among parts of about this size, keeping each unit whole and near units together."""
    if not len(unit):
        return []
    _, first, unit, counts = np.unique(unit, return_index=True, return_inverse=True, return_counts=True)
    order = np.argsort(z_order(places[first]), kind="stable")
    even_size = len(unit) / np.ceil(len(unit) / size)
    part = np.empty(len(order), np.int64)
    part[order] = (np.cumsum(counts[order]) - counts[order] / 2) // even_size
    return _split(part[unit])


def _split(labels: np.ndarray) -> list[np.ndarray]:
    """Return the positions of each distinct label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []


def z_order(places: np.ndarray) -> np.ndarray:
    """Return numbers that are close for places that are close: their rank along a Morton curve."""
    x, y = (np.floor(places / 256).astype(np.int64) + 2**23).T
    code = np.zeros(len(places), np.int64)
    for bit in range(24):
        code |= (x >> bit & 1) << 2 * bit | (y >> bit & 1) << 2 * bit + 1
    return code
