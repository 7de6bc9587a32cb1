import geopandas as gpd
import pandas as pd
import pytest
import shapely
from shapely import box
from small_towns import layer, run_generalise, save_town

from agentgen import InputError, generalise, read_town

HUTS = [box(7 * k, 0, 7 * k + 5, 5) for k in range(3)]
TERRACE = [box(0, 0, 30, 20), box(30, 0, 40, 20), box(40, 0, 50, 20)]


def weights(values, **importance):
    spec = {"importance": {"field": "rank", **importance}}
    return read_town(layer(HUTS, rank=values), spec=spec).footprints.importance.tolist()


def test_importance_is_a_number_or_is_looked_up():
    never = float("inf")
    assert weights([2.5, None, 1]) == [2.5, 1, 1]
    assert weights([0, 3, None], never_remove=["0"]) == [never, 3, 1]
    assert weights(["chapelle", "e\u0301glise", None], never_remove=["\u00c9glise"]) == [1, never, 1]
    assert weights([True, False, None], never_remove=[True]) == [never, 1, 1]
    assert weights(["Church ", "school", "shed"], never_remove=["church"], weights={"school": 3}) == [
        never,
        3,
        1,
    ]


@pytest.mark.parametrize("value", [0, -1, "high"])
def test_importance_that_could_mean_anything_is_refused(value):
    with pytest.raises(InputError, match=f"'{value}'.*--never-remove"):
        weights([value] * 3)


def test_a_never_remove_value_that_no_building_has_is_pointed_out():
    spec = {"importance": {"field": "use", "never_remove": ["chruch"]}}
    notes = read_town(layer(HUTS, use=["church", "a", "b"]), spec=spec).notes
    assert any("'chruch'" in note for note in notes)


def test_a_building_that_may_never_be_removed_stays_and_its_conflict_is_reported(tmp_path):
    roads = layer([shapely.LineString([(-99, y), (99, y)]) for y in (-4, 9)])
    town = save_town(tmp_path / "town.gpkg", layer(HUTS[:1], use=["chapel"]), roads)
    assert run_generalise(town, tmp_path / "plain.gpkg").json["buildings_out"] == 0
    outcome = run_generalise(
        town, tmp_path / "kept.gpkg", "--importance-field", "use", "--never-remove", "chapel"
    )
    assert (outcome.json["buildings_out"], outcome.json["unresolved"]) == (1, 1)
    assert "left in conflict" in outcome.err
    assert "unresolved" in gpd.read_file(tmp_path / "kept.gpkg", layer="buildings").gen_ops[0]


def test_a_church_is_not_merged_into_houses():
    frame = layer(TERRACE, use=["church", "house", "house"])
    assert len(generalise(frame, scale=25_000).buildings) == 1
    result = generalise(frame, scale=25_000, spec={"buildings": {"class_field": "use"}})
    assert dict(zip(result.buildings.use, result.buildings.gen_count, strict=True)) == {
        "church": 1,
        "house": 2,
    }


@pytest.mark.parametrize(
    ("rule", "expected"), [("main", 3), ("sum", 10), ("min", 3), ("max", 7), ("mean", 5), ("list", "3; 7")]
)
def test_rules_for_merging_attributes(rule, expected):
    frame = layer([*TERRACE, box(500, 0, 520, 20)], value=pd.array([3, None, 7, None], "Int64"))
    merged = generalise(frame, scale=25_000, spec={"attributes": {"value": rule}}).buildings.value
    assert merged[0] == expected
    assert pd.isna(merged[1])


def test_a_source_cut_in_two_counts_once_in_a_sum():
    road = layer([shapely.LineString([(40, -90), (40, 90)])])
    spec = {"attributes": {"people": "sum"}}
    buildings = generalise(layer([box(0, 0, 100, 40)], people=[12]), road, scale=25_000, spec=spec).buildings
    assert buildings.people[buildings.area.argsort()].tolist() == [0, 12]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"attributes": {"use": "sum"}}, "'sum'.*'use'"),
        ({"attributes": {"uses": "list"}}, "Did you mean 'use'"),
        ({"buildings": {"class_field": "usage"}}, "Did you mean 'use'"),
    ],
)
def test_rules_that_do_not_suit_the_fields_are_refused(spec, message):
    with pytest.raises(InputError, match=message):
        generalise(layer(HUTS, use=list("abc")), scale=25_000, spec=spec)
