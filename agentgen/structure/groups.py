"""Groups: close structures of one block, bounded in size and independent of each other."""

import math
from dataclasses import dataclass, replace

import numpy as np
import shapely

from agentgen.compiled import kernel
from agentgen.geometry.points import squared
from agentgen.geometry.ragged import gather, offsets, ranges, to_polygons
from agentgen.structure.fragments import cut_footprints
from agentgen.structure.landmarks import mark_landmarks
from agentgen.structure.neighbours import clusters, neighbours, outline_bounds
from agentgen.structure.network import OPEN_COUNTRY, Network
from agentgen.structure.probes import place_probes
from agentgen.structure.site import GROUP, Site
from agentgen.structure.structures import MAX_FRAGMENTS, dissolve
from agentgen.structure.territories import fence_in
from agentgen.town import Footprints

MAX_STRUCTURES = 60
"""A building names the structures that it stands for in the bits of one integer."""
CLOSE = 4.0
"""Structures within this many gaps of each other belong together."""


@dataclass(frozen=True)
class Groups:
    table: np.ndarray
    sites: Site
    points: np.ndarray
    """The structures' outlines."""
    network: Network
    covered: np.ndarray
    """Footprints that are in no group because they lie inside a barrier."""

    def __len__(self) -> int:
        return len(self.table)

    def take(self, indices: np.ndarray | slice) -> "Groups":
        return replace(self, table=self.table[indices].copy(), covered=self.covered[:0])

    @property
    def sizes(self) -> np.ndarray:
        """The number of structures in each group."""
        return self.table["end_structure"] - self.table["first_structure"]

    @property
    def structures(self) -> np.ndarray:
        """The structures of these groups, one group after another."""
        return self.sites.structures[ranges(self.table["first_structure"], self.table["end_structure"])]

    @property
    def centres(self) -> np.ndarray:
        """The x and y of each group, in metres."""
        mean = np.add.reduceat(self.structures["home"], offsets(self.sizes)[:-1]) / self.sizes
        return np.c_[mean.real, mean.imag] * self.network.metres_per_mm

    def polygons(self, group: int) -> np.ndarray:
        """The structures of one group, in metres."""
        structures = self.take(np.array([group])).structures
        return to_polygons(
            gather(self.points, structures["start"], structures["stop"]), self.network.metres_per_mm
        )


def find_groups(footprints: Footprints, network: Network, *, blocks: np.ndarray | None = None) -> Groups:
    """Cut, dissolve and group the footprints, and give each group its territory.

    With `blocks`, only the groups of those blocks are made.
    """
    limits = network.limits
    fragments, covered = cut_footprints(footprints.polygons, network, blocks)
    source = fragments.table["footprint"]
    structures, points, owner = dissolve(
        fragments, footprints.importance[source], footprints.kind[source], network.metres_per_mm
    )
    block = np.empty(len(structures), np.int64)
    block[owner] = fragments.block
    probes, fragment = place_probes(fragments, 1.25 * math.sqrt(limits.area))
    probes["structure"], probes["importance"] = owner[fragment], footprints.importance[probes["footprint"]]
    probes["feature"] = footprints.feature[probes["footprint"]]
    # Footprints may overlap, so their probes share out the structure's area rather than add up their own.
    probes["area"] *= (structures["area"] / np.bincount(probes["structure"], probes["area"]))[
        probes["structure"]
    ]
    probes = probes[np.argsort(probes["structure"], kind="stable")]
    first_probe = offsets(np.bincount(probes["structure"]))

    bounds = outline_bounds(gather(points, structures["start"], structures["stop"]))
    i, j = neighbours(bounds, block, CLOSE * limits.gap)
    gaps = _gaps(probes, first_probe, i, j).round(2)
    links = np.argsort(gaps, kind="stable")[: np.count_nonzero(gaps < CLOSE * limits.gap)]
    # A long terrace fills much of a group, but a pile of points on one spot does not.
    fragment_count = np.minimum(np.bincount(owner), structures["area"] * network.metres_per_mm**2 / 10)
    size = np.maximum(1, fragment_count * MAX_STRUCTURES / (3 * MAX_FRAGMENTS))
    group = clusters(i[links], j[links], size, MAX_STRUCTURES)

    order = np.argsort(group, kind="stable")
    table, structures, probes = _in_order(group[order], structures[order], probes, first_probe, order)
    table["block"][group] = block
    sites = Site(structures, probes, fence_in(table, probes, network), limits)
    _set_densities(table, sites, network)
    mark_landmarks(sites, table)
    return Groups(table, sites, points, network, covered)


def _set_densities(table: np.ndarray, sites: Site, network: Network) -> None:
    """Set each group's built area over its block's, and over the room that the barriers leave in it."""
    group = np.repeat(np.arange(len(table)), table["end_fence"] - table["first_fence"])
    clearance = np.zeros(len(table))
    np.maximum.at(clearance, group, sites.fences["clearance"])
    inside = table["block"] != OPEN_COUNTRY
    area = np.add.reduceat(sites.structures["area"], table["first_structure"])[inside]
    blocks, clearance = network.blocks[table["block"][inside]], clearance[inside]
    ground = shapely.area(blocks) / network.metres_per_mm**2
    room = ground - clearance * (shapely.length(blocks) / network.metres_per_mm - 4 * clearance)
    table["built"][inside], table["density"][inside] = (
        area / ground,
        area / np.maximum(room, sites.limits.area),
    )


def _in_order(
    group: np.ndarray, structures: np.ndarray, probes: np.ndarray, first_probe: np.ndarray, order: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Lay the structures and their probes out group by group, and number both within their group."""
    counts = np.diff(first_probe)[order]
    probes, probe_at = probes[ranges(first_probe[order], first_probe[order + 1])], offsets(counts)
    first = offsets(np.bincount(group))
    table = np.zeros(len(first) - 1, GROUP)
    table["first_structure"], table["end_structure"] = first[:-1], first[1:]
    table["first_probe"], table["end_probe"] = probe_at[first[:-1]], probe_at[first[1:]]
    structures["first_probe"] = probe_at[:-1] - table["first_probe"][group]
    structures["end_probe"] = structures["first_probe"] + counts
    probes["structure"] = np.repeat(np.arange(len(group)) - first[group], counts)
    return table, structures, probes


@kernel
def _gaps(probes: np.ndarray, first: np.ndarray, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """Roughly the distance between each pair of structures, taking their probes for squares."""
    gaps = np.empty(len(i), np.float64)
    for k in range(len(i)):
        least = size = math.inf
        for p in probes[first[i[k]] : first[i[k] + 1]]:
            for q in probes[first[j[k]] : first[j[k] + 1]]:
                if squared(p.at - q.at) < least:
                    least, size = squared(p.at - q.at), (p.area + q.area) / 2
        gaps[k] = math.sqrt(least) - math.sqrt(size)
    return gaps
