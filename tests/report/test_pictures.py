import re

import numpy as np
import pytest
from matplotlib import image, pyplot
from shapely import box
from small_towns import houses, layer, run_generalise, save_town, street

import agentgen
from agentgen.report.scene import COLOURS

PIXELS_A_MM = 600 / 25.4


@pytest.fixture(scope="module")
def courtyard():
    """A block of 4 by 2 mm with a courtyard of 2 by 1 mm, a road and a lake, in longitude and latitude."""
    block = layer([box(0, 30, 100, 80).difference(box(25, 42.5, 75, 67.5))]).to_crs(4326)
    return agentgen.generalise(block, street(), barriers={"lake": layer([box(0, 95, 50, 120)])}, scale=25_000)


def test_a_png_has_the_true_scale_with_roads_at_their_width(courtyard, tmp_path):
    courtyard.write_picture(tmp_path / "map.png")
    pixels = image.imread(tmp_path / "map.png")[..., :3] * 255

    def area_mm2(name):
        colour = list(bytes.fromhex(COLOURS[name][1:]))
        return (np.abs(pixels - colour).max(axis=2) < 10).sum() / PIXELS_A_MM**2

    assert np.divide(pixels.shape[:2], PIXELS_A_MM) == pytest.approx([6, 8], abs=0.05)
    assert area_mm2("after") == pytest.approx(4 * 2 - 2 * 1, rel=0.1)
    assert area_mm2("roads") == pytest.approx(8 * 0.5, rel=0.1)
    assert area_mm2("barriers") == pytest.approx(2.2 * 1.2, rel=0.1)


def test_an_svg_has_the_true_scale(courtyard, tmp_path):
    courtyard.write_picture(tmp_path / "map.svg")
    points = re.search(r'width="([\d.]+)pt"', (tmp_path / "map.svg").read_text())[1]
    assert float(points) * 25.4 / 72 == pytest.approx(8, abs=0.01)


def test_plot_takes_bounds_in_the_crs_of_the_input(courtyard):
    figure = courtyard.plot(bounds=courtyard.buildings.total_bounds)
    pyplot.close(figure)
    assert [axes.get_title() for axes in figure.axes] == ["Source", "Generalised for 1:25,000"]
    assert np.ptp(figure.axes[1].get_xlim()) == pytest.approx(100, abs=1)


@pytest.mark.parametrize(
    ("option", "name", "words"),
    [
        ("--picture", "map.jpg", ".png, .svg"),
        ("--picture", "map.png", "600 mm"),
        ("--report", "r.dbf", ".html"),
    ],
)
def test_what_cannot_be_drawn_is_refused_before_anything_is_written(tmp_path, option, name, words):
    town = save_town(tmp_path / "town.gpkg", layer([box(0, 30, 9, 39), box(20_000, 30, 20_009, 39)]))
    assert run_generalise(town, tmp_path / "out.gpkg", option, tmp_path / name).refuses(words)
    assert list(tmp_path.iterdir()) == [town]


def test_an_empty_town_gives_a_blank_picture(tmp_path):
    agentgen.generalise(houses(0), scale=25_000).write_picture(tmp_path / "map.png")
    assert (image.imread(tmp_path / "map.png") == 1).all()
