import doctest
import re
import shlex
from pathlib import Path

import pytest
from matplotlib import pyplot
from small_towns import DATA, run

from agentgen.extension import ACTIONS

DOCS = DATA.parent / "docs"
QUICK_REVISION = ["--sample=12", "--held-out=20", "--cap=100", "--budget=300"]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)


@pytest.mark.usefixtures("beside_the_data")
def test_the_python_examples_give_what_the_page_shows():
    outcome = doctest.testfile(str(DOCS / "python.md"), False, optionflags=doctest.ELLIPSIS, encoding="utf-8")
    pyplot.close("all")
    assert outcome.attempted > 30
    assert outcome.failed == 0


@pytest.mark.usefixtures("beside_the_data")
def test_the_commands_of_the_tutorial_succeed_in_order():
    [specification] = blocks("tutorial.md", "toml")
    Path("my-map.toml").write_text(specification)
    for command in blocks("tutorial.md", "sh"):
        _, *words = shlex.split(command)
        done = run(*words, *(QUICK_REVISION if words[0] == "revise" else []))
        assert done.status == 0, command + done.err


def test_the_extension_page_quotes_its_example():
    example = DATA.parent / "examples/face_the_road"
    for language, name in (("python", "face_the_road.py"), ("toml", "pyproject.toml")):
        [quoted] = blocks("extending.md", language)
        assert quoted in (example / name).read_text()


def test_each_action_has_a_picture():
    assert {path.stem for path in DOCS.glob("images/action-*")} == {f"action-{name}" for name in ACTIONS}


@pytest.mark.parametrize(
    "page", [DATA.parent / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
