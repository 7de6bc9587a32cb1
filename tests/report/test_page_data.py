"""What the map page holds. tests/browser tries the pages themselves."""

import base64
import gzip
import json
import re

import numpy as np
import pytest
from small_towns import DATA, run, run_generalise, save_town

import agentgen
from agentgen.agents.problem import GroupProblem
from agentgen.report import generalisation, trees


def data_of(result):
    packed = re.search(r'application/gzip">(.*?)<', generalisation.generalisation_page(result))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


@pytest.fixture(scope="module")
def balzers():
    return agentgen.generalise(
        DATA / "balzers.gpkg", scale=50_000, rules="expert", partition_size=300, workers=1
    )


def test_the_trees_are_those_of_the_run_though_it_went_by_partitions(balzers, monkeypatch):
    monkeypatch.setattr(trees, "_BATCH", 40)
    data = data_of(balzers)
    groups, states = data["groups"], data["states"]
    assert groups["states"] == balzers.groups.states.tolist()
    best = np.take(states["satisfaction"], groups["best"])
    assert best == pytest.approx(balzers.groups.satisfaction, abs=1e-3)
    tree, parent = np.repeat(np.arange(len(best)), groups["states"]), np.array(states["parent"])
    assert (tree[parent] == tree)[parent >= 0].all()
    assert (parent < 0).sum() == len(best)


def test_only_the_worst_groups_keep_the_geometry_of_their_states(balzers, monkeypatch):
    monkeypatch.setattr(trees, "STATE_POLYGONS", 1)
    data = data_of(balzers)
    tree = np.repeat(np.arange(len(balzers.groups)), data["groups"]["states"])
    assert set(tree[np.flatnonzero(data["states"]["shapes"])]) == {data["worst"][0]}
    assert sum(data["states"]["shapes"]) == len(data["shapes"]["states"]["rings"])


def test_a_group_that_failed_comes_first_and_has_no_tree(monkeypatch):
    apply = GroupProblem.apply

    def fail_on_the_largest(problem, action, parents):
        if problem.groups.sizes.max() == largest:
            raise ArithmeticError("made up")
        return apply(problem, action, parents)

    town = agentgen.read_town(DATA / "berlin_mitte.gpkg")
    largest = agentgen.generalise(town, scale=25_000).groups.structures.max()
    monkeypatch.setattr(GroupProblem, "apply", fail_on_the_largest)
    result = agentgen.generalise(town, scale=25_000)
    data = data_of(result)
    assert data["groups"]["states"] == result.groups.states.tolist()
    assert data["groups"]["states"][data["worst"][0]] == 0
    assert "made up" in data["groups"]["notes"][data["worst"][0]]


def test_too_large_a_town_is_refused_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(generalisation, "MOST_BUILDINGS", 5)
    town = save_town(tmp_path / "town.gpkg")
    assert run_generalise(town, tmp_path / "out.gpkg", "--report", tmp_path / "r.html").refuses("at most 5")
    assert list(tmp_path.iterdir()) == [town]


def test_a_revision_from_saved_trees_is_reported_without_maps(tmp_path):
    log, page = tmp_path / "town.trees", tmp_path / "r.html"
    run_generalise(DATA / "balzers.gpkg", tmp_path / "out.gpkg", "--rules=expert", "--trees", log)
    done = run(
        "revise", log, "-s25k", "--rules=expert", "--budget=50", "-o", tmp_path / "r.toml", "--report", page
    )
    assert done.status == 0, done.err
    assert re.findall("<img.* alt=.(...)", page.read_text()) == ["Sat", "Per"]
