"""The `check` command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from agentgen.cli import options
from agentgen.cli.console import print_json, print_notes, showing_progress


def check(
    buildings: Annotated[
        list[Path], Argument(metavar="BUILDINGS...", help="The layer to check, from any tool.")
    ],
    scale: options.Scale,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="Write the conflicts as a layer.")
    ] = None,
    source: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="The ungeneralised buildings, to measure what is kept. Repeatable."),
    ] = None,
    source_layer: Annotated[str | None, Option(metavar="NAME", help="The layer that holds them.")] = None,
    layer: options.Layer = None,
    roads: options.Roads = None,
    roads_layer: options.RoadsLayer = None,
    no_roads: options.NoRoads = False,
    barrier: options.Barriers = None,
    spec: options.Spec = None,
    crs: options.Crs = None,
    working_crs: options.WorkingCrs = None,
    encoding: options.Encoding = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    progress: options.Progress = options.ProgressStyle.BAR,
) -> None:
    """Measure whether a building layer is legible at a scale. Exits with 1 if it is not.

    Roads are looked for beside the source, then beside the buildings.

    \b
    Examples:
      agentgen check data/kotka --scale 25000 -o conflicts.gpkg
      agentgen check kotka-25k.gpkg --scale 25000 --source data/kotka
    """
    from agentgen import checking
    from agentgen.writing.layers import Destination, write_frames

    named = (*buildings, *(source or []), *(roads or []), spec)
    if output:
        Destination(output, ("conflicts",), overwrite, named).check()
    with showing_progress(progress) as show:
        findings = checking.check(
            buildings,
            options.chosen_roads(roads, roads_layer, no_roads),
            scale=scale,
            spec=spec,
            source=source or None,
            source_layer=source_layer,
            progress=show,
            layer=layer,
            roads_layer=roads_layer,
            barriers=options.named_barriers(barrier),
            crs=crs,
            working_crs=working_crs,
            encoding=encoding,
        )
    if output:
        inputs = (*named, *findings.files)
        write_frames({"conflicts": findings.conflicts}, output, overwrite=overwrite, inputs=inputs)
    print_notes(findings.notes)
    if as_json:
        print_json(findings.summary)
    else:
        print("\n".join(f"{label:<16} {text}" for label, text in _lines(findings.summary, output)))
    raise Exit(0 if findings.ok else 1)


def _lines(summary: dict[str, Any], output: Path | None) -> Iterator[tuple[str, object]]:
    yield "Legible", f"{summary['legible']:,} of {summary['buildings']:,} buildings at 1:{summary['scale']:,}"
    faults = ", ".join(f"{count:,} {kind}" for kind, count in summary["faults"].items() if count)
    yield "Faults", faults or "none"
    for name, value in (summary["preservation"] or {}).items():
        if value is not None:
            yield name.capitalize().replace("_", " "), value if name in ("pattern", "ink") else f"{value}%"
    if output:
        yield "Written", output
