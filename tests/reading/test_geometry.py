import struct

import geopandas as gpd
import numpy as np
import pyogrio
import pytest
import shapely
from hostile_towns import KINDS, faults_in_town
from shapely import affinity, box
from small_towns import CRS, ORIGIN, faults, houses, layer, same_map, street

from agentgen import InputError, generalise, read_town


def drawn(shapes, roads=None):
    result = generalise(layer(shapes), roads and layer(roads), scale=25_000)
    assert faults(result) == []
    return result


def save_wkb(path, blobs):
    geometry = np.array(blobs, object)
    pyogrio.raw.write(path, geometry, [], [], geometry_type="Unknown", crs=CRS)
    return path


@pytest.mark.parametrize("seed", range(60))
def test_hostile_towns_come_out_legible_and_accounted_for(seed):
    assert faults_in_town(seed) == []


@pytest.mark.parametrize("kind", KINDS)
def test_each_hostile_shape_leaves_its_neighbour_alone(kind):
    made = KINDS[kind](np.random.default_rng(1))
    result = drawn([box(-500, 0, -480, 20), *(made if isinstance(made, list) else [made])])
    assert result.lineage.fate[0] == "kept"


@pytest.mark.filterwarnings("ignore:invalid value")
def test_unusable_features_are_in_the_lineage_with_the_reason():
    shapes = [
        None,
        shapely.Polygon(),
        shapely.Polygon([(0, 0), (5, 0), (9, 0)]),
        shapely.LineString([(0, 0), (9, 9)]),
        shapely.Polygon([(0, 0), (np.nan, 0), (9, 9)]),
        shapely.Polygon([(0, 0), (1.7e308, 0), (9, 9)]),
    ]
    result = drawn([*shapes, box(0, 0, 20, 20)])
    assert result.lineage.reason[:6].tolist() == [
        *["no geometry"] * 2,
        *["no area", "a line, not a polygon"],
        *["impossible coordinates"] * 2,
    ]
    assert result.summary.fates == {"rejected": 6, "kept": 1}
    assert any("6 features could not be used" in note for note in result.summary.notes)


def test_both_halves_of_a_bow_tie_are_kept():
    town = read_town(layer([shapely.Polygon([(0, 0), (40, 40), (40, 0), (0, 40)])]))
    assert shapely.area(town.footprints.polygons).tolist() == [400, 400]


@pytest.mark.parametrize("tag", ["Z", "M", "ZM"])
def test_heights_and_measures_are_dropped(tmp_path, tag):
    ring = ", ".join(f"{x} {y}{' 7' * len(tag)}" for x, y in houses(1).get_coordinates().to_numpy())
    blob = shapely.to_wkb(shapely.from_wkt(f"POLYGON {tag} (({ring}))"), flavor="iso")
    result = generalise(save_wkb(tmp_path / "deep.fgb", [blob]), scale=25_000).buildings
    assert same_map(result, generalise(houses(1), scale=25_000).buildings)
    assert not result.has_z.any()


@pytest.mark.filterwarnings("ignore:Registering non-standard")
def test_arcs_are_read_as_chords(tmp_path):
    arc = (ORIGIN + np.array([(20, 0), (-20, 0), (20, 0)])).astype("<f8").tobytes()
    circle = struct.pack("<BII", 1, 10, 1) + struct.pack("<BII", 1, 8, 3) + arc
    town = read_town(save_wkb(tmp_path / "arcs.gpkg", [houses(1).geometry[0].wkb, circle]))
    assert shapely.area(town.footprints.polygons) == pytest.approx([56, np.pi * 400], rel=0.01)


def test_far_parts_become_buildings_of_one_source():
    result = drawn([shapely.MultiPolygon([box(0, 0, 20, 20), box(9000, 0, 9020, 20)])])
    assert result.lineage[["source_row", "gen_id"]].to_numpy().tolist() == [[0, 0], [0, 1]]


@pytest.mark.parametrize("shift", [0, 5, 20, 20.01], ids=["duplicate", "overlap", "touch", "centimetre"])
def test_footprints_that_meet_become_one_building(shift):
    result = drawn([box(0, 0, 20, 20), box(shift, 0, shift + 20, 20)])
    assert result.buildings.area.tolist() == pytest.approx([20 * (20 + shift)], rel=0.02)
    assert result.lineage.gen_id.tolist() == [0, 0]


def test_buildings_that_touch_at_a_corner_are_both_shown():
    assert drawn([box(0, 0, 30, 30), box(30, 30, 60, 60)]).lineage.gen_id.notna().all()


def test_a_courtyard_keeps_the_building_inside_it():
    result = drawn([box(0, 0, 100, 100).difference(box(15, 15, 85, 85)), box(40, 40, 60, 60)])
    assert sorted(result.buildings.count_interior_rings()) == [0, 1]


def test_a_traced_staircase_becomes_the_rectangle_that_it_stands_for():
    true = affinity.rotate(box(0, 0, 40, 20), 30)
    pixels = [box(x, y, x + 1, y + 1) for x in range(-20, 60) for y in range(-20, 40)]
    result = drawn([shapely.union_all([pixel for pixel in pixels if true.contains(pixel.centroid)])])
    assert same_map(result.buildings, layer([true]), 2.5)


def test_a_round_building_of_thousands_of_vertices_stays_round():
    circle = shapely.Point(0, 0).buffer(40, quad_segs=2000)
    assert same_map(drawn([circle]).buildings, layer([circle]), 4)


def test_a_road_through_a_building_cuts_it_in_two():
    result = drawn([box(0, 0, 100, 40)], [shapely.LineString([(50, -90), (50, 90)])])
    assert result.lineage.gen_id.tolist() == [0, 1]


def test_roads_need_not_be_noded():
    lines = [shapely.LineString([(at, -20), (at, 120)]) for at in (0, 100)]
    lines += [shapely.LineString([(-20, at), (120, at)]) for at in (0, 100)]
    shapes = [box(x, y, x + 9, y + 8) for x in (3, 40, 88, 103) for y in (3, 88)]
    assert same_map(drawn(shapes, lines).buildings, drawn(shapes, [shapely.union_all(lines)]).buildings)


def test_a_point_becomes_a_square_turned_to_the_nearest_road():
    roads = layer([shapely.LineString([(0, 0), (400, 300)]), shapely.LineString([(0, 900), (400, 900)])])
    points = layer([shapely.Point(200, 200), shapely.Point(200, 850)])
    squares = [
        affinity.rotate(box(196, 196, 204, 204), np.arctan(0.75), use_radians=True),
        box(196, 846, 204, 854),
    ]
    town = read_town(points, roads)
    assert same_map(gpd.GeoSeries(town.footprints.polygons, crs=CRS), layer(squares))
    assert generalise(town, scale=25_000).buildings.area.tolist() == pytest.approx([100, 100], rel=0.02)


def test_lines_are_not_buildings_and_polygons_are_not_roads():
    with pytest.raises(InputError, match="must be polygons or points"):
        read_town(street())
    with pytest.raises(InputError, match="must be centre lines"):
        read_town(houses(), houses())


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        (box(0, 0, 6000, 10), "6,000 m"),
        (box(0, 0, 3750, 3750).segmentize(0.125), "120,001 vertices"),
    ],
    ids=["extent", "vertices"],
)
def test_a_footprint_past_the_limits_is_refused_by_row(shape, cause):
    with pytest.raises(InputError, match=f"row 1 has {cause}"):
        read_town(layer([box(0, 0, 9, 9), shape]))
