import sqlite3
import subprocess
import sys
from pathlib import Path

import geopandas as gpd
import pyogrio
import pytest
from small_towns import DATA, houses, run_generalise, save_town, street

from agentgen import InputError, generalise
from agentgen.running.assembly import Assembly
from agentgen.running.work_folder import work_folder_for
from agentgen.writing.tables import OutputLayer

SUFFIXES = ["gpkg", "shp", "geojson", "fgb", "parquet", "zip"]


@pytest.fixture
def town(tmp_path):
    return save_town(tmp_path / "town.gpkg")


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def test_a_file_is_replaced_only_with_overwrite(town, tmp_path):
    (tmp_path / "out.gpkg").write_text("mine")
    assert run_generalise(town, tmp_path / "out.gpkg").refuses("--overwrite")
    assert (tmp_path / "out.gpkg").read_text() == "mine"
    assert run_generalise(town, tmp_path / "out.gpkg", "--overwrite").status == 0
    assert pyogrio.list_layers(tmp_path / "out.gpkg")[:, 0].tolist() == ["buildings", "lineage"]
    assert sorted(contents(tmp_path)) == ["out.gpkg", "town.gpkg"]


def test_the_files_beside_an_output_count_too(town, tmp_path):
    (tmp_path / "out_built_up.geojson").write_text("from an earlier run")
    assert run_generalise(town, tmp_path / "out.geojson").refuses("out_built_up.geojson", "--overwrite")
    assert run_generalise(town, tmp_path / "out.geojson", "--overwrite").status == 0
    assert sorted(contents(tmp_path)) == ["out.geojson", "out_lineage.geojson", "town.gpkg"]


def test_an_input_is_never_replaced(town, tmp_path):
    houses().to_file(tmp_path / "buildings.shp")
    street().to_file(tmp_path / "roads.shp")
    (tmp_path / "link.gpkg").symlink_to(town)
    folder = tmp_path / "folder"
    folder.mkdir()
    houses().to_file(folder / "buildings.shp")
    street().to_file(folder / "roads.shp")
    before = contents(tmp_path), contents(folder)
    for source, output, options in [
        (town, town, []),
        (town, tmp_path / "link.gpkg", []),
        (folder, folder / "roads.shp", []),
        (folder, folder / "buildings.SHP", []),
        (town, tmp_path / "out.gpkg", ["--trees", town]),
        (folder, tmp_path / "out.gpkg", ["--trees", folder / "roads.dbf"]),
    ]:
        assert run_generalise(source, output, "--overwrite", *options).refuses("is an input")
    with pytest.raises(InputError, match="is an input"):
        generalise(town, scale=25_000).write(town, overwrite=True)
    assert (contents(tmp_path), contents(folder)) == before


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nowhere/out.gpkg", "no folder"),
        ("out.gpk", "Did you mean '.gpkg'"),
        ("x" * 300 + ".gpkg", "too long"),
    ],
    ids=["folder", "extension", "name"],
)
def test_an_output_that_cannot_be_written_is_found_before_reading(tmp_path, name, cause):
    assert run_generalise(tmp_path / "unread.gpkg", tmp_path / name).refuses(cause)


def test_a_geopackage_that_another_program_has_open_is_left_alone(town, tmp_path):
    output = save_town(tmp_path / "out.gpkg")
    editor = sqlite3.connect(output)
    editor.executescript("PRAGMA journal_mode = WAL; CREATE TABLE edits (note)")
    assert run_generalise(town, output, "--overwrite").refuses("open in another program")
    editor.close()


def test_two_runs_cannot_share_an_output(town, tmp_path):
    with work_folder_for(tmp_path / "out.gpkg"):
        assert run_generalise(town, tmp_path / "out.gpkg").refuses("Another run")


@pytest.mark.parametrize("engine", ["pyogrio", "fiona"])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_empty_layer_gives_an_empty_result(tmp_path, suffix, engine):
    town = save_town(tmp_path / "town.gpkg", houses(name=list("abcdef"))[:0])
    output = tmp_path / f"out.{suffix}"
    summary = run_generalise(town, output, "--engine", engine, "--trees", tmp_path / "trees").json
    assert (summary["buildings_in"], summary["buildings_out"], summary["satisfaction"]) == (0, 0, None)
    assert len(gpd.read_parquet(output) if suffix == "parquet" else gpd.read_file(output, layer=0)) == 0
    assert generalise(output, scale=25_000).buildings.empty


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_ctrl_c_while_writing_leaves_the_earlier_output(town, tmp_path, monkeypatch, suffix):
    def interrupted():
        raise KeyboardInterrupt
        yield

    assert run_generalise(town, tmp_path / f"out.{suffix}").status == 0
    before, whole = contents(tmp_path), Assembly.lineage_layer
    monkeypatch.setattr(Assembly, "lineage_layer", lambda self: OutputLayer(whole(self).schema, interrupted))
    assert run_generalise(town, tmp_path / f"out.{suffix}", "--overwrite", "--no-roads").status == 130
    assert contents(tmp_path) == before


@pytest.mark.parametrize("moves", [0, 3, 9, 13])
def test_a_set_of_files_is_replaced_together_or_not_at_all(town, tmp_path, monkeypatch, moves):
    assert run_generalise(town, tmp_path / "out.shp").status == 0
    before, move, countdown = contents(tmp_path), Path.replace, iter(range(moves, -99, -1))

    def failing(source, target):
        if tmp_path in (source.parent, target.parent) and next(countdown) == 0:
            raise PermissionError(13, "In use")
        return move(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    assert run_generalise(town, tmp_path / "out.shp", "--overwrite", "--no-roads").status == 1
    assert contents(tmp_path) == before


KILLED = """
import os, sys
from agentgen.writing.staging import staged
with staged(sys.argv[1], overwrite=True) as path:
    path.write_text("half")
    os._exit(9)
"""


def test_a_kill_while_writing_harms_nothing_and_the_next_run_tidies_up(town, tmp_path):
    output = tmp_path / "out.gpkg"
    output.write_text("earlier")
    assert subprocess.run([sys.executable, "-c", KILLED, output]).returncode == 9
    assert output.read_text() == "earlier"
    assert run_generalise(town, output, "--overwrite").status == 0
    assert sorted(contents(tmp_path)) == ["out.gpkg", "town.gpkg"]


FULL_DISK = """
import pathlib, resource, sys, agentgen
result, folder = agentgen.generalise(sys.argv[1], scale=25_000), pathlib.Path(sys.argv[2])
for suffix in sys.argv[3:]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
    result.write(folder / f"out.{suffix}")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    size = len(before[folder / f"out.{suffix}"])
    for room in (size // 2, size - 100):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, -1))
        try:
            result.write(folder / f"out.{suffix}", overwrite=True)
        except agentgen.RunError:
            print(suffix, before == {path: path.read_bytes() for path in folder.iterdir()})
"""


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of files")
def test_a_full_disk_leaves_the_earlier_output(tmp_path):
    command = [sys.executable, "-c", FULL_DISK, DATA / "kotka", tmp_path, *SUFFIXES]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert lines == [f"{suffix} True" for suffix in SUFFIXES for _ in range(2)]
