"""The structures that a map reader steers by: those alone, on corners, and at the ends of rows."""

import numpy as np

from agentgen.compiled import helper, kernel
from agentgen.geometry.points import NOWHERE, cross, foot, squared, unit
from agentgen.structure.rows import Post, find_rows, longest_step
from agentgen.structure.site import SOLID, Site, site_of


@kernel
def mark_landmarks(sites: Site, groups: np.ndarray) -> None:
    """Set each structure's `landmark` and `next_in_row`."""
    for group in groups:
        site = site_of(sites, group)
        structures, limits = site.structures, site.limits
        for structure in structures:
            structure.landmark = len(structures) == 1 or _on_corner(site, structure.home)
        if len(structures) > 2:
            posts = [
                Post(s.home if s.area < SOLID * limits.area else NOWHERE, s.axis, s.kind) for s in structures
            ]
            for row in find_rows(posts, longest_step(limits)):
                for k in range(len(row) - 1):
                    structures[row[k]].next_in_row = row[k + 1]
                if len(row) > 3:
                    structures[row[0]].landmark = structures[row[-1]].landmark = 1


@helper
def _on_corner(site: Site, p: complex) -> bool:
    """Whether barriers that run in clearly different directions both pass close by."""
    first = 0j
    for fence in site.fences:
        close = squared(p - foot(p, fence.a, fence.b)) < (fence.clearance + site.limits.width) ** 2
        if close and fence.clearance > site.limits.gap / 2:
            if abs(cross(first, unit(fence.b - fence.a))) > 0.7:
                return True
            first = first if first else unit(fence.b - fence.a)
    return False
