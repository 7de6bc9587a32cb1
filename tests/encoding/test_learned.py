import numpy as np
import pytest

from encoding import Domain, Samples, Space, extract, influence, make_domain


def signed(space, function, count=12):
    """A domain in which half of the functions want what the other half avoid."""
    return Domain(
        space, {f"f{i}": lambda x, i=i: (-1) ** i * function(x).astype(float) for i in range(count)}
    )


@pytest.mark.parametrize("sampling", ["uniform", "codes"])
def test_schemata_recover_the_leading_bits_of_a_large_orderable_domain(sampling):
    domain = make_domain("orderable", bits=40, functions=20)
    found = extract(domain, concepts="schemata", sampling=sampling, max_concepts=5)
    assert [words[:-4] for words in found.describe()] == ["x39", "x38", "x37", "x36", "x35"]
    assert found.independence() > 0.95


def test_sampling_from_codes_goes_deeper_than_any_one_sample_can():
    domain = make_domain("orderable", bits=24, functions=10)
    assert len(extract(domain, samples=600, sampling="uniform")) < 14
    assert len(extract(domain, samples=600, sampling="codes")) >= 18


def test_trajectories_show_the_dominant_bit():
    found = extract(make_domain("orderable", bits=32, functions=30), sampling="trajectories", max_concepts=1)
    assert "x31" in found.describe()[0]


def test_linear_thresholds_divide_a_counting_domain_by_its_count_of_ones():
    found = extract(make_domain("counting", bits=32, functions=30), concepts="linear", max_concepts=3)
    assert all("of all 32 variables" in words for words in found.describe())
    rising = np.tri(33, 32, -1, dtype=int)
    assert len(np.unique(found.encode(rising), axis=0)) >= 7


def test_a_schema_of_numbers_and_texts_is_described_in_their_own_values():
    space = Space.of({"lanes": range(1, 9), "surface": ["tar", "gravel", "sand"], "other": range(100)})
    domain = signed(space, lambda x: (x[:, 0] >= 4) & (x[:, 1] == "tar"))
    found = extract(domain, concepts="schemata")
    assert len(found) == 1
    (words,) = found.describe()
    assert set(words.split(" and ")) == {"lanes >= 4", "surface = tar"} or (
        set(words.split(" or ")) == {"lanes < 4", "surface != tar"}
    )


def test_each_subspace_gets_its_own_rule_where_they_differ():
    domain = signed(Space.bits(20), lambda x: 4 * x[:, 0] + np.where(x[:, 0], x[:, 1], x[:, 2]))
    found = extract(domain, concepts="schemata", sampling="uniform")
    assert len(found) == 2
    assert {rule.conditions for rule in found.concepts[1].rules.by_code.values()} == {(1,), (2,)}


@pytest.mark.parametrize("concepts", ["schemata", "linear"])
def test_gains_are_held_out_so_noise_gives_nothing_however_well_it_is_fitted(concepts):
    domains = [make_domain("random", bits=200, functions=1, seed=seed) for seed in range(10)]
    results = [extract(domain, concepts=concepts, samples=400, seed=i) for i, domain in enumerate(domains)]
    assert [len(found) for found in results].count(0) >= 9


def test_copies_of_one_noisy_function_are_not_taken_for_agreement():
    space, lengths = Space.bits(30), []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        copies = np.repeat(rng.random((400, 1)), 50, axis=1)
        lengths.append(len(extract(Samples.of(space, space.draw(400, rng), copies), seed=seed)))
    assert lengths.count(0) >= 18


def test_each_function_may_have_solutions_of_its_own():
    domain, rng = make_domain("orderable", bits=30, functions=10), np.random.default_rng(0)
    samples = domain.evaluate(domain.space.draw(3000, rng))
    samples.fitness[np.arange(3000)[:, None] % 10 != np.arange(10)] = np.nan
    assert [words[:3] for words in extract(samples, max_concepts=2).describe()] == ["x29", "x28"]


def test_focusing_on_one_function_closes_in_on_its_optimum():
    domain = make_domain("hamming", bits=24, functions=1)
    found = extract(domain, focus=True, samples=800)
    optimum = domain.functions["f0"](np.eye(24)) > 0
    assert (found.promising(50, seed=0) != optimum).sum(axis=1).mean() < 4


@pytest.mark.parametrize("concepts", ["explicit", "schemata"])
def test_focusing_on_several_functions_keeps_both_sides_where_they_disagree(concepts):
    def function(sign):
        return lambda x: 8 * x[:, 0] + 4 * sign * x[:, 1] - 2 * x[:, 2] + 0.0

    domain = Domain(Space.bits(9), {f"f{i}": function((-1) ** i) for i in range(20)})
    found = extract(domain, concepts=concepts, focus=True, significance=0.05)
    assert [concept.consistently_good for concept in found.concepts] == [True, False, True]
    assert np.unique(found.promising(100, seed=0)[:, :3], axis=0).tolist() == [[1, 0, 0], [1, 1, 0]]


def test_an_explicit_focus_leaves_the_bad_side_unrefined():
    domain = Domain.of(Space.bits(6), [lambda x, i=i: x @ (2 + i) ** np.arange(6) for i in range(20)])
    bits = domain.space.listed()
    codes = extract(domain, focus=True).encode(bits)
    assert codes.shape[1] >= 4
    assert not codes[bits[:, 5] == 0].any()


def test_influence_tells_variables_that_matter_everywhere_from_local_ones():
    space = Space.of({name: range(6) for name in ("shared", "opposed", "private", "idle")})
    levels = space.draw(800, np.random.default_rng(0))
    fitness = levels @ np.array([[-1, -1, -1], [1, -1, 1], [0, 0, 1], [0, 0, 0]])
    found = {entry.variable: entry for entry in influence(Samples.of(space, levels, fitness))}
    assert {name: entry.reach for name, entry in found.items()} == {
        "shared": "everywhere",
        "opposed": "local",
        "private": "local",
        "idle": "nowhere",
    }
    assert list(found["shared"].effects.values()) == pytest.approx([-3, -3, -3], abs=0.3)
    assert found["private"].matters_in == ["f2"]
