"""Revise a rule base: explore a sample, partition, search, and check the result on other instances."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from revision import exploration, partition
from revision.areas import Areas
from revision.best_paths import build_examples
from revision.cycle import Cycle, Progress, solve
from revision.errors import MissingStateError, RevisionError
from revision.filtering import MoveFilter
from revision.forest import Forest
from revision.landscape import LADDERS, Landscape, Point, Replays, replay
from revision.merging import Change, changes, merge
from revision.objective import draw_subtrees
from revision.perf import Outcome
from revision.problem import Problem
from revision.rulebase import Rule, RuleBase
from revision.sampling import Pool, representative
from revision.search import METHODS
from revision.settings import LEAST_HELD_OUT, LEAST_SAMPLE, SAMPLE, Settings
from revision.space import StateSpace

StageProgress = Callable[[str, int, int], None]
"""Told the name of the stage, how much of it is done, and of what total."""


@dataclass(frozen=True, eq=False)
class Revision:
    initial: RuleBase
    candidate: RuleBase
    """The best rule base that the search found."""
    history: list[Point]
    tested: int
    areas: int
    sample: np.ndarray
    """The instances learnt from."""
    forest: Forest
    """Their trees, with all that the search added."""
    full_trees: int
    """How many of them were explored to the end."""
    held_out: np.ndarray
    before: Outcome
    """The initial rules on the held-out instances."""
    after: Outcome
    """The candidate on the held-out instances."""
    unfinished: int
    """Held-out trees that lack states that the candidate visits. Each counts at its worst in `after`."""

    @property
    def accepted(self) -> bool:
        return self.after.perf > self.before.perf

    @property
    def rules(self) -> RuleBase:
        """The candidate if it beats the initial rules on the held-out instances, and otherwise those."""
        return self.candidate if self.accepted else self.initial

    @property
    def changes(self) -> list[Change]:
        return changes(self.initial, self.rules)


def revise(
    source: Problem | Forest,
    rules: RuleBase,
    settings: Settings | None = None,
    *,
    noun: str = "instances",
    explorer: Callable[[np.ndarray], Forest] | None = None,
    progress: StageProgress | None = None,
) -> Revision:
    """Find better rules for a problem, or for logged trees. `noun` names the instances in messages.

    An `explorer` is given the numbers of the sampled instances and returns their explored trees,
    so that the caller can share that work between processes.
    """
    settings = settings or Settings()
    rng = np.random.default_rng(settings.seed)
    search = METHODS.get(settings.method) if isinstance(settings.method, str) else settings.method
    if search is None:
        raise RevisionError(f"unknown search method {settings.method!r}; use {' or '.join(METHODS)}")

    def stage(name: str) -> Progress | None:
        return partial(progress, name) if progress else None

    instances = source if isinstance(source, Forest) else Pool([source])
    sample, held_out = _split(_root_measures(instances, rules), settings, noun, rng)

    space = StateSpace(instances.take(sample), explorer(sample) if explorer else None)
    full = exploration.explore(
        space, rules.criteria, cap=settings.cap, progress=None if explorer else stage("exploring")
    )
    areas, landscape = _landscape(space, rules, settings, rng, stage("searching"))
    search(landscape, rng)
    candidate = _rule_base(rules, areas, landscape)

    check = StateSpace(instances.take(held_out))
    before = solve(check, rules, progress=stage("checking"))
    after = _replay(check, candidate)
    return Revision(
        initial=rules,
        candidate=candidate,
        history=landscape.history,
        tested=landscape.tested,
        areas=len(areas),
        sample=sample,
        forest=space.forest,
        full_trees=int(full.sum()),
        held_out=held_out,
        before=Outcome(before.satisfaction, before.states, settings.balance),
        after=Outcome(after.satisfaction, after.states, settings.balance),
        unfinished=int((~after.finished).sum()),
    )


def _replay(space: StateSpace, rules: RuleBase) -> Replays:
    areas, roots = Areas.of(rules), space.roots
    return replay(Cycle(space, areas), np.zeros_like(roots), roots, areas.weights[None], [rules.criteria])


def _root_measures(instances: Pool | Forest, rules: RuleBase) -> np.ndarray:
    if isinstance(instances, Pool):
        return instances.roots().measures
    # Leaving out the trees that cannot be replayed would keep only the easy ones.
    if lacking := int((~_replay(StateSpace(instances), rules).finished).sum()):
        raise MissingStateError(
            f"{lacking} of the {len(instances)} trees lack states that {rules.name} visits, and the "
            "trees alone cannot give them; start from the rules that logged the trees"
        )
    return instances.measures[instances.roots]


def _split(
    measures: np.ndarray, settings: Settings, noun: str, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    count = len(measures)
    size = settings.sample or max(LEAST_SAMPLE, min(SAMPLE, count * 2 // 3, count - LEAST_HELD_OUT))
    if count < size + LEAST_HELD_OUT:
        mend = "give more" if size == LEAST_SAMPLE else "give more, or ask for a smaller sample"
        raise RevisionError(
            f"too few {noun}: there are {count}, and revision needs {size} to learn from and "
            f"{LEAST_HELD_OUT} others to check the result on; {mend}"
        )
    sample = representative(measures, size, rng)
    others = np.setdiff1d(np.arange(count), sample)
    return sample, np.sort(rng.permutation(others)[: settings.held_out])


def _landscape(
    space: StateSpace,
    rules: RuleBase,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress | None,
) -> tuple[Areas, Landscape]:
    examples = build_examples(space.forest, rules.criteria)
    areas = partition.partition(rules, examples, leaves=settings.leaves)
    move_filter = None
    if settings.filter is not None:
        move_filter = MoveFilter(areas.locate(examples.measures), examples.ideal, len(areas))
    return areas, Landscape(
        space,
        areas,
        rules.criteria,
        budget=settings.budget,
        ladders={} if settings.weights_only else LADDERS,
        move_filter=move_filter,
        coefficient=settings.filter or 0.0,
        filtered_share=settings.filtered_share,
        balance=settings.balance,
        max_loss=settings.allowed_loss,
        subtrees=draw_subtrees(space.forest, rules.criteria, rng) if settings.subtrees else None,
        defects=settings.defects,
        progress=progress,
    )


def _rule_base(initial: RuleBase, areas: Areas, landscape: Landscape) -> RuleBase:
    weights = landscape.best.tolist()
    actions = {
        action: merge([Rule(areas.rules[a].when, weights[a]) for a in np.flatnonzero(areas.action == index)])
        for index, action in enumerate(initial.actions)
    }
    criteria = landscape.criteria(landscape.best)
    return replace(
        initial, name=f"{initial.name}, revised", actions=actions, criteria=criteria, description=""
    )
