import math

import numpy as np
import pytest

from encoding import make_domain
from encoding.climbing import hill_climb, spectral_climb
from encoding.gain import Halves


def entropy(p):
    return -sum(q * math.log(q) for q in (p, 1 - p) if q)


def gain(fitness, members, subspace=None):
    halves = Halves.of(np.array(fitness, float).reshape(len(members), -1), subspace)
    return halves.gain(np.array(members, bool)[:, None]).item()


def test_gain_follows_the_papers_formula():
    # Two good and one bad inside; one good and two bad outside.
    assert gain([1, 2, 3, 4, 5, 6], [1, 0, 0, 0, 1, 1]) == pytest.approx(math.log(2) - entropy(1 / 3))


def test_the_gain_of_a_domain_is_the_mean_over_its_functions():
    assert gain([[1, 1], [2, 3], [3, 2], [4, 4]], [0, 0, 1, 1]) == pytest.approx(math.log(2) / 2)


def test_halves_are_taken_again_in_each_subspace_and_weighted_by_size():
    subspace = np.array([0, 0, 0, 0, 1, 1])
    assert gain([1, 2, 3, 4, 50, 60], [0, 0, 1, 1, 0, 0], subspace) == pytest.approx(math.log(2) * 4 / 6)


def test_a_tie_at_the_median_is_half_good_and_a_missing_value_has_no_vote():
    halves = Halves.of(np.array([[1.0], [2], [np.nan], [2], [np.inf]]))
    assert halves.good.ravel().tolist() == [0, 1, 0, 1, 2]
    assert halves.bad.ravel().tolist() == [2, 1, 0, 1, 0]
    assert gain([1, 2, np.nan, 3, 4], [0, 0, 1, 1, 1]) == pytest.approx(math.log(2))


def test_a_constant_function_gains_nothing():
    assert gain([7, 7, 7, 7], [0, 0, 1, 1]) == pytest.approx(0)


@pytest.mark.parametrize("search", [hill_climb, spectral_climb])
def test_a_search_finds_the_closed_form_optimum_of_a_counting_domain(search):
    domain = make_domain("counting")
    halves = Halves.of(domain.evaluate(domain.space.listed()).fitness)
    found = search(halves, np.random.default_rng(0))
    assert halves.gain(found[:, None]).item() == pytest.approx(math.log(2) - 163 / 256 * entropy(128 / 163))


@pytest.mark.parametrize("seed", range(5))
def test_no_flip_improves_what_the_incremental_climb_finds(seed):
    rng = np.random.default_rng(seed)
    fitness = rng.integers(5, size=(30, 12)).astype(float)
    fitness[rng.random(fitness.shape) < 0.2] = np.nan
    halves = Halves.of(fitness)
    found = spectral_climb(halves, rng)[:, None]
    assert halves.gain(found ^ np.eye(30, dtype=bool)).max() <= halves.gain(found).item() + 1e-8


def test_the_hill_climber_finds_what_enumeration_finds():
    rng = np.random.default_rng(0)
    halves = Halves.of(rng.random((10, 20)))
    every_concept = (np.arange(1024) >> np.arange(10)[:, None]) & 1 == 1
    found = hill_climb(halves, rng, 2000)
    assert halves.gain(found[:, None]).item() == pytest.approx(halves.gain(every_concept).max())
