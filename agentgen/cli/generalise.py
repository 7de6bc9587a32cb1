"""The `generalise` command."""

import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from agentgen.cli import options
from agentgen.cli.console import print_json, print_notes, showing_progress
from agentgen.errors import InputError

if TYPE_CHECKING:
    from agentgen.reading import Town
    from agentgen.specification import Specification
    from agentgen.summary import Summary


def generalise(
    buildings: Annotated[
        list[Path], Argument(metavar="BUILDINGS", help="Files, folders or zip archives of buildings.")
    ],
    scale: Annotated[
        list[str], Option("--scale", "-s", metavar="SCALE", help=f"{options.SCALE_HELP} Repeatable.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="OUT", help="A .gpkg, .shp, .zip, .geojson, .fgb or .parquet.")
    ],
    layer: options.Layer = None,
    roads: options.Roads = None,
    roads_layer: options.RoadsLayer = None,
    no_roads: options.NoRoads = False,
    barrier: options.Barriers = None,
    spec: options.Spec = None,
    rules: Annotated[
        str | None, Option("--rules", metavar="RULES", help="basic, expert, revised or a TOML file.")
    ] = None,
    importance_field: Annotated[
        str | None, Option(metavar="FIELD", help="A field of positive weights; 1 is ordinary.")
    ] = None,
    never_remove: Annotated[
        list[str] | None, Option(metavar="VALUE", help="A value of that field to always keep. Repeatable.")
    ] = None,
    class_field: Annotated[
        str | None, Option(metavar="FIELD", help="Never merge buildings that differ in this field.")
    ] = None,
    crs: options.Crs = None,
    working_crs: options.WorkingCrs = None,
    encoding: options.Encoding = None,
    engine: options.Engine = options.EngineName.PYOGRIO,
    groups: Annotated[
        bool, Option("--groups", help="Also write a point for each group, with its score.")
    ] = False,
    trees: Annotated[Path | None, Option(metavar="FILE", help="Also write the state trees.")] = None,
    report: options.Report = None,
    picture: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a .png, .svg or .pdf at the true scale.")
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    partition_size: Annotated[
        int | None, Option(min=1, metavar="N", help="Footprints to draw at a time. It never changes the map.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    progress: options.Progress = options.ProgressStyle.BAR,
) -> None:
    """Turn building footprints into a layer that is legible at a scale.

    A GeoPackage with layers `buildings` and `roads`, a folder with buildings.shp and roads.shp, or an
    .osm.pbf extract brings its own roads. A run that was stopped resumes when it is given again.

    \b
    Examples:
      agentgen generalise data/kotka --scale 25000 -o kotka-25k.gpkg
      agentgen generalise houses.shp --roads streets.shp --scale 1:50000 -o houses-50k.shp
      agentgen generalise data/balzers.gpkg --barrier water --scale 25k --scale 50k -o balzers.gpkg
      agentgen generalise data/kotka -s 50k --importance-field building --never-remove school -o k.gpkg
    """
    from agentgen.specification import parse_scale

    scales = list(dict.fromkeys(map(parse_scale, scale)))
    specification = _specification(spec, importance_field, never_remove, class_field)
    roads = options.chosen_roads(roads, roads_layer, no_roads)

    from agentgen import api
    from agentgen.reading import read_town
    from agentgen.result import LAYERS
    from agentgen.rules import load_rules
    from agentgen.running.assembly import unmerged_layer
    from agentgen.running.work_folder import work_folder_for
    from agentgen.running.workers import Workers
    from agentgen.writing.layers import Destination
    from agentgen.writing.staging import check_output

    def at_scale(path: Path, denominator: int) -> Path:
        return path if len(scales) == 1 else path.with_stem(f"{path.stem}-{denominator}")

    def check_outputs(*inputs: Path | str | None) -> Destination:
        for denominator in scales:
            destination = Destination(at_scale(output, denominator), LAYERS, overwrite, inputs, engine.value)
            destination.check()
            for path in extras:
                check_output(at_scale(path, denominator), overwrite=overwrite, inputs=inputs)
        return destination

    start = time.perf_counter()
    rule_base = load_rules(rules)
    extras = [path for path in (trees, report, picture) if path]
    if len({path.resolve() for path in (output, *extras)}) <= len(extras):
        raise InputError("Two outputs have the same name. Give each its own.")
    check_outputs(*buildings, *(roads or []), spec, rules)
    summaries = {}
    with (
        Workers(workers, scheduler) as pool,
        work_folder_for(output) as folder,
        showing_progress(progress) as show,
    ):
        town = read_town(
            buildings,
            roads,
            spec=specification,
            folder=folder,
            workers=pool,
            progress=show,
            layer=layer,
            roads_layer=roads_layer,
            barriers=options.named_barriers(barrier),
            crs=crs,
            working_crs=working_crs,
            encoding=encoding,
            engine="fiona" if engine == options.EngineName.FIONA else "pyogrio",
        )
        check_outputs(*town.files).rehearse(unmerged_layer(town), town.projection.crs)
        _check_presentable(town, min(scales), report, picture)
        for denominator in scales:
            result = api.generalise(
                town,
                scale=denominator,
                rules=rule_base,
                keep_trees=trees is not None,
                workers=pool,
                partition_size=partition_size or api.PARTITION_SIZE,
                work_folder=folder,
                progress=show,
            )
            show("writing", 0, None)
            path = at_scale(output, denominator)
            changes = result.write(path, overwrite=overwrite, groups=groups, engine=engine.value)
            if trees:
                result.write_trees(at_scale(trees, denominator), overwrite=overwrite)
            if report:
                result.write_report(at_scale(report, denominator), overwrite=overwrite, progress=show)
            if picture:
                result.write_picture(at_scale(picture, denominator), overwrite=overwrite)
            seconds, start = time.perf_counter() - start, time.perf_counter()
            notes = [*result.summary.notes, *changes]
            summaries[path] = replace(result.summary, seconds=round(seconds, 3), notes=notes)
    _present(summaries, as_json)


def _specification(
    file: Path | None, importance_field: str | None, never_remove: list[str] | None, class_field: str | None
) -> "Specification":
    """Return the file's specification with the options laid over it."""
    import msgspec

    from agentgen.specification import load_specification

    settings = msgspec.to_builtins(load_specification(file))
    for section, key, value in (
        ("importance", "field", importance_field),
        ("importance", "never_remove", never_remove),
        ("buildings", "class_field", class_field),
    ):
        if value:
            settings[section][key] = value
    return load_specification(settings)


def _check_presentable(town: "Town", scale: int, report: Path | None, picture: Path | None) -> None:
    """Refuse, before the work, a report or a picture that could not be made."""
    if report:
        from agentgen.report.generalisation import refuse_too_large

        refuse_too_large(town)
    if picture:
        from agentgen.report.picture import sheet_size_mm
        from agentgen.report.scene import Scene

        polygons = town.footprints.polygons
        sheet_size_mm(Scene(polygons, polygons[:0], town, scale), picture)


def _present(summaries: "dict[Path, Summary]", as_json: bool) -> None:
    print_notes(dict.fromkeys(note for summary in summaries.values() for note in summary.notes))
    documents = [{"output": str(path), **asdict(summary)} for path, summary in summaries.items()]
    if as_json:
        print_json(documents[0] if len(documents) == 1 else {"results": documents})
    else:
        print("\n\n".join(f"{summary}\n{'Written':<10} {path}" for path, summary in summaries.items()))
