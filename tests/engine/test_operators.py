"""The building operators, against values worked out by hand."""

import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import affinity

from agentgen import operators


def same(one, other, tolerance=0.03):
    return shapely.hausdorff_distance(one.boundary, other.boundary, densify=0.1) < tolerance


def angles(polygon):
    walls = np.diff(shapely.get_coordinates(polygon.exterior) @ [1, 1j])
    return np.degrees(abs(np.angle(walls / np.roll(walls, 1))))


def test_enlarging_scales_about_the_centre():
    assert same(operators.enlarge(shapely.box(0, 0, 8, 2), area=64), shapely.box(-4, -1, 12, 3))


def test_a_building_that_is_large_enough_is_not_enlarged():
    assert same(operators.enlarge(shapely.box(0, 0, 20, 10), area=64), shapely.box(0, 0, 20, 10), 1e-9)


def test_widening_keeps_the_length_and_the_direction():
    thin, wide = (affinity.rotate(shapely.box(-15, -half, 15, half), 30) for half in (1, 4))
    assert same(operators.widen(thin, width=8), wide)


def test_the_rectangle_keeps_centre_elongation_and_area():
    cross = shapely.box(-10, -1, 10, 1) | shapely.box(-1, -5, 1, 5)  # 56 m² in a box of 20 by 10
    half = math.sqrt(56 / 2) / 2
    assert same(operators.rectangle(cross), shapely.box(-2 * half, -half, 2 * half, half))


def test_squaring_makes_nearly_right_angles_exact():
    squared = operators.square(shapely.Polygon([(0, 0), (20, 0.5), (20.4, 10), (-0.3, 10.2)]), tolerance=1)
    assert angles(squared) == pytest.approx([90] * 4, abs=1e-4)


def test_squaring_leaves_a_true_slant():
    slanted = shapely.Polygon([(0, 0), (30, 0), (20, 10), (0, 10)])
    assert same(operators.square(slanted, tolerance=1), slanted, 1e-4)


def test_simplifying_fills_a_slit_and_keeps_the_ell():
    ell = shapely.box(0, 0, 60, 60) - shapely.box(20, 20, 60, 60)
    assert same(operators.simplify(ell - shapely.box(40, 0, 41, 3), detail=5), ell)


def test_a_small_step_is_levelled_so_that_the_area_stays():
    body = shapely.box(0, 0, 60, 20) | shapely.box(0, 20, 20, 60)
    stepped, levelled = body | shapely.box(0, -2, 30, 0), body | shapely.box(0, -1, 60, 0)
    assert same(operators.simplify(stepped, detail=5), levelled)


def test_a_courtyard_stays_and_a_light_well_goes():
    block = shapely.box(0, 0, 80, 60) - shapely.box(20, 20, 60, 40)
    assert same(operators.simplify(block - shapely.box(5, 5, 7, 7), detail=5), block)


def test_a_neck_that_is_nearly_wide_enough_is_widened():
    halls = shapely.box(0, 0, 30, 30) | shapely.box(45, 0, 75, 30)
    simple = operators.simplify(halls | shapely.box(30, 13, 45, 17), detail=5)
    assert simple.area == pytest.approx(2 * 900 + 15 * 5, abs=0.5)


def test_the_measures_of_an_ell():
    ell = shapely.box(0, 0, 30, 20) - shapely.box(10, 4, 30, 20)
    assert np.ravel(operators.area_width_detail([ell])) == pytest.approx([280, 20, 4])


def test_the_distance_is_zero_only_on_contact_or_inside():
    others = [shapely.box(13, 14, 20, 20), shapely.box(10, 0, 12, 5), shapely.box(2, 2, 3, 3)]
    assert operators.distance([shapely.box(0, 0, 10, 10)] * 3, others) == pytest.approx([5, 0, 0])


def test_an_invalid_polygon_is_refused():
    with pytest.raises(ValueError, match="valid polygon"):
        operators.enlarge(shapely.Polygon([(0, 0), (1, 1), (1, 0), (0, 1)]), area=4)


wings = st.tuples(
    st.integers(0, 40),
    st.integers(0, 40),
    st.integers(2, 40),
    st.integers(2, 40),
    st.sampled_from([0, 0, 5, 40]),
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(wings, min_size=1, max_size=5))
def test_a_simplified_shape_is_valid_and_has_no_fine_detail(drawn):
    parts = [affinity.rotate(shapely.box(x, y, x + w, y + h), turn) for x, y, w, h, turn in drawn]
    building = max(shapely.get_parts(shapely.union_all(parts)), key=shapely.area)
    simple = operators.simplify(building, detail=5)
    assert simple.is_valid
    assert simple.intersects(building.convex_hull)
    assert shapely.minimum_clearance(simple) > 4.99
