import osmium
import pytest
import shapely
from small_towns import DATA, faults, houses, layer, run_generalise, same_map, save_town, street

from agentgen import InputError, generalise, read_town


def parallel_roads(**columns):
    count = len(next(iter(columns.values())))
    return layer([shapely.LineString([(0, -30 * k), (99, -30 * k)]) for k in range(count)], **columns)


def test_all_ways_give_the_same_map_as_the_roads():
    roads = generalise(DATA / "kotka", scale=25_000)
    ways = generalise(DATA / "kotka", scale=25_000, roads_layer="all_ways")
    assert ways.buildings.equals(roads.buildings)
    assert "160 of 331 OpenStreetMap ways are not drawn" in ways.summary.notes[0]


def test_paths_and_tunnels_are_not_drawn():
    roads = parallel_roads(
        HIGHWAY=["primary", "footway", "service", "primary", "primary", None],
        tunnel=[None, None, None, "yes", "no", None],
    )
    assert len(read_town(houses(), roads).barriers.geometries) == 2


def test_a_highway_field_that_is_not_openstreetmap_s_hides_nothing():
    assert len(read_town(houses(), parallel_roads(highway=["I-95", None])).barriers.geometries) == 2


def test_widths_follow_the_class_and_a_named_class_is_drawn():
    roads = parallel_roads(highway=["motorway", "track", "residential", "path"])
    spec = {"roads": {"width_by_class_mm": {"motorway": 1.2, "track": 0.2}}}
    assert read_town(houses(), roads, spec=spec).barriers.width_mm.tolist() == [1.2, 0.2, 0.5]


def test_a_misspelt_class_is_pointed_out():
    spec = {"roads": {"width_by_class_mm": {"motorwy": 1.2, "trunk": 1}}}
    [note] = read_town(houses(), parallel_roads(highway=["motorway"]), spec=spec).notes
    assert "Did you mean 'motorway'" in note


def test_classes_may_be_numbers_in_any_field():
    spec = {"roads": {"class_field": "rank", "width_by_class_mm": {"1": 0.9}}}
    assert read_town(houses(), parallel_roads(rank=[1, None]), spec=spec).barriers.width_mm.tolist() == [
        0.9,
        0.5,
    ]
    with pytest.raises(InputError, match=r"no field 'rank'. Did you mean 'ranks'"):
        read_town(houses(), parallel_roads(ranks=[1]), spec=spec)


def test_each_barrier_keeps_its_own_width_and_gap():
    lake, railway = layer([shapely.box(9, 20, 38, 60)]), layer([shapely.LineString([(60, 40), (300, 40)])])
    spec = {"barriers": {"railway": {"width_mm": 1.0, "gap_mm": 0.2}}}
    result = generalise(houses(), scale=25_000, spec=spec, barriers={"lake": lake, "railway": railway})
    assert faults(result) == []
    assert len(result.buildings) == 6
    assert result.buildings.distance(railway.geometry[0]).min() == pytest.approx(17.5, abs=0.5)
    assert result.buildings.distance(lake.geometry[0]).min() == pytest.approx(5, abs=0.5)


def test_barriers_are_used_only_when_named(tmp_path):
    town = save_town(tmp_path / "town.gpkg", water=layer([shapely.box(-99, 15, 20, 99)]))
    (tmp_path / "spec.toml").write_text('[barriers.lake]\nfile = "town.gpkg"\nlayer = "water"')
    assert run_generalise(town, tmp_path / "a.gpkg").json["buildings_out"] == 6
    assert run_generalise(town, tmp_path / "b.gpkg", "--barrier", "water").json["buildings_out"] == 5
    assert (
        run_generalise(town, tmp_path / "c.gpkg", "--spec", tmp_path / "spec.toml").json["buildings_out"] == 5
    )
    assert run_generalise(town, tmp_path / "d.gpkg", "--barrier", "waters").refuses("Did you mean 'water'")


def test_an_openstreetmap_extract_is_a_town(tmp_path):
    cross = layer([shapely.LineString([(4, -50), (4, 90)])])
    ways = [(shape, {"building": "house", "name": "Käpy"}) for shape in houses().to_crs(4326).geometry]
    ways += [(street().to_crs(4326).geometry[0], {"highway": "residential"})]
    ways += [
        (cross.to_crs(4326).geometry[0], tags)
        for tags in ({"highway": "footway"}, {"highway": "primary", "tunnel": "yes"}, {"waterway": "ditch"})
    ]
    nodes = {xy: 0 for shape, _ in ways for xy in map(tuple, shapely.get_coordinates(shape).tolist())}
    nodes = {xy: number for number, xy in enumerate(nodes, 1)}
    with osmium.SimpleWriter(str(tmp_path / "town.osm.pbf")) as writer:
        for xy, number in nodes.items():
            writer.add_node(osmium.osm.mutable.Node(id=number, location=xy))
        for number, (shape, tags) in enumerate(ways, 1):
            references = [nodes[tuple(xy)] for xy in shapely.get_coordinates(shape)]
            writer.add_way(osmium.osm.mutable.Way(id=number, nodes=references, tags=tags))
    result = generalise(tmp_path / "town.osm.pbf", scale=25_000)
    assert same_map(result.buildings, generalise(houses(), street(), scale=25_000).buildings, 0.1)
    assert set(result.buildings["name"]) == {"Käpy"}
    assert "footway 1, tunnel 1" in result.summary.notes[0]
    assert len(read_town(tmp_path / "town.osm.pbf", barriers={"waterways": None}).barriers.geometries) == 2


def test_barriers_without_names_are_refused():
    with pytest.raises(TypeError, match="by name"):
        read_town(DATA / "kotka", barriers=["water"])
