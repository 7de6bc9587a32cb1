import tomllib

import numpy as np
import pytest
import shapely
from shapely.affinity import rotate
from small_towns import DATA, layer, street

import agentgen
from agentgen import extension
from agentgen.rules import rules_text
from revision.settings import Settings

EXAMPLE = DATA.parent / "examples/face_the_road"


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """Put the example on the path, with the record of its entry points that an installer would write."""
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    record = tmp_path / "face_the_road-1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: face-the-road\nVersion: 1.0\n")
    lines = (
        f"[{group}]\n{name} = {target}\n"
        for group, points in project["entry-points"].items()
        for name, target in points.items()
    )
    (record / "entry_points.txt").write_text("".join(lines))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLE)
    forget_what_is_installed()
    yield
    forget_what_is_installed()


def forget_what_is_installed():
    extension.agent.cache_clear()
    extension.schema.cache_clear()


def degrees_off_the_street(rules):
    house = layer([rotate(shapely.box(0, 27, 12, 37), 12)])
    [drawn] = agentgen.generalise(house, street(), scale=25_000, rules=rules).buildings.geometry
    wall = np.diff(shapely.get_coordinates(drawn)[:2], axis=0)[0] @ [1, 1j]
    return abs(np.angle(wall**4, deg=True)) / 4


def test_the_new_action_is_used_once_a_rule_names_it(tmp_path):
    rules = tmp_path / "facing.toml"
    rules.write_text(rules_text("expert") + '[actions.turn]\nrules = [{ when = "askew > 0", weight = 1 }]')
    assert degrees_off_the_street("expert") == pytest.approx(12, abs=0.5)
    assert degrees_off_the_street(rules) == pytest.approx(0, abs=0.5)


def test_revision_finds_when_to_use_the_new_action():
    settings = Settings(sample=40, held_out=100, cap=150, budget=5000, weights_only=True)
    revised = agentgen.revise(DATA / "balzers.gpkg", "expert", scale=25_000, settings=settings, workers=1)
    assert any(change.subject == "turn" and "askew" in change.when for change in revised.revision.changes)
    elsewhere = agentgen.generalise(DATA / "kotka", scale=25_000, rules=revised.rules, workers=1)
    assert elsewhere.summary.operations["extended"] > 20
