import doctest
import re

from small_towns import DATA

from agentgen.extension import schema
from revision.rulebase import parse_rules

DOCS = DATA.parent / "docs"


def test_the_example_with_no_geometry_gives_what_the_page_shows():
    outcome = doctest.testfile(str(DOCS / "revision.md"), module_relative=False, encoding="utf-8")
    assert (outcome.failed, outcome.attempted) == (0, 6)


def test_the_example_rule_base_loads():
    [text] = re.findall("```toml\n(.*?)```", (DOCS / "rules.md").read_text(encoding="utf-8"), re.S)
    assert parse_rules(text, schema(), name="example").actions["remove"].weight == 1
