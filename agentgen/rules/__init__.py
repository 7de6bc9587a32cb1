"""The built-in rule bases, and the loading of any rule base by name or path."""

import textwrap
from os import PathLike
from pathlib import Path

from agentgen.errors import InputError
from revision.rulebase import RuleBase, parse_rules

DEFAULT = "revised"
BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
MAX_BYTES = 2**20

_LEGEND = """\
In each state of a group of buildings, the rules give every action a weight from 0 (never tried) to
5 (tried first). An action's own `weight` holds where none of its rules does, and is 0 if left out.
A rule reads: { when = "faults > 0 and 1 <= crowded < 5", weight = 3 }

[validity]
  min_gain         The search goes on from a state that beats its parent by this much.
[ending]
  satisfaction     It stops at a state this good,
  max_states       or after this many states,
  patience         or after this many in a row that do not beat the best (0: never),
  patience_above   provided that the best is this good.
"""

RulesLike = RuleBase | str | PathLike[str] | None


def rules_text(rules: str | PathLike[str]) -> str:
    """The TOML of a built-in rule base or of a file. Write `./basic` for a file with a built-in name."""
    path = BUILT_IN[rules] if isinstance(rules, str) and rules in BUILT_IN else Path(rules).expanduser()
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES // 2**20} MiB, too large to be a rule base")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(
            f"cannot read the rule base {path}: {error.strerror}. The built-in ones are {', '.join(BUILT_IN)}"
        ) from error
    except UnicodeDecodeError as error:
        raise InputError(f"the rule base {path} is not UTF-8 text; save it as UTF-8") from error


def load_rules(rules: RulesLike = None) -> RuleBase:
    """A rule base from a built-in name or a TOML file. None gives the default."""
    from agentgen.extension import schema

    if isinstance(rules, RuleBase):
        return rules
    source = DEFAULT if rules is None else rules
    return parse_rules(rules_text(source), schema(), name=str(source))


def with_legend(text: str) -> str:
    """A rule base's TOML, followed by comments on all that it may hold."""
    from agentgen.extension import descriptions, schema

    about, actions = descriptions(), schema().actions
    lines = [_LEGEND, "Actions, in the order in which equal weights are tried"]
    for action, measures in actions.items():
        entry = f"{about[action]}. Measures: {', '.join(measures)}."
        lines += textwrap.wrap(entry, 100, initial_indent=f"  {action:<17} ", subsequent_indent=" " * 20)
    used = [name for name in schema().measures if any(name in own for own in actions.values())]
    lines += ["", "Measures", *(f"  {name:<17} {about[name]}." for name in used)]
    comments = (f"# {line}".rstrip() for line in "\n".join(lines).splitlines())
    legend = "\n".join(comments)
    return f"{text.replace(legend, '').rstrip()}\n\n{legend}\n"
