import numpy as np
from made_up_problems import Drawn, Scrambled

from revision.best_paths import build_examples, fewest_states
from revision.exploration import explore
from revision.forest import NONE
from revision.rulebase import Criteria
from revision.sampling import Pool, representative
from revision.space import StateSpace
from revision.toy import Dials

TREE = {"": 0.3, "a": 0.5, "ab": 0.6, "abc": 0.8, "b": 0.2, "ba": 0.9, "c": 0.4, "cb": 0.8}


def explored():
    problem = Drawn(TREE)
    space = StateSpace(problem)
    assert explore(space, Criteria()).all()
    return problem.paths, space.forest


def test_every_action_is_applied_to_every_valid_state_and_no_other():
    paths, _ = explored()
    assert sorted(paths) == sorted(["", *(p + a for p in ["", "a", "ab", "abc", "c", "cb"] for a in "abc")])


def test_examples_follow_the_best_path_of_each_subtree():
    paths, forest = explored()
    expanded = [paths[state] for state in np.unique(forest.parent)[1:]]
    ideal = dict(zip(expanded, build_examples(forest, Criteria()).ideal, strict=True))
    # "cb" and "abc" are equally good, and the nearer one wins at the root.
    assert ideal == {"": 2, "c": 1, "a": 1, "ab": 2, "abc": NONE, "cb": NONE}
    assert fewest_states(forest).tolist() == [3]


def test_a_tree_is_full_or_exactly_at_the_cap():
    space = StateSpace(Scrambled(40))
    full = explore(space, Criteria(), cap=30)
    assert 0 < full.sum() < 40
    assert (space.forest.sizes[~full] == 30).all()
    assert space.forest.sizes.max() == 30


def test_a_sample_draws_from_each_kind_in_proportion():
    measures = np.repeat([[0, 0], [1, 5], [9, 2]], [100, 60, 40], axis=0)
    for seed in range(5):
        sample = representative(measures, 10, np.random.default_rng(seed))
        assert np.bincount(np.digitize(sample, [100, 160])).tolist() == [5, 3, 2]


def test_a_pool_sends_each_state_to_its_own_problem():
    pool = Pool([Dials([-7, 8]), Dials([30])]).take(np.array([2, 0]))
    assert pool.apply("up_5", pool.roots().handle).measures.ravel().tolist() == [35, -2]
