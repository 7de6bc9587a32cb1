"""The `rules` command."""

from typing import Annotated

from typer import Argument

from agentgen.cli import options
from agentgen.cli.console import print_json


def rules(
    name: Annotated[
        str | None, Argument(metavar="[RULES]", help="basic, expert, revised, or a TOML file to check.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Print a rule base, with comments on every action and measure, as a file to edit.

    \b
    Examples:
      agentgen rules expert > my-rules.toml
      agentgen rules my-rules.toml
    """
    import tomllib

    from agentgen.rules import DEFAULT, load_rules, rules_text, with_legend

    rule_base = load_rules(name)
    if as_json:
        print_json(tomllib.loads(rule_base.to_toml()))
    else:
        print(with_legend(rules_text(name or DEFAULT)), end="")
