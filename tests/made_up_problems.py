"""Problems with no geometry for the tests of the action cycle and of revision."""

import numpy as np

from revision.conditions import Box
from revision.problem import Schema, States
from revision.rulebase import ActionRules, Criteria, Rule, RuleBase, parse_rules


class Drawn:
    """One tree, drawn by hand as {path of actions: satisfaction}. Any other step changes nothing."""

    schema = Schema(("depth",), dict.fromkeys("abc", ("depth",)))

    def __init__(self, tree):
        self.tree, self.paths = tree, [""]

    def roots(self):
        return self._states([0])

    def apply(self, action, parents):
        self.paths += [self.paths[parent] + action for parent in parents]
        return self._states(range(len(self.paths) - len(parents), len(self.paths)))

    def _satisfaction(self, path):
        return self.tree[path] if path in self.tree else self._satisfaction(path[:-1])

    def _states(self, handles):
        paths = [self.paths[handle] for handle in handles]
        satisfaction = [self._satisfaction(path) for path in paths]
        return States(np.array(handles), np.array(satisfaction), np.array([[len(path)] for path in paths]))


def drawn_rules(text="", **weights):
    tables = "".join(f"[actions.{action}]\nweight = {weight}\n" for action, weight in weights.items())
    return parse_rules(f"version = 1\n{text}\n{tables}", Drawn.schema, name="test")


class Scrambled:
    """Trees whose satisfaction and measures are a hash of the path: pure, and with nothing to learn."""

    def __init__(self, count, actions="abcd"):
        self.count = count
        self.schema = Schema(("x", "y"), dict.fromkeys(actions, ("x", "y")))

    def roots(self):
        return self._states(np.arange(self.count) * 7919 + 1)

    def apply(self, action, parents):
        return self._states(parents * 31 + ord(action))

    def _states(self, seeds):
        handles = (seeds % 2_000_003) ** 2 % 2_000_003
        measures = np.column_stack([handles % 11, handles % 13]) / 10
        return States(handles, handles % 1009 / 1009, measures)


def random_rules(schema, rng):
    def rules_of(measures):
        boxes = [Box()]
        for measure in rng.choice(measures, 2):
            threshold = float(np.float32(rng.integers(10) / 10))
            boxes = [part for box in boxes for part in box.split(str(measure), threshold) if part]
        return ActionRules(tuple(Rule(box, int(rng.integers(6))) for box in boxes[1:]), int(rng.integers(6)))

    criteria = Criteria(
        float(rng.choice([0.005, 0.05])),
        float(rng.choice([0.9, 0.995])),
        int(rng.choice([5, 40, 200])),
        int(rng.choice([0, 2, 6])),
        float(rng.choice([0, 0.7])),
    )
    return RuleBase("random", schema, {a: rules_of(m) for a, m in schema.actions.items()}, criteria)
