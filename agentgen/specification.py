"""What the map must look like: limits in map millimetres, and what the user knows about the data."""

import difflib
import json
import math
import os
import re
import textwrap
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, inspect

from agentgen.errors import InputError

SMALLEST_SCALE, LARGEST_SCALE = 1_000, 250_000
LONGEST_FILE = 1_000_000  # bytes

Length = Annotated[float, Meta(ge=0.01, le=3)]
Space = Annotated[float, Meta(ge=0, le=3)]
MergeRule = Literal["main", "sum", "min", "max", "mean", "list"]

_OSM_MAIN_ROADS = ("motorway", "trunk", "primary", "secondary", "tertiary")
OSM_DRAWN = (
    *_OSM_MAIN_ROADS,
    *(f"{road}_link" for road in _OSM_MAIN_ROADS),
    *("unclassified", "residential", "living_street", "pedestrian"),
)


def _about(text: str, example: str = "") -> Meta:
    return Meta(description=text, examples=[example] if example else None)


class _Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Buildings(_Section, frozen=True):
    """The limits of legibility for buildings."""

    min_area_mm2: Annotated[float, Meta(ge=0.001, le=9), _about("The smallest area.")] = 0.16
    min_width_mm: Annotated[Length, _about("The least width of the smallest bounding rectangle.")] = 0.3
    min_detail_mm: Annotated[Length, _about("The shortest edge, neck or notch.")] = 0.2
    gap_mm: Annotated[Length, _about("The least gap between two buildings.")] = 0.2
    max_displacement_mm: Annotated[Space, _about("The farthest that a building may move.")] = 0.5
    point_size_m: Annotated[
        float, Meta(ge=1, le=100), _about("The side, on the ground, of a building that is given as a point.")
    ] = 8.0
    class_field: Annotated[
        str, _about("Buildings that differ in this field are never merged.", 'class_field = "use"')
    ] = ""


class Importance(_Section, frozen=True):
    """Which buildings matter most."""

    field: Annotated[
        str,
        _about(
            "A field of positive weights. 1 or no value is ordinary; 3 counts as three.", 'field = "rank"'
        ),
    ] = ""
    never_remove: Annotated[
        tuple[str | bool | int | float, ...],
        _about("Values of the field that mean: never remove this building.", 'never_remove = ["church", 0]'),
    ] = ()
    weights: Annotated[
        dict[str, Annotated[float, Meta(ge=0.001, le=1000)]],
        _about("Weights for other values of the field.", "weights = { school = 3, garage = 0.2 }"),
    ] = {}


class Roads(_Section, frozen=True):
    """How roads are drawn."""

    width_mm: Annotated[Space, _about("The width of the road symbol.")] = 0.5
    gap_mm: Annotated[Space, _about("The least gap between a road symbol and a building.")] = 0.1
    class_field: Annotated[str, _about("The field that width_by_class_mm refers to.")] = "highway"
    width_by_class_mm: Annotated[
        dict[str, Space],
        _about(
            "Other widths for some classes. A class named here is drawn.",
            "width_by_class_mm = { motorway = 1.0, track = 0.2 }",
        ),
    ] = {}
    osm_drawn: Annotated[
        tuple[str, ...], _about("Where roads have OpenStreetMap's `highway` field: the values to draw.")
    ] = OSM_DRAWN
    osm_tunnels: Annotated[bool, _about("Whether to draw such roads where they are tunnels.")] = False


class Barrier(_Section, frozen=True):
    """A layer of lines or polygons that buildings keep off and never cross."""

    file: str = ""
    layer: str = ""
    width_mm: Space = 0.2
    gap_mm: Space = 0.1


class Specification(_Section, frozen=True):
    """The settings of a map. Lengths are in millimetres on the map, so they serve every scale."""

    version: Annotated[Literal[1], _about("The version of this file's format.")] = 1
    buildings: Buildings = Buildings()
    importance: Importance = Importance()
    roads: Roads = Roads()
    attributes: Annotated[
        dict[str, MergeRule],
        _about(
            "How a merged building gets each field: main (the default: from its main source), "
            "sum, min, max, mean or list.",
            '[attributes]\nresidents = "sum"\nheight = "max"',
        ),
    ] = {}
    barriers: Annotated[
        dict[str, Barrier],
        _about(
            "Rivers, lakes, railways and the like, one table each. Without `file` or `layer`, "
            "the table's name is that of a layer beside the buildings.",
            "[barriers.water]\nwidth_mm = 0.2\ngap_mm = 0.1\n"
            '[barriers.railway]\nfile = "rail.shp"\nwidth_mm = 0.6',
        ),
    ] = {}


SpecificationLike = Specification | Mapping[str, Any] | str | os.PathLike[str] | None


def load_specification(source: SpecificationLike = None) -> Specification:
    """Return the defaults with the changes in a TOML file or a mapping, checked."""
    if source is None:
        return Specification()
    if isinstance(source, Specification):
        return _convert(msgspec.to_builtins(source), "the specification")
    if isinstance(source, Mapping):
        return _convert(source, "the specification")
    path = Path(source)
    try:
        if path.stat().st_size > LONGEST_FILE:
            raise InputError(f"{path} is over {LONGEST_FILE:,} bytes, too long for a specification.")
        spec = _convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), str(path))
    except OSError as error:
        raise InputError(f"Cannot read the specification {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Write lines such as `gap_mm = 0.2`, with text in quotes."
        ) from None
    beside = {
        name: msgspec.structs.replace(barrier, file=str(path.parent / barrier.file))
        for name, barrier in spec.barriers.items()
        if barrier.file
    }
    return msgspec.structs.replace(spec, barriers=spec.barriers | beside)


def fingerprint(spec: Specification, scale: int) -> dict[str, Any]:
    """Return, as plain JSON values, the settings under which state trees hold."""
    settings = msgspec.json.decode(msgspec.json.encode(spec))
    del settings["attributes"]
    for barrier in settings["barriers"].values():
        del barrier["file"]  # Where a file lies does not shape a tree.
    return {"scale": scale, "specification": settings}


def suggestion(word: str, valid: Iterable[str]) -> str:
    """Return a sentence that offers the nearest valid name, or else all of them."""
    names = {name.casefold(): name for name in valid}
    if near := difflib.get_close_matches(word.casefold(), names, 1):
        return f"Did you mean '{names[near[0]]}'?"
    return f"Choose from: {', '.join(names.values())}." if names else "There are none."


def _convert(data: Mapping[str, Any], origin: str) -> Specification:
    try:
        _check(data, inspect.type_info(Specification), "")
        spec = msgspec.convert(data, Specification, strict=False)
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(f"In {origin}: {error}".replace("`$.", "`")) from None
    if spec.buildings.min_detail_mm > spec.buildings.min_width_mm:
        raise InputError(f"In {origin}: buildings.min_detail_mm may not exceed buildings.min_width_mm.")
    if not spec.importance.field and (spec.importance.never_remove or spec.importance.weights):
        raise InputError(f"In {origin}: never_remove and weights need an importance field to refer to.")
    return spec


def _check(value: Any, kind: inspect.Type, key: str) -> None:
    """Find the usual slips, and name them more helpfully than msgspec does."""
    if isinstance(kind, inspect.Metadata):
        _check(value, kind.type, key)
    elif isinstance(kind, inspect.StructType) and isinstance(value, Mapping):
        fields = {field.name: field.type for field in kind.fields}
        for name, item in value.items():
            path = f"{key}.{name}".lstrip(".")
            if name not in fields:
                raise InputError(f"unknown key '{path}'. {_mend_for_key(str(name), fields)}")
            _check(item, fields[name], path)
    elif isinstance(kind, inspect.DictType) and isinstance(value, Mapping):
        for name, item in value.items():
            _check(item, kind.value_type, f"{key}.{name}")
    elif isinstance(kind, inspect.LiteralType) and str(value) not in map(str, kind.values):
        raise InputError(f"{key} cannot be {value!r}. {suggestion(str(value), map(str, kind.values))}")
    elif isinstance(kind, inspect.FloatType) and isinstance(value, int | float):
        least, most = kind.ge or 0, kind.le or math.inf
        if not least <= value <= most:
            unit = " Sizes are in millimetres on the map." if "_mm" in key else ""
            raise InputError(f"{key} is {value}, but must be from {least} to {most}.{unit}")


def _mend_for_key(name: str, fields: Mapping[str, inspect.Type]) -> str:
    for section, kind in fields.items():
        if isinstance(kind, inspect.StructType) and name in (field.name for field in kind.fields):
            return f"Put it under a heading such as [{section}]."
    return suggestion(name, fields)


def default_toml() -> str:
    """Return the default specification as a commented TOML file to edit."""
    return "\n".join(_toml_lines(Specification()))


def _toml_lines(section: _Section) -> Iterator[str]:
    yield f"# {section.__doc__}\n"
    for field in msgspec.structs.fields(section):
        value = getattr(section, field.name)
        if isinstance(value, _Section):
            yield f"[{field.name}]"
            yield from _toml_lines(value)
            continue
        about = field.type.__metadata__[-1]
        yield from textwrap.wrap(about.description, 100, initial_indent="# ", subsequent_indent="# ")
        if about.examples:
            yield textwrap.indent(about.examples[0], "# ")
        else:
            yield textwrap.fill(f"{field.name} = {json.dumps(value)}", 100, subsequent_indent="    ")
        yield ""


def parse_scale(scale: float | str) -> int:
    """Return the denominator of a scale given as 25000, '1:25 000', '1/25,000' or '25k'."""
    text = re.sub(r"^1[:/]", "", re.sub(r"[\s_'\u2019]", "", str(scale).casefold()))
    if re.fullmatch(r"\d+([.,]\d{1,2})?k", text):
        denominator = float(text[:-1].replace(",", ".")) * 1000
    elif re.fullmatch(r"\d{1,3}([.,]\d{3})+", text):
        denominator = float(re.sub("[.,]", "", text))
    elif re.fullmatch(r"\d+(\.\d+)?", text):
        denominator = float(text)
    else:
        raise InputError(f"'{scale}' is not a scale. Write it as 25000, 1:25000 or 25k.")
    if not SMALLEST_SCALE <= denominator <= LARGEST_SCALE:
        raise InputError(
            f"The scale {scale} is outside 1:{SMALLEST_SCALE:,} to 1:{LARGEST_SCALE:,}. "
            "Write 1:25,000 as 25000 or 25k."
        )
    return round(denominator)
