"""Local searches over a landscape. Each is a function, and any other with this signature will do."""

import math
from collections.abc import Callable

import numpy as np

from revision.landscape import Landscape

SearchMethod = Callable[[Landscape, np.random.Generator], None]
"""Tests and makes moves until the landscape is exhausted. The landscape remembers the best."""


def tabu_search(
    landscape: Landscape, rng: np.random.Generator, *, batch: int = 24, tenure: int = 7, stall: int = 25
) -> None:
    """Glover's tabu search: always move, even downhill, and leave a moved variable alone for a while.

    Neighbours are tested a batch at a time, until one improves on the current solution. A tabu move is
    allowed if it gives the best solution yet. After `stall` steps without one, it goes back to the best.
    """
    free_from = np.zeros(len(landscape.current), np.int64)
    step = last_record = 0
    while not landscape.exhausted:
        step += 1
        moves = rng.permutation(landscape.moves())[: landscape.budget - landscape.tested]
        if not len(moves):
            return
        record, values = landscape.best_value, np.full(len(moves), -np.inf)
        for start in range(0, len(moves), batch):
            tested = landscape.test(moves[start : start + batch])
            allowed = (free_from[moves[start : start + batch, 0]] <= step) | (tested > record)
            # Moves that change nothing would let the search idle on a plateau for ever.
            values[start : start + batch] = np.where(allowed & (tested != landscape.value), tested, -np.inf)
            if values.max() > landscape.value:
                break
        if landscape.best_value > record:
            last_record = step
        if step - last_record >= stall:
            landscape.restart(landscape.best)
            last_record = step
            continue
        move = moves[values.argmax()]
        landscape.go(move)
        free_from[move[0]] = step + 1 + rng.integers(1, 2 * tenure)


def simulated_annealing(
    landscape: Landscape, rng: np.random.Generator, *, hot: float = 1e-3, cold: float = 1e-5, batch: int = 8
) -> None:
    """Kirkpatrick's annealing: take a random move, if worse then with a chance that falls as it cools.

    Temperatures are in units of Perf. Moves are drawn a batch at a time, and the first accepted is made.
    """
    while not landscape.exhausted:
        moves = rng.permutation(landscape.moves())[: min(batch, landscape.budget - landscape.tested)]
        if not len(moves):
            return
        temperature = hot * math.pow(cold / hot, landscape.tested / landscape.budget)
        accepted = landscape.value - landscape.test(moves) <= rng.exponential(temperature, len(moves))
        if accepted.any():
            landscape.go(moves[accepted.argmax()])


METHODS: dict[str, SearchMethod] = {"tabu": tabu_search, "annealing": simulated_annealing}
