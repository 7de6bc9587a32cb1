"""Concepts: subsets of the search space, listed or given by rules, with the evidence for each."""

from dataclasses import dataclass, field

import numpy as np

from encoding.gain import ROUNDING, rows_by_label

# The share of functions that must prefer a concept's members for it to be consistently good (section 5).
CONSISTENT = 0.9


@dataclass(frozen=True)
class Rule:
    """Holds when the weights of the conditions that a solution meets add up to the threshold or more.

    A schema is a rule too: its weights are 1 or -1, and only the highest possible sum is enough.
    """

    conditions: tuple[int, ...]  # Indices into the conditions of the space.
    weights: tuple[int, ...]
    threshold: int

    @classmethod
    def of(cls, weights: np.ndarray, threshold: int) -> "Rule":
        """From a weight for every condition of the space."""
        used = np.flatnonzero(weights)
        return cls(tuple(used.tolist()), tuple(weights[used].astype(int).tolist()), int(threshold))

    def holds(self, features: np.ndarray) -> np.ndarray:
        return features[:, list(self.conditions)] @ np.array(self.weights, np.float32) >= self.threshold

    def complement(self) -> "Rule":
        return Rule(self.conditions, tuple(-weight for weight in self.weights), 1 - self.threshold)


@dataclass(frozen=True)
class RuleSet:
    """One rule for the whole space, or else one for each subspace that is split, by its code so far."""

    everywhere: Rule | None = None
    by_code: dict[str, Rule] = field(default_factory=dict)

    def rule_for(self, code: str) -> Rule | None:
        return self.everywhere or self.by_code.get(code)

    def holds(self, features: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Membership of solutions with these features and these codes so far, as text."""
        if self.everywhere:
            return self.everywhere.holds(features)
        members = np.zeros(len(features), bool)
        for rows in rows_by_label(codes):
            if rule := self.by_code.get(codes[rows[0]]):
                members[rows] = rule.holds(features[rows])
        return members


@dataclass(frozen=True)
class Concept:
    """One bit of a code. An explicit concept has `members`; a learned one has `rules`."""

    gain: float  # Given the concepts before it, in nats.
    random_gain: float
    agreement: float  # The share of functions for which the members are the better side.
    members: tuple[int, ...] = ()  # Indices into the encoding's list of solutions.
    rules: RuleSet = field(default_factory=RuleSet)

    @property
    def beats_chance(self) -> bool:
        return self.gain > self.random_gain + ROUNDING

    @property
    def consistently_good(self) -> bool:
        return self.agreement >= CONSISTENT


def as_text(codes: np.ndarray) -> np.ndarray:
    """Rows of bits as strings such as "0110"."""
    if not codes.shape[1]:
        return np.full(len(codes), "")
    digits = np.ascontiguousarray(codes, np.uint32) + np.uint32(ord("0"))
    return digits.view(f"U{codes.shape[1]}").ravel()
