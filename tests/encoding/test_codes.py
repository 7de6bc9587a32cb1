import json
from itertools import product

import numpy as np
import pytest

from encoding import EmptyCodeError, EncodingError, Space, extract, inversion, load, make_domain, save
from encoding.codes import RuleEncoding
from encoding.concepts import Concept, Rule, RuleSet, as_text

MIXED = Space.of({"a": [0, 1], "b": [0, 1], "size": range(40), "kind": ["hut", "barn", "hall"]})


def by_hand(space, *rule_sets):
    return RuleEncoding(space=space, concepts=tuple(Concept(1, 0, 1, rules=rules) for rules in rule_sets))


def random_encoding(seed):
    rng = np.random.default_rng(seed)

    def rule():
        weights = rng.integers(-3, 4, len(MIXED.conditions)) * (rng.random(len(MIXED.conditions)) < 0.3)
        return Rule.of(weights, rng.choice(MIXED.features(MIXED.listed()) @ weights))

    local = RuleSet(by_code={"00": rule(), "01": rule(), "11": rule()})
    return by_hand(MIXED, RuleSet(rule()), RuleSet(rule()), local, RuleSet(rule()))


@pytest.fixture(scope="module")
def explicit():
    return extract(make_domain("counting", bits=6), max_concepts=4)


@pytest.mark.parametrize("seed", [None, *range(6)])
def test_decoding_inverts_encoding_and_says_exactly_which_codes_are_empty(seed, explicit):
    encoding = explicit if seed is None else random_encoding(seed)
    existing = set(as_text(encoding.codes(encoding.space.listed())))
    for code in map("".join, product("01", repeat=4)):
        if code in existing:
            assert set(as_text(encoding.encode(encoding.decode(code, 5, seed=0)))) == {code}
        else:
            with pytest.raises(EmptyCodeError, match=code):
                encoding.decode(code)


def test_the_integer_program_finds_what_the_local_search_misses(monkeypatch):
    monkeypatch.setattr(inversion, "SEARCH_STEPS_PER_CELL", 0)
    encoding = by_hand(Space.bits(50), RuleSet(Rule.of(np.ones(50), 50)))
    assert encoding.decode("1").tolist() == [[1] * 50]


def test_draws_spread_evenly_over_a_thin_subspace():
    encoding = by_hand(Space.bits(6), RuleSet(Rule.of(np.ones(6), 3)), RuleSet(Rule.of(np.ones(6), 4)))
    _, counts = np.unique(encoding.decode([1, 0], 2000, seed=0), axis=0, return_counts=True)
    assert len(counts) == 20
    assert 65 < counts.min() <= counts.max() < 135


def test_an_empty_code_is_overruled_at_its_first_impossible_bit():
    first, second = RuleSet(Rule((0,), (1,), 1)), RuleSet(Rule((1,), (1,), 1))
    encoding = by_hand(Space.bits(4), first, first, second)
    levels = encoding.nearest(np.array([[1, 0, 1]], bool), np.random.default_rng(0))
    assert as_text(encoding.codes(levels)).tolist() == ["111"]
    assert encoding.independence() == pytest.approx(2 / 3, abs=0.02)


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (Rule((0, 1), (1, -1), 1), "x0 = 1 and x1 = 0"),
        (Rule((0, 1), (1, -1), 1).complement(), "x0 = 0 or x1 = 1"),
        (Rule((0, 1, 2), (1, 1, -1), 1), "at least 2 of x0 = 1, x1 = 1, x2 = 0"),
        (Rule((0, 1, 2), (1, 1, 1), 2), "at least 2 of all 3 variables are 1"),
        (Rule((0, 1, 2), (1, 3, -2), 1), "3 (x1 = 1) + 2 (x2 = 0) + 1 (x0 = 1) >= 3"),
    ],
)
def test_a_rule_is_described_as_what_it_amounts_to(rule, words):
    assert by_hand(Space.bits(3), RuleSet(rule)).describe() == [words]


def test_a_rule_encodes_numbers_between_those_it_has_seen_but_no_unknown_kind():
    encoding = random_encoding(0)
    assert (encoding.encode([1, 0, 17.5, "hut"]) == encoding.encode([1, 0, 17, "hut"])).all()
    for solution, message in [([1, 0, 3, "shed"], "shed"), ([2, 0, 3, "hut"], "'a'"), ([1, 0], "4 values")]:
        with pytest.raises(EncodingError, match=message):
            encoding.encode(solution)


@pytest.mark.parametrize("code", ["01012", "01010", "ab"])
def test_a_malformed_code_is_refused(explicit, code):
    with pytest.raises(EncodingError, match="at most 4 digits"):
        explicit.decode(code)


def test_a_saved_encoding_loads_as_it_was(explicit, tmp_path):
    for encoding in (explicit, random_encoding(0)):
        encoding.describe()
        save(encoding, tmp_path / "saved.json")
        assert load(tmp_path / "saved.json") == encoding


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "truncated"),
        (lambda text: text.replace('"version":1', '"version":2'), "version 2"),
        (lambda text: text.replace('"conditions":[', '"conditions":[999,'), "do not fit"),
        (lambda text: json.dumps([1, 2]), "Expected `object`"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, damage, message):
    path = tmp_path / "saved.json"
    save(random_encoding(0), path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(EncodingError, match=message):
        load(path)
