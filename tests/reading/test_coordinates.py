import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from small_towns import CRS, DATA, faults, houses, layer, same_map, street

from agentgen import InputError, generalise, read_town

FEET = "+proj=utm +zone=35 +datum=WGS84 +units=us-ft"


@pytest.fixture(scope="module")
def metric():
    return generalise(houses(), street(), scale=25_000).buildings


def without_crs(frame):
    return frame.set_crs(None, allow_override=True)


def around(longitudes, latitude):
    """Houses of about 10 m at these longitudes."""
    width = 1e-4 / np.cos(np.radians(latitude))
    boxes = [shapely.box(x, latitude, x + width, latitude + 1e-4) for x in longitudes]
    return gpd.GeoDataFrame(geometry=boxes, crs=4326)


def ground_areas(frame):
    return np.array([abs(frame.crs.get_geod().geometry_area_perimeter(shape)[0]) for shape in frame.geometry])


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", FEET, "EPSG:4326+5773", "EPSG:4807"])
def test_any_crs_gives_the_metric_map_in_that_crs(metric, crs):
    buildings = houses().to_crs(crs)
    result = generalise(buildings, street().to_crs(crs), scale=25_000).buildings
    assert result.crs == buildings.crs
    assert same_map(result, metric, 0.02)


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", FEET])
def test_kotka_is_legible_from_any_crs(crs):
    buildings, roads = (gpd.read_file(DATA / "kotka" / f"{name}.shp") for name in ("buildings", "roads"))
    result = generalise(buildings.to_crs(crs), roads.to_crs(crs), scale=25_000)
    assert faults(result) == []
    assert result.buildings.to_crs(buildings.crs).area.min() == pytest.approx(100, rel=0.02)


def test_roads_may_be_in_another_crs(metric):
    assert same_map(generalise(houses(), street().to_crs(4326), scale=25_000).buildings, metric)


def test_building_layers_may_differ_in_crs(metric):
    parts = [houses()[:3], houses()[3:].to_crs(4326)]
    assert same_map(generalise(parts, street(), scale=25_000).buildings, metric, 0.02)


def test_what_could_be_degrees_needs_a_crs(metric):
    buildings, roads = without_crs(houses().to_crs(4326)), without_crs(street().to_crs(4326))
    with pytest.raises(InputError, match=r"could be degrees.*--crs"):
        read_town(buildings)
    assert same_map(generalise(buildings, roads, scale=25_000, crs="EPSG:4326").buildings, metric, 0.02)


def test_other_numbers_are_taken_as_metres_and_the_summary_says_so(metric):
    result = generalise(without_crs(houses()), without_crs(street()), scale=25_000)
    assert result.buildings.crs is None
    assert same_map(result.buildings.set_crs(CRS), metric)
    assert any("metres are assumed" in note for note in result.summary.notes)


def test_a_layer_without_a_crs_takes_that_of_the_other(metric):
    buildings, roads = houses().to_crs(3857), street().to_crs(3857)
    for pair in [(without_crs(buildings), roads), (buildings, without_crs(roads))]:
        result = generalise(*pair, scale=25_000)
        assert same_map(result.buildings, metric, 0.02)
        assert any("no CRS" in note for note in result.summary.notes)


@pytest.mark.parametrize(("true", "claimed"), [("EPSG:4326", CRS), (CRS, "EPSG:4326")])
def test_a_crs_that_the_numbers_rule_out_is_refused_or_corrected(metric, true, claimed):
    mislabelled = houses().to_crs(true).set_crs(claimed, allow_override=True)
    with pytest.raises(InputError, match="--crs"):
        read_town(mislabelled)
    assert same_map(generalise(mislabelled, street(), scale=25_000, crs=true).buildings, metric, 0.02)


def test_an_unknown_crs_is_refused():
    with pytest.raises(InputError, match="not a known CRS"):
        read_town(houses(), crs="EPSG:999999")


@pytest.mark.parametrize(
    "buildings",
    [around([179.99, 179.99995, -179.99], -17), around([-4, 2, 9], 48), around([0, 90, 180, -90], -88)],
    ids=["antimeridian", "France", "pole"],
)
def test_awkward_extents_are_drawn_at_true_size(buildings):
    result = generalise(buildings, scale=50_000).buildings
    assert ground_areas(result) == pytest.approx([400] * len(buildings), rel=0.025)
    assert (result.bounds.maxx - result.bounds.minx < 1).all()


def test_an_extent_too_wide_for_one_projection_is_refused_unless_one_is_named():
    buildings = around([-120, -75], 40)
    with pytest.raises(InputError, match=r"row 0 at longitude -120.*--working-crs"):
        read_town(buildings)
    assert len(generalise(buildings, scale=25_000, working_crs="EPSG:5070").buildings) == 2


def test_one_stray_building_does_not_change_the_projection():
    stray = gpd.GeoDataFrame(geometry=[shapely.box(-3e6, 0, -3e6 + 9, 9)], crs=CRS)
    assert read_town(pd.concat([houses(50), stray])).projection.working == CRS


@pytest.mark.parametrize(
    "roads",
    [
        layer([shapely.LineString([(9000, 0), (9000, 500)])]),
        street().set_crs("EPSG:32632", allow_override=True),
        gpd.GeoSeries([shapely.LineString([(-60, 0), (-61, 1)])], crs=4326),
    ],
    ids=["next town", "wrong zone", "other side of the world"],
)
def test_roads_nowhere_near_the_buildings_are_an_error(roads):
    with pytest.raises(InputError, match="nowhere near"):
        read_town(houses(), roads)
