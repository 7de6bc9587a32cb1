"""A house style for agentgen: small houses beside a road stand parallel to it."""

import numpy as np
import shapely
from shapely.affinity import rotate

from agentgen.extension import Constraint, Group, action, measure

BESIDE_MM = 0.6
TOLERANCE_DEGREES = 3


@measure
def askew(group: Group) -> float:
    """The share of the buildings that are houses at an angle to the road beside them."""
    return np.count_nonzero(_turns(group)) / max(1, len(group.buildings))


@action("askew", "faults")
def turn(group: Group) -> list[shapely.Polygon]:
    """Turn houses to face the road."""
    return [rotate(*pair) for pair in zip(group.buildings, _turns(group), strict=True)]


frontage = Constraint(weight=10, score=lambda measures: 1 - measures["askew"])


def _turns(group: Group) -> np.ndarray:
    """The degrees by which each building must turn; 0 for those that may stay."""
    roads = group.fences[group.clearances > group.limits.gap]  # The others divide it from other groups.
    house, road = shapely.STRtree(roads).query_nearest(group.buildings, BESIDE_MM, all_matches=False)
    turns = np.zeros(len(group.buildings))
    turns[house] = (_bearings(roads[road]) - _bearings(group.buildings[house]) + 45) % 90 - 45
    is_house = shapely.area(group.buildings) < 2 * group.limits.area
    return np.where(is_house & (abs(turns) > TOLERANCE_DEGREES), turns, 0)


def _bearings(shapes: np.ndarray) -> np.ndarray:
    """The direction of each shape's first segment, in degrees."""
    xy, owner = shapely.get_coordinates(shapes, return_index=True)
    first = np.searchsorted(owner, np.arange(len(shapes)))
    return np.angle((xy[first + 1] - xy[first]) @ [1, 1j], deg=True)
