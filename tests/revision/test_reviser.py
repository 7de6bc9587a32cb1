import itertools
from dataclasses import replace

import numpy as np
import pytest
from made_up_problems import Scrambled, random_rules

from revision.areas import Areas
from revision.best_paths import build_examples
from revision.conditions import parse_condition
from revision.cycle import solve
from revision.errors import RevisionError
from revision.exploration import explore
from revision.landscape import Landscape
from revision.merging import changes, merge
from revision.partition import partition
from revision.perf import Outcome, perf
from revision.reviser import revise
from revision.rulebase import ActionRules, Criteria, Rule, RuleBase, parse_rules
from revision.search import METHODS
from revision.settings import Settings
from revision.space import StateSpace
from revision.toy import Dials, try_everything

DIALS = Dials(np.arange(-100, 101))
GRID = np.array(list(itertools.product(np.arange(-1, 14) / 10, repeat=2)))
QUICK = Settings(budget=1500, cap=300)


def weights_on_grid(areas):
    return areas.weights[areas.locate(GRID)]


def scrambled_areas(seed):
    space = StateSpace(Scrambled(30))
    rules = random_rules(space.schema, np.random.default_rng(seed))
    explore(space, Criteria(), cap=100)
    return space, rules, partition(rules, build_examples(space.forest, Criteria()))


@pytest.mark.parametrize("seed", range(5))
def test_areas_refine_the_rules_and_behave_exactly_as_they_do(seed):
    _, rules, areas = scrambled_areas(seed)
    assert len(areas) > len(Areas.of(rules))
    assert (weights_on_grid(areas) == weights_on_grid(Areas.of(rules))).all()


@pytest.mark.parametrize("seed", range(10))
def test_merged_rules_load_and_give_the_weights_of_their_areas(seed):
    _, rules, areas = scrambled_areas(seed)
    areas.weights = np.random.default_rng(seed).integers(3, size=len(areas))
    actions = {
        action: merge(
            [Rule(areas.rules[a].when, areas.weights[a]) for a in np.flatnonzero(areas.action == i)]
        )
        for i, action in enumerate(rules.actions)
    }
    merged = parse_rules(replace(rules, actions=actions).to_toml(), rules.schema, name="merged")
    assert (weights_on_grid(Areas.of(merged)) == weights_on_grid(areas)).all()


def test_a_count_is_cut_only_between_none_and_some():
    space = StateSpace(Dials(np.arange(100)))
    explore(space, Criteria(), cap=100)
    rules = replace(try_everything(), schema=replace(Dials.schema, counts=frozenset({"reading"})))
    areas = partition(rules, build_examples(space.forest, Criteria()))
    assert {str(rule.when) for rule in areas.rules} - {""} == {"reading = 0", "reading > 0"}


@pytest.mark.parametrize(
    ("weight", "parts"), [(1, ["x > 0.5 and y > 0", "x > 0.5 and y = 0"]), (0, ["x > 0.5"])]
)
def test_a_count_that_the_examples_lack_gets_its_own_area_where_a_rule_proposes_the_action(weight, parts):
    space = StateSpace(Scrambled(5, actions="a"))
    explore(space, Criteria(), cap=10)
    examples = build_examples(space.forest, Criteria())
    schema = replace(space.schema, counts=frozenset({"y"}))
    rules = RuleBase(
        "test", schema, {"a": ActionRules((Rule(parse_condition("x > 0.5"), weight),), 0)}, Criteria()
    )
    areas = partition(rules, replace(examples, measures=examples.measures * [1, 0]), leaves=1)
    assert [str(rule.when) for rule in areas.rules] == [*parts, ""]


def test_a_filter_that_keeps_nothing_ends_the_search_only_if_it_stays_on():
    strict = replace(QUICK, filter=1, weights_only=True)
    stuck, freed = (revise(DIALS, try_everything(), replace(strict, filtered_share=s)) for s in (1, 0.4))
    assert freed.after.perf > stuck.after.perf + 0.005


def test_equal_neighbours_become_one_rule_and_one_change():
    cells = {"reading <= 0": 1, "0 < reading <= 5": 4, "5 < reading <= 9": 4, "reading > 9": 1}
    merged = merge([Rule(parse_condition(when), weight) for when, weight in cells.items()])
    assert merged == ActionRules((Rule(parse_condition("0 < reading <= 9"), 4),), 1)
    before = try_everything()
    after = replace(before, actions={**before.actions, "up_5": merged}, criteria=Criteria(patience=3))
    assert list(map(str, changes(before, after))) == [
        "patience: 0 -> 3",
        "up_5: 1 -> 4 when 0 < reading <= 9",
    ]


def test_redoing_only_the_affected_walks_gives_the_score_of_redoing_all():
    space, rules, areas = scrambled_areas(0)
    landscape = Landscape(space, areas, rules.criteria, budget=10_000, subtrees=np.arange(40, 90))
    moves = landscape.moves()
    for move, value in zip(moves, landscape.test(moves), strict=True):
        landscape.restart(landscape.initial)
        landscape.go(move)
        assert landscape.value == value


@pytest.mark.parametrize("method", METHODS)
def test_on_a_tiny_case_the_search_finds_the_optimum_of_enumeration(method):
    space = StateSpace(Scrambled(20, "ab"))
    halves = [parse_condition("x <= 0.5"), parse_condition("x > 0.5")]

    def rules_with(weights):
        own = {a: ActionRules((Rule(halves[0], weights[i]),), weights[i + 2]) for i, a in enumerate("ab")}
        return replace(try_everything(), schema=space.schema, actions=own, criteria=Criteria(max_states=6))

    def score(weights):
        solution = solve(space, rules_with(weights))
        return perf(solution.satisfaction, solution.states, 0.05)

    optimum = max(map(score, itertools.product(range(6), repeat=4)))
    start = rules_with([5, 0, 0, 0])
    landscape = Landscape(space, Areas.of(start), start.criteria, budget=400, ladders={}, balance=0.05)
    assert landscape.history[0].perf < optimum
    METHODS[method](landscape, np.random.default_rng(0))
    assert landscape.history[-1].perf == pytest.approx(optimum, abs=1e-12)


@pytest.mark.parametrize("options", [{}, {"filter": None}, {"method": "annealing"}, {"weights_only": True}])
def test_revision_learns_to_turn_dials(options):
    revision = revise(DIALS, try_everything(), replace(QUICK, **options))
    assert not set(revision.sample) & set(revision.held_out)
    assert revision.after.states.mean() < revision.before.states.mean() / 10
    assert revision.after.satisfaction.mean() > 0.995
    # The written rules, run live, score what the search said they would.
    written = parse_rules(revision.rules.to_toml(), Dials.schema, name="written")
    live = solve(Dials(revision.sample - 100), written)
    assert perf(live.satisfaction, live.states) == pytest.approx(revision.history[-1].perf)


def test_criteria_are_revised_unless_only_weights_may_be():
    problem = Scrambled(150)
    rules = replace(random_rules(problem.schema, np.random.default_rng(0)), criteria=Criteria())
    settings = replace(QUICK, balance=0.1, max_loss=1)
    assert revise(problem, rules, settings).candidate.criteria != Criteria()
    assert revise(problem, rules, replace(settings, weights_only=True)).candidate.criteria == Criteria()


def test_an_action_that_the_rules_do_not_name_is_turned_on():
    rules = parse_rules("version = 1\n[actions.up_1]\nweight = 1", Dials.schema, name="only up")
    assert any(change.subject == "down_25" for change in revise(DIALS, rules, QUICK).changes)


def test_the_search_gives_up_no_more_satisfaction_than_allowed():
    history = revise(DIALS, try_everything(), replace(QUICK, balance=1, max_loss=0.02)).history
    assert 0 < history[0].satisfaction - history[-1].satisfaction < 0.02001


def test_rules_that_leave_defects_are_charged_for_them():
    hasty = replace(QUICK, balance=0.03, max_loss=1)
    plain, careful = (revise(DIALS, try_everything(), replace(hasty, defects=d)) for d in (None, "reading"))
    assert (plain.after.satisfaction < 1).mean() > 0.5
    assert (careful.after.satisfaction < 1).mean() < 0.1


def test_rules_fitted_to_noise_are_not_kept():
    problem = Scrambled(400)
    rules = replace(
        try_everything(), schema=problem.schema, actions=dict.fromkeys("abcd", ActionRules((), 1))
    )
    revision = revise(problem, rules, replace(QUICK, sample=10, leaves=8))
    assert revision.history[-1].perf > revision.history[0].perf
    assert not revision.accepted
    assert revision.rules is rules
    assert revision.changes == []


def test_a_seed_fixes_the_result():
    assert revise(DIALS, try_everything(), QUICK).rules == revise(DIALS, try_everything(), QUICK).rules


def test_logged_trees_alone_never_flatter_the_revised_rules():
    forest = solve(DIALS, try_everything()).forest
    revision = revise(forest, try_everything(), QUICK)
    live = solve(Dials(revision.held_out - 100), revision.candidate)
    assert (live.satisfaction >= revision.after.satisfaction).all()
    assert (live.states <= revision.after.states).all()
    assert (live.states != revision.after.states).sum() == revision.unfinished


def test_trees_that_cannot_score_the_initial_rules_are_refused():
    rules = parse_rules("version = 1\n[actions.up_1]\nweight = 1", Dials.schema, name="only up")
    with pytest.raises(RevisionError, match="trees lack states that try everything visits"):
        revise(solve(DIALS, rules).forest, try_everything())


@pytest.mark.parametrize(("count", "sample"), [(0, None), (19, None), (55, 50)])
def test_too_few_instances_are_refused(count, sample):
    with pytest.raises(RevisionError, match=f"too few dials: there are {count}"):
        revise(Dials(np.arange(count)), try_everything(), Settings(sample=sample), noun="dials")


def test_perf_and_its_paired_interval_by_hand():
    first = Outcome(np.array([0.7, 0.8, 0.9]), np.array([8, 8, 8]))
    second = Outcome(np.array([0.71, 0.82, 0.93]), np.array([2, 2, 2]))
    assert first.perf == pytest.approx(0.8 - 3 * 0.005)
    margin = 4.302653 * 0.01 / 3**0.5
    assert (second - first).satisfaction == pytest.approx((0.02, 0.02 - margin, 0.02 + margin))
    assert (second - first).perf == pytest.approx((0.03, 0.03 - margin, 0.03 + margin))
