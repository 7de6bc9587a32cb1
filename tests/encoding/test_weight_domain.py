import json
from pathlib import Path

import numpy as np
import pytest

from agentgen.cli import main
from agentgen.errors import InputError
from agentgen.learning.weight_domain import study_problems, study_weights
from revision.rulebase import parse_rules
from revision.toy import Dials

TOWN = Path(__file__).parents[2] / "data" / "balzers.gpkg"
RULES = """
version = 1
[actions.up_25]
rules = [{ when = "reading < -20", weight = 3 }, { when = "reading > 500", weight = 3 }]
[actions.down_25]
rules = [{ when = "reading > 20", weight = 3 }]
"""


def test_a_rule_that_only_some_problems_need_is_local_and_an_unused_one_matters_nowhere():
    problems = {"low": Dials(np.arange(-100, -40, 3)), "mixed": Dials(np.arange(-100, 100, 9))}
    study = study_problems(problems, parse_rules(RULES, Dials.schema, name="coarse"))
    weights = {weight.name: weight for weight in study.weights}
    assert (weights["up_25.1"].reach, weights["up_25.1"].at_least) == ("everywhere", 1)
    assert min(weights["up_25.1"].effects.values()) > 0
    assert (weights["down_25.1"].reach, weights["down_25.1"].matters_in) == ("local", ["mixed"])
    assert weights["up_25.2"].reach == "nowhere"
    assert study.encoding.concepts[0].consistently_good


def test_the_command_studies_samples_of_a_real_town(capsys):
    arguments = ["encoding", "weights", str(TOWN), "--scale", "25k", "--rules", "expert"]
    arguments += ["--sample", "10", "--parts", "2", "--assignments", "400"]
    for extra in (["--json"], []):
        with pytest.raises(SystemExit) as stopped:
            main(arguments + extra)
        assert stopped.value.code == 0
    printed = capsys.readouterr().out
    document, end = json.JSONDecoder().raw_decode(printed)
    strongest = document["weights"][0]
    assert list(strongest["effects"]) == ["balzers/1", "balzers/2"]
    assert strongest["matters_in"]
    assert f"{strongest['effects']['balzers/1']:+.4f}" in printed[end:]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parts": 1}, "more towns or parts"),
        ({"parts": 100}, "too few groups"),
        ({"assignments": 5}, "from 200"),
    ],
)
def test_a_study_that_could_show_nothing_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        study_weights(TOWN, scale=50_000, **options)
