"""A rule base: when to try each action, which states to go on from, and when to stop."""

import difflib
import itertools
import json
import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from revision.conditions import Box, parse_condition
from revision.errors import RevisionError
from revision.problem import Schema

VERSION = 1
MAX_WEIGHT = 5
MAX_RULES = 500
"""For one action. The check for contradictions compares every pair."""
MAX_STATES = 100_000


class Criteria(NamedTuple):
    """The validity and ending criteria. The defaults are those of IGN's AGENT system."""

    min_gain: float = 0.005
    """A state is valid if it beats its parent by this much."""
    satisfaction: float = 0.995
    """The cycle ends at a state this good."""
    max_states: int = 200
    """The cycle ends after this many states, the root included."""
    patience: int = 0
    """The cycle ends after this many states in a row that do not beat the best. 0 means never."""
    patience_above: float = 0.0
    """Patience runs out only once the best state is this good."""


# The table that holds each criterion, and its least and greatest values.
_CRITERIA: dict[str, dict[str, tuple[float, float]]] = {
    "validity": {"min_gain": (0.0, 1.0)},
    "ending": {
        "satisfaction": (0.0, 1.0),
        "max_states": (1, MAX_STATES),
        "patience": (0, MAX_STATES),
        "patience_above": (0.0, 1.0),
    },
}


class Rule(NamedTuple):
    when: Box
    weight: int

    def __str__(self) -> str:
        return f"{str(self.when) or 'otherwise'}: weight {self.weight}"


class ActionRules(NamedTuple):
    """Rules that never disagree, and the weight of the states that none of them covers."""

    rules: tuple[Rule, ...] = ()
    weight: int = 0

    def in_order(self) -> tuple[Rule, ...]:
        """The rules, then one that covers everything: the first that a state meets gives its weight."""
        return (*self.rules, Rule(Box(), self.weight))


@dataclass(frozen=True)
class RuleBase:
    name: str
    schema: Schema
    actions: Mapping[str, ActionRules]
    """One entry for each action of the schema, in its order."""
    criteria: Criteria
    description: str = ""

    def to_toml(self) -> str:
        """The text that `parse_rules` reads back as this rule base."""
        lines = [f"version = {VERSION}"]
        if self.description:
            lines.append(f"description = {_quote(self.description)}")
        for table, keys in _CRITERIA.items():
            lines += ["", f"[{table}]", *(f"{key} = {getattr(self.criteria, key)}" for key in keys)]
        for action, (rules, weight) in self.actions.items():
            key = action if action.isascii() and action.isidentifier() else _quote(action)
            lines += ["", f"[actions.{key}]", f"weight = {weight}"]
            if rules:
                rows = (f'    {{ when = "{rule.when}", weight = {rule.weight} }},' for rule in rules)
                lines += ["rules = [", *rows, "]"]
        return "\n".join(lines) + "\n"


def parse_rules(text: str, schema: Schema, *, name: str) -> RuleBase:
    """Read a rule base from TOML. An action that it does not name has weight 0."""
    with _within(f"rule base {name}"):
        try:
            document = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise RevisionError(f"not valid TOML: {error}") from error
        _table(document, ("version", "description", *_CRITERIA, "actions"))
        if document.get("version") != VERSION:
            found = f"has version {document['version']!r}" if "version" in document else "has no version"
            raise RevisionError(f"{found}; this release reads files that start with 'version = {VERSION}'")
        with _within("[actions]"):
            tables = _table(document.get("actions", {}), schema.actions, "action")
            if not tables:
                raise RevisionError("no action is named, so nothing would be tried")
        actions = dict.fromkeys(schema.actions, ActionRules())
        for action, table in tables.items():
            with _within(f"[actions.{action}]"):
                actions[action] = _action_rules(table, schema.actions[action], schema.counts)
        return RuleBase(name, schema, actions, _criteria(document), str(document.get("description", "")))


def _criteria(document: dict[str, Any]) -> Criteria:
    values = {}
    for table, ranges in _CRITERIA.items():
        with _within(f"[{table}]"):
            for key, value in _table(document.get(table, {}), ranges).items():
                values[key] = _number(key, value, *ranges[key])
    return Criteria(**values)


def _action_rules(table: Any, measures: Collection[str], counts: Collection[str]) -> ActionRules:
    entries = _table(table, ("weight", "rules")).get("rules", [])
    if not isinstance(entries, list) or len(entries) > MAX_RULES:
        raise RevisionError(f"'rules' must be a list, in square brackets, of at most {MAX_RULES} rules")
    rules = []
    for number, entry in enumerate(entries, 1):
        with _within(f"rule {number}"):
            rules.append(_rule(entry, measures, counts))
    for (i, first), (j, second) in itertools.combinations(enumerate(rules, 1), 2):
        if first.weight != second.weight and (both := first.when & second.when):
            raise RevisionError(
                f"rules {i} and {j} contradict each other: they give weights {first.weight} and "
                f"{second.weight} when {both}"
            )
    return ActionRules(tuple(rules), _number("weight", table.get("weight", 0), 0, MAX_WEIGHT))


def _rule(entry: Any, measures: Collection[str], counts: Collection[str]) -> Rule:
    if len(_table(entry, ("when", "weight"))) < 2 or not isinstance(entry["when"], str):
        raise RevisionError('a rule needs a condition and a weight, as in { when = "a > 0.5", weight = 3 }')
    box = parse_condition(entry["when"], counts)
    _table(box.limits, measures, "measure")
    return Rule(box, _number("weight", entry["weight"], 0, MAX_WEIGHT))


def _table(value: Any, known: Collection[str], noun: str = "key") -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise RevisionError(f"expected a table of {noun}s ({', '.join(known)}), not {value!r}")
    for key in value:
        if key not in known:
            nearest = difflib.get_close_matches(key.lower(), list(known), n=1)
            hint = f"did you mean {nearest[0]!r}? " if nearest else ""
            raise RevisionError(f"unknown {noun} {key!r}; {hint}valid here: {', '.join(known) or 'none'}")
    return value


def _number(key: str, value: Any, least: float, greatest: float) -> Any:
    """The value, as the type of its limits."""
    kind = type(least)
    if type(value) not in (int, float) or not least <= value <= greatest or kind(value) != value:
        noun = "a whole number" if kind is int else "a number"
        raise RevisionError(f"{key} must be {noun} from {least:g} to {greatest:g}, not {value!r}")
    return kind(value)


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except RevisionError as error:
        raise RevisionError(f"{place}: {error}") from None
