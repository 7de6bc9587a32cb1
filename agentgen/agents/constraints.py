"""The constraints of a group agent. Its satisfaction is their weighted mean.

The first two ask for a legible map. The others ask that it still look like the town, and they count
only buildings that can be printed. A fault therefore always scores less than removing its building,
and removing it less than mending it.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

Measures = Mapping[str, np.ndarray]

ANY_FLAW = 0.8
"""Lost to the first unshaped building, so that shaping is a gain even where it uncovers conflicts."""
ANY_FAULT = 0.1
"""Lost to the first fault, however large the group, so that mending the last one is always worth a state."""
ANY_UNSHOWN = 0.2
"""Lost to the first few footprints left unshown, half of it to the first two, for the same reason."""


class Constraint(NamedTuple):
    weight: float
    score: Callable[[Measures], np.ndarray]
    """From the measures of some states to their scores, from 0 to 1."""


def _members(measures: Measures) -> np.ndarray:
    return (1 - measures["flaws"]) * (1 - ANY_FLAW * (measures["unshaped"] > 0))


def _gaps(measures: Measures) -> np.ndarray:
    return (1 - measures["severity"]) * (1 - ANY_FAULT * (measures["faults"] > 0))


def _distribution(measures: Measures) -> np.ndarray:
    return measures["shown"] * (1 - ANY_UNSHOWN * measures["unshown"] / (measures["unshown"] + 2))


def _measure(name: str) -> Callable[[Measures], np.ndarray]:
    return lambda measures: measures[name]


CONSTRAINTS = {
    "members": Constraint(15, _members),
    "gaps": Constraint(25, _gaps),
    "distribution": Constraint(22, _distribution),
    "density": Constraint(14, _measure("density_kept")),
    "large": Constraint(12, _measure("large_kept")),
    "presence": Constraint(6, _measure("kept")),
    "landmarks": Constraint(3, _measure("landmarks_kept")),
    "position": Constraint(2, _measure("position_kept")),
    "form": Constraint(3, _measure("form_kept")),
    "right_angles": Constraint(5, _measure("square")),
    "rows": Constraint(2, _measure("rows_kept")),
}
