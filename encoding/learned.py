"""The next concept of a space too large to list, learned from samples (section 6).

Half of the solutions fit rules, a quarter choose among them, and the last quarter, used for nothing else,
gives the gain. A solution's part follows from its fingerprint, so it cannot cross over when drawn again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from encoding.chance import held_out_by_chance
from encoding.codes import Encoding
from encoding.concepts import Concept, Rule, RuleSet, as_text
from encoding.gain import ROUNDING, Halves
from encoding.learners import WORTH_DETAIL, Learner, learn_schema, learn_threshold
from encoding.samples import Samples
from encoding.space import fingerprints

# A subspace with fewer fitting samples gets no rule of its own.
MIN_FITTING = 24
# Rules by subspace must tell this many times as much as one rule for all, which also covers unseen codes.
WORTH_LOCAL_RULES = 1.1


@dataclass(frozen=True)
class Part:
    """Some of the samples, with their codes so far and their halves within each subspace."""

    features: np.ndarray
    codes: np.ndarray
    halves: Halves

    def members(self, rules: RuleSet) -> np.ndarray:
        return rules.holds(self.features, self.codes)

    def information(self, rules: RuleSet) -> np.ndarray:
        return self.halves.information(self.members(rules)[:, None])[:, 0]

    def subspace_codes(self) -> list[str]:
        return [str(self.codes[rows[0]]) for rows in self.halves.subspaces]


def next_learned_concept(
    encoding: Encoding,
    *,
    sample: Callable[[Encoding], Samples],
    learners: Sequence[Learner],
    trials: int,
    seed: int,
    rng: np.random.Generator,
) -> Concept:
    """Fit one rule for all subspaces and one for each, keep the better, and test it on unused samples."""
    fitting, choosing, testing = _parts(encoding, sample(encoding), seed)
    if not (len(fitting.codes) and len(choosing.codes) and len(testing.codes)):
        return Concept(0.0, 0.0, 0.0)

    shared = [learn(fitting.features, fitting.halves) for learn in learners]
    rules, told = _plainest([RuleSet(rule) for rule in shared], choosing)
    if len(fitting.halves.subspaces) > 1:
        # A sum that all subspaces share can be learned from far more samples than one for each.
        sums = [rule for rule, learn in zip(shared, learners, strict=True) if learn is not learn_schema]
        local_learners: list[Learner] = [partial(learn_threshold, rule) for rule in sums]
        local_learners += learners
        local, local_told = _plainest([_rule_for_each(fitting, learn) for learn in local_learners], choosing)
        if local_told > told * WORTH_LOCAL_RULES:
            local = _beating_chance(local, choosing, trials, rng)
            rules = local if local.by_code else rules
    rules = _oriented(rules, fitting)

    members = testing.members(rules)
    by_chance = held_out_by_chance(testing.halves, members, trials, rng).sum(axis=0)
    return Concept(
        gain=testing.halves.gain(members[:, None]).item(),
        random_gain=float(by_chance.max() / testing.halves.observations),
        agreement=testing.halves.agreement(members),
        rules=rules,
    )


def _parts(encoding: Encoding, samples: Samples, seed: int) -> list[Part]:
    codes = encoding.codes(samples.levels)
    wanted = encoding.in_focus(codes)
    levels, texts = samples.levels[wanted], as_text(codes[wanted])
    halves = Halves.of(samples.fitness[wanted], texts)
    return [
        Part(samples.space.features(levels[rows]), texts[rows], halves.among(rows))
        for rows in held_out_parts(levels, seed)
    ]


def held_out_parts(levels: np.ndarray, seed: int) -> list[np.ndarray]:
    """Which solutions are for fitting, for choosing and for testing."""
    quarter = fingerprints(levels, seed) % 4
    return [quarter < 2, quarter == 2, quarter == 3]


def _plainest(candidates: Sequence[RuleSet], choosing: Part) -> tuple[RuleSet, float]:
    """The first candidate that tells nearly as much as any, and what it tells."""
    told = np.array([choosing.information(rules).sum() for rules in candidates])
    chosen = int(np.argmax(told * WORTH_DETAIL >= told.max()))
    return candidates[chosen], told[chosen]


def _rule_for_each(fitting: Part, learn: Learner) -> RuleSet:
    return RuleSet(
        by_code={
            code: learn(fitting.features[rows], fitting.halves.within(rows))
            for code, rows in zip(fitting.subspace_codes(), fitting.halves.subspaces, strict=True)
            if len(rows) >= MIN_FITTING
        }
    )


def _beating_chance(rules: RuleSet, choosing: Part, trials: int, rng: np.random.Generator) -> RuleSet:
    """Without the rules of subspaces that may be random, which stay whole."""
    by_chance = held_out_by_chance(choosing.halves, choosing.members(rules), trials, rng).max(axis=1)
    passed = choosing.information(rules) > by_chance + ROUNDING * choosing.halves.observations
    codes = [code for code, split in zip(choosing.subspace_codes(), passed, strict=True) if split]
    return RuleSet(by_code={code: rules.by_code[code] for code in codes})


def _oriented(rules: RuleSet, fitting: Part) -> RuleSet:
    def turned(rule: Rule, swap: bool) -> Rule:
        return rule.complement() if swap else rule

    members = fitting.members(rules)
    if rules.everywhere:
        return RuleSet(turned(rules.everywhere, fitting.halves.lean(members).sum() < 0))
    swaps = dict(zip(fitting.subspace_codes(), fitting.halves.misoriented(members), strict=True))
    return RuleSet(by_code={code: turned(rule, swaps[code]) for code, rule in rules.by_code.items()})
