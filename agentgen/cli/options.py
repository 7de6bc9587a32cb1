"""Options that several commands share, as annotations for their parameters."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from agentgen.errors import InputError


class ProgressStyle(StrEnum):
    BAR = "bar"
    JSON = "json"
    NONE = "none"


class EngineName(StrEnum):
    PYOGRIO = "pyogrio"
    FIONA = "fiona"


def _page_name(path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The name of the report {path} must end in .html.")
    return path


SCALE_HELP = "The map's scale: 25000, 1:25000 or 25k."

Scale = Annotated[str, Option("--scale", "-s", metavar="SCALE", help=SCALE_HELP)]
Spec = Annotated[
    Path | None, Option("--spec", metavar="FILE", help="Changes to the specification; see `agentgen spec`.")
]
Layer = Annotated[str | None, Option("--layer", metavar="NAME", help="The layer that holds the buildings.")]
Roads = Annotated[
    list[Path] | None,
    Option("--roads", metavar="FILE", help="Road centre lines, if not beside the buildings. Repeatable."),
]
RoadsLayer = Annotated[
    str | None, Option("--roads-layer", metavar="NAME", help="The layer that holds the roads.")
]
NoRoads = Annotated[bool, Option("--no-roads", help="Ignore the roads that lie beside the buildings.")]
Barriers = Annotated[
    list[str] | None,
    Option(
        "--barrier",
        metavar="LAYER|FILE",
        help="Rivers, lakes or railways: a file, or a layer beside the buildings. Repeatable.",
    ),
]
Crs = Annotated[str | None, Option("--crs", metavar="CRS", help="The CRS of layers that lack one.")]
WorkingCrs = Annotated[
    str | None,
    Option("--working-crs", metavar="CRS", help="A projection whose distances are to be taken as true."),
]
Encoding = Annotated[
    str | None, Option("--encoding", metavar="NAME", help="The text encoding of shapefiles, such as cp1252.")
]
Engine = Annotated[EngineName, Option("--engine", help="The library that reads and writes files.")]
Workers = Annotated[
    int | None,
    Option(
        "--workers", min=1, metavar="N", help="Processes to use. Default: all cores, if the job is large."
    ),
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Report = Annotated[
    Path | None,
    Option(
        "--report", metavar="FILE.html", callback=_page_name, help="Also write a page that works offline."
    ),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace outputs that exist.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document on standard output.")]
Progress = Annotated[
    ProgressStyle,
    Option("--progress", help="On standard error: a bar if it is a terminal, JSON lines, or nothing."),
]


def chosen_roads(roads: list[Path] | None, roads_layer: str | None, no_roads: bool) -> list[Path] | None:
    """Return the roads as `read_town` takes them."""
    if no_roads and (roads or roads_layer):
        raise InputError("--no-roads contradicts --roads and --roads-layer. Give one or the other.")
    return [] if no_roads else roads or None


def named_barriers(words: list[str] | None) -> dict[str, Path | None]:
    """Return what each --barrier stands for, under the name by which a specification refers to it."""
    files = {word: Path(word) for word in words or [] if Path(word).suffix or Path(word).name != word}
    barriers: dict[str, Path | None] = {}
    for word in words or []:
        name = files[word].stem if word in files else word
        barriers[word if name in barriers else name] = files.get(word)
    return barriers
