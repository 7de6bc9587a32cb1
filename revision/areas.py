"""Rules as flat arrays, and the area of each action's measure space in which a state lies."""

from collections.abc import Mapping, Sequence

import numpy as np
from numba import njit

from revision.problem import Schema
from revision.rulebase import Rule, RuleBase


class Areas:
    """The rules of all actions, numbered in one sequence.

    Each action's rules must cover its whole measure space. A state lies in the first one that it meets.
    """

    def __init__(self, schema: Schema, rules: Mapping[str, Sequence[Rule]]) -> None:
        self.schema = schema
        self.rules = [rule for action in schema.actions for rule in rules[action]]
        self.weights = np.array([rule.weight for rule in self.rules], np.int8)
        counts = [len(rules[action]) for action in schema.actions]
        self.action = np.repeat(np.arange(len(counts)), counts)
        self._first_area = np.cumsum([0, *counts])
        self._first_test = np.cumsum([0, *(len(rule.when.limits) for rule in self.rules)])
        tests = [test for rule in self.rules for test in rule.when.limits.items()]
        self._column = np.array([schema.measures.index(measure) for measure, _ in tests], np.int64)
        self._limits = np.array([span for _, span in tests], np.float32).reshape(-1, 2)

    @classmethod
    def of(cls, rules: RuleBase) -> "Areas":
        return cls(rules.schema, {action: own.in_order() for action, own in rules.actions.items()})

    def __len__(self) -> int:
        return len(self.rules)

    def locate(self, measures: np.ndarray) -> np.ndarray:
        """The area of each state (row) for each action (column)."""
        found = np.empty((len(measures), len(self.schema.actions)), np.int32)
        measures = np.ascontiguousarray(measures, np.float32)
        _locate(measures, self._first_area, self._first_test, self._column, self._limits, found)
        return found


@njit(cache=True)
def _locate(
    measures: np.ndarray,
    first_area: np.ndarray,
    first_test: np.ndarray,
    column: np.ndarray,
    limits: np.ndarray,
    found: np.ndarray,
) -> None:
    for state in range(found.shape[0]):
        for action in range(found.shape[1]):
            area = first_area[action]
            test = first_test[area]
            # The last area needs no test: it holds whatever the others do not.
            while area < first_area[action + 1] - 1 and test < first_test[area + 1]:
                if limits[test, 0] < measures[state, column[test]] <= limits[test, 1]:
                    test += 1
                else:
                    area += 1
                    test = first_test[area]
            found[state, action] = area
