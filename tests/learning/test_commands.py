from dataclasses import replace

import numpy as np
import pytest
from made_up_problems import random_rules
from small_towns import DATA, run, save_town

import agentgen
from agentgen.learning.groups import read_groups
from agentgen.rules import BUILT_IN, load_rules
from revision.cycle import solve
from revision.exploration import explore
from revision.rulebase import Criteria
from revision.settings import Settings
from revision.space import StateSpace

BALZERS = DATA / "balzers.gpkg"
QUICK = ["--sample", "30", "--held-out", "30", "--cap", "200", "--budget", "1500", "--rules", "basic"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("revised")


@pytest.fixture(scope="module")
def account(folder):
    outputs = ["-o", folder / "rules.toml", "--trees", folder / "sample.bin"]
    return run("revise", BALZERS, "--scale", "50k", *QUICK, *outputs, "--json").json


def test_revised_rules_search_far_less_on_another_town(folder, account):
    assert account["accepted"]
    rules = ["--rules", "basic", "--rules", folder / "rules.toml"]
    found = run("compare", DATA / "kotka", "-s", "50k", *rules, "--bound", "--cap", "60", "--json").json
    basic, revised = found["results"]
    assert basic["rules"] == "basic"
    assert basic["groups"] == revised["groups"] > 50
    assert 1 < found["bound"] < revised["states"] < basic["states"] / 4
    interval = revised["less_first"]["states"]
    assert interval["low"] < revised["states"] - basic["states"] < interval["high"] < 0
    spreads = [np.ptp(group["satisfaction"]) for group in found["most_different"]]
    assert spreads == sorted(spreads, reverse=True)
    assert spreads[0] > 0


def test_saved_trees_can_be_revised_with_no_town(folder, account, tmp_path):
    outcome = run("revise", folder / "sample.bin", "-s", "50k", "--rules", "basic", "-o", tmp_path / "r.toml")
    assert "Explored 20 groups" in outcome.out
    assert load_rules(tmp_path / "r.toml").schema == load_rules("basic").schema


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sample.bin", "-s", "25k"], "its scale is 50000, but this run's is 25000"),
        (["sample.bin", "-s", "50k", "--spec", "wide.toml"], "gap_mm is 0.2, but this run's is 0.3"),
        (["cut.bin", "-s", "50k"], "cut.bin is truncated"),
        (["sample.bin", BALZERS, "-s", "50k"], "either towns or tree files"),
        (["hamlet.gpkg", "-s", "50k"], "too few groups"),
        ([BALZERS, "-s", "50k", "--sample", "500"], "too few groups"),
        ([BALZERS, BALZERS, "-s", "50k"], "given twice"),
        ([BALZERS, "-s", "50k", "--filter", "2"], "filter must be from 0 to 1"),
        ([BALZERS, "-s", "50k", "--method", "luck"], "use tabu or annealing"),
        ([BALZERS, "-s", "50k", "--rules", "export"], "The built-in ones are basic, expert"),
        ([BALZERS, "-s", "50k", "--trees", "wide.toml"], "exists"),
        ([BALZERS, "-s", "50k", "--rules", "rules.toml", "--trees", "rules.toml", "--overwrite"], "an input"),
    ],
)
def test_bad_input_gives_one_message_and_no_file(folder, account, monkeypatch, arguments, message):
    monkeypatch.chdir(folder)
    (folder / "cut.bin").write_bytes((folder / "sample.bin").read_bytes()[:5000])
    (folder / "wide.toml").write_text("[buildings]\ngap_mm = 0.3\n")
    save_town(folder / "hamlet.gpkg")
    assert run("revise", *arguments, "-o", "never.toml").refuses(message)
    assert not (folder / "never.toml").exists()


def test_rules_that_are_no_better_are_written_as_they_were(tmp_path):
    settings = Settings(sample=10, held_out=10, cap=20, budget=1)
    revised = agentgen.revise(BALZERS, "expert", scale=50_000, settings=settings)
    revised = replace(revised, revision=replace(revised.revision, after=revised.revision.before))
    revised.write(tmp_path / "same.toml")
    assert "no better" in str(revised)
    assert replace(load_rules(tmp_path / "same.toml"), name="expert") == load_rules("expert")


def test_workers_do_not_change_the_result():
    settings = Settings(sample=30, held_out=10, cap=30, budget=200)
    one, two = (
        agentgen.revise(BALZERS, "expert", scale=50_000, settings=settings, workers=n) for n in (1, 2)
    )
    assert one.revision.candidate == two.revision.candidate != one.revision.initial


def test_replay_of_real_groups_equals_the_live_run_for_random_rules():
    groups = read_groups([BALZERS, DATA / "berlin_mitte.gpkg"], scale=50_000)
    groups = groups.take(np.arange(0, len(groups), 15))
    logged = StateSpace(groups.problem())
    explore(logged, Criteria(), cap=150)
    space = StateSpace(groups.problem(), logged.forest)
    for seed in range(8):
        rules = random_rules(space.schema, np.random.default_rng(seed))
        live, replayed = solve(groups.problem(), rules), solve(space, rules)
        assert replayed.states.tolist() == live.states.tolist()
        assert replayed.satisfaction.tolist() == live.satisfaction.tolist()
    assert space.size > logged.size


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_printed_rule_base_is_a_file_to_start_from(name, tmp_path):
    text = run("rules", name).out
    assert "# Measures" in text
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert replace(load_rules(tmp_path / "mine.toml"), name=name) == load_rules(name)
    assert run("rules", tmp_path / "mine.toml").out == text
