import numpy as np
import pytest

from encoding import Domain, NaturalEncoding, Space, evolve, extract, make_domain, race


def test_a_run_counts_distinct_solutions_up_to_the_optimum():
    domain = make_domain("hamming", bits=20, functions=1)
    run = evolve(domain, NaturalEncoding(domain.space), target=domain.optimum("f0"))
    assert run.reached
    assert run.fitness[-1] == pytest.approx(domain.optimum("f0"))
    assert len(np.unique(run.solutions, axis=0)) == run.evaluations < 500


def test_a_run_keeps_to_its_budget():
    domain = make_domain("random", bits=30, functions=1)
    run = evolve(domain, NaturalEncoding(domain.space), budget=55, target=2)
    assert (run.evaluations, run.reached) == (55, False)


def test_the_natural_encoding_reaches_every_value_of_any_variable():
    space = Space.of({"lanes": [1, 2, 4], "fixed": [7], "surface": ["a", "b", "c", "d", "e"]})
    run = evolve(Domain.of(space, [lambda x: 0]), NaturalEncoding(space))
    assert run.evaluations == space.size


@pytest.mark.parametrize("name", ["orderable", "counting"])
def test_extraction_undoes_a_hidden_relabelling_for_unseen_functions(name):
    seen, unseen = make_domain(name, bits=10, functions=200).relabelled().halved()
    standings = race(unseen, extract(seen, significance=0.05))
    assert standings["natural"].reached == standings["extracted"].reached == 1
    assert standings["extracted"].evaluations <= standings["natural"].evaluations / 5
