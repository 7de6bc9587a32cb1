"""The built-in rule bases, and the loading of any rule base by name or path."""

from os import PathLike
from pathlib import Path

from agentgen.errors import InputError
from revision.rulebase import RuleBase, parse_rules

DEFAULT = "expert"
BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
MAX_BYTES = 2**20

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
