import numpy as np
import pytest
from made_up_problems import Drawn, Scrambled, drawn_rules, random_rules

from revision.areas import Areas
from revision.cycle import Cycle, solve
from revision.errors import MissingStateError, RevisionError
from revision.exploration import explore
from revision.landscape import replay
from revision.rulebase import Criteria
from revision.space import StateSpace

TREE = {"": 0.3, "a": 0.5, "aa": 0.4, "ab": 0.6, "b": 0.305, "ba": 0.8, "bb": 0.304}


def visits(rules, tree=TREE):
    problem = Drawn(tree)
    solution = solve(problem, rules)
    assert solution.states[0] == len(problem.paths)
    return " ".join(problem.paths[1:]), problem.paths[solution.handle[0]]


@pytest.mark.parametrize(
    ("criteria", "order", "best"),
    [
        ("", "a aa ab aba abb b ba baa bab bb", "ba"),
        ("[validity]\nmin_gain = 0.006", "a aa ab aba abb b", "ab"),
        ("[ending]\nsatisfaction = 0.6", "a aa ab", "ab"),
        ("[ending]\nsatisfaction = 0.3", "", ""),
        ("[ending]\nmax_states = 3", "a aa", "a"),
        ("[ending]\npatience = 2", "a aa ab aba abb", "ab"),
        ("[ending]\npatience = 1\npatience_above = 0.7", "a aa ab aba abb b ba baa", "ba"),
    ],
)
def test_the_search_is_depth_first_and_obeys_its_criteria(criteria, order, best):
    assert visits(drawn_rules(criteria, a=1, b=1)) == (order, best)


def test_higher_weights_go_first_and_weight_zero_never():
    assert visits(drawn_rules(a=1, b=5, c=0))[0] == "b bb ba bab baa a ab abb aba aa"


def test_rules_are_read_in_each_state():
    rules = drawn_rules('[actions.b]\nrules = [{ when = "depth = 0", weight = 2 }]', a=1)
    assert visits(rules)[0] == "b ba baa a aa"


def test_an_invalid_state_can_still_be_the_best():
    assert visits(drawn_rules(a=1), {"": 0.5, "a": 0.501, "aa": 0.9}) == ("a", "a")


def test_a_step_that_gains_nothing_is_never_valid():
    assert visits(drawn_rules("[validity]\nmin_gain = 0", a=1), {"": 0.5}) == ("a", "")


def test_a_walk_from_a_subtree_stays_inside_it():
    problem, rules = Drawn(TREE), drawn_rules(a=1, b=1)
    space, areas = StateSpace(problem), Areas.of(rules)
    solve(space, rules)
    start = np.array([problem.paths.index("a")])
    walk = replay(Cycle(space, areas), np.array([0]), start, areas.weights[None], [rules.criteria])
    assert (walk.satisfaction[0], walk.states[0]) == (0.6, 5)


def test_the_rule_behind_each_action_is_recovered():
    rules = drawn_rules('[actions.b]\nrules = [{ when = "depth < 1", weight = 2 }]', a=1)
    forest = solve(Drawn(TREE), rules).forest
    chosen = forest.chosen_by(rules, np.array(forest.path(2)))
    assert list(map(str, chosen)) == ["None", "depth < 1: weight 2", "otherwise: weight 1"]


def recursive_cycle(problem, root, rules):
    """The cycle as the paper describes it, to check the stackless walker against."""
    criteria, seen = rules.criteria, [root.satisfaction[0]]

    def weight(action, state):
        values = dict(zip(problem.schema.measures, state.measures[0].astype(np.float32), strict=True))
        return next(
            rule.weight
            for rule in rules.actions[action].in_order()
            if all(low < values[m] <= high for m, (low, high) in rule.when.limits.items())
        )

    def ended():
        fruitless = len(seen) - 1 - np.argmax(seen)
        impatient = 0 < criteria.patience <= fruitless and max(seen) >= criteria.patience_above
        return impatient or max(seen) >= criteria.satisfaction or len(seen) >= criteria.max_states

    def visit(state):
        for action in sorted(rules.actions, key=lambda action: -weight(action, state)):
            if weight(action, state) and not ended():
                child = problem.apply(action, state.handle)
                seen.append(child.satisfaction[0])
                if seen[-1] - state.satisfaction[0] >= criteria.min_gain:
                    visit(child)

    visit(root)
    return max(seen), len(seen)


@pytest.mark.parametrize("seed", range(20))
def test_replay_and_live_run_and_the_plain_recursion_agree(seed):
    problem = Scrambled(12)
    rules = random_rules(problem.schema, np.random.default_rng(seed))
    live = solve(problem, rules)
    full, capped = StateSpace(problem), StateSpace(problem)
    assert explore(full, Criteria(satisfaction=1.0), cap=100_000).all()
    assert not explore(capped, Criteria(), cap=10).all()
    for source in (full.forest, live.forest, StateSpace(problem, capped.forest), capped):
        replayed = solve(source, rules)
        assert replayed.states.tolist() == live.states.tolist()
        assert replayed.satisfaction.tolist() == live.satisfaction.tolist()
    roots = problem.roots()
    plain = [recursive_cycle(problem, roots._make(c[[i]] for c in roots), rules) for i in range(12)]
    assert plain == list(zip(live.satisfaction, live.states, strict=True))


def test_a_replay_that_leaves_the_logged_trees_says_so():
    forest = solve(Drawn(TREE), drawn_rules(a=1)).forest
    with pytest.raises(MissingStateError, match="'b' on a state of tree 0"):
        solve(forest, drawn_rules(a=1, b=1))


def test_rules_for_another_problem_are_refused():
    with pytest.raises(RevisionError, match="same actions and measures"):
        solve(Scrambled(1), drawn_rules(a=1))


def test_a_satisfaction_that_is_not_a_number_is_refused():
    with pytest.raises(RevisionError, match="not a finite number"):
        solve(Drawn({"": 0.1, "a": np.nan}), drawn_rules(a=1))


def test_no_instances_give_an_empty_solution():
    problem = Scrambled(0)
    solution = solve(problem, random_rules(problem.schema, np.random.default_rng(0)))
    assert len(solution.handle) == len(solution.forest) == 0
