"""Which weights of a rule base matter everywhere, and which are local.

The search space holds a weight for each rule. Each town, or sample of groups, is one fitness function over
it: the Perf that those weights achieve there, found by replay.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from agentgen.errors import InputError
from agentgen.learning.groups import GroupSet, Scales, Towns, read_groups
from agentgen.progress import Progress, silent
from agentgen.reading.sources import ReadOptions
from agentgen.rules import RulesLike, load_rules
from agentgen.specification import SpecificationLike
from encoding.codes import Encoding
from encoding.construction import extract
from encoding.samples import Samples
from encoding.space import Space
from encoding.variables import influence
from revision.areas import Areas
from revision.cycle import Cycle
from revision.landscape import replay
from revision.perf import perf
from revision.problem import Problem
from revision.rulebase import MAX_WEIGHT, RuleBase
from revision.sampling import representative
from revision.settings import LEAST_SAMPLE, SAMPLE
from revision.space import StateSpace

ASSIGNMENTS = 2000
CONCEPTS = 4
PARTS_OF_A_LONE_TOWN = 3
REDRAWN = 0.3
"""The share of weights drawn anew in each assignment. The rest stay, so that the findings are about this
rule base and not about random ones."""
_WALKS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Weight:
    """What the weight of one rule does to Perf."""

    name: str
    when: str
    weight: int
    reach: str
    """One of "everywhere", "local" and "nowhere"."""
    at_least: int
    """The cut through the weight's values that tells most."""
    effects: dict[str, float]
    """For each function, what a weight of that value or more adds to Perf, on average."""
    matters_in: list[str]
    """The functions in which the cut gains more than chance."""


@dataclass(frozen=True)
class WeightStudy:
    names: tuple[str, ...]
    """Of the functions."""
    weights: list[Weight]
    """Most telling first."""
    encoding: Encoding
    notes: tuple[str, ...] = ()


def study_weights(
    towns: Towns,
    *,
    scale: Scales,
    rules: RulesLike = None,
    spec: SpecificationLike = None,
    sample: int = SAMPLE,
    parts: int | None = None,
    assignments: int = ASSIGNMENTS,
    seed: int = 0,
    progress: Progress = silent,
    **options: Unpack[ReadOptions],
) -> WeightStudy:
    """Study a rule base on `parts` separate samples of `sample` groups from each town."""
    limits = {
        "sample": (sample, LEAST_SAMPLE, 2000),
        "parts": (1 if parts is None else parts, 1, 100),
        "assignments": (assignments, 200, 100_000),
    }
    for name, (value, least, greatest) in limits.items():
        if not least <= value <= greatest:
            raise InputError(f"{name} must be from {least} to {greatest:,}, not {value}.")
    rules = load_rules(rules)
    groups = read_groups(towns, scale=scale, spec=spec, progress=progress, **options)
    problems = _samples_of_groups(groups, sample, parts, np.random.default_rng(seed))
    study = study_problems(problems, rules, assignments=assignments, seed=seed, progress=progress)
    return replace(study, notes=tuple(groups.notes))


def _samples_of_groups(
    groups: GroupSet, sample: int, parts: int | None, rng: np.random.Generator
) -> dict[str, Problem]:
    if len(groups.places) == 1 and parts == 1:
        raise InputError("One sample of one town cannot show what is local. Give more towns or parts.")
    parts = parts or (PARTS_OF_A_LONE_TOWN if len(groups.places) == 1 else 1)
    everything, problems = groups.problem(), dict[str, Problem]()
    for index, place in enumerate(groups.places):
        own = np.flatnonzero(groups.place == index)
        if len(own) < parts * LEAST_SAMPLE:
            raise InputError(
                f"{place.name} has too few groups: {len(own)}, where {parts * LEAST_SAMPLE} are needed."
            )
        size = min(len(own), parts * sample)
        chosen = rng.permutation(own[representative(everything.roots().measures[own], size, rng)])
        shares_name = sum(other.name == place.name for other in groups.places) > 1
        name = f"{place.name}#{index + 1}" if shares_name else place.name
        for part, rows in enumerate(np.array_split(chosen, parts), 1):
            problems[f"{name}/{part}" if parts > 1 else name] = everything.take(rows)
    return problems


def study_problems(
    problems: Mapping[str, Problem],
    rules: RuleBase,
    *,
    assignments: int = ASSIGNMENTS,
    seed: int = 0,
    progress: Progress = silent,
) -> WeightStudy:
    """Score the same assignments of weights on each problem, and find what separates good from bad."""
    areas, rng = Areas.of(rules), np.random.default_rng(seed)
    names = _rule_names(rules)
    space = Space.of(dict.fromkeys(names, range(MAX_WEIGHT + 1)))
    drawn = space.draw(assignments, rng)
    levels = np.where(rng.random(drawn.shape) < REDRAWN, drawn, areas.weights)

    fitness = np.empty((assignments, len(problems)))
    for column, problem in enumerate(problems.values()):
        cycle = Cycle(StateSpace(problem), areas)
        step = max(_WALKS_AT_ONCE // len(cycle.space), 1)
        for start in range(0, assignments, step):
            progress("replaying", column * assignments + start, fitness.size)
            fitness[start : start + step, column] = _perf(cycle, levels[start : start + step], rules)
    samples = Samples(space, levels, fitness, tuple(problems))

    progress("extracting", 0, None)
    weights = []
    for found in influence(samples, seed=seed):
        area, at_least, _ = space.conditions[found.condition]
        weights.append(
            Weight(
                name=found.variable,
                when=str(areas.rules[area].when) or "otherwise",
                weight=int(areas.weights[area]),
                reach=found.reach,
                at_least=at_least,
                effects=found.effects,
                matters_in=found.matters_in,
            )
        )
    encoding = extract(samples, concepts="schemata", max_concepts=CONCEPTS, seed=seed)
    return WeightStudy(samples.names, weights, encoding)


def _rule_names(rules: RuleBase) -> list[str]:
    """In the order of the areas: "trim.1" is an action's first rule, and "trim" its weight elsewhere."""
    return [
        name
        for action, own in rules.actions.items()
        for name in (*(f"{action}.{number}" for number in range(1, len(own.rules) + 1)), action)
    ]


def _perf(cycle: Cycle, weights: np.ndarray, rules: RuleBase) -> np.ndarray:
    shape = len(weights), len(cycle.space)
    candidates, trees = np.indices(shape).reshape(2, -1)
    roots = cycle.space.roots[trees]
    walks = replay(cycle, candidates, roots, weights.astype(np.int8), [rules.criteria] * len(weights))
    return perf(walks.satisfaction.reshape(shape), walks.states.reshape(shape))
