"""Structures, groups and their agents."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import affinity, box
from small_towns import faults, layer

import agentgen
from agentgen.agents.problem import GroupProblem
from agentgen.engine import draw
from agentgen.extension import schema
from agentgen.rules import load_rules
from agentgen.specification import Specification
from agentgen.structure.groups import MAX_STRUCTURES, find_groups
from agentgen.structure.network import build_network
from agentgen.town import Barriers, Footprints
from revision.rulebase import parse_rules

ROAD = shapely.LineString([(-500, 0), (500, 0)])


def groups_of(buildings, barriers=(ROAD,), scale=25_000):
    count, rows = len(barriers), np.arange(len(buildings))
    network = build_network(
        Barriers(np.array(barriers, object), np.full(count, 0.5), np.full(count, 0.1)), Specification(), scale
    )
    return find_groups(
        Footprints(np.array(buildings), np.ones(len(rows)), np.zeros_like(rows), rows), network
    )


def after(groups, *actions):
    """The satisfaction and the buildings, from west to east, of the only group after these actions."""
    problem = GroupProblem(groups)
    states = problem.roots()
    for action in actions:
        states = problem.apply(action, states.handle)
    [handle] = states.handle
    return states.satisfaction[0], sorted(problem.polygons(handle), key=lambda shape: shape.bounds)


def test_touching_footprints_form_one_structure_even_if_they_miss_by_a_centimetre():
    groups = groups_of([box(0, 20, 10, 30), box(10.01, 20, 20, 30), box(23, 20, 33, 30)])
    assert sorted(shapely.area(groups.polygons(0))) == pytest.approx([100, 200], rel=0.01)


def test_neighbours_across_a_through_road_are_in_different_groups():
    groups = groups_of([box(0, 2, 10, 12), box(0, -12, 10, -2)], [ROAD, box(-50, -50, 50, 50).exterior])
    assert groups.sizes.tolist() == [1, 1]
    assert len(set(groups.table["block"])) == 2


def test_a_hall_across_a_road_is_drawn_on_both_sides():
    drawn = draw(groups_of([box(0, -40, 50, 40)]), load_rules())
    assert sorted(np.sign(shape.centroid.y) for shape in drawn.polygons) == [-1, 1]
    assert drawn.links.footprint.tolist() == [0, 0]


def test_a_field_of_huts_is_split_into_bounded_groups_that_are_independent():
    groups = groups_of(
        [box(12 * i, 12 * j, 12 * i + 7, 12 * j + 7) for i in range(16) for j in range(16)], ()
    )
    assert groups.sizes.sum() == 256
    assert groups.sizes.max() <= MAX_STRUCTURES
    together = draw(groups, load_rules()).polygons
    alone = np.concatenate([draw(groups.take([k]), load_rules()).polygons for k in range(len(groups))])
    assert shapely.equals_exact(together, alone).all()
    assert shapely.STRtree(together).query(together, "dwithin", distance=4.99).shape[1] == len(together)


def test_displacement_passes_a_push_on_to_the_neighbour():
    _, (front, back) = after(groups_of([box(0, 5, 12, 17), box(0.5, 22, 12.5, 34)]), "displace")
    assert front.bounds[1] == pytest.approx(8.75, abs=0.1)
    assert back.bounds[1] == pytest.approx(8.75 + 12 + 5, abs=0.4)


def test_mending_a_conflict_beats_removing_the_building_which_beats_leaving_it():
    groups = groups_of([box(0, 50, 18, 68), box(20, 50, 31, 61)])
    problem = GroupProblem(groups)
    root = problem.drawings(problem.roots().handle)
    rows, state = root.rows()
    removed = problem._add(root.with_rows(rows[:1], state[:1]), np.zeros((1, len(schema().actions))))
    assert after(groups)[0] < removed.satisfaction[0] < after(groups, "displace")[0]


def test_removal_takes_the_smallest_of_those_that_cannot_all_stay():
    buildings = [box(9, 9, 27, 21), box(28, 9, 38, 20), box(39, 9, 57, 21)]
    _, kept = after(groups_of(buildings, [box(0, 0, 66, 30).exterior]), "remove")
    assert shapely.area(kept) == pytest.approx([216, 216])


def test_a_large_building_takes_in_the_annexe_that_nearly_touches_it():
    _, [merged] = after(groups_of([box(0, 50, 40, 80), box(41, 50, 60, 65)]), "amalgamate")
    assert merged.area == pytest.approx(40 * 30 + 20 * 15, rel=0.01)


def test_filling_closes_alleys_but_does_not_turn_a_suburb_into_one_shape():
    dense, loose = (
        [box(step * i, 50 + step * j, step * i + 10, 60 + step * j) for i in range(4) for j in range(4)]
        for step in (12, 20)
    )
    assert shapely.area(after(groups_of(dense), "fill")[1]) == pytest.approx([46 * 46], rel=0.01)
    assert len(after(groups_of(loose), "fill")[1]) == 16


def test_restoring_finds_room_for_a_smaller_house():
    groups = groups_of([box(10, 7, 23, 20)], [ROAD, shapely.LineString([(-500, 26), (500, 26)])])
    assert after(groups, "remove")[1] == []
    _, [house] = after(groups, "remove", "restore")
    assert house.area == pytest.approx(100, rel=0.01)
    assert house.distance(ROAD) >= 8.75


def test_restoring_fills_a_pocket_between_roads_in_which_no_rectangle_fits():
    # The roads leave a right triangle with sides of 16 m. Its largest rectangle is 64 m², of 100 needed.
    side = 16 + 8.75 * (2 + 2**0.5)
    ring = shapely.LinearRing([(0, 0), (side, 0), (0, side)])
    houses = [box(3, 3, 13, 13), box(15, 3, 25, 13), box(3, 15, 13, 25)]
    _, [pocket] = after(groups_of(houses, [shapely.LineString(ring)]), "shape", "remove", "restore")
    assert len(pocket.exterior.coords) == 4
    assert pocket.area == pytest.approx(16**2 / 2, rel=0.02)
    assert pocket.distance(ring) >= 8.75


def test_a_thin_building_whose_centre_shifts_as_it_loses_a_tail_is_still_in_its_place():
    shed = shapely.union(box(0, 30, 200, 40), box(200, 30, 320, 32))
    satisfaction, [drawn] = after(groups_of([shed]), "shape")
    assert shed.centroid.distance(drawn.centroid) > 12.5
    assert satisfaction > 0.8


def test_darkening_grows_typified_houses_towards_the_area_that_they_stand_for():
    row = [box(12.5 * k, 50, 12.5 * k + 12, 64) for k in range(8)]
    pale, dark = (sum(shapely.area(after(groups_of(row), "typify", *more)[1])) for more in ((), ("darken",)))
    assert pale < 0.8 * 8 * 168
    assert 1.1 * pale < dark <= 8 * 168


def test_with_no_rules_at_all_the_last_step_still_gives_a_legible_map_and_says_so():
    idle = parse_rules("version = 1\n[actions.shape]\nweight = 0", schema(), name="idle")
    drawn = draw(groups_of([box(0, 50, 6, 56), box(8, 50, 13, 55), box(200, 50, 230, 70)]), idle)
    assert shapely.area(drawn.polygons) == pytest.approx([100, 600], rel=0.01)
    assert ["forced" in done for done in drawn.operations] == [True, False]
    assert drawn.groups.forced.tolist() == [2, 0]
    assert drawn.groups.satisfaction[0] < 0.2


def test_no_house_is_pushed_into_a_lake_and_one_that_lies_in_it_is_accounted_for():
    lake = box(-100, 20, 100, 90)
    drawn = draw(
        groups_of([box(0, 6, 10, 17), box(0, 50, 10, 60), box(150, 6, 160, 17)], [ROAD, lake]), load_rules()
    )
    assert shapely.distance(drawn.polygons, lake).min() > 8.7
    reasons = dict(zip(drawn.links.footprint, drawn.links.reason, strict=True))
    assert reasons == {0: "no room within reach", 1: "lies on a barrier", 2: ""}


spot = st.integers(0, 150)
houses = st.builds(
    lambda x, y, w, h, turn: affinity.rotate(box(x, y, x + w, y + h), turn),
    *(spot, spot, st.integers(3, 45), st.integers(3, 20), st.sampled_from([0, 0, 12, 45])),
)
streets = st.lists(st.tuples(spot, spot), min_size=2, max_size=4, unique=True).map(shapely.LineString)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(houses, min_size=1, max_size=40),
    st.lists(streets, min_size=1, max_size=4),
    st.sampled_from([25_000, 50_000]),
    st.sampled_from(["basic", "expert", None]),
)
def test_any_town_comes_out_legible_accounted_for_and_near_its_sources(buildings, roads, scale, rules):
    source = layer(buildings)
    result = agentgen.generalise(source, layer(roads), scale=scale, rules=rules)
    assert faults(result) == []
    links = result.lineage.dropna(subset="gen_id")
    drawn = result.buildings.set_index("gen_id").geometry[links.gen_id].to_numpy()
    gaps = links.assign(gap=shapely.distance(drawn, source.geometry.to_numpy()[links.source_row]))
    assert (gaps.groupby("gen_id").gap.min() <= 0.5 * scale / 1000).all()
