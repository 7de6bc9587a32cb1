"""Turn weighted areas back into a short rule base, and say how it differs from another."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from revision.conditions import Box
from revision.rulebase import ActionRules, Rule, RuleBase


def merge(ordered: Sequence[Rule]) -> ActionRules:
    """Few, wide rules that give the same weights as these, of which a state takes the first that it meets."""
    pieces = _disjoint(ordered)
    rules = {
        weight: _cover(
            [piece.when for piece in pieces if piece.weight == weight],
            [piece.when for piece in pieces if piece.weight != weight],
        )
        for weight in sorted({piece.weight for piece in pieces}, reverse=True)
    }
    # The weight that takes the most words to describe is left to "otherwise".
    otherwise = max(rules, key=lambda weight: (sum(len(box.limits) for box in rules[weight]), -weight))
    del rules[otherwise]
    return ActionRules(tuple(Rule(box, weight) for weight in rules for box in rules[weight]), otherwise)


class Change(NamedTuple):
    subject: str
    """An action or a criterion."""
    when: str
    """The states concerned, or "" for all."""
    before: float
    after: float

    def __str__(self) -> str:
        where = f" when {self.when}" if self.when else ""
        return f"{self.subject}: {self.before:g} -> {self.after:g}{where}"


def changes(before: RuleBase, after: RuleBase) -> list[Change]:
    """Each criterion that differs, then each region in which an action's weight does."""
    criteria = zip(before.criteria._fields, before.criteria, after.criteria, strict=True)
    found = [Change(name, "", old, new) for name, old, new in criteria if old != new]
    for action in before.actions:
        pairs = itertools.product(*(_disjoint(rules.actions[action].in_order()) for rules in (before, after)))
        regions = [((old.weight, new.weight), both) for old, new in pairs if (both := old.when & new.when)]
        for old, new in sorted({weights for weights, _ in regions if weights[0] != weights[1]}, reverse=True):
            inside = [box for weights, box in regions if weights == (old, new)]
            outside = [box for weights, box in regions if weights != (old, new)]
            found += [Change(action, str(box), old, new) for box in _cover(inside, outside)]
    return found


def _disjoint(ordered: Sequence[Rule]) -> list[Rule]:
    return [
        Rule(piece, rule.weight)
        for index, rule in enumerate(ordered)
        for piece in _without(rule.when, (earlier.when for earlier in ordered[:index]))
    ]


def _without(box: Box, others: Iterable[Box]) -> list[Box]:
    pieces = [box]
    for other in others:
        pieces = [rest for piece in pieces for rest in piece - other]
    return pieces


def _cover(inside: Sequence[Box], outside: Sequence[Box]) -> list[Box]:
    """Widen each box as far as `outside` allows, then drop those that the others make needless."""
    boxes: list[Box] = []
    for box in inside:
        if _without(box, boxes):
            boxes.append(_widen(box, outside))
    for box in sorted(boxes, key=lambda box: -len(box.limits)):
        others = [other for other in boxes if other is not box]
        if not _without(box, others):
            boxes = others
    return boxes


def _widen(box: Box, obstacles: Sequence[Box]) -> Box:
    for measure in reversed(list(box.limits)):
        low, high = box.along(measure)
        slab = Box({other: span for other, span in box.limits.items() if other != measure})
        spans = [obstacle.along(measure) for obstacle in obstacles if obstacle & slab]
        widest = (
            max((end for _, end in spans if end <= low), default=-math.inf),
            min((start for start, _ in spans if start >= high), default=math.inf),
        )
        box = Box({**box.limits, measure: widest}) if spans else slab
    return box
