import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from agentgen.cli import main
from encoding import make_domain


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        with pytest.raises(SystemExit) as stopped:
            main(["encoding", *command.split()])
        captured = capsys.readouterr()
        assert stopped.value.code == status, captured.err
        return captured.err if status else json.loads(captured.out) if "--json" in command else captured.out

    return run


@pytest.fixture
def table(tmp_path):
    domain = make_domain("orderable", bits=5, functions=30)
    samples = domain.evaluate(np.random.default_rng(0).permutation(domain.space.listed()))
    frame = pd.DataFrame(samples.levels).add_prefix("x").join(pd.DataFrame(samples.fitness).add_prefix("f"))
    frame.to_csv(tmp_path / "runs.csv", index=False)
    return frame


def test_members_are_rows_of_the_table(run, table):
    concepts = run("extract runs.csv --fitness f* --json")["concepts"]
    assert len(concepts) == 4
    for concept, column in zip(concepts, ["x4", "x3", "x2", "x1"], strict=True):
        assert concept["gain"] == pytest.approx(math.log(2))
        assert concept["random_gain"] < concept["gain"]
        assert concept["members"] == table.query(concept["description"].replace("=", "==")).index.tolist()
        assert concept["description"].startswith(column)


def test_a_continental_spreadsheet_gives_the_same_result(run, table):
    table.to_csv("other.csv", sep=";", decimal=",", encoding="utf-8-sig")
    assert run("extract other.csv --fitness f* --json") == run("extract runs.csv --fitness f* --json")


def test_a_saved_encoding_is_shown_plotted_and_used(run, table, tmp_path):
    printed = run("extract runs.csv --fitness f* -o saved.json --plot gains.svg")
    assert "0.6931" in printed
    assert "<svg" in (tmp_path / "gains.svg").read_text()
    assert run("show saved.json") == printed
    (tmp_path / "drawn.csv").write_text(run("decode saved.json 0110 -n 3"))
    assert run("encode saved.json drawn.csv").split() == ["0110"] * 3


def test_decoded_text_is_no_formula_and_reads_back(run, tmp_path):
    rows = [f"={row}," + ",".join([str(row)] * 8) for row in range(16)]
    (tmp_path / "named.csv").write_text("\n".join(["name," + ",".join(f"f{i}" for i in range(8)), *rows]))
    run("extract named.csv --fitness f* -o saved.json")
    drawn = run("decode saved.json 1 -n 4")
    assert all(line.startswith(" =") for line in drawn.splitlines()[1:])
    (tmp_path / "drawn.csv").write_text(drawn)
    assert {code[0] for code in run("encode saved.json drawn.csv").split()} == {"1"}


def test_a_python_file_gives_the_users_own_functions(run, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from encoding import Domain, Space\n"
        "domain = Domain.of(Space.bits(5), [lambda x, k=k: k * x[2] for k in range(1, 9)])\n"
    )
    assert [concept["description"] for concept in run("extract --domain mine.py --json")["concepts"]] == [
        "x2 = 1"
    ]


def test_a_random_domain_says_that_it_has_no_concept(run):
    assert run("extract --domain random --bits 6 --plot gains.png").startswith("No concept beats chance")


def test_the_race_reports_both_encodings(run):
    result = run("race --domain counting --bits 7 --functions 20 --relabel --json")
    assert result["extracted"]["evaluations"] < result["natural"]["evaluations"]
    assert result["extraction_evaluations"] == 20 * 2**7


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("extract", "either a table"),
        ("extract runs.csv", "--fitness"),
        ("extract absent.csv --fitness f*", "Cannot read absent.csv"),
        ("extract --domain countng", "Choose from"),
        ("extract --domain counting --bits 100000", "1 to 512 bits"),
        ("extract --domain counting --minimise", "describe a table"),
        ("extract --domain counting --plot gains.bmp", ".png"),
        ("extract runs.csv --fitness f* -o runs.csv --overwrite", "is an input"),
        ("show runs.csv", "Cannot load runs.csv"),
    ],
)
def test_bad_input_gives_one_message(run, table, command, message):
    error = run(command, status=2)
    assert message in error
    assert error.count("\n") == 1


def test_the_python_example_in_the_manual_runs(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "encoding.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(manual.split("```python")[1].split("```")[0], names)
    assert f"# '{names['found'].describe()[0]}'" in manual
    assert names["run"].solutions[names["run"].fitness.argmax()][:2].tolist() == [3, "tar"]
