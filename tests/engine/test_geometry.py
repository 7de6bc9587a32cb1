"""The kernels' geometry, against GEOS. Called from Python, they run uncompiled."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import affinity

from agentgen.geometry.boxes import Box, box_outline, escape, separation
from agentgen.geometry.inscribed import inscribed_box
from agentgen.geometry.outline import as_outline
from agentgen.geometry.overlay import add_buffer, enclosed, polygons_of
from agentgen.geometry.ragged import Outlines, from_polygons, to_polygons

quick = settings(max_examples=60, derandomize=True, deadline=None)
place, size = st.integers(0, 6), st.integers(1, 5)
# On a lattice, walls coincide and corners touch all the time.
boxes = st.builds(
    lambda x, y, w, h, turn: Box(complex(x, y), np.exp(1j * np.radians(turn)), complex(w, h) / 2),
    *(place, place, size, size, st.sampled_from([0, 0, 30, 45])),
)


def polygon(outline):
    return to_polygons(Outlines(outline, np.array([0, len(outline)])), 1)[0]


def outline(shape):
    return from_polygons(np.array([shape]), 1).points


def region(rings):
    return shapely.union_all([polygon(part) for part in polygons_of(enclosed(rings), 1e-6)])


def test_polygons_come_back_from_outlines_whichever_way_they_turned():
    ring = shapely.box(0, 0, 9, 9) - shapely.box(1, 1, 2, 2) - shapely.box(4, 4, 6, 6)
    shapes = np.array([ring, shapely.box(0, 0, 1, 2), ring.reverse()])
    back = to_polygons(from_polygons(shapes, 2), 2)
    assert shapely.equals(back, shapes).all()
    assert shapely.is_ccw(shapely.get_exterior_ring(back)).all()


@quick
@given(st.lists(boxes, min_size=1, max_size=6))
def test_rings_unite_as_in_geos(drawn):
    outlines = [box_outline(box) for box in drawn]
    expected = shapely.union_all([polygon(each) for each in outlines])
    assert (region(np.concatenate(outlines)) ^ expected).area < 1e-2


@quick
@given(boxes, st.lists(boxes, min_size=1, max_size=4))
def test_clockwise_rings_subtract_as_in_geos(box, cutters):
    holes = [box_outline(each._replace(half=each.half.conjugate())) for each in cutters]
    expected = polygon(box_outline(box)) - shapely.union_all([polygon(hole) for hole in holes])
    assert (region(np.concatenate([box_outline(box), *holes])) ^ expected).area < 1e-2


@pytest.mark.parametrize("distance", [0.4, 1.5, -0.4, -1.2])
def test_a_buffer_has_mitred_corners(distance):
    shape = affinity.rotate(shapely.box(0, 0, 10, 8) - shapely.box(4, 2, 6, 8), 20)
    rings = []
    add_buffer(rings, outline(shape), distance)
    assert (region(as_outline(rings)) ^ shape.buffer(distance, join_style="mitre")).area < 1e-3


@quick
@given(boxes, boxes)
def test_boxes_are_as_far_apart_as_in_geos_and_escape_to_the_clearance(one, other):
    fixed = polygon(box_outline(other))
    distance = polygon(box_outline(one)).distance(fixed)
    assert max(0, separation(one, other, 0j, 100)[0]) == pytest.approx(distance, abs=1e-6)
    moved = one._replace(centre=one.centre + escape(one, other, 0j, 1.5))
    assert polygon(box_outline(moved)).distance(fixed) > 1.5 - 1e-6


def test_the_rectangle_inside_a_right_triangle_is_half_of_it():
    triangle = affinity.rotate(shapely.Polygon([(0, 0), (8, 0), (0, 4)]), 33)
    inside = polygon(box_outline(inscribed_box(outline(triangle), 0.3)))
    assert inside.area == pytest.approx(8, rel=0.06)
    assert triangle.buffer(1e-6).contains(inside)
