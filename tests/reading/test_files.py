import shutil

import geopandas as gpd
import pytest
from small_towns import CRS, houses, run, run_generalise, same_map, save_town, street

from agentgen import InputError, generalise, read_town

NAMES = ["Käpylä", "Łódź", "東京", "Αθήνα", "café", None]


@pytest.fixture(scope="module")
def expected():
    return generalise(houses(), street(), scale=25_000).buildings


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "ma ville d'été #1"
    folder.mkdir()
    for name, frame in {"buildings": houses(name=NAMES), "roads": street()}.items():
        frame.to_file(tmp_path / f"{name}.shp")
        for part in tmp_path.glob(f"{name}.*"):
            part.rename(folder / part.name)
    return folder


def assert_is_the_town(source, expected, **options):
    result = generalise(source, scale=25_000, **options).buildings
    assert same_map(result.set_crs(CRS, allow_override=True), expected)
    assert set(result["name"].dropna()) == set(NAMES[:-1])


@pytest.mark.parametrize("engine", ["pyogrio", "fiona"])
@pytest.mark.parametrize("missing", ["none", "prj", "cpg", "shx"])
def test_a_shapefile_may_lack_a_side_file(folder, expected, missing, engine):
    for part in folder.glob(f"*.{missing}"):
        part.unlink()
    before = sorted(folder.iterdir())
    assert_is_the_town(folder, expected, engine=engine)
    assert sorted(folder.iterdir()) == before


def test_names_and_extensions_may_be_in_upper_case(folder, expected):
    for part in list(folder.iterdir()):
        part.rename(folder / part.name.upper())
    assert_is_the_town(folder, expected)
    assert read_town(folder / "BUILDINGS.SHP").projection.crs == CRS


def test_a_zip_may_hold_the_shapefiles_in_a_folder_beside_apple_s_litter(folder, tmp_path_factory, expected):
    (folder / "._buildings.shp").write_bytes(b"\0\5\26\7")
    archive = shutil.make_archive(tmp_path_factory.mktemp("zip") / "town", "zip", folder.parent)
    assert_is_the_town(archive, expected)


def test_geofabrik_s_names_are_recognised(folder, expected):
    for part in list(folder.iterdir()):
        part.rename(folder / f"gis_osm_{part.stem}_free_1{part.suffix}")
    assert_is_the_town(folder, expected)


@pytest.mark.parametrize("engine", ["pyogrio", "fiona"])
def test_text_of_an_undeclared_code_page_needs_its_name(tmp_path, engine):
    houses(1, name=["café"]).to_file(tmp_path / "b.shp", encoding="cp1252")
    assert generalise(tmp_path / "b.shp", scale=25_000, engine=engine).buildings["name"][0] == "café"
    (tmp_path / "b.cpg").unlink()
    with pytest.raises(InputError, match="--encoding"):
        read_town(tmp_path / "b.shp", engine=engine)
    assert (
        generalise(tmp_path / "b.shp", scale=25_000, encoding="cp1252", engine=engine).buildings["name"][0]
        == "café"
    )


def test_a_shapefile_without_its_table_is_refused(folder):
    (folder / "buildings.dbf").unlink()
    with pytest.raises(InputError, match=r"\.dbf"):
        read_town(folder)


@pytest.mark.parametrize("part", ["shp", "dbf"])
def test_a_truncated_shapefile_is_refused(folder, part):
    file = folder / f"buildings.{part}"
    file.write_bytes(file.read_bytes()[:-150])
    with pytest.raises(InputError, match="cut short"):
        read_town(folder)


@pytest.mark.parametrize("suffix", ["gpkg", "geojson", "fgb", "parquet", "shp", "SHP", "zip"])
def test_each_format_goes_out_and_comes_back_in(folder, expected, suffix):
    first, second = folder / f"première carte.{suffix}", folder / "second.gpkg"
    assert run_generalise(folder, first).json["buildings_out"] == 6
    assert run_generalise(first, second, "--roads", folder / "roads.shp").json["fates"] == {"kept": 6}
    again = gpd.read_file(second, layer="buildings")
    assert same_map(again, expected, 0.5)
    assert again.crs == CRS
    assert set(again["name"].dropna()) == set(NAMES[:-1])
    assert {"gen_id", "src_gen_id"} <= set(again.columns)


@pytest.mark.parametrize("options", [{}, {"geometry_encoding": "geoarrow"}, {"write_covering_bbox": True}])
def test_geoparquet_in_its_variants(tmp_path, options):
    houses(name=NAMES).iloc[[5, 1, 2]].to_parquet(tmp_path / "b.parquet", **options)
    assert read_town(tmp_path / "b.parquet").features.fields == ["name"]


def test_several_files_are_one_town(tmp_path, expected):
    houses(a=range(6), mixed=range(6))[:2].to_file(tmp_path / "west.shp")
    houses(b=list("uvwxyz"), mixed=list("abcdef"))[2:].to_file(tmp_path / "east.geojson")
    for name, part in {"one": (-1e9, 0, 497_100, 1e9), "two": (497_100, 0, 1e9, 1e9)}.items():
        street().clip_by_rect(*part).to_file(tmp_path / f"{name}.fgb")
    roads = ["--roads", tmp_path / "one.fgb", "--roads", tmp_path / "two.fgb"]
    assert (
        run_generalise(tmp_path / "west.shp", tmp_path / "out.gpkg", tmp_path / "east.geojson", *roads).status
        == 0
    )
    result, lineage = (gpd.read_file(tmp_path / "out.gpkg", layer=name) for name in ("buildings", "lineage"))
    assert same_map(result, expected)
    assert sorted(result.mixed) == list("01cdef")
    assert lineage.source_row.tolist() == [0, 1, 2, 3, 4, 5]
    assert lineage.file_row.tolist() == [0, 1, 0, 1, 2, 3]


def test_layers_with_other_names_must_be_named(tmp_path, expected):
    town, out = tmp_path / "town.gpkg", tmp_path / "out.gpkg"
    houses().to_file(town, layer="talot")
    street().to_file(town, layer="tiet")
    assert run_generalise(town, out).refuses("--layer", "talot, tiet")
    assert run_generalise(town, out, "--layer", "talo").refuses("Did you mean 'talot'")
    assert run_generalise(town, out, "--layer", "tiet").refuses("lines", "polygons")
    assert "No roads were used" in run_generalise(town, out, "--layer", "talot").err
    assert run_generalise(town, out, "--layer", "talot", "--roads-layer", "tiet", "--overwrite").status == 0
    assert same_map(gpd.read_file(out, layer="buildings"), expected)


@pytest.mark.parametrize("name", ["wow!town.gpkg", "a;town.gpkg"])
def test_a_path_that_the_libraries_would_misread_is_refused(tmp_path, name):
    town = save_town(tmp_path / "town.gpkg")
    assert run_generalise(town, tmp_path / name).refuses("Rename")
    assert run_generalise(town.rename(tmp_path / name), tmp_path / "out.gpkg").refuses("Rename")


def test_a_missing_file_is_named_with_its_likely_spelling(tmp_path):
    save_town(tmp_path / "town.gpkg")
    assert run_generalise(tmp_path / "twon.gpkg", tmp_path / "o.gpkg").refuses(
        "does not exist", "'town.gpkg'"
    )
    assert [path.name for path in tmp_path.iterdir()] == ["town.gpkg"]


@pytest.mark.parametrize(
    "suffix", ["gpkg", "shp", "geojson", "fgb", "parquet", "zip", "osm.pbf", "csv", "txt"]
)
@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n" * 30], ids=["empty", "text"])
def test_a_file_that_is_not_what_it_seems_gives_one_message(tmp_path, suffix, content):
    (tmp_path / f"bad.{suffix}").write_bytes(content)
    assert run("generalise", tmp_path / f"bad.{suffix}", "-s", "25k", "-o", tmp_path / "o.gpkg").refuses(
        "bad."
    )
