import json

import geopandas as gpd
import numpy as np
import pytest
import shapely
from shapely import LineString, Point, Polygon, box
from small_towns import DATA, houses, layer, run, save_town, street

import agentgen

# At 1:25,000 the limits are 100 m², a width of 7.5 m, details and gaps of 5 m, and 8.75 m to a road's centre.
NOTCHED = box(0, 100, 20, 120).difference(box(9, 115, 11, 121))
BOW_TIE = Polygon([(0, 100), (90, 160), (90, 100), (0, 130)])


def found(shapes, roads=(), scale=25_000, **options):
    findings = agentgen.check(layer(shapes), roads if len(roads) else [], scale=scale, **options)
    return {kind: count for kind, count in findings.faults.items() if count}


@pytest.mark.parametrize(
    ("shapes", "expected"),
    [
        ([box(0, 100, 10, 110), box(15, 100, 25, 110)], {}),
        ([box(0, 100, 9.96, 110), box(14.92, 100, 25, 110)], {}),
        ([box(0, 100, 9.8, 110)], {"too_small": 1}),
        ([box(0, 100, 7, 150)], {"too_small": 1}),
        ([NOTCHED], {"too_detailed": 1}),
        ([box(0, 100, 10, 110), box(14.9, 100, 25, 110)], {"too_close": 2}),
        ([box(0, 100, 10, 110)] * 3, {"too_close": 3}),
        ([box(0, 100, 90, 190), box(40, 140, 50, 150)], {"too_close": 2}),
        ([box(0, 100, 90, 190).difference(box(10, 110, 80, 180)), box(40, 140, 50, 150)], {}),
        ([box(0, 100, 10, 110).union(box(12, 100, 22, 110))], {"too_close": 2}),
        ([box(0, 22.75, 10, 33)], {}),
        ([box(0, 22.5, 10, 33)], {"on_road": 1}),
        ([BOW_TIE], {"invalid": 1}),
        ([box(0, 100, 10, 110), box(0, 200, np.inf, 210)], {"collapsed": 1}),
        ([Polygon([(0, 100), (0, 100), (10, 100), (10, 110), (0, 110)])], {}),
        ([Polygon([(0, 100), (10, 100), (20, 100)]), Point(0, 200), None], {"collapsed": 2}),
    ],
)
def test_faults_are_those_worked_out_by_hand(shapes, expected):
    assert found(shapes, street()) == expected


def test_the_specification_sets_the_limits_and_its_fields_need_not_exist():
    pair = [box(0, 100, 10, 110), box(15, 100, 25, 110)]
    spec = {"buildings": {"gap_mm": 0.3, "class_field": "use"}, "importance": {"field": "rank"}}
    assert found(pair, spec=spec) == {"too_close": 2}
    assert found(pair, barriers={"lake": layer([box(-99, 0, 12, 200)])}) == {"on_road": 2}


def test_the_road_that_counts_is_the_most_infringed_not_the_nearest():
    lines = [LineString([(-50, y), (50, y)]) for y in (91, 122)]
    spec = {"roads": {"width_by_class_mm": {"motorway": 1.0}}}
    roads = layer(lines, highway=["residential", "motorway"])
    conflicts = agentgen.check(layer([box(0, 100, 10, 110)]), roads, scale="25k", spec=spec).conflicts
    assert conflicts[["conflict", "found", "required"]].values.tolist() == [["on_road", 0.48, 0.6]]


@pytest.mark.parametrize("crs", ["EPSG:32635", "EPSG:4326", "EPSG:3857"])
def test_a_conflict_is_marked_in_the_gap_in_any_crs(crs):
    buildings = layer([box(0, 300, 10, 310), box(0, 100, 10, 110), box(14, 100, 24, 110)]).to_crs(crs)
    conflicts = agentgen.check(buildings, [], scale=25_000).conflicts
    assert conflicts[["source_row", "other_row"]].values.tolist() == [[1, 2], [2, 1]]
    assert conflicts.found.tolist() == pytest.approx([0.16, 0.16], abs=1e-3)
    gap = layer([box(11, 99, 13, 111)]).to_crs(conflicts.crs).geometry[0]
    assert conflicts.crs == crs
    assert conflicts.centroid.within(gap).all() if crs != "EPSG:4326" else conflicts.intersects(gap).all()


def test_the_counts_on_a_real_town_are_those_that_geos_gives():
    town = agentgen.read_town(DATA / "berlin_mitte.gpkg")
    shapes = shapely.get_parts(town.unrepaired())
    one, other = shapely.STRtree(shapes).query(shapes, "dwithin", distance=4.95)
    faults = agentgen.check(DATA / "berlin_mitte.gpkg", scale=25_000).faults
    assert faults["too_close"] == len(set(one[one != other]))
    assert faults["too_detailed"] == (shapely.minimum_clearance(shapes) < 4.95).sum()


def test_preservation_figures_are_those_worked_out_by_hand():
    court = box(0, 0, 100, 100).difference(box(20, 20, 80, 80))
    source = layer([court, box(200, 0, 210, 10), box(300, 0, 310, 10), box(400, 0, 404, 4)])
    half_filled = court.union(box(20, 20, 50, 80)).simplify(0)
    result = layer([half_filled, box(200, 0, 210, 10), box(500, 0, 510, 10)])
    kept = agentgen.check(result, scale=25_000, source=source).preservation
    del kept["pattern"]
    assert kept == {
        "shown": 66.7,  # The shed does not count.
        "distinct": 100,
        "large_kept": 100,
        "courtyards_kept": pytest.approx(50, abs=0.3),
        "grounded": pytest.approx(100 * (1 - (17.5 * 35 + 100) / 8400), abs=0.3),
        "ink": round(8400 / 6616, 2),
    }


def test_the_pattern_is_kept_by_a_copy_and_lost_by_a_reversal():
    def row(sides):
        return layer([box(100 * k, 0, 100 * k + side, 10) for k, side in enumerate(sides)])

    def pattern(sides):
        return agentgen.check(row(sides), scale=25_000, source=row([10, 20, 30])).preservation["pattern"]

    assert (pattern([10, 20, 30]), pattern([30, 20, 10])) == (1, -1)


def test_footprints_that_meet_at_a_corner_are_one_structure():
    source = layer([box(0, 0, 4, 4), box(4, 4, 8, 8)])
    assert (
        agentgen.check(layer([box(0, 0, 10, 10)]), scale="25k", source=source).preservation["distinct"] == 100
    )


def test_an_empty_layer_has_no_fault_and_shows_nothing():
    findings = agentgen.check(houses(0), scale=25_000, source=houses())
    assert findings.ok
    assert findings.conflicts.empty
    assert findings.preservation["shown"] == 0
    assert agentgen.check(houses(), scale=25_000, source=houses(0)).preservation["shown"] is None


def test_roads_are_found_beside_the_source_or_else_beside_the_buildings(tmp_path):
    town, lake = save_town(tmp_path / "town.gpkg"), {"lake": layer([box(0, 500, 99, 599)])}
    assert agentgen.check(houses(), scale="25k", source=town).faults["on_road"] == 6
    assert agentgen.check(town, scale="25k", source=houses(), barriers=lake).faults["on_road"] == 6
    assert agentgen.check(town, [], scale="25k", source=town).faults["on_road"] == 0


def test_the_command_fails_the_source_and_passes_its_generalisation(tmp_path):
    town, result, conflicts = save_town(tmp_path / "town.gpkg"), tmp_path / "out.gpkg", tmp_path / "c.gpkg"
    raw = run("check", town, "-s", "25k", "-o", conflicts, "--json")
    assert (raw.status, json.loads(raw.out)["legible"]) == (1, 0)
    assert np.unique(gpd.read_file(conflicts).conflict).tolist() == ["on_road", "too_small"]

    run("generalise", town, "-s", "25k", "-o", result)
    checked = run("check", result, "-s", "25k", "--source", town, "-o", conflicts, "--overwrite")
    assert checked.status == 0
    assert "6 of 6 buildings" in checked.out
    assert gpd.read_file(conflicts).empty


def test_the_command_never_writes_over_what_it_reads(tmp_path):
    town, source = save_town(tmp_path / "town.gpkg"), save_town(tmp_path / "source.gpkg")
    for output in (town, source):
        assert run("check", town, "-s", "25k", "--source", source, "-o", output, "--overwrite").refuses(
            "input"
        )
