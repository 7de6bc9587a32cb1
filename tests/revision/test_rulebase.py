import numpy as np
import pytest
from made_up_problems import random_rules

from revision.areas import Areas
from revision.conditions import parse_condition
from revision.errors import RevisionError
from revision.problem import Schema
from revision.rulebase import parse_rules

SCHEMA = Schema(("density", "members"), {"displace": ("density", "members"), "remove": ("density",)})


def parse(text):
    return parse_rules(text, SCHEMA, name="mine.toml")


def with_rules(*rules, action="displace"):
    rows = ", ".join(f'{{ when = "{when}", weight = {weight} }}' for when, weight in rules)
    return f"version = 1\n[actions.{action}]\nrules = [{rows}]"


@pytest.mark.parametrize(
    ("when", "met"),
    [
        ("density > 0.1", [0, 0, 1]),
        ("density >= 0.1", [0, 1, 1]),
        ("density<.1", [1, 0, 0]),
        ("density ≤ 1e-1", [1, 1, 0]),
        ("density == 0.1", [0, 1, 0]),
        ("0.1 > density", [1, 0, 0]),
        ("0 < density <= 0.1 AND members = 2", [0, 1, 0]),
        ("density >= 0 and members < 2", [0, 0, 0]),
    ],
)
def test_conditions_hold_exactly_at_their_limits(when, met):
    areas = Areas.of(parse(with_rules((when, 1))))
    assert areas.weights[areas.locate(np.array([[0, 2], [0.1, 2], [0.2, 2]]))[:, 0]].tolist() == met


@pytest.mark.parametrize(
    "text", ["a > 0", "a >= 0", "a < 0", "-1.5 <= a < 2", "a = 3", "a <= 0.1 and b > 250"]
)
def test_conditions_are_written_as_they_were_read(text):
    assert str(parse_condition(text)) == text


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("n < 1", "n = 0"),
        ("n = 0", "n = 0"),
        ("n = 2", "n = 2"),
        ("n >= 1", "n > 0"),
        ("0 <= n < 3", "n <= 2"),
    ],
)
def test_conditions_on_counts_keep_to_whole_numbers(text, written):
    assert str(parse_condition(text, {"n"})) == written
    assert len(parse_condition("n >= 1", {"n"}) - parse_condition("n > 0", {"n"})) == 0


def test_an_action_that_is_not_named_has_weight_zero():
    assert parse("version = 1\n[actions.remove]\nweight = 2").actions["displace"] == ((), 0)


def test_overlapping_rules_may_agree():
    assert len(parse(with_rules(("density > 0.2", 3), ("members < 4", 3))).actions["displace"].rules) == 2


@pytest.mark.parametrize("seed", range(10))
def test_a_written_rule_base_reads_back_the_same(seed):
    rules = random_rules(SCHEMA, np.random.default_rng(seed))
    assert parse_rules(rules.to_toml(), SCHEMA, name="random") == rules


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[actions.remove]", "has no version"),
        ("version = 2\n[actions.remove]", "has version 2"),
        ("version = 1", "no action is named"),
        ("version = 1\n[actions.remove\n", "not valid TOML.*line 2"),
        ("version = 1\n[action.remove]", "unknown key 'action'; did you mean 'actions'"),
        ("version = 1\n[actions.Displase]", "unknown action 'Displase'; did you mean 'displace'"),
        ("version = 1\n[actions.remove]\nwieght = 1", r"\[actions.remove\]: unknown key 'wieght'.*'weight'"),
        ("version = 1\n[actions]\nremove = 3", "expected a table"),
        ("version = 1\n[actions.remove]\nweight = 6", "whole number from 0 to 5, not 6"),
        ("version = 1\n[actions.remove]\nweight = 2.5", "whole number from 0 to 5"),
        ("version = 1\n[actions.remove]\nweight = true", "whole number from 0 to 5"),
        ("version = 1\n[actions.remove]\nrules = [{ weight = 1 }]", "rule 1: a rule needs a condition"),
        ("version = 1\n[actions.remove]\n[ending]\nmax_state = 9", "did you mean 'max_states'"),
        ("version = 1\n[actions.remove]\n[ending]\nsatisfaction = 99.5", "number from 0 to 1, not 99.5"),
        ("version = 1\n[actions.remove]\n[validity]\nmin_gain = nan", "number from 0 to 1"),
        (with_rules(("densty > 1", 1)), "rule 1: unknown measure 'densty'; did you mean 'density'"),
        (with_rules(("members > 1", 1), action="remove"), "unknown measure 'members'; valid here: density$"),
        (with_rules(("density > 0,5", 1)), "decimal point"),
        (with_rules(("density > 1 or members > 1", 1)), "write two rules"),
        (with_rules(("2 < density < 1", 1)), "no state can meet"),
        (with_rules(("density > 1", -1)), "from 0 to 5, not -1"),
        (with_rules(("density >= 1", 1), ("density <= 1", 2)), "rules 1 and 2 contradict.*density = 1"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(RevisionError, match=f"^rule base mine.toml: .*{message}"):
        parse(text)
