"""The `encoding` commands."""

import csv
import runpy
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

import encoding
from agentgen.cli import options
from agentgen.cli.console import print_json, print_notes, showing_progress
from agentgen.errors import InputError
from agentgen.writing.staging import check_output, staged

if TYPE_CHECKING:
    from agentgen.learning.weight_domain import WeightStudy
    from encoding.codes import Encoding
    from encoding.domains import Domain

PLOT_FORMATS = (".png", ".svg", ".pdf")

app = typer.Typer(
    help="Find the binary concepts that separate good solutions from bad across a domain of problems.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

_DOMAIN_HELP = "orderable, counting, hamming, random, or a Python file that defines `domain` (it is run)."
Saved = Annotated[Path, Argument(metavar="ENCODING.json", help="A file that `extract -o` wrote.")]
Bits = Annotated[int, Option(help="The length of a built-in domain's solutions.")]
Functions = Annotated[int, Option(min=1, help="How many functions of a built-in domain to extract from.")]
Relabel = Annotated[bool, Option("--relabel", help="Hide the domain behind a random permutation.")]
Concepts = Annotated[
    Literal["auto", "explicit", "schemata", "linear", "learned"],
    Option(help="The class of concepts. auto: explicit for a small space, or else learned (both others)."),
]
Sampling = Annotated[
    Literal["codes", "uniform", "trajectories"], Option(help="How to sample a domain for learned concepts.")
]
SampleCount = Annotated[int, Option("--samples", min=1, help="Solutions in each sampling.")]
Focus = Annotated[bool, Option("--focus", help="Refine only the subspaces that are consistently good.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Decimal = Annotated[
    Literal[".", ","] | None, Option(help="The table's decimal mark, where its numbers do not show it.")
]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Plot gain against chance: PNG, SVG or PDF.")]


@app.command()
def extract(
    table: Annotated[Path | None, Argument(metavar="TABLE.csv", help="A row for each solution.")] = None,
    fitness: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="The table's function columns. Repeatable.")
    ] = None,
    variables: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Its variable columns. Default: the others.")
    ] = None,
    minimise: Annotated[
        bool, Option("--minimise", "--minimize", help="Its lower values are better.")
    ] = False,
    decimal: Decimal = None,
    domain: Annotated[str | None, Option(metavar="NAME", help=_DOMAIN_HELP)] = None,
    bits: Bits = 8,
    functions: Functions = 100,
    relabel: Relabel = False,
    concepts: Concepts = "auto",
    search: Annotated[
        Literal["spectral", "climber"], Option(help="The search for explicit concepts.")
    ] = "spectral",
    sampling: Sampling = "codes",
    samples: SampleCount = 2000,
    focus: Focus = False,
    significance: Annotated[float, Option(help="The chance that noise yields a concept.")] = 0.01,
    max_concepts: Annotated[int, Option(min=1, help="The longest code.")] = 64,
    seed: Seed = 0,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Save the encoding.")
    ] = None,
    plot: Plot = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    progress: options.Progress = options.ProgressStyle.BAR,
) -> None:
    """Extract an encoding from a table or from a domain of functions.

    \b
    Examples:
      agentgen encoding extract --domain counting --plot gains.png
      agentgen encoding extract runs.csv --fitness 'f*' -o encoding.json
    """
    from encoding.space import MAX_LISTED

    if (table is None) == (domain is None):
        raise InputError("Give either a table with --fitness, or --domain.")
    if table and not fitness:
        raise InputError("Name the table's function columns, as in --fitness 'f*'.")
    if domain and (fitness or variables or minimise or decimal):
        raise InputError("--fitness, --variables, --minimise and --decimal describe a table, not a --domain.")
    if table and relabel:
        raise InputError("--relabel hides a --domain, not a table.")
    inputs = [table, domain]
    if output:
        check_output(output, overwrite=overwrite, inputs=inputs)
    _check_plot(plot, overwrite, inputs, output)

    if domain:
        source = _domain(domain, bits, functions, relabel, seed)
    else:
        read = encoding.read_table(
            table, fitness=fitness, variables=variables, minimise=minimise, decimal=decimal
        )
        print_notes(read.notes)
        source = read.samples
    with showing_progress(progress) as report:
        found = encoding.extract(
            source,
            concepts=concepts,
            search=search,
            sampling=sampling,
            samples=samples,
            focus=focus,
            significance=significance,
            max_concepts=max_concepts,
            seed=seed,
            progress=lambda count: report("extracting", count, None),
        )
    if output:
        with staged(output, overwrite=overwrite, inputs=inputs) as temporary:
            encoding.save(found, temporary)
    _write_plot(found, plot, overwrite)

    members = None
    if table:
        members = [read.rows[column].tolist() for column in found.codes(read.samples.levels).T]
    elif as_json and found.space.size <= MAX_LISTED:
        members = [column.nonzero()[0].tolist() for column in found.codes(found.space.listed()).T]
    present(found, as_json, members)


@app.command()
def show(
    file: Saved, plot: Plot = None, overwrite: options.Overwrite = False, as_json: options.Json = False
) -> None:
    """List the concepts of a saved encoding."""
    _check_plot(plot, overwrite, [file])
    found = encoding.load(file)
    _write_plot(found, plot, overwrite)
    present(found, as_json)


@app.command()
def encode(
    file: Saved,
    table: Annotated[Path, Argument(metavar="TABLE.csv", help="A column for each variable.")],
    decimal: Decimal = None,
    as_json: options.Json = False,
) -> None:
    """Print the code of each row of a table."""
    from encoding.concepts import as_text
    from encoding.table import read_solutions

    found = encoding.load(file)
    codes = as_text(found.encode(read_solutions(table, found.space, decimal=decimal))).tolist()
    if as_json:
        print_json({"codes": codes})
    else:
        print("\n".join(codes))


@app.command()
def decode(
    file: Saved,
    code: Annotated[str, Argument(help="Digits 0 and 1: a code or its beginning. Or `promising`.")],
    count: Annotated[int, Option("--count", "-n", min=1, max=100_000, help="How many to draw.")] = 1,
    seed: Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Draw solutions that have a code, as CSV. An empty code is an error."""
    found = encoding.load(file)
    drawn = found.promising(count, seed=seed) if code == "promising" else found.decode(code, count, seed=seed)
    names = [variable.name for variable in found.space.variables]
    if as_json:
        print_json({"variables": names, "solutions": drawn.tolist()})
    else:
        rows = [[_as_cell(value) for value in row] for row in (names, *drawn.tolist())]
        csv.writer(sys.stdout, lineterminator="\n").writerows(rows)


def _as_cell(value: object) -> object:
    """Text that a spreadsheet would take for a formula gets a leading space, which reading drops again."""
    return f" {value}" if isinstance(value, str) and value.startswith(tuple("=+-@")) else value


@app.command()
def race(
    domain: Annotated[str, Option(metavar="NAME", help=_DOMAIN_HELP)],
    bits: Bits = 8,
    functions: Functions = 100,
    relabel: Relabel = False,
    concepts: Concepts = "auto",
    sampling: Sampling = "codes",
    samples: SampleCount = 2000,
    budget: Annotated[int, Option(min=1, help="Evaluations allowed for each unseen function.")] = 2000,
    seed: Seed = 0,
    as_json: options.Json = False,
    progress: options.Progress = options.ProgressStyle.BAR,
) -> None:
    """Extract from half of a domain, then optimise the other half with the natural and the new encoding.

    \b
    Example:
      agentgen encoding race --domain counting --bits 10 --relabel
    """
    seen, unseen = _domain(domain, bits, 2 * functions, relabel, seed).halved()
    with showing_progress(progress) as report:
        found = encoding.extract(seen, concepts=concepts, sampling=sampling, samples=samples, seed=seed)
        standings = encoding.race(unseen, found, budget=budget, seed=seed, progress=partial(report, "racing"))
    if as_json:
        results = {label: asdict(standing) for label, standing in standings.items()}
        print_json({**results, "extraction_evaluations": found.evaluations})
        return
    print(f"{'Encoding':<10} {'Bits':>5} {'Median evaluations':>19} {'Optimum reached':>16}")
    for label, standing in standings.items():
        needed = f"over {budget:,}" if standing.evaluations is None else f"{standing.evaluations:,.0f}"
        print(f"{label:<10} {standing.bits:>5} {needed:>19} {standing.reached:>16.0%}")
    print(
        f"\n{len(unseen.functions)} unseen functions. The extraction took {found.evaluations:,} evaluations."
    )


@app.command()
def weights(
    towns: Annotated[list[Path], Argument(metavar="TOWN...", help="Buildings, with roads beside them.")],
    scale: options.Scale,
    rules: Annotated[str | None, Option(metavar="RULES", help="A TOML file or a built-in name.")] = None,
    spec: options.Spec = None,
    sample: Annotated[int, Option(help="Groups behind each function.")] = 50,
    parts: Annotated[
        int | None, Option(help="Separate samples from each town. Default: 1, or 3 of a lone town.")
    ] = None,
    assignments: Annotated[int, Option(help="Weight assignments to score.")] = 2000,
    seed: Seed = 0,
    layer: options.Layer = None,
    roads_layer: options.RoadsLayer = None,
    crs: options.Crs = None,
    plot: Plot = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    progress: options.Progress = options.ProgressStyle.BAR,
) -> None:
    """Tell which weights of a rule base matter in every town, and which only in some.

    \b
    Example:
      agentgen encoding weights data/kotka data/balzers.gpkg --scale 50000 --rules expert
    """
    from agentgen.learning.weight_domain import study_weights

    _check_plot(plot, overwrite, towns)
    with showing_progress(progress) as report:
        study = study_weights(
            towns,
            scale=scale,
            rules=rules,
            spec=spec,
            sample=sample,
            parts=parts,
            assignments=assignments,
            seed=seed,
            progress=report,
            layer=layer,
            roads_layer=roads_layer,
            crs=crs,
        )
    print_notes(study.notes)
    _write_plot(study.encoding, plot, overwrite)
    if as_json:
        print_json({"weights": [asdict(weight) for weight in study.weights], **study.encoding.summary()})
    else:
        _print_weights(study)
        present(study.encoding, as_json=False)


def _print_weights(study: "WeightStudy") -> None:
    names = study.names
    print("Change in mean Perf when a weight is in the given range. Brackets: chance may explain it.")
    width = max(len(weight.name) for weight in study.weights) + 2
    for reach, title in (("everywhere", "Matter everywhere"), ("local", "Local")):
        if chosen := [weight for weight in study.weights if weight.reach == reach]:
            print(f"\n{title:<{max(width, 17)}} Now  Range", *(f"{name:>10}" for name in names), " When")
        for weight in chosen:
            cells = [
                f"{weight.effects[name]:+.4f} "
                if name in weight.matters_in
                else f"({weight.effects[name]:+.4f})"
                for name in names
            ]
            print(
                f"  {weight.name:<{max(width, 17) - 2}} {weight.weight:>3}  {weight.at_least} to 5",
                *(f"{cell:>{max(len(name), 10)}}" for name, cell in zip(names, cells, strict=True)),
                weight.when,
            )
    if idle := [weight.name for weight in study.weights if weight.reach == "nowhere"]:
        print(f"\nNo effect found: {', '.join(idle)}")
    print()


def _domain(name: str, bits: int, functions: int, relabel: bool, seed: int) -> "Domain":
    if not name.endswith(".py"):
        domain = encoding.make_domain(name, bits=bits, functions=functions, seed=seed)
    elif not Path(name).is_file():
        raise InputError(f"There is no file {name}.")
    elif not isinstance(domain := runpy.run_path(name).get("domain"), encoding.Domain):
        raise InputError(f"{name} must define `domain`, an encoding.Domain.")
    return domain.relabelled(seed) if relabel else domain


def _check_plot(plot: Path | None, overwrite: bool, inputs: list[Any], output: Path | None = None) -> None:
    if not plot:
        return
    if plot.suffix.lower() not in PLOT_FORMATS:
        raise InputError(f"The plot's name must end in one of {', '.join(PLOT_FORMATS)}.")
    if output and output.resolve() == plot.resolve():
        raise InputError("The encoding and the plot need different files.")
    check_output(plot, overwrite=overwrite, inputs=inputs)


def _write_plot(found: "Encoding", plot: Path | None, overwrite: bool) -> None:
    if plot:
        with staged(plot, overwrite=overwrite) as temporary:
            encoding.plot_gains(found).savefig(temporary)


def present(found: "Encoding", as_json: bool, members: list[list[int]] | None = None) -> None:
    """Print the table of concepts, or its JSON."""
    if found.constant:
        print_notes([f"Constant functions are left out: {', '.join(found.constant)}."])
    summary = found.summary()
    if as_json:
        for index, concept in enumerate(summary["concepts"]):
            concept["members"] = members and members[index]
        print_json(summary)
        return
    if summary["concepts"]:
        print(f"{'':>3} {'Gain':>7} {'Chance':>7} {'Better for':>11}  Concept")
    for number, concept in enumerate(summary["concepts"], 1):
        print(
            "{:>3} {gain:7.4f} {random_gain:7.4f} {agreement:11.0%}  {description}".format(number, **concept)
        )
    if found.rejected:
        opening = "\nThe next concept does not beat chance" if len(found) else "No concept beats chance"
        print(f"{opening}: it gains {found.rejected.gain:.4f} against {found.rejected.random_gain:.4f}.")
    if len(found):
        print(
            f"{summary['kind'].capitalize()} concepts. Variables: {len(found.space.variables):,}. "
            f"Functions: {len(found.functions):,}. Evaluations: {found.evaluations:,}. "
            f"Independence: {summary['independence']:.2f}."
        )
