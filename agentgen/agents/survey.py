"""The survey of a state: one pass that takes every built-in measure."""

import numpy as np

from agentgen.agents.building import AMALGAMATED, RESTORED, UNKNOWN, Building, flaw_of, needs_squaring
from agentgen.agents.drawings import Drawings, Scene, unpack
from agentgen.agents.faults import severity, troubles, weight_of
from agentgen.agents.surroundings import nearest_building
from agentgen.compiled import helper, kernel
from agentgen.geometry.boxes import Form, form_of
from agentgen.geometry.outline import SQUARE
from agentgen.geometry.points import cross, dot, squared, unit
from agentgen.structure.site import LARGE, SOLID, Site

MEASURES = {
    "buildings": "The number of buildings drawn",
    "density": "The built area over the room that the roads leave in the block; 0 in open country",
    "terraced": "The share of the built area that is in solid structures rather than houses",
    "faults": "The number of buildings that cannot be printed as they are",
    "unshaped": "The number of buildings too small, too thin, too detailed or not yet squared",
    "on_road": "The number of buildings too close to a road or other barrier",
    "crowded": "The number of buildings too close to one of higher rank",
    "solid_conflicts": "The number of solid buildings too close to a road or to each other",
    "large_conflicts": "The number of large buildings that cannot be printed as they are",
    "beside_large": "The number of buildings too close to a large one",
    "houses": "The number of buildings drawn as symbols, under twice the least area",
    "unshown": "The number of footprints with no printable building within reach",
    "dropped": "The number of structures that no building stands for",
    "ink": "The area drawn over the area built",
    "pale": "The share of the built area by which printable rectangles fall short of what is nearest to them",
    "flaws": "The weighted share of unshaped buildings",
    "severity": "The weighted mean severity of all faults",
    "shown": "The share of footprints within reach of a printable building",
    "large_kept": "The share of large structures' area at or beside a printable solid building",
    "density_kept": "The agreement between each printable building's area and the built area nearest to it",
    "kept": "The weighted share of structures that a printable building stands for",
    "landmarks_kept": "The same for structures alone, on corners and at the ends of rows",
    "position_kept": "How near the printable buildings are to their structures",
    "form_kept": "How well they keep orientation, elongation, and convexity",
    "square": "The weighted share of structures drawn with right angles, or that never had any",
    "rows_kept": "How well neighbours in a row stay in line",
}
COUNTS = frozenset(name for name, text in MEASURES.items() if text.startswith("The number"))
SURVEY = np.dtype([(name, "f8") for name in MEASURES])
SLIGHT = 0.01
"""The flaw of a legible shape that has yet to be squared."""
SHARED = 0.85
"""A structure counts this much as kept if its building stands for others too."""


def survey(scene: Scene, drawings: Drawings) -> np.ndarray:
    """One record of measures for each state. Each building's `flaw` and `fault` are set in passing."""
    records = np.zeros(len(drawings.states), SURVEY)
    _survey(scene, drawings, records)
    return records


@kernel
def _survey(scene: Scene, drawings: Drawings, records: np.ndarray) -> None:
    for i in range(len(records)):
        site, buildings = unpack(scene, drawings, i)
        record, rows = records[i], drawings.buildings[drawings.states[i].start : drawings.states[i].stop]
        group = scene.groups[drawings.states[i].group]
        record.buildings, record.density = len(buildings), group.density
        _count_faults(site, buildings, rows, record)
        _probe(site, buildings, rows, record)
        _compare_with_sources(site, buildings, rows, record)


@helper
def _count_faults(site: Site, buildings: list[Building], rows: np.ndarray, record: np.record) -> None:
    found, limits, total = troubles(site, buildings), site.limits, 0.0
    for s in range(len(site.structures)):
        total += weight_of(site, 1 << s)
    for k in range(len(buildings)):
        b, row, trouble = buildings[k], rows[k], found[k]
        if row.flaw == UNKNOWN:
            row.flaw = max(flaw_of(b.outline, b.area, limits), SLIGHT * needs_squaring(b))
        row.fault, solid = severity(row.flaw, trouble), b.area >= SOLID * limits.area
        record.unshaped += row.flaw > 0
        record.houses += not solid
        if row.fault:
            weight = weight_of(site, b.members) / total
            record.faults, record.severity = record.faults + 1, min(1.0, record.severity + weight * row.fault)
            if row.flaw:
                record.flaws = min(1.0, record.flaws + weight)
            record.on_road += trouble.road > 0
            record.crowded += trouble.crowded > 0
            record.solid_conflicts += solid and trouble.road + trouble.by_solid > 0
            record.large_conflicts += b.area >= LARGE * limits.area
            record.beside_large += trouble.by_large


@helper
def _probe(site: Site, buildings: list[Building], rows: np.ndarray, record: np.record) -> None:
    """Take the measures that depend on the building nearest to each probe."""
    limits, built, counted, large, unloaded = site.limits, 0.0, 0.0, 0.0, 0.0
    sound = [buildings[k] for k in range(len(buildings)) if rows[k].fault == 0]
    loads, bounds = [0.0 for _ in sound], [b.bounds for b in sound]
    for probe in site.probes:
        nearest, gap = nearest_building(sound, bounds, probe.at, limits.reach)
        built, counted = built + probe.area, counted + probe.count
        if nearest >= 0:
            loads[nearest] += probe.area
        else:
            unloaded, record.unshown = unloaded + probe.area, record.unshown + probe.count
        if site.structures[probe.structure].area >= LARGE * limits.area:
            large += probe.area
            if (
                nearest >= 0
                and sound[nearest].area >= SOLID * limits.area
                and not sound[nearest].done & RESTORED
            ):
                record.large_kept += probe.area * min(1.0, 2 / (1 + gap / limits.detail**2))
    common, either = 0.0, unloaded
    for k in range(len(sound)):
        common, either = common + min(loads[k], sound[k].area), either + max(loads[k], sound[k].area)
        if len(sound[k].outline) == 6:
            record.pale += max(0.0, loads[k] - sound[k].area) / built
    for b in buildings:
        record.ink += b.area / built
    record.shown = 1 - record.unshown / counted
    record.large_kept = record.large_kept / large if large else record.shown
    record.density_kept = common / either


@helper
def _compare_with_sources(site: Site, buildings: list[Building], rows: np.ndarray, record: np.record) -> None:
    """Take the measures that hold each structure against the printable building that stands for it."""
    structures, limits = site.structures, site.limits
    host, drawn = [-1 for _ in structures], 0
    for k in range(len(buildings)):
        drawn |= buildings[k].members
        for s in range(len(structures)):
            if rows[k].members >> s & 1 and rows[k].fault == 0 and host[s] < 0:
                host[s] = k
    forms = [form_of(b.outline, b.area) for b in buildings]
    total = built = landmarks = links = 0.0
    for s in range(len(structures)):
        source, weight = structures[s], weight_of(site, 1 << s)
        total, landmarks = total + weight, landmarks + weight * source.landmark
        built += source.area
        record.terraced += source.area if source.area >= SOLID * limits.area else 0.0
        links += source.next_in_row >= 0
        record.dropped += not drawn >> s & 1 and source.area > limits.area / 2
        if host[s] < 0:
            continue
        b = buildings[host[s]]
        kept = weight * (1.0 if b.members == 1 << s else SHARED)
        record.kept += kept
        record.landmarks_kept += kept * source.landmark
        form = forms[host[s]]
        record.square += weight * (form.squareness > min(SQUARE, source.squareness - 0.1))
        if b.done & AMALGAMATED:  # Its structures are in place, and their own forms no longer show.
            record.position_kept, record.form_kept = record.position_kept + weight, record.form_kept + kept
        else:
            record.position_kept += weight / (
                1 + squared(b.centre - source.home) / (2 * limits.reach**2 + b.area)
            )
            record.form_kept += weight * _likeness(form, source)
        if source.next_in_row >= 0 and host[source.next_in_row] >= 0:
            step = structures[source.next_in_row].home - source.home
            bend = cross(unit(step), buildings[host[source.next_in_row]].centre - b.centre)
            record.rows_kept += 1 / (1 + (bend / limits.detail) ** 2)
    record.kept, record.position_kept = record.kept / total, record.position_kept / total
    record.terraced /= built
    record.form_kept, record.square = record.form_kept / total, record.square / total
    record.landmarks_kept = record.landmarks_kept / landmarks if landmarks else record.kept
    record.rows_kept = record.rows_kept / links if links else record.kept


@helper
def _likeness(form: Form, source: np.record) -> float:
    orientation = (dot(form.axis, source.axis) ** 2 - cross(form.axis, source.axis) ** 2) ** 2
    elongation = 1 - abs(form.elongation - source.elongation)
    convexity = 1 - abs(form.convexity - source.convexity)
    return (orientation + elongation + convexity) / 3
