import json
import subprocess
import sys

import geopandas as gpd
import pytest
from small_towns import DATA, faults, houses, run, run_generalise, save_town

import agentgen
from revision.treefile import read_trees


@pytest.fixture
def town(tmp_path):
    return save_town(tmp_path / "town.gpkg")


@pytest.mark.parametrize("scale", [25_000, 50_000])
@pytest.mark.parametrize("name", ["kotka", "balzers.gpkg", "berlin_mitte.gpkg"])
def test_the_sample_towns_come_out_legible(name, scale):
    assert faults(agentgen.generalise(DATA / name, scale=scale, barriers={"water": None})) == []


def test_the_command_writes_what_the_function_returns(tmp_path):
    outcome = run("generalize", DATA / "kotka", "--scale", "1:25000", "-o", tmp_path / "k.gpkg", "--groups")
    result = agentgen.generalise(DATA / "kotka", scale=25_000)
    assert f"2,171 in, {len(result.buildings):,} out" in outcome.out
    for name in ("buildings", "lineage", "groups"):
        frame = getattr(result, name)
        assert gpd.read_file(tmp_path / "k.gpkg", layer=name).astype(frame.dtypes).equals(frame)


def test_shuffled_rows_give_the_same_geometry_in_the_same_order():
    buildings, roads = (gpd.read_file(DATA / "kotka" / f"{name}.shp") for name in ("buildings", "roads"))
    shuffled = [frame.sample(frac=1, random_state=1) for frame in (buildings, roads)]
    one, other = (
        agentgen.generalise(*pair, scale=25_000).buildings for pair in ((buildings, roads), shuffled)
    )
    assert one.geometry.to_wkb().equals(other.geometry.to_wkb())


def test_several_scales_give_a_file_each(town, tmp_path):
    results = run_generalise(town, tmp_path / "map.gpkg", "--scale", "50k").json["results"]
    assert [result["scale"] for result in results] == [25_000, 50_000]
    for scale, area in ((25_000, 100), (50_000, 400)):
        written = gpd.read_file(tmp_path / f"map-{scale}.gpkg", layer="buildings")
        assert written.area.min() == pytest.approx(area, rel=0.02)


def test_the_trees_are_those_of_the_groups_in_order(tmp_path):
    options = ["--trees", tmp_path / "trees", "--groups", "--partition-size", "500"]
    assert run_generalise(DATA / "kotka", tmp_path / "k.gpkg", *options).status == 0
    groups = gpd.read_file(tmp_path / "k.gpkg", layer="groups")
    assert read_trees(tmp_path / "trees").forest.sizes.tolist() == groups.states.tolist()


def test_progress_can_be_read_by_a_program(town, tmp_path):
    lines = run_generalise(town, tmp_path / "out.gpkg", "--progress", "json").err.splitlines()
    reports = [json.loads(line) for line in lines]
    assert {"stage": "drawing", "done": 6, "total": 6} in reports
    assert (reports[0]["stage"], reports[-1]["stage"]) == ("reading", "writing")


def test_raising_from_the_callback_cancels_the_job():
    def cancel(stage, done, total):
        if stage == "drawing" and done:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        agentgen.generalise(houses(), scale=25_000, progress=cancel)


def test_a_group_that_fails_is_reported_and_the_run_goes_on(town, tmp_path, monkeypatch):
    def fail(problem, rules):
        raise ZeroDivisionError("on purpose")

    monkeypatch.setattr("agentgen.engine.solve", fail)
    outcome = run_generalise(town, tmp_path / "out.gpkg", "--trees", tmp_path / "trees")
    assert (outcome.json["failed_groups"], outcome.json["buildings_out"]) == (outcome.json["groups"], 6)
    assert "on purpose" in outcome.err
    assert gpd.read_file(tmp_path / "out.gpkg", layer="groups").error.str.contains("on purpose").all()


@pytest.mark.parametrize(
    ("option", "text", "words"),
    [
        ("--spec", "[buildings]\ngapp_mm = 1", ["gapp_mm", "gap_mm"]),
        ("--rules", "version = 1\n[actions.displace]\nwieght = 1", ["wieght", "weight"]),
        ("--rules", "version = 1\n[actions.displace]\nweight = 9", ["9", "5"]),
    ],
)
def test_bad_settings_give_one_message(town, tmp_path, option, text, words):
    (tmp_path / "settings.toml").write_text(text)
    assert run_generalise(town, tmp_path / "out.gpkg", option, tmp_path / "settings.toml").refuses(*words)


def test_a_misspelt_keyword_is_not_ignored():
    with pytest.raises(TypeError, match="Did you mean 'roads_layer'"):
        agentgen.generalise(houses(), scale=25_000, road_layer="streets")


READ_ONLY = """
import os
os.access = lambda path, mode: False
import agentgen.compiled
print(agentgen.compiled.CACHE, agentgen.compiled.CACHE.is_dir())
"""


def test_kernels_go_to_a_temporary_folder_if_nothing_else_can_be_written(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    printed = subprocess.run([sys.executable, "-c", READ_ONLY], capture_output=True, text=True).stdout
    assert printed.startswith(str(tmp_path))
    assert printed.endswith("True\n")
    assert not list(tmp_path.iterdir())


def test_version():
    assert run("--version").out == f"agentgen {agentgen.__version__}\n"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "agentgen", "generalise", "--help"]
    outcome = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in outcome.stderr.splitlines()}
    assert "Examples:" in outcome.stdout
    assert "typer" in imported
    assert imported.isdisjoint({"numpy", "pandas", "numba", "pyarrow"})
