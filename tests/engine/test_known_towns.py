"""Generated towns for which a cartographer knows the answer."""

import numpy as np
import pytest
import shapely
from shapely import affinity, box
from small_towns import ORIGIN, faults, layer

import agentgen

ROAD = [shapely.LineString([(-100, 0), (400, 0)])]
RING_ROAD = [box(0, 0, 140, 110).exterior]


def around(radius, degrees):
    return [affinity.rotate(box(-5, radius, 5, radius + 11), -turn, origin=(0, 0)) for turn in degrees]


def perimeter_block():
    ring = box(5, 5, 135, 105) - box(17, 17, 123, 93)
    plots = [ring & box(x, y, x + 10, y + 55) for x in range(5, 135, 10) for y in (0, 55)]
    return [plot for plot in plots if plot.area]


TOWNS = {
    "straight row": ([box(13 * k, 8, 13 * k + 10, 19) for k in range(15)], ROAD, 50_000),
    "curved row": (around(208, np.arange(15) * 3.6), [shapely.Point(0, 0).buffer(200, 64).exterior], 50_000),
    "grid": (
        [box(14 * i, 40 + 17 * j, 14 * i + 11, 52 + 17 * j) for i in range(9) for j in range(6)],
        ROAD,
        50_000,
    ),
    "terrace": ([box(6 * k, 5, 6 * k + 6, 15 + k % 2) for k in range(20)], ROAD, 25_000),
    "courtyard block": (perimeter_block(), RING_ROAD, 25_000),
    "lone farm": ([box(100, 60, 114, 69), box(118, 62, 122, 66)], ROAD, 50_000),
}


def draw(buildings, roads, scale, turn=0, shift=(0, 0)):
    """The map, moved and turned back to where the town was designed."""
    placed = [
        [affinity.translate(affinity.rotate(g, turn, (0, 0)), *shift) for g in part]
        for part in (buildings, roads)
    ]
    result = agentgen.generalise(*map(layer, placed), scale=scale)
    assert faults(result) == []
    back = result.buildings.translate(*-(ORIGIN + shift)).rotate(-turn, (0, 0))
    return np.array(sorted(back, key=lambda shape: np.round(shape.centroid.coords[0]).tolist()), object)


def centres(shapes):
    return shapely.get_coordinates(shapely.centroid(shapes)) @ [1, 1j]


def is_upright_box(shape):
    return shape.area == pytest.approx(shape.envelope.area, rel=1e-4)


def test_a_straight_row_becomes_fewer_even_parallel_houses_and_keeps_its_ends():
    houses = draw(*TOWNS["straight row"])
    at = centres(houses)
    assert 4 <= len(houses) <= 7
    assert np.ptp(at.imag) < 0.5
    assert np.ptp(np.diff(at.real)) < 1
    assert (at.real[0], at.real[-1]) == pytest.approx((5, 187), abs=3)
    assert all(map(is_upright_box, houses))


def test_a_curved_row_stays_an_even_curve():
    at = centres(draw(*TOWNS["curved row"]))
    turns = 90 - np.degrees(np.angle(at))
    assert 4 <= len(at) <= 7
    assert np.ptp(abs(at)) < 1.5
    assert np.ptp(np.diff(turns)) < 0.5
    assert (turns[0], turns[-1]) == pytest.approx((0, 50.4), abs=1)


def test_a_grid_stays_a_grid():
    houses = draw(*TOWNS["grid"])
    at = centres(houses)
    columns, rows = (np.count_nonzero(np.diff(np.sort(axis)) > 5) + 1 for axis in (at.real, at.imag))
    assert min(columns, rows) >= 3
    assert len(houses) == columns * rows
    assert all(map(is_upright_box, houses))


def test_a_terrace_stays_one_strip_set_back_from_the_road_and_as_deep():
    [strip] = draw(*TOWNS["terrace"])
    assert is_upright_box(strip)
    assert strip.bounds == pytest.approx((0, 8.75, 120, 19.25), abs=0.7)


def test_a_perimeter_block_keeps_its_courtyard_and_follows_its_roads():
    [block] = draw(*TOWNS["courtyard block"])
    assert block.bounds == pytest.approx((8.75, 8.75, 131.25, 101.25), abs=0.1)
    [courtyard] = block.interiors
    assert shapely.Polygon(courtyard).contains(box(25, 25, 115, 85))


def test_a_lone_farm_survives_in_place_and_its_shed_goes_first():
    [farm] = draw(*TOWNS["lone farm"])
    assert farm.area == pytest.approx(400, rel=0.01)
    assert farm.centroid.distance(shapely.Point(107, 64.5)) < 1


@pytest.mark.parametrize("name", TOWNS)
@pytest.mark.parametrize(("turn", "shift"), [(0, (1234.567, -890.123)), (37, (0, 0)), (200, (55.5, 7000))])
def test_a_town_gives_the_same_map_when_turned_or_moved(name, turn, shift):
    upright, other = draw(*TOWNS[name]), draw(*TOWNS[name], turn, shift)
    assert len(upright) == len(other)
    tolerance = 0.04 * TOWNS[name][2] / 1000
    assert shapely.hausdorff_distance(shapely.union_all(upright), shapely.union_all(other)) < tolerance


@pytest.mark.parametrize(
    ("shape", "corners"),
    [
        (box(0, 0, 60, 50) - box(20, 20, 60, 50), 6),
        (box(0, 0, 60, 50) - box(20, 20, 40, 50), 8),
        (box(0, 20, 60, 35) | box(22, 0, 38, 60), 12),
    ],
    ids=["L", "U", "cross"],
)
def test_a_distinctive_building_keeps_its_form_with_exact_right_angles(shape, corners):
    rng = np.random.default_rng(1)
    surveyed = shapely.Polygon(shapely.get_coordinates(shape)[:-1] + rng.uniform(-0.4, 0.4, (corners, 2)))
    [drawn] = draw([affinity.translate(surveyed, 0, 100)], ROAD, 25_000)
    walls = np.diff(shapely.get_coordinates(drawn) @ [1, 1j])
    assert np.degrees(abs(np.angle(walls / np.roll(walls, 1)))) == pytest.approx([90] * corners, abs=1e-3)


def test_a_round_building_stays_round():
    tank = shapely.Point(0, 100).buffer(20, 200)
    [drawn] = draw([tank], ROAD, 25_000)
    assert drawn.area == pytest.approx(tank.area, rel=0.01)
    assert drawn.hausdorff_distance(tank) < 0.5


def test_a_block_too_tight_for_any_building_is_built_up():
    result = agentgen.generalise(
        layer([box(4, 4, 36, 36)]), layer([box(0, 0, 40, 40).exterior]), scale=50_000
    )
    assert len(result.buildings) == 0
    assert result.built_up.area.tolist() == pytest.approx([1600])
    assert result.lineage.fate.tolist() == ["removed"]
