"""One plain genetic algorithm, which takes any encoding, and a race between two encodings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from encoding.domains import Domain
from encoding.errors import EncodingError
from encoding.space import Space

POPULATION = 10
TOURNAMENT = 3
MIN_PATIENCE = 10
# A run also ends after this many offspring for each evaluation of its budget, should they all be repeats.
OFFSPRING_PER_EVALUATION = 20
# How near the optimum counts as reaching it, relatively: sums of floats depend on their order.
TOLERANCE = 1e-12


class Decoder(Protocol):
    """What the genetic algorithm needs of an encoding."""

    def __len__(self) -> int: ...

    def nearest(self, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray: ...


class NaturalEncoding:
    """The variables as they are given: each level as a binary number."""

    def __init__(self, space: Space) -> None:
        self._sizes = space.sizes
        self._widths = np.array([(size - 1).bit_length() for size in space.sizes.tolist()])
        variable = np.repeat(np.arange(len(self._widths)), self._widths)
        self._places = np.zeros((len(variable), len(self._widths)))
        self._places[np.arange(len(variable)), variable] = np.concatenate(
            [2 ** np.arange(width) for width in self._widths]
        )

    def __len__(self) -> int:
        return len(self._places)

    def nearest(self, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return ((codes @ self._places).astype(np.int64) * self._sizes >> self._widths).astype(np.int32)


@dataclass(frozen=True)
class Run:
    """The distinct solutions that a run evaluated, in order. A repeat is remembered and costs nothing."""

    solutions: np.ndarray
    fitness: np.ndarray
    reached: bool

    @property
    def evaluations(self) -> int:
        return len(self.fitness)


def evolve(
    domain: Domain, encoding: Decoder, *, budget: int = 2000, target: float | None = None, seed: int = 0
) -> Run:
    """Maximise the one function of a domain, until it reaches `target` or has spent `budget` evaluations.

    Generations of 10, tournaments of 3, uniform crossover, one mutated bit on average and one elite. It
    starts afresh after as many generations without progress as the code has bits.
    """
    if len(domain.functions) != 1 or budget < 1:
        raise EncodingError("A run needs one function (see Domain.only) and a budget of at least 1.")
    rng = np.random.default_rng(seed)
    enough = np.inf if target is None else target - TOLERANCE * max(abs(target), 1)
    known: dict[bytes, float] = {}
    patience = max(len(encoding), MIN_PATIENCE)
    stale = patience
    for _ in range(budget * OFFSPRING_PER_EVALUATION // POPULATION):
        if stale >= patience:
            codes = rng.random((POPULATION, len(encoding))) < 0.5
            elite, elite_fitness, stale = codes[0], -np.inf, 0
        fitness = _evaluate(domain, encoding.nearest(codes, rng), known)
        if fitness.max() >= enough or len(known) >= min(budget, domain.space.size):
            break
        stale += 1
        if fitness.max() > elite_fitness:
            elite, elite_fitness, stale = codes[fitness.argmax()], fitness.max(), 0
        codes = _offspring(np.vstack([codes, elite]), np.append(fitness, elite_fitness), rng)

    values = np.array(list(known.values()))[:budget]
    hits = np.flatnonzero(values >= enough)
    spent = hits[0] + 1 if len(hits) else len(values)
    levels = np.frombuffer(b"".join(known), np.int32).reshape(len(known), -1)
    return Run(domain.space.values(levels[:spent]), values[:spent], reached=bool(len(hits)))


def _evaluate(domain: Domain, levels: np.ndarray, known: dict[bytes, float]) -> np.ndarray:
    keys = [solution.tobytes() for solution in levels]
    new = {key: row for row, key in enumerate(keys) if key not in known}
    if new:
        fitness = domain.evaluate(levels[list(new.values())]).fitness[:, 0]
        known.update(zip(new, np.where(np.isnan(fitness), -np.inf, fitness), strict=True))
    return np.array([known[key] for key in keys])


def _offspring(codes: np.ndarray, fitness: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    entrants = rng.integers(len(codes), size=(2 * POPULATION, TOURNAMENT))
    winners = entrants[np.arange(len(entrants)), fitness[entrants].argmax(axis=1)]
    mothers, fathers = codes[winners[:POPULATION]], codes[winners[POPULATION:]]
    children = np.where(rng.random(mothers.shape) < 0.5, mothers, fathers)
    return children ^ (rng.random(children.shape) * max(codes.shape[1], 2) < 1)


@dataclass(frozen=True)
class Standing:
    """How one encoding did over the functions of a domain."""

    bits: int
    evaluations: float | None  # The median needed for the optimum; None if that is beyond the budget.
    reached: float  # The share of functions whose optimum was found.


def race(
    domain: Domain,
    encoding: Decoder,
    *,
    budget: int = 2000,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, Standing]:
    """Run the same algorithm on every function with the "natural" and with the "extracted" encoding."""
    entrants = {"natural": NaturalEncoding(domain.space), "extracted": encoding}
    needed: dict[str, list[float]] = {label: [] for label in entrants}
    for index, name in enumerate(domain.functions):
        target = domain.optimum(name)
        for label, decoder in entrants.items():
            run = evolve(domain.only([name]), decoder, budget=budget, target=target, seed=seed + index)
            needed[label].append(run.evaluations if run.reached else np.inf)
        if progress:
            progress(index + 1, len(domain.functions))
    medians = {label: float(np.median(counts)) for label, counts in needed.items()}
    return {
        label: Standing(
            bits=len(decoder),
            evaluations=medians[label] if np.isfinite(medians[label]) else None,
            reached=float(np.isfinite(needed[label]).mean()),
        )
        for label, decoder in entrants.items()
    }
