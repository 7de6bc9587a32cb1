"""The page that shows one generalised town: the map, the worst places and why they came out so."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from agentgen import extension
from agentgen.errors import InputError
from agentgen.progress import Progress, silent
from agentgen.reading import Town
from agentgen.report import trees
from agentgen.report.packing import pack, pack_shapes
from agentgen.report.page import render
from agentgen.report.scene import COLOURS
from agentgen.result import Result

MOST_BUILDINGS = 250_000
WORST_PLACES = 30
LONGEST_TEXT = 200


def refuse_too_large(town: Town) -> None:
    if len(town) > MOST_BUILDINGS:
        raise InputError(
            f"A report holds at most {MOST_BUILDINGS:,} buildings, and there are {len(town):,}. "
            "Report on a part of the input, or leave out --report and use --groups."
        )


def generalisation_page(result: Result, progress: Progress = silent) -> str:
    refuse_too_large(result.town)
    progress("reporting", 0, None)
    scene, table, groups = result.scene, result.groups, trees.regroup(result)
    found = trees.search_again(groups, table, result.rules, progress)
    west, south, east, north = scene.bounds
    layers = {
        "before": scene.before,
        "after": scene.after,
        "built_up": scene.built_up,
        "sources": np.array([p for group in range(len(groups)) for p in groups.polygons(group)], object),
        "states": np.array(found.polygons, object),
    }
    data = {
        "scale": result.scale,
        "width": float(east - west),
        "height": float(north - south),
        "colours": COLOURS,
        "shapes": pack_shapes(layers | scene.symbols(scene.bounds), scene),
        "sourceGroup": np.repeat(np.arange(len(groups)), groups.sizes),
        "buildings": {"group": result.buildings.gen_group, "fields": list(_fields(result))},
        "groups": {
            "size": table.structures,
            "satisfaction": table.satisfaction.round(3),
            "notes": [" ".join(_notes(group)) for group in table.itertuples()],
            "states": [],
        }
        | found.groups,
        "states": {"shapes": []} | found.states,
        "worst": trees.worst_first(table)[:WORST_PLACES],
        "constraints": [
            {"name": name, "weight": each.weight} for name, each in extension.agent().constraints.items()
        ],
        "actions": list(result.rules.schema.actions),
        "rules": list(found.rules),
    }
    title = f"Buildings at 1:{result.scale:,}"
    return render("generalisation.html", title=title, figures=_figures(result), data=pack(data))


def _fields(result: Result) -> Iterator[tuple[str, list[str]]]:
    for name, column in result.buildings.drop(columns=result.buildings.geometry.name).items():
        texts = column.astype(object).where(pd.notna(column), "")
        yield str(name), [str(value)[:LONGEST_TEXT] for value in texts]


def _notes(group: Any) -> Iterator[str]:
    if group.error:
        yield f"The search failed, so a plain fallback was drawn ({group.error})."
    if group.forced:
        yield f"The last step then changed or removed {group.forced} to make the group legible."
    if group.unresolved:
        yield f"Never-remove buildings left in conflict: {group.unresolved}."


def _figures(result: Result) -> dict[str, str]:
    summary = result.summary
    return {
        "Buildings": f"{summary.buildings_in:,} in, {summary.buildings_out:,} out",
        "Groups": f"{summary.groups:,}",
        "Mean satisfaction": f"{summary.satisfaction:.3f}" if summary.groups else "none",
        "States a group": f"{summary.states:.1f}" if summary.groups else "none",
        "Groups forced": f"{summary.forced_groups:,}",
        "Rules": summary.rules,
    }
