from dataclasses import replace

import numpy as np
import pytest
from made_up_problems import Scrambled, random_rules

from revision import treefile
from revision.cycle import solve
from revision.errors import RevisionError
from revision.treefile import read_trees, write_trees

FINGERPRINT = {"scale": 50_000, "specification": {"gap_mm": 0.2}}
RULES = random_rules(Scrambled(0).schema, np.random.default_rng(1))


@pytest.fixture
def solution():
    return solve(Scrambled(8), RULES)


@pytest.fixture
def path(tmp_path, solution):
    parts = [solution.forest.take(np.array(trees, int)) for trees in ([5, 6, 7], [], [2, 0])]
    write_trees(tmp_path / "run.trees", parts, RULES, FINGERPRINT)
    return tmp_path / "run.trees"


def test_parts_are_read_as_one_forest_that_replays_as_the_run_did(path, solution):
    log = read_trees(path, fingerprint=FINGERPRINT)
    replayed = solve(log.forest, log.rules)
    assert log.rules == RULES
    assert replayed.states.tolist() == solution.states[[5, 6, 7, 2, 0]].tolist()
    assert replayed.satisfaction.tolist() == solution.satisfaction[[5, 6, 7, 2, 0]].tolist()


def test_a_file_cut_anywhere_is_called_truncated(path):
    whole = path.read_bytes()
    for length in range(0, len(whole), 97):
        path.write_bytes(whole[:length])
        with pytest.raises(RevisionError, match="truncated"):
            read_trees(path)


def test_other_settings_are_named(path):
    with pytest.raises(RevisionError, match=r"specification.gap_mm is 0.2, but this run's is 0.3"):
        read_trees(path, fingerprint=FINGERPRINT | {"specification": {"gap_mm": 0.3}})


@pytest.mark.parametrize(("setting", "message"), [("MAX_BYTES", "limit"), ("VERSION", "has version 1")])
def test_too_large_a_file_or_another_version_is_refused(path, monkeypatch, setting, message):
    monkeypatch.setattr(treefile, setting, 100)
    with pytest.raises(RevisionError, match=message):
        read_trees(path)


@pytest.mark.parametrize("column", ["parent", "action", "tree"])
def test_an_index_out_of_range_never_reaches_the_walker(path, solution, column):
    broken = getattr(solution.forest, column).copy()
    broken[-1] = 9999
    write_trees(path, [replace(solution.forest, **{column: broken})], RULES, FINGERPRINT)
    with pytest.raises(RevisionError, match="damaged"):
        read_trees(path)
