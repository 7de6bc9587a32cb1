"""The plugin, installed from its zip into an empty profile of a real QGIS. See docs/qgis.md."""

import json
import os
import runpy
import shlex
import shutil
import subprocess
import sysconfig
import zipfile
from pathlib import Path

import geopandas as gpd
import pyogrio
import pytest
from shapely import Polygon, box
from small_towns import DATA, houses, layer, run, save_town

from agentgen.rules import rules_text

COMMAND = shutil.which("agentgen", path=sysconfig.get_path("scripts"))
TOWN = DATA / "balzers.gpkg"
LAYERS = {"BUILDINGS": f"{TOWN}|layername=buildings", "ROADS": f"{TOWN}|layername=roads"}


class Qgis:
    def __init__(self, profile):
        self.plugins = profile / "profiles/default/python/plugins"
        self.environment = os.environ | {
            "QGIS_CUSTOM_CONFIG_PATH": str(profile),
            "QT_QPA_PLATFORM": "offscreen",
            "PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}",
        }

    def start(self, *command, given=None):
        command = [*shlex.split(os.environ.get("QGIS_RUN", "")), *command]
        return subprocess.run(command, input=given, env=self.environment, capture_output=True, text=True)

    def attempt(self, algorithm, **inputs):
        given = json.dumps({"inputs": inputs}, default=str)
        return self.start("qgis_process", "run", f"agentgen:{algorithm}", "-", given=given)

    def process(self, algorithm, **inputs):
        done = self.attempt(algorithm, **inputs)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)["results"]


@pytest.fixture(scope="module")
def qgis(tmp_path_factory):
    folder = tmp_path_factory.mktemp("qgis")
    qgis = Qgis(folder)
    with zipfile.ZipFile(runpy.run_path(DATA.parent / "qgis_plugin/build.py")["build"](folder)) as archive:
        archive.extractall(qgis.plugins)
    enabled = qgis.start("qgis_process", "plugins", "enable", "agentgen_qgis")
    assert enabled.returncode == 0, enabled.stderr
    return qgis


def assert_same(path, expected, name):
    one, other = pyogrio.read_dataframe(path), pyogrio.read_dataframe(expected, layer=name)
    assert len(other) > 0
    assert one.drop(columns="src_fid", errors="ignore").equals(other)


def test_generalise_gives_the_layers_of_the_command_line(qgis, tmp_path):
    outputs = {name: tmp_path / f"{name}.gpkg" for name in ("OUTPUT", "LINEAGE", "BUILT_UP")}
    water, report = f"{TOWN}|layername=water", tmp_path / "a $report; x.html"
    qgis.process(
        "generalise", **LAYERS, BARRIERS=water, SCALE=50_000, RULES="expert", REPORT=report, **outputs
    )
    expected = tmp_path / "expected.gpkg"
    run("generalise", TOWN, "--barrier=water", "-s50k", "--rules=expert", "-o", expected)
    for path, name in zip(outputs.values(), ("buildings", "lineage", "built_up"), strict=True):
        assert_same(path, expected, name)
    assert "1:50,000" in report.read_text()


def test_invalid_shapes_and_repeated_keys_reach_the_command(qgis, tmp_path):
    bow_tie = Polygon([(0, 100), (90, 160), (90, 100), (0, 130)])
    layer([bow_tie, box(200, 0, 220, 20)], fid=[7, 7], use=["-a church", ""]).to_file(tmp_path / "in.shp")
    options = {"IMPORTANCE_FIELD": "use", "NEVER_REMOVE": "-a church", "BUILT_UP": tmp_path / "none.gpkg"}
    qgis.process("generalise", BUILDINGS=tmp_path / "in.shp", OUTPUT=tmp_path / "out.gpkg", **options)
    assert gpd.read_file(tmp_path / "out.gpkg").src_fid.tolist() == [7, 7]
    assert gpd.read_file(tmp_path / "none.gpkg").empty


def test_check_gives_the_conflicts_of_the_command_line(qgis, tmp_path):
    results = qgis.process("check", **LAYERS, SOURCE=LAYERS["BUILDINGS"], OUTPUT=tmp_path / "out.gpkg")
    summary = json.loads(run("check", TOWN, "-s25k", "--json", "-o", tmp_path / "expected.gpkg").out)
    assert (results["OK"], results["ILLEGIBLE"]) == (False, summary["buildings"] - summary["legible"])
    assert_same(tmp_path / "out.gpkg", tmp_path / "expected.gpkg", "conflicts")


def test_revise_gives_the_rules_of_the_command_line(qgis, tmp_path):
    ours, expected = tmp_path / "out.toml", tmp_path / "expected.toml"
    qgis.process("revise", **LAYERS, RULES="expert", SAMPLE=12, SEED=3, OUTPUT=ours)
    run("revise", TOWN, "-s25k", "--rules=expert", "--sample=12", "--seed=3", "-o", expected)
    assert ours.read_text().replace(" of town ", " of balzers ") == expected.read_text()


def test_compare_gives_the_figures_of_the_command_line(qgis, tmp_path):
    rules = tmp_path / "my rules.toml"
    rules.write_text(rules_text("basic"))
    results = qgis.process("compare", **LAYERS, RULES=["expert"], RULES_FILES=[rules])["RESULTS"]
    expected = run("compare", TOWN, "-s25k", "--rules=expert", "--rules", rules, "--json").json["results"]
    for key in ("rules", "groups", "satisfaction", "states", "perf"):
        assert [result[key] for result in results] == [result[key] for result in expected]


def test_bad_input_gives_the_message_of_the_command(qgis, tmp_path):
    done = qgis.attempt("generalise", **LAYERS, SCALE=25, OUTPUT=tmp_path / "out.gpkg")
    assert done.returncode != 0
    assert "The scale 25 is outside" in done.stderr
    assert "Traceback" not in done.stderr


def test_what_only_a_running_qgis_can_do(qgis, tmp_path):
    town, script = (
        save_town(tmp_path / "town.gpkg", houses(n=range(6))),
        Path(__file__).with_name("in_qgis.py"),
    )
    done = qgis.start("python3", script, qgis.plugins, COMMAND, town, TOWN)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["selected from memory"] == [1, 4]
    assert seen["buildings style"] == "#1d2329"
    assert seen["conflicts style"] == "conflict"
    assert seen["progress"] == 100
    assert "Cancelled" in seen["cancelled"]
    assert seen["stages after cancelling"] == []
    assert "is not a program. Correct it in Settings" in seen["wrong setting"]
    assert "was not found" in seen["missing"]
