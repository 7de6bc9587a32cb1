"""The `revise` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from agentgen.cli import options
from agentgen.cli.compare import Balance, Cap, MinStructures, Scales
from agentgen.cli.console import print_json, print_notes, showing_progress
from agentgen.errors import InputError
from agentgen.learning import SEVERAL
from revision.settings import FILTER, Settings


def revise(
    towns: Annotated[
        list[Path],
        Argument(metavar="TOWN...", help="Files or folders with buildings and roads, or saved state trees."),
    ],
    scale: Scales,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.toml", help="The revised rule base.")],
    rules: Annotated[
        str | None, Option("--rules", metavar="RULES", help="The rules to start from: a name or a TOML file.")
    ] = None,
    sample: Annotated[
        int | None, Option(metavar="N", help="Groups to learn from. Default: 50, or two thirds if fewer.")
    ] = None,
    held_out: Annotated[
        int, Option(metavar="N", help="The most other groups to check the result on.")
    ] = Settings.held_out,
    weights_only: Annotated[
        bool, Option("--weights-only", help="Keep the validity and ending criteria, as the paper does.")
    ] = False,
    coefficient: Annotated[
        float, Option("--filter", metavar="X", help="Test only moves that the examples rate above this.")
    ] = FILTER,
    no_filter: Annotated[bool, Option("--no-filter", help="Test every move.")] = False,
    subtrees: Annotated[bool, Option(help="Also score rules on walks that start inside the trees.")] = True,
    method: Annotated[str, Option(metavar="NAME", help="The search: tabu or annealing.")] = "tabu",
    budget: Annotated[int, Option(metavar="N", help="Rule bases to test.")] = Settings.budget,
    leaves: Annotated[
        int, Option(metavar="N", help="The most areas to learn for one action.")
    ] = Settings.leaves,
    balance: Balance = Settings.balance,
    max_loss: Annotated[
        float | None,
        Option(
            metavar="X", help="The most satisfaction to give up. Default: 0.002, or 0.005 for weights only."
        ),
    ] = Settings.max_loss,
    cap: Cap = Settings.cap,
    seed: Annotated[int, Option(metavar="N", help="Fixes the sample and the search.")] = Settings.seed,
    trees: Annotated[Path | None, Option(metavar="FILE", help="Also write the sample's state trees.")] = None,
    report: options.Report = None,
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
    """Learn, from your towns, rules that do as well with less search.

    The result is checked on groups that were not used. If it is no better, the initial rules are written.

    \b
    Examples:
      agentgen revise data/balzers.gpkg --scale 50000 --rules expert -o revised.toml
      agentgen revise data/kotka -s 50k --rules basic --weights-only --trees kotka.trees -o paper.toml
      agentgen revise kotka.trees -s 50k --rules basic --method annealing -o annealed.toml
    """
    settings = Settings(
        sample=sample,
        held_out=held_out,
        cap=cap,
        leaves=leaves,
        filter=None if no_filter else coefficient,
        weights_only=weights_only,
        subtrees=subtrees,
        method=method,
        budget=budget,
        balance=balance,
        max_loss=max_loss,
        seed=seed,
    )
    from agentgen.learning import revising
    from agentgen.writing.staging import check_output

    outputs = [path for path in (output, trees, report) if path]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("Two outputs have the same name. Give each its own.")
    for path in outputs:
        check_output(path, overwrite=overwrite, inputs=[*towns, spec, rules])
    with showing_progress(progress) as show:
        revised = revising.revise(
            towns,
            rules,
            scale=scale,
            spec=spec,
            settings=settings,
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
    revised.write(output, overwrite=overwrite)
    if trees:
        revised.write_trees(trees, overwrite=overwrite)
    if report:
        revised.write_report(report, overwrite=overwrite)
    print_notes(revised.check.notes)
    if as_json:
        print_json({"output": str(output), **revised.to_dict()})
    else:
        print(f"{revised}\n\nWritten: {output}")
