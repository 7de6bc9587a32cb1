import math

import numpy as np
import pytest

from encoding import Domain, EncodingError, Samples, Space, extract, make_domain
from encoding.gain import Halves

BITS = Space.bits(8).listed()


@pytest.mark.parametrize("search", ["spectral", "climber"])
def test_an_orderable_domain_gives_its_one_bit_schemata_but_the_last_in_order(search):
    found = extract(make_domain("orderable"), search=search, significance=0.05)
    assert [words[:2] for words in found.describe()] == ["x7", "x6", "x5", "x4", "x3", "x2", "x1"]
    assert not np.ptp(found.encode(BITS) ^ BITS[:, :0:-1], axis=0).any()
    assert [concept.gain for concept in found.concepts] == pytest.approx([math.log(2)] * 7)
    assert found.rejected.gain == pytest.approx(found.rejected.random_gain)
    assert found.independence() == pytest.approx(1)


@pytest.mark.parametrize("seed", range(5))
def test_the_first_two_concepts_of_a_counting_domain_split_no_class_of_equal_count(seed):
    found = extract(make_domain("counting", seed=seed), max_concepts=2, seed=seed)
    codes = found.encode(BITS)
    assert len(np.unique(codes, axis=0)) == 4
    assert all(len(np.unique(codes[BITS.sum(axis=1) == ones], axis=0)) == 1 for ones in range(9))
    assert found.describe()[0].startswith("the number of ones is")


def test_a_random_domain_gives_no_concept_in_nine_runs_of_ten():
    lengths = [len(extract(make_domain("random", seed=seed), seed=seed)) for seed in range(10)]
    assert lengths.count(0) >= 9


def test_noise_passes_about_as_often_as_the_significance_says():
    domains = [make_domain("random", bits=4, functions=20, seed=seed) for seed in range(200)]
    passed = [
        len(extract(domain, significance=0.2, max_concepts=1, seed=i)) for i, domain in enumerate(domains)
    ]
    assert 0.1 < np.mean(passed) < 0.3


def planted(seed):
    """Orderable functions, but for a random third of the space where they are noise of the same range."""
    rng = np.random.default_rng(seed)
    fitness = make_domain("orderable", seed=seed).evaluate(BITS).fitness
    noisy = rng.random(256) < 1 / 3
    fitness[noisy] = rng.permuted(fitness, axis=0)[noisy]
    return fitness, noisy


@pytest.mark.parametrize("seed", range(5))
def test_theorem_1_the_best_concept_does_not_divide_a_planted_random_subspace(seed):
    fitness, noisy = planted(seed)
    found = extract(Samples.of(Space.bits(8), BITS, fitness), max_concepts=1, seed=seed)
    assert len(set(found.encode(BITS)[noisy, 0])) == 1


@pytest.mark.parametrize("seed", range(5))
def test_theorem_1_gain_is_highest_with_all_or_none_of_the_random_subspace(seed):
    fitness, noisy = planted(seed)
    growing = np.repeat(((BITS[:, 7] == 1) & ~noisy)[:, None], noisy.sum() + 1, axis=1)
    growing[noisy] = np.arange(noisy.sum())[:, None] < np.arange(noisy.sum() + 1)
    assert Halves.of(fitness).gain(growing).argmax() in (0, noisy.sum())


def test_a_random_subspace_stays_whole_while_the_rest_is_refined():
    fitness = make_domain("orderable").evaluate(BITS).fitness
    noisy = BITS[:, 7] == 1
    fitness[noisy] = 10_000 + np.random.default_rng(0).random((128, 100))
    found = extract(Samples.of(Space.bits(8), BITS, fitness))
    codes = found.encode(BITS)
    assert len(np.unique(codes[noisy], axis=0)) == 1
    assert len(np.unique(codes[~noisy], axis=0)) == 64
    assert found.independence() < 0.8


def test_the_result_depends_on_neither_the_order_of_rows_nor_the_scale_of_fitness():
    samples = make_domain("hamming", bits=6).evaluate(Space.bits(6).listed())
    order = np.random.default_rng(0).permutation(64)
    other = Samples.of(samples.space, samples.levels[order], np.exp(samples.fitness[order] / 100))
    assert extract(samples) == extract(other)


def test_constant_functions_are_left_out_and_named():
    fitness = np.column_stack([make_domain("orderable", functions=20).evaluate(BITS).fitness, np.ones(256)])
    found = extract(Samples.of(Space.bits(8), BITS, fitness), max_concepts=1)
    assert found.constant == ("f20",)
    assert found.concepts[0].gain == pytest.approx(math.log(2))


def test_exact_ties_are_never_split():
    functions = [lambda x, sign=sign: sign * x.sum() for sign in (1, -1, 2, -2, 3, 4)]
    codes = extract(Domain.of(Space.bits(8), functions)).encode(BITS)
    assert codes.shape[1] >= 2
    assert len(np.unique(np.column_stack([BITS.sum(axis=1), codes]), axis=0)) == 9


@pytest.mark.parametrize(
    ("domain", "options", "message"),
    [
        (Domain.of(Space.bits(4), [lambda x: 1, lambda x: 2, lambda x: 3]), {}, "Every function is constant"),
        (Domain.of(Space.bits(6), [lambda x: "high"]), {}, "one number for each solution"),
        (make_domain("counting", functions=1), {"concepts": "explicit"}, "at least two functions"),
        (make_domain("counting", bits=40), {"concepts": "explicit"}, "too many to list"),
        (make_domain("counting", bits=40), {"samples": 10**8}, "fewer samples"),
        (make_domain("counting", bits=40), {"samples": 5}, "at least 32"),
        (make_domain("counting"), {"concepts": "forest"}, "must be one of"),
        (make_domain("counting"), {"significance": 0}, "significance"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(domain, options, message):
    with pytest.raises(EncodingError, match=message):
        extract(domain, **options)
