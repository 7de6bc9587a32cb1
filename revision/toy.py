"""A problem with no geometry, to show and test the package: turn a dial to zero in steps of set sizes."""

import numpy as np

from revision.problem import Schema, States
from revision.rulebase import RuleBase, parse_rules

_STEPS = {"up_1": 1, "down_1": -1, "up_5": 5, "down_5": -5, "up_25": 25, "down_25": -25}


class Dials:
    """Each instance is a dial that starts between -100 and 100. A state's handle is its reading."""

    schema = Schema(("reading",), dict.fromkeys(_STEPS, ("reading",)))

    def __init__(self, readings: np.ndarray) -> None:
        self._readings = np.asarray(readings, np.int64)

    def roots(self) -> States:
        return self._states(self._readings)

    def apply(self, action: str, parents: np.ndarray) -> States:
        return self._states(parents + _STEPS[action])

    @staticmethod
    def _states(readings: np.ndarray) -> States:
        return States(readings, 1 - np.abs(readings) / 125, readings[:, None].astype(np.float32))


def try_everything() -> RuleBase:
    """The rules of someone who knows nothing about dials."""
    tables = "".join(f"[actions.{action}]\nweight = 1\n" for action in _STEPS)
    return parse_rules(f"version = 1\n{tables}", Dials.schema, name="try everything")
