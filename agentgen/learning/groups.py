"""The building groups of one or more towns, as one numbered set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from agentgen.agents.problem import GroupProblem
from agentgen.errors import InputError
from agentgen.learning import SEVERAL
from agentgen.progress import Progress, silent
from agentgen.reading import read_town
from agentgen.reading.sources import ReadOptions
from agentgen.reading.town import Town
from agentgen.specification import SpecificationLike, parse_scale
from agentgen.structure.groups import Groups, find_groups
from agentgen.structure.network import build_network
from revision.sampling import Pool

Towns = Any
"""A town or a list of them. Each is a path, a GeoDataFrame, a (buildings, roads) pair or a `Town`."""
Scales = int | str | Sequence[int | str]


@dataclass(frozen=True, eq=False)
class Place:
    """One town at one scale."""

    name: str
    town: Town
    scale: int
    groups: Groups


@dataclass(frozen=True, eq=False)
class GroupSet:
    places: list[Place]
    place: np.ndarray
    """The place of each group, in rising order."""
    group: np.ndarray
    """Its number there."""

    def __len__(self) -> int:
        return len(self.group)

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(f"{p.name}: {note}" for p in self.places for note in p.town.notes))

    @property
    def files(self) -> set[Path]:
        return {file for place in self.places for file in place.town.files}

    def take(self, rows: np.ndarray) -> "GroupSet":
        rows = np.sort(rows)
        return replace(self, place=self.place[rows], group=self.group[rows])

    def one(self, row: int) -> tuple[Place, Groups]:
        place = self.places[self.place[row]]
        return place, place.groups.take(self.group[[row]])

    def batches(self, size: int | None = None) -> Iterator[Groups]:
        """All the groups in order, in batches from one place each."""
        for index, place in enumerate(self.places):
            own = self.group[self.place == index]
            for start in range(0, len(own), size or len(self)):
                yield place.groups.take(own[start:][:size])

    def problem(self) -> Pool:
        return Pool([GroupProblem(groups) for groups in self.batches()])

    def describe(self, row: int) -> dict[str, Any]:
        """Where a group is, in its town's own CRS."""
        import shapely

        place, groups = self.one(row)
        centre = place.town.projection.to_input(shapely.points(groups.centres))[0]
        size = int(groups.sizes[0])
        return {"town": place.name, "scale": place.scale, "structures": size, "x": centre.x, "y": centre.y}


def listed(towns: Towns) -> list[Any]:
    return towns if isinstance(towns, list) else [towns]


def parse_scales(scale: Scales) -> list[int]:
    return sorted({parse_scale(each) for each in np.atleast_1d(scale).tolist()})


def read_groups(
    towns: Towns,
    *,
    scale: Scales,
    spec: SpecificationLike = None,
    min_structures: int = SEVERAL,
    progress: Progress = silent,
    **options: Unpack[ReadOptions],
) -> GroupSet:
    """Read each town, and find its groups of at least `min_structures` structures at each scale."""
    scales = parse_scales(scale)
    places: list[Place] = []
    for number, source in enumerate(listed(towns), 1):
        buildings, roads = source if isinstance(source, tuple) else (source, None)
        name = Path(buildings).resolve().stem if isinstance(buildings, str | PathLike) else f"town {number}"
        town = source
        if not isinstance(town, Town):
            town = read_town(buildings, roads, spec=spec, progress=progress, **options)
        if any(town.files and town.files == place.town.files for place in places):
            raise InputError(f"The town {name} is given twice.")
        for denominator in scales:
            progress("grouping", 0, None)
            network = build_network(town.barriers, town.spec, denominator)
            places.append(Place(name, town, denominator, find_groups(town.footprints, network)))
    counted = [np.flatnonzero(place.groups.sizes >= min_structures) for place in places]
    if not sum(map(len, counted)):
        raise InputError(f"There are too few groups: none has {min_structures} or more structures.")
    return GroupSet(
        places, np.repeat(np.arange(len(places)), list(map(len, counted))), np.concatenate(counted)
    )
