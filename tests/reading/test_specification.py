import re

import pytest
from small_towns import run

from agentgen import InputError, Specification
from agentgen.specification import Buildings, load_specification, parse_scale


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "spec.toml").write_bytes(text.encode(encoding))
    return load_specification(tmp_path / "spec.toml")


def test_the_printed_default_is_the_default(tmp_path):
    assert load(tmp_path, run("spec").out) == Specification()


def test_the_printed_examples_work_once_uncommented(tmp_path):
    text = re.sub(r"^# (\w+ = |\[)", r"\1", run("spec").out, flags=re.M).replace('class_field = ""', "")
    spec = load(tmp_path, text)
    assert spec.attributes == {"residents": "sum", "height": "max"}
    assert spec.barriers["railway"].file == str(tmp_path / "rail.shp")


@pytest.mark.parametrize(
    "text",
    [
        "[buildings]\ngap_mm = 1.0",
        "\ufeff[buildings]\r\ngap_mm = 1\r\n",
        'buildings.gap_mm = "1.0"  # väli',
    ],
)
def test_spellings_of_the_same_change(tmp_path, text):
    assert load(tmp_path, text) == Specification(buildings=Buildings(gap_mm=1.0))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[buildings]\ngap = 0.3", "unknown key 'buildings.gap'. Did you mean 'gap_mm'"),
        ("[Buildings]\ngap_mm = 0.3", "Did you mean 'buildings'"),
        ("min_area_mm2 = 0.3", r"under a heading such as \[buildings\]"),
        ("[barriers.water]\nwith_mm = 1", "'barriers.water.with_mm'. Did you mean 'width_mm'"),
        ("[buildings]\ngap_mm = -0.2", "buildings.gap_mm is -0.2"),
        ("[buildings]\ngap_mm = nan", "buildings.gap_mm is nan"),
        ("[roads]\nwidth_mm = 12.5", "millimetres on the map"),
        ('[buildings]\ngap_mm = "0.2 mm"', "buildings.gap_mm"),
        ("[buildings]\ngap_mm = true", "buildings.gap_mm"),
        ("[buildings]\ngap_mm = 0,2", "line 2"),
        ("[buildings]\nmin_detail_mm = 0.5", "may not exceed"),
        ('[attributes]\nheight = "maximum"', "attributes.height.*Did you mean 'max'"),
        ('[importance]\nnever_remove = ["church"]', "need an importance field"),
        ("version = 2", "version cannot be 2"),
        ("#" * 1_000_001, "too long"),
    ],
    ids=lambda text: text[:30],
)
def test_nonsense_is_refused_by_name(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


def test_utf_16_is_refused_with_the_mend(tmp_path):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        load(tmp_path, "version = 1", "utf-16")


def test_a_specification_built_in_python_is_checked_too():
    with pytest.raises(InputError, match="gap_mm"):
        load_specification(Specification(buildings=Buildings(gap_mm=-1)))


@pytest.mark.parametrize(
    "scale",
    [25_000, 25e3, "25000", "1:25000", "1:25,000", "1 : 25 000", "1/25.000", "25k", "1:25K", "25'000"],
)
def test_spellings_of_a_scale(scale):
    assert parse_scale(scale) == 25_000


@pytest.mark.parametrize("scale", [25, 0, -25_000, 1 / 25_000, "25m", "2:25000", "", "nan", 5e6, None])
def test_what_is_no_scale_is_refused(scale):
    with pytest.raises(InputError, match="25000"):
        parse_scale(scale)
