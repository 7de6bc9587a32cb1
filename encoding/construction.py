"""The recursive construction of an encoding (Figure 1): add concepts while they beat chance."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

import numpy as np

from encoding.chance import trials_for
from encoding.climbing import SEARCHES
from encoding.codes import Encoding, ListedEncoding, RuleEncoding
from encoding.concepts import Concept
from encoding.domains import Domain
from encoding.errors import EncodingError
from encoding.explicit import next_explicit_concept
from encoding.learned import next_learned_concept
from encoding.learners import LEARNERS
from encoding.samples import Samples
from encoding.sampling import from_codes, trajectories
from encoding.space import MAX_CONDITIONS, MAX_LISTED, Space

CONCEPT_CLASSES = ("auto", "explicit", *LEARNERS)
SAMPLINGS = ("codes", "uniform", "trajectories")
MAX_AUTO_LISTED = 4096
# With fewer functions, a list can fit a random domain nearly as well as any other.
MIN_AUTO_FUNCTIONS = 3
MIN_SAMPLES = 32


def extract(
    source: Domain | Samples,
    *,
    concepts: str = "auto",
    search: str = "spectral",
    sampling: str = "codes",
    samples: int = 2000,
    focus: bool = False,
    significance: float = 0.01,
    max_concepts: int = 64,
    seed: int = 0,
    progress: Callable[[int], None] | None = None,
) -> Encoding:
    """Find the concepts that best separate good solutions from bad ones across the functions of a domain.

    Args:
        source: Functions to evaluate, or samples of them that were already taken.
        concepts: "explicit" lists, "schemata", "linear" thresholds, or "learned" for the better of those
            two at each step. "auto" is explicit for a small space that is mostly known, or else learned.
        search: For explicit concepts: "spectral", or the paper's "climber".
        sampling: For learned concepts of a Domain: new solutions for each concept from the "codes" so far,
            one "uniform" sample, or the "trajectories" of a genetic algorithm.
        samples: How many solutions each sampling takes.
        focus: Refine only the subspaces that are consistently good (section 5).
        significance: The chance that a random domain yields a concept.
        max_concepts: The longest code.
        seed: The same seed gives the same encoding.
        progress: Called with the number of concepts so far, before each is sought.
    """
    _check_choice("concepts", concepts, CONCEPT_CLASSES)
    _check_choice("search", search, SEARCHES)
    _check_choice("sampling", sampling, SAMPLINGS)
    trials, rng = trials_for(significance), np.random.default_rng(seed)
    if isinstance(source, Samples):
        source = source.distinct()
    if concepts == "auto":
        concepts = "explicit" if _suits_a_list(source) else "learned"

    encoding: Encoding
    if concepts == "explicit":
        supply = _Supply(source, source.space.listed)
        _check_listable(supply.first)
        solutions = tuple(map(tuple, supply.first.levels.tolist()))
        encoding = ListedEncoding(space=source.space, focused=focus, solutions=solutions)
        propose = partial(next_explicit_concept, samples=supply.first, search=SEARCHES[search])
    else:
        _check_learnable(source.space, len(source.levels) if isinstance(source, Samples) else samples)
        supply = _sampled(source, sampling, samples, rng)
        encoding = RuleEncoding(space=source.space, focused=focus)
        propose = partial(next_learned_concept, sample=supply.sample, learners=LEARNERS[concepts], seed=seed)

    while len(encoding) < max_concepts:
        if progress:
            progress(len(encoding))
        concept = propose(encoding, trials=trials, rng=rng)
        if not concept.beats_chance:
            encoding = replace(
                encoding, rejected=Concept(concept.gain, concept.random_gain, concept.agreement)
            )
            break
        encoding = replace(encoding, concepts=(*encoding.concepts, concept))
    return replace(
        encoding, functions=supply.first.names, constant=supply.constant, evaluations=supply.evaluations
    )


class _Supply:
    """The samples for each concept: the first ones again, or new ones if there is a way to draw them."""

    def __init__(
        self,
        source: Domain | Samples,
        draw_first: Callable[[], np.ndarray],
        draw_next: Callable[..., np.ndarray] | None = None,
    ) -> None:
        self._source, self._draw_next = source, draw_next
        taken = source if isinstance(source, Samples) else source.evaluate(np.unique(draw_first(), axis=0))
        self.evaluations = int((~np.isnan(taken.fitness)).sum())
        self.first = taken.varying()
        self.constant = tuple(sorted(set(taken.names) - set(self.first.names)))

    def sample(self, encoding: Encoding) -> Samples:
        if not (self._draw_next and len(encoding) and isinstance(self._source, Domain)):
            return self.first
        taken = self._source.only(self.first.names).evaluate(np.unique(self._draw_next(encoding), axis=0))
        self.evaluations += taken.fitness.size
        return taken


def _sampled(source: Domain | Samples, sampling: str, count: int, rng: np.random.Generator) -> _Supply:
    if isinstance(source, Domain):
        source.check_size(count)
        if sampling == "trajectories":
            return _Supply(source, partial(trajectories, source, count, rng))
    draw_next = partial(from_codes, count=count, rng=rng) if sampling == "codes" else None
    return _Supply(source, partial(source.space.draw, count, rng), draw_next)


def _suits_a_list(source: Domain | Samples) -> bool:
    space = source.space
    if isinstance(source, Domain):
        known, functions = space.size, len(source.functions)
    else:
        known, functions = len(source.levels), len(source.names)
    small = known < MIN_SAMPLES or (known <= MAX_AUTO_LISTED and space.size <= 2 * known)
    return space.only_names or (small and functions >= MIN_AUTO_FUNCTIONS)


def _check_choice(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise EncodingError(f"{option} must be one of {', '.join(choices)}, not {value!r}.")


def _check_listable(samples: Samples) -> None:
    if len(samples.levels) > MAX_LISTED:
        raise EncodingError(f"Explicit concepts can list at most {MAX_LISTED:,} solutions.")
    if len(samples.names) < 2:
        raise EncodingError(
            "Explicit concepts need at least two functions that vary: a list fits any single one perfectly, "
            "even noise. Schemata and linear concepts work with one, given variables."
        )


def _check_learnable(space: Space, samples: int) -> None:
    if samples < MIN_SAMPLES:
        raise EncodingError(
            f"Learning concepts needs at least {MIN_SAMPLES} distinct solutions, not {samples}."
        )
    if len(space.conditions) > MAX_CONDITIONS:
        widest = max(space.variables, key=lambda variable: len(variable.cells))
        raise EncodingError(
            f"The variables give {len(space.conditions):,} conditions, and the limit is {MAX_CONDITIONS:,}. "
            f"The one with the most is {widest.name!r}."
        )
