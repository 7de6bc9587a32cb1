"""Draw the pictures of the README and the manual from the sample towns: `python docs/draw_pictures.py`."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely
from matplotlib.figure import Figure
from PIL import Image

import agentgen
from agentgen.agents.problem import GroupProblem
from agentgen.learning.groups import read_groups
from agentgen.report import picture
from agentgen.report.scene import COLOURS, Bounds, Scene, square_round
from agentgen.rules import load_rules
from revision.cycle import solve

IMAGES = Path(__file__).with_name("images")
DATA = Path(__file__).parents[1] / "data"
TOWNS = {"Balzers": DATA / "balzers.gpkg", "Berlin": DATA / "berlin_mitte.gpkg", "Kotka": DATA / "kotka"}
SCALES = [25_000, 50_000]
VIEWS = {"Balzers": (2_756_080, 1_214_430), "Berlin": (390_800, 5_820_420)}
"""The centre of each row of the README's picture, in the town's CRS."""
VIEW_M = np.array([720, 520])
WIDEST_EXAMPLE_MM = 7
COUNT_CHANGE = {"shape": 0, "trim": 0, "displace": 0, "remove": -1}
"""The sign of the change in the number of buildings that an action's example must show."""


def draw_before_and_after() -> None:
    figure = Figure(figsize=(12, 6.2), layout="constrained")
    for row, (name, centre) in zip(figure.subplots(len(VIEWS), 3), VIEWS.items(), strict=True):
        town = agentgen.read_town(TOWNS[name])
        bounds: Bounds = (*(centre - VIEW_M / 2), *(centre + VIEW_M / 2))
        for axes, scale in zip(row[1:], SCALES, strict=True):
            picture.draw_after(axes, agentgen.generalise(town, scale=scale).scene, bounds)
            axes.set_title(f"1:{scale:,}")
        # The source has its roads as they would be at 1:10,000.
        source = town.footprints.polygons
        picture.draw_before(row[0], Scene(source, source[:0], town, 10_000), bounds)
        picture.add_scale_bar(row[0])
        row[0].set_title(name)
    figure.supxlabel("Data © OpenStreetMap contributors", x=0.995, ha="right", fontsize=8, color="grey")
    save(figure, "before-after")


def draw_actions() -> None:
    best: dict[str, tuple[float, Scene]] = {}
    for action, merit, scene in steps():
        if merit > best.get(action, (0,))[0]:
            best[action] = merit, scene
    for action in load_rules().actions:
        _, scene = best[action]
        figure = Figure(figsize=(5.2, 2.85), layout="constrained")
        bounds = square_round(np.concatenate([scene.before, scene.after]), 0.5 * scene.mm)
        left, right = figure.subplots(1, 2)
        picture.draw_before(left, scene, bounds)
        picture.draw_after(right, scene, bounds)
        picture.paint(right, scene.before, facecolor="none", edgecolor=COLOURS["outline"], linewidth=0.6)
        left.set_title(f"Before, at 1:{scene.scale:,}", fontsize=10)
        right.set_title(f"After {action}", fontsize=10)
        save(figure, f"action-{action}")


def steps() -> Iterator[tuple[str, float, Scene]]:
    """Yield each step that the expert rules keep in a small group, rated by its change and its end result."""
    rules = load_rules("expert")
    actions = list(rules.actions)
    for place in read_groups(list(TOWNS.values()), scale=SCALES).places:
        problem = GroupProblem(place.groups)
        solution = solve(problem, rules)
        forest = solution.forest
        for state in (state for best in solution.best for state in forest.path(best)[1:]):
            before, after = (problem.polygons(solution.handles[row]) for row in (forest.parent[state], state))
            action, scene = actions[forest.action[state]], Scene(before, after, place.town, place.scale)
            if is_plain(action, scene):
                yield action, changed_share(scene) * solution.satisfaction[forest.tree[state]] ** 24, scene


def is_plain(action: str, scene: Scene) -> bool:
    """Whether a step concerns a few buildings, leaves them apart, and does one thing."""
    before, after = scene.before, scene.after
    change = np.sign(len(after) - len(before))
    if not 3 <= len(before) <= 14 or len(after) < 2 or change != COUNT_CHANGE.get(action, change):
        return False
    west, _, east, _ = square_round(before, scene.mm)
    overlap = shapely.area(after).sum() - shapely.union_all(after).area
    return east - west <= WIDEST_EXAMPLE_MM * scene.mm and overlap < 1


def changed_share(scene: Scene) -> float:
    changed = shapely.union_all(scene.before).symmetric_difference(shapely.union_all(scene.after))
    return changed.area / shapely.box(*square_round(scene.before, scene.mm)).area


def save(figure: Figure, name: str) -> None:
    """Save with a palette, which makes the file a third of the size."""
    full_colour = io.BytesIO()
    figure.savefig(full_colour, dpi=120)
    Image.open(full_colour).convert("RGB").quantize(48, Image.Quantize.FASTOCTREE).save(
        IMAGES / f"{name}.png", optimize=True
    )


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    draw_before_and_after()
    draw_actions()
