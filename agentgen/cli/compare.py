"""The `compare` command, and the options that it shares with `revise`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from agentgen.cli import options
from agentgen.cli.console import print_json, print_notes, showing_progress
from agentgen.learning import SEVERAL
from revision.settings import BALANCE, CAP

Scales = Annotated[
    list[str], Option("--scale", "-s", metavar="SCALE", help=f"{options.SCALE_HELP} Repeatable.")
]
Balance = Annotated[
    float, Option(metavar="X", help="The satisfaction that halving the states is worth in Perf.")
]
Cap = Annotated[int, Option(metavar="N", help="The most states to explore in one group's tree.")]
MinStructures = Annotated[int, Option(min=1, metavar="N", help="Leave out groups of fewer structures.")]


def compare(
    towns: Annotated[
        list[Path], Argument(metavar="TOWN...", help="Files or folders with buildings, and roads if any.")
    ],
    scale: Scales,
    rules: Annotated[
        list[str] | None,
        Option(
            "--rules",
            metavar="RULES",
            help="A name or a TOML file. Repeatable. Default: all built in.",
        ),
    ] = None,
    bound: Annotated[
        bool, Option("--bound", help="Also find the fewest states that reach each group's best state.")
    ] = False,
    report: options.Report = None,
    balance: Balance = BALANCE,
    cap: Cap = CAP,
    min_structures: MinStructures = SEVERAL,
    spec: options.Spec = None,
    layer: options.Layer = None,
    roads_layer: options.RoadsLayer = None,
    barrier: options.Barriers = None,
    crs: options.Crs = None,
    encoding: options.Encoding = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    progress: options.Progress = options.ProgressStyle.BAR,
) -> None:
    """Run rule bases on the same groups of buildings, and compare satisfaction and search.

    \b
    Examples:
      agentgen compare data/kotka --scale 50000
      agentgen compare data/kotka data/balzers.gpkg -s 50k --rules expert --rules my-rules.toml --bound
    """
    from agentgen.learning import comparing
    from agentgen.rules import BUILT_IN
    from agentgen.writing.staging import check_output

    if report:
        check_output(report, overwrite=overwrite, inputs=[*towns, spec, *(rules or [])])
    with showing_progress(progress) as show:
        comparison = comparing.compare(
            towns,
            rules or list(BUILT_IN),
            scale=scale,
            spec=spec,
            bound=bound,
            balance=balance,
            cap=cap,
            min_structures=min_structures,
            workers=workers,
            scheduler=scheduler,
            progress=show,
            layer=layer,
            roads_layer=roads_layer,
            barriers=options.named_barriers(barrier),
            crs=crs,
            encoding=encoding,
        )
    if report:
        comparison.write_report(report, overwrite=overwrite)
    print_notes(comparison.notes)
    if as_json:
        print_json(comparison.to_dict())
    else:
        print(comparison)
