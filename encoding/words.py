"""Concepts in words."""

from collections.abc import Sequence

import numpy as np

from encoding.concepts import Rule, RuleSet, as_text
from encoding.space import MAX_CONDITIONS, Space

MOST_TERMS = 8
MOST_SUBSPACES = 2
# A condition that matches a concept on fewer solutions than this is no description of it.
RESEMBLES = 0.75


def describe_condition(space: Space, condition: int, holds: bool = True) -> str:
    """A condition or its negation, such as "x3 = 1" or "width < 4"."""
    index, low, _ = space.conditions[condition]
    variable = space.variables[index]
    values = variable.values
    if len(values) == 2:
        return f"{variable.name} = {values[int(holds)]}"
    signs = ("<", ">=") if variable.ordered else ("!=", "=")
    return f"{variable.name} {signs[int(holds)]} {values[low]}"


def describe_rule(space: Space, rule: Rule) -> str:
    """A rule as a schema, as a count of conditions or as a weighted sum, whichever it amounts to."""
    terms = sorted(zip(rule.weights, rule.conditions, strict=True), key=lambda term: -abs(term[0]))
    # A negative weight is a positive one on the negated condition.
    texts = [describe_condition(space, condition, weight > 0) for weight, condition in terms]
    weights = [abs(weight) for weight, _ in terms]
    needed = rule.threshold - sum(min(weight, 0) for weight in rule.weights)
    if not 0 < needed <= sum(weights):
        return "always" if needed <= 0 else "never"
    if needed > sum(weights) - weights[-1]:
        return _joined(texts, " and ", MOST_TERMS)
    if needed <= weights[-1]:
        return _joined(texts, " or ", MOST_TERMS)
    if weights[0] == 1:
        endings = {text.rpartition(" = ")[2] for text in texts}
        if len(texts) == len(space.variables) == len(space.conditions) and len(endings) == 1:
            return f"at least {needed} of all {len(texts)} variables are {endings.pop()}"
        return f"at least {needed} of {_joined(texts, ', ', MOST_TERMS)}"
    products = [f"{weight} ({text})" for weight, text in zip(weights, texts, strict=True)]
    return f"{_joined(products, ' + ', MOST_TERMS)} >= {needed}"


def describe_rules(space: Space, rules: RuleSet) -> str:
    if rules.everywhere:
        return describe_rule(space, rules.everywhere)
    cases = [f"after {code}: {describe_rule(space, rule)}" for code, rule in rules.by_code.items()]
    return _joined(cases, "; ", MOST_SUBSPACES)


def describe_members(space: Space, levels: np.ndarray, codes: np.ndarray) -> str:
    """The last concept of these codes, as the condition or the counts of ones that it matches, if any."""
    members, before = codes[:, -1], as_text(codes[:, :-1])
    ones = levels.sum(axis=1)
    split = np.isin(before, before[members])
    where = "" if split.all() else f" (in {len(set(before[split]))} of {len(set(before))} subspaces)"
    listed = f"{members.sum()} listed solutions"
    if space.only_names or len(space.conditions) > MAX_CONDITIONS:
        names = [" ".join(map(str, row)) for row in space.values(levels[members])]
        return f"{listed}: {_joined(names, ', ', MOST_TERMS)}"
    matches = (space.features(levels[split]) == members[split, None]).mean(axis=0)
    closest = int(np.abs(matches - 0.5).argmax())
    condition = describe_condition(space, closest, matches[closest] > 0.5)
    share = max(matches[closest], 1 - matches[closest])
    if share == 1:
        return condition + where
    if (
        all(variable.values == (0, 1) for variable in space.variables)
        and not np.isin(ones[members], ones[~members]).any()
    ):
        return f"the number of ones is {_joined(np.unique(ones[members]).astype(str).tolist(), ', ', 16)}"
    return (f"{listed}, {share:.0%} like {condition}" if share >= RESEMBLES else listed) + where


def _joined(texts: Sequence[str], separator: str, most: int) -> str:
    rest = [f"{len(texts) - most} more"] if len(texts) > most else []
    return separator.join([*texts[:most], *rest])
