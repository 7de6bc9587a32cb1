"""The command line. Commands import the heavy packages when they run, so that --help is quick."""

import os
import signal
import sys
from typing import Annotated, NoReturn

import typer

import agentgen
from agentgen.cli import check, compare, encoding, generalise, revise, rules, spec
from agentgen.errors import InputError, RunError
from agentgen.running import collect_garbage_seldom
from encoding import EncodingError
from revision import RevisionError

app = typer.Typer(
    name="agentgen",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(generalise.generalise)
app.command("generalize", hidden=True)(generalise.generalise)
app.command()(revise.revise)
app.command()(compare.compare)
app.command()(check.check)
app.command()(spec.spec)
app.command()(rules.rules)
app.add_typer(encoding.app, name="encoding")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"agentgen {agentgen.__version__}")
        raise typer.Exit


@app.callback()
def _agentgen(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Generalise building footprints for smaller map scales.

    \b
    Start with:
      agentgen generalise data/kotka --scale 25000 -o kotka-25k.gpkg
    """


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input exits with 2 and a fault of the machine with 1, each with one message."""
    # Nothing here multiplies large matrices, and idle BLAS threads cost time at every start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own keeps what it frees.
    collect_garbage_seldom()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Tidy up as after Ctrl-C.
    try:
        app(arguments, prog_name="agentgen")
    except (InputError, RevisionError, EncodingError) as error:
        _fail(error, 2)
    except (RunError, OSError) as error:
        _fail(error, 1)
    except MemoryError:
        _fail(RunError("Out of memory. No output was changed."), 1)


def _fail(error: Exception, status: int) -> NoReturn:
    print(f"Error: {error}", file=sys.stderr)
    sys.exit(status)
