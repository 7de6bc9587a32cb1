"""Cut each action's measure space into areas in which the action behaves alike (section 3.1)."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from revision.areas import Areas
from revision.best_paths import Examples
from revision.conditions import Box
from revision.rulebase import Rule, RuleBase
from revision.settings import LEAVES

_LEAST_SHARE = 0.03
"""Of the examples' weight, in one leaf."""
_RARE = 0.1
"""Of the examples' weight in one area."""
_ROUNDING_SHARE = 0.01
"""Of a node's examples, that may change sides when its threshold is rounded for the reader."""


def partition(rules: RuleBase, examples: Examples, *, leaves: int = LEAVES) -> Areas:
    """Learn up to `leaves` boxes for each action, and cut its rules along them.

    Each area keeps the weight of the rule that it came from, so the areas behave exactly as the rules do.
    """
    areas = {}
    for index, (action, names) in enumerate(rules.schema.actions.items()):
        rows = examples.tried[:, index]
        values = examples.measures[rows][:, [rules.schema.measures.index(name) for name in names]]
        # A count grows with the instance, so any threshold but "none or some" would fit only the sample.
        values = np.where([name in rules.schema.counts for name in names], values > 0, values)
        # The ideal action must come first and a fruitless one must not be tried: both are worth an area.
        behaviour = np.where(examples.ideal == index, 2, examples.valid[:, index])[rows]
        boxes = _learn_boxes(names, values, behaviour, examples.weight[rows], leaves)
        boxes = [box.counting(rules.schema.counts) for box in boxes]
        pieces = itertools.product(boxes, rules.actions[action].in_order())
        own = [Rule(both, rule.weight) for box, rule in pieces if (both := rule.when & box)]
        columns = dict(zip(names, values.T, strict=True))
        # An action without rules holds no knowledge to protect, and more areas would only slow the search.
        counts = [name for name in names if name in rules.schema.counts and rules.actions[action].rules]
        areas[action] = [
            part for rule in own for part in _rare_cases_apart(rule, counts, columns, examples.weight[rows])
        ]
    return Areas(rules.schema, areas)


def _rare_cases_apart(
    rule: Rule, counts: Sequence[str], columns: Mapping[str, np.ndarray], weight: np.ndarray
) -> Iterator[Rule]:
    """Where the action is proposed, cut off the states that have some of what the examples seldom have.

    These keep their weight unless the sample speaks against it. Otherwise they would lose the action
    along with the common states, and a place where they abound would be left without it.
    """
    rest = rule.when
    for name in counts if rule.weight else ():
        none, some = (side.counting(counts) for side in rest.split(name, 0))
        inside = weight * rest.holds(columns)
        if none and some and inside @ columns[name] <= _RARE * inside.sum():
            yield Rule(some, rule.weight)
            rest = none
    yield Rule(rest, rule.weight)


def _learn_boxes(
    names: Sequence[str], values: np.ndarray, behaviour: np.ndarray, weight: np.ndarray, leaves: int
) -> list[Box]:
    from sklearn.tree import DecisionTreeClassifier

    if not values.size or leaves < 2:
        return [Box()]
    learner = DecisionTreeClassifier(
        criterion="entropy", max_leaf_nodes=leaves, min_weight_fraction_leaf=_LEAST_SHARE, random_state=0
    )
    tree = learner.fit(values, behaviour, sample_weight=weight).tree_

    def descend(node: int, box: Box, inside: np.ndarray) -> Iterator[Box]:
        if tree.children_left[node] < 0:
            yield box
            return
        column = inside[:, tree.feature[node]]
        threshold = _round(tree.threshold[node], column)
        lower, upper = box.split(names[tree.feature[node]], threshold)
        yield from descend(tree.children_left[node], lower, inside[column <= threshold])
        yield from descend(tree.children_right[node], upper, inside[column > threshold])

    return list(descend(0, Box(), values))


def _round(threshold: float, values: np.ndarray) -> float:
    """The number with the fewest digits that parts the values much as the threshold does."""
    magnitude = math.floor(math.log10(abs(threshold) or 1))
    steps = [10.0 ** (magnitude - digits) for digits in range(6)]
    candidates = [0.0, *(way(threshold / step) * step for step in steps for way in (math.floor, math.ceil))]
    for candidate in np.array(candidates, np.float32):
        if ((values <= candidate) != (values <= threshold)).sum() <= _ROUNDING_SHARE * len(values):
            return float(candidate)
    return float(np.float32(threshold))
