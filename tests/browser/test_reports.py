import io
import re
import time

import numpy as np
import pytest
from matplotlib import image
from playwright.sync_api import expect
from shapely import box
from small_towns import DATA, houses, layer, run, street

import agentgen
from agentgen.report.scene import COLOURS
from agentgen.rules import rules_text

HOSTILE = "</script><b>x"


def settled_pixels(page, name):
    """Return the x and y of the map's pixels of one colour, once the tiles have stopped changing."""
    area, shots = page.locator("#map").bounding_box(), [None]
    while len(shots) < 3 or shots[-1] != shots[-2]:
        time.sleep(0.3)
        shots.append(page.screenshot(clip=area))
    pixels = image.imread(io.BytesIO(shots[-1]))[..., :3] * 255
    pixels[:60] = pixels[-120:] = 0  # The labels and controls.
    matches = np.abs(pixels - list(bytes.fromhex(COLOURS[name][1:]))).max(axis=2) < 2
    solid = np.lib.stride_tricks.sliding_window_view(matches, (5, 5)).all(axis=(2, 3))
    return np.argwhere(solid)[:, ::-1] + [area["x"] + 2, area["y"] + 2]


@pytest.fixture(scope="module")
def row_of_houses(tmp_path_factory):
    path = tmp_path_factory.mktemp("row") / "report.html"
    town = houses(**{"name": [HOSTILE] * 6, "<i>field": range(6)})
    agentgen.generalise(town, street(), scale=25_000, rules="expert").write_report(path)
    return path


@pytest.fixture(scope="module")
def kotka(tmp_path_factory):
    path = tmp_path_factory.mktemp("kotka") / "report.html"
    result = agentgen.generalise(DATA / "kotka", scale=50_000, rules="expert")
    result.write_report(path)
    return result, path


def test_the_swipe_shows_the_source_on_its_left_and_the_result_on_its_right(visit, row_of_houses):
    page = visit(row_of_houses)
    expect(page.locator("#worst li")).to_have_count(6)
    handle = page.locator("#swipe").bounding_box()
    start, y = handle["x"] + handle["width"] / 2, handle["y"] + handle["height"] / 2
    before, after = (settled_pixels(page, name)[:, 0] for name in ("before", "after"))
    assert before.max() < start < after.min()

    page.mouse.move(start, y)
    page.mouse.down()
    page.mouse.move(0, y, steps=5)
    page.mouse.up()
    assert len(settled_pixels(page, "before")) == 0
    assert len(settled_pixels(page, "after")) == pytest.approx(2 * len(after), rel=0.15)


def test_the_map_pans_and_zooms_under_a_swipe_that_stays(visit, row_of_houses):
    page = visit(row_of_houses)
    width = np.ptp(settled_pixels(page, "roads")[:, 1]) + 5
    page.mouse.move(600, 200)
    page.mouse.down()
    page.mouse.move(470, 200, steps=5)
    page.mouse.up()
    page.click(".leaflet-control-zoom-in")
    assert np.ptp(settled_pixels(page, "roads")[:, 1]) + 5 == pytest.approx(2 * width, abs=4)
    divider = page.locator("#divider").bounding_box()["x"]
    assert settled_pixels(page, "before")[:, 0].max() < divider < settled_pixels(page, "after")[:, 0].min()


def test_a_click_shows_the_group_and_attributes_stay_text(visit, row_of_houses):
    page = visit(row_of_houses)
    page.mouse.click(*settled_pixels(page, "after")[0].tolist())
    expect(page.locator("#facts")).to_contain_text("1 structure became 1 building")
    expect(page.locator("#building")).to_contain_text(f"name{HOSTILE}<i>field")
    expect(page.locator("#constraints")).to_contain_text("gaps")
    expect(page.locator("#tree li").nth(1)).to_contain_text(re.compile(r"shape.+ > 0.*: weight"))
    assert page.locator("b, i").count() == 0


def test_the_worst_place_shows_each_state_of_its_tree(visit, kotka):
    result, path = kotka
    page = visit(path)
    page.locator("#worst button").first.click()
    group = result.groups.loc[int(page.locator("#group h2").inner_text().split()[1])]
    expect(page.locator("#tree li")).to_have_count(int(group.states))
    expect(page.locator("#tree .best").last).to_contain_text(f"{group.satisfaction:.3f}")

    start, drawn = page.locator("#tree button").first, len(settled_pixels(page, "after"))
    start.click()
    expect(page.locator("path.state")).to_have_count(int(group.structures))
    start.click()
    expect(page.locator("path.state")).to_have_count(0)
    assert len(settled_pixels(page, "after")) >= drawn
    page.click("#back")
    expect(page.locator("#worst")).to_be_visible()


@pytest.mark.parametrize("shapes", [[], [box(0, 0, 9, 9)]])
def test_a_town_of_next_to_nothing_loads(visit, tmp_path, shapes):
    agentgen.generalise(layer(shapes), scale=25_000).write_report(tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    expect(page.locator(".ramp")).to_contain_text("or less")
    expect(page.locator("#worst li")).to_have_count(len(shapes))


@pytest.mark.parametrize("command", ["compare", "revise"])
def test_the_reports_on_rule_bases_show_their_pictures_and_names_stay_text(visit, tmp_path, command):
    rules, report = tmp_path / "<b>x $^$.toml", tmp_path / "report.html"
    rules.write_text(rules_text("basic"))
    more = ["--rules=expert"] if command == "compare" else ["--budget=300", "-o", tmp_path / "new.toml"]
    done = run(command, DATA / "berlin_mitte.gpkg", "-s25k", "--rules", rules, *more, "--report", report)
    assert done.status == 0, done.err
    page = visit(report)
    expect(page.locator("table").first).to_contain_text(rules.name)
    assert page.locator("b").count() == 0
    assert page.locator(".maps").first.locator("img").count() == 3
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
