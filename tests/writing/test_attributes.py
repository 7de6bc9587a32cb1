import datetime
import json
import sqlite3
from contextlib import closing

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import pytest
import shapely
from small_towns import houses, layer, run_generalise, save_town

from agentgen import generalise

DAY = datetime.date(1931, 2, 1)
COLUMNS = {
    "row": pd.array(range(3), "int32"),
    "text": ["Käpylä 東京", "=1+1", None],
    "floors": pd.array([2, None, 11], "Int32"),
    "big": pd.array([2**53 + 1, None, -(2**53) - 1], "Int64"),
    "postcode": ["00120", "007", "0"],
    "height": [2.5, None, 1e6 + 0.125],
    "listed": pd.array([True, None, False], "boolean"),
    "built": pd.array([DAY, None, DAY], pd.ArrowDtype(pa.date32())),
}


def values(path):
    """The rows of a file's first layer, as exact Python values."""
    table = pq.read_table(path) if path.suffix == ".parquet" else pyogrio.read_arrow(path, layer=0)[1]
    return table.sort_by("row").to_pydict() if "row" in table.column_names else table.to_pydict()


def written(tmp_path, suffix, frame):
    notes = generalise(frame, scale=25_000).write(tmp_path / f"out.{suffix}")
    return values(tmp_path / f"out.{suffix}"), notes


@pytest.mark.parametrize("engine", ["pyogrio", "fiona"])
@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "fgb", "parquet"])
def test_values_and_types_survive(tmp_path, suffix, engine):
    source, output = tmp_path / "in.gpkg", tmp_path / f"out.{suffix}"
    houses(3, **COLUMNS).to_file(source, use_arrow=True)
    assert run_generalise(source, output, "--engine", engine).status == 0
    before, after = values(source), values(output)
    assert before["built"][0] == DAY
    if suffix == "fgb":  # which has times but no dates
        after["built"] = [time and time.date() for time in after["built"]]
    for name in COLUMNS:
        assert [(type(value), value) for value in after[name]] == [
            (type(value), value) for value in before[name]
        ]


def test_a_frame_keeps_its_dtypes_and_is_left_unchanged():
    extras = {"use": pd.Categorical(["a", "b", "a"]), "things": [{"a": 1}, "x", [2]]}
    frame = houses(3, **COLUMNS, **extras).set_axis([7, 7, 3]).rename_geometry("outline")
    frame["seen"] = pd.date_range("2024-01-01", periods=3, tz="Europe/Helsinki")
    before = frame.copy(deep=True)
    result = generalise(frame, scale=25_000)
    attributes = result.buildings.sort_values("row").iloc[:, : frame.shape[1] - 1].set_axis(frame.index)
    pd.testing.assert_frame_equal(pd.DataFrame(attributes), pd.DataFrame(frame.drop(columns="outline")))
    pd.testing.assert_frame_equal(frame, before)
    assert result.lineage.source_row.tolist() == [0, 1, 2]


def test_a_named_index_is_an_attribute():
    frame = houses(2, osmid=[17, 18]).set_index("osmid")
    assert sorted(generalise(frame, scale=25_000).buildings.osmid) == [17, 18]


@pytest.mark.filterwarnings("ignore:Several features with id")
@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "fgb", "parquet"])
def test_fields_named_like_a_format_s_or_ours_survive(tmp_path, suffix):
    columns = {name: [5, 5] for name in ("fid", "geom", "GEN_ID", "id", "ogc_fid")}
    after, _ = written(tmp_path, suffix, houses(2, **columns))
    assert [after[name] for name in ("fid", "geom", "src_GEN_ID", "id", "ogc_fid")] == [[5, 5]] * 5
    assert sorted(after["gen_id"]) == [0, 1]
    assert generalise(tmp_path / f"out.{suffix}", scale=25_000).buildings.fid.tolist() == [5, 5]


def test_the_one_name_that_gdal_would_swallow_is_changed(tmp_path):
    assert written(tmp_path, "fgb", houses(1, OGC_FID=[5]))[0]["OGC_FID_1"] == [5]


def test_a_geopackage_s_own_named_key_is_an_attribute(tmp_path):
    houses(2, OBJECTID=[70, 71]).to_file(tmp_path / "in.gpkg", FID="OBJECTID")
    assert sorted(generalise(tmp_path / "in.gpkg", scale=25_000).buildings.OBJECTID) == [70, 71]


def test_names_that_differ_only_in_case_both_survive(tmp_path):
    after, notes = written(tmp_path, "gpkg", houses(1, name=["a"], NAME=["b"]))
    assert (after["name"], after["NAME_1"]) == (["a"], ["b"])
    assert "NAME to NAME_1" in notes[0]


def test_long_names_are_shortened_for_a_shapefile_and_reported(tmp_path):
    frame = houses(1, building_levels=[1], building_length=[2], building_l=[3], pääkäyttötarkoitus=[4])
    after, notes = written(tmp_path, "shp", frame)
    assert list(after.items())[:4] == [
        ("building_1", [1]),
        ("building_2", [2]),
        ("building_l", [3]),
        ("pääkäyt", [4]),
    ]
    assert "building_levels to building_1" in notes[0]


@pytest.mark.parametrize(("suffix", "number"), [("shp", 2**63 - 1), ("gpkg", 2**64 - 1)])
def test_an_id_too_long_for_the_format_keeps_its_digits_as_text(tmp_path, suffix, number):
    after, notes = written(tmp_path, suffix, houses(1, key=[number]))
    assert after["key"] == [str(number)]
    assert "'key'" in notes[0]


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "fgb"])
def test_what_a_format_has_no_type_for_becomes_text(tmp_path, suffix):
    columns = {"tags": [{"é": 1}], "nothing": [None], "use": pd.Categorical(["a"]), "raw": [b"\xff"]}
    after, _ = written(tmp_path, suffix, houses(1, **columns))
    assert (after["tags"], after["nothing"], after["use"]) == (['{"é": 1}'], [None], ["a"])
    assert after["raw"] in ([b"\xff"], ["ff"])


def test_geojson_keeps_objects_as_objects_and_text_as_text(tmp_path):
    properties = {"tags": {"a": [1]}, "note": "[1]", "floors": [1, 2], "opens": "08:30:00"}
    document = json.loads(houses(1).to_json(to_wgs84=True))
    document["features"][0]["properties"] = properties
    (tmp_path / "in.geojson").write_text(json.dumps(document))
    assert run_generalise(tmp_path / "in.geojson", tmp_path / "out.geojson").status == 0
    after = json.loads((tmp_path / "out.geojson").read_text())["features"][0]["properties"]
    assert {name: after[name] for name in properties} == properties


def test_a_crs_that_geojson_cannot_name_is_refused(tmp_path):
    houses().to_crs("+proj=tmerc +lon_0=26.9").to_file(tmp_path / "in.gpkg")
    assert run_generalise(tmp_path / "in.gpkg", tmp_path / "out.geojson").refuses("CRS", ".gpkg")


def test_a_unique_field_may_repeat_and_a_coded_one_keeps_its_codes(tmp_path):
    road = layer([shapely.LineString([(50, -90), (50, 90)])])
    town = save_town(tmp_path / "town.gpkg", layer([shapely.box(0, 0, 100, 40)], key=[7], use=[2]), road)
    with closing(sqlite3.connect(town)) as database:
        database.executescript("""
            CREATE UNIQUE INDEX one_key ON buildings (key);
            CREATE TABLE gpkg_data_columns
                (table_name, column_name, name, title, description, mime_type, constraint_name);
            CREATE TABLE gpkg_data_column_constraints (constraint_name, constraint_type, value,
                min, min_is_inclusive, max, max_is_inclusive, description);
            INSERT INTO gpkg_data_columns VALUES ('buildings', 'use', NULL, NULL, NULL, NULL, 'uses');
            INSERT INTO gpkg_data_column_constraints
                VALUES ('uses', 'enum', '2', NULL, NULL, NULL, NULL, 'church');
        """)
    assert run_generalise(town, tmp_path / "out.gpkg").status == 0
    after = values(tmp_path / "out.gpkg")
    assert (after["key"], after["use"]) == ([7, 7], [2, 2])


def test_times_keep_their_instant(tmp_path):
    times = pd.to_datetime(["2024-03-01T12:30:15.250+02:00"])
    houses(1, seen=times, local=times.tz_localize(None)).to_file(tmp_path / "in.gpkg")
    assert run_generalise(tmp_path / "in.gpkg", tmp_path / "out.gpkg").status == 0
    frame = generalise(tmp_path / "in.gpkg", scale=25_000).buildings
    for after in (frame, gpd.read_file(tmp_path / "out.gpkg", layer="buildings")):
        assert (after.seen[0], after.local[0]) == (times[0], times.tz_localize(None)[0])


def test_text_that_a_shapefile_would_cut_is_refused_before_the_work(tmp_path):
    town = save_town(tmp_path / "town.gpkg", houses(1, story=["é" * 128]))
    outcome = run_generalise(town, tmp_path / "out.shp", "--progress", "json")
    assert outcome.status == 2
    assert "'story'" in outcome.err
    assert "drawing" not in outcome.err
