"""The `spec` command."""

from pathlib import Path
from typing import Annotated

import typer

from agentgen.cli import options
from agentgen.cli.console import print_json


def spec(
    file: Annotated[Path | None, typer.Argument(help="A specification to check and show in full.")] = None,
    as_json: options.Json = False,
) -> None:
    """Print the default specification, with comments, as a file to edit.

    \b
    Examples:
      agentgen spec > my-map.toml
      agentgen spec my-map.toml
    """
    import msgspec

    from agentgen.specification import default_toml, load_specification

    if file or as_json:
        print_json(msgspec.to_builtins(load_specification(file)))
    else:
        print(default_toml(), end="")
