"""The pages that compare rule bases, and that give an account of a revision."""

from collections.abc import Iterator
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from agentgen import extension
from agentgen.engine import draw
from agentgen.learning.comparing import Comparison
from agentgen.learning.revising import Revised
from agentgen.report import picture
from agentgen.report.page import image_address, render
from agentgen.report.scene import COLOURS, Scene, square_round
from revision.reviser import Revision

DIFFERENT_GROUPS = 6
MOST_DOTS = 2_000


def comparison_page(comparison: Comparison) -> str:
    figures = {"Rule bases": len(comparison.runs), "Groups": f"{len(comparison):,}"}
    return render("comparison.html", title="Rule bases compared", figures=figures, **_shown(comparison))


def revision_page(revised: Revised) -> str:
    revision = revised.revision
    figures = {
        "Learnt from": f"{len(revision.sample)} groups of {', '.join(revised.sources)}",
        "Scale": ", ".join(f"1:{scale:,}" for scale in revised.scales),
        "Rule bases tested": f"{revision.tested:,}",
        "Checked on": f"{len(revised.check):,} other groups",
    }
    return render(
        "revision.html",
        title=f"Revision of {revision.initial.name}",
        figures=figures,
        revision=revision,
        convergence=image_address(_convergence(revision)),
        descriptions=extension.descriptions(),
        toml=revised.rules.to_toml(),
        **_shown(revised.check),
    )


def _shown(comparison: Comparison) -> dict[str, Any]:
    return {
        "comparison": comparison,
        "trade_off": image_address(_trade_off(comparison)),
        "differing": list(_differing(comparison)),
    }


def _trade_off(comparison: Comparison) -> Figure:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    means, each = figure.subplots(1, 2)
    some = slice(None, None, len(comparison) // MOST_DOTS + 1)
    for run in comparison.runs:
        states, satisfaction = run.outcome.states, run.outcome.satisfaction
        means.scatter(states.mean(), satisfaction.mean(), s=70, zorder=2)
        each.scatter(states[some], satisfaction[some], s=10, alpha=0.5, linewidths=0)
    names = [run.rules.name for run in comparison.runs]
    if comparison.bound:
        means.axvline(comparison.bound.states, color="grey", linestyle=":")
        names.append("the bound")
    legend = figure.legend(
        [*means.collections, *means.lines], names, loc="outside right upper", frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    for axes, title in ((means, "Means"), (each, "Each group")):
        axes.set(title=title, xlabel="States visited", ylabel="Satisfaction", xscale="log")
        axes.xaxis.set(
            major_formatter=LogFormatter(), minor_formatter=LogFormatter(minor_thresholds=(1.5, 0.5))
        )
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.grid(color="#eceef0")
        axes.set_axisbelow(True)
    means.margins(0.2)
    return figure


def _convergence(revision: Revision) -> Figure:
    figure = Figure(figsize=(10, 3), layout="constrained")
    points = [*revision.history, revision.history[-1]._replace(tested=revision.tested)]
    tested = [max(point.tested, 1) for point in points]
    titles = {"perf": "Perf", "satisfaction": "Mean satisfaction", "states": "Mean states"}
    for axes, (name, title) in zip(figure.subplots(1, len(titles)), titles.items(), strict=True):
        axes.step(tested, [getattr(point, name) for point in points], where="post")
        axes.set(title=title, xlabel="Rule bases tested", xscale="log")
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.grid(color="#eceef0")
    return figure


def _differing(comparison: Comparison) -> Iterator[dict[str, Any]]:
    """Yield the groups that differ most, each with a map of its source and one for each rule base."""
    if comparison.groups is None:
        return
    for row in comparison.most_different(DIFFERENT_GROUPS):
        place, group = comparison.groups.one(row)
        source = group.polygons(0)
        maps = [("Source", "", _map(Scene(source, source[:0], place.town, place.scale), is_source=True))]
        for run in comparison.runs:
            scene = Scene(source, draw(group, run.rules).polygons, place.town, place.scale)
            outcome = f"{run.outcome.satisfaction[row]:.3f} after {run.outcome.states[row]} states"
            maps.append((run.rules.name, outcome, _map(scene, is_source=False)))
        yield comparison.groups.describe(row) | {"maps": maps}


def _map(scene: Scene, *, is_source: bool) -> str:
    figure = Figure(figsize=(3, 3))
    axes, bounds = figure.add_axes((0, 0, 1, 1)), square_round(scene.before, scene.mm)
    if is_source:
        picture.draw_before(axes, scene, bounds)
        picture.add_scale_bar(axes)
    else:
        picture.draw_after(axes, scene, bounds)
        picture.paint(axes, scene.before, facecolor="none", edgecolor=COLOURS["outline"], linewidth=0.5)
    return image_address(figure)
