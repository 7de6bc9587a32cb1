"""What a run did, in figures and in a few lines of text."""

from collections import Counter
from dataclasses import dataclass
from math import fsum
from typing import TYPE_CHECKING

import pyarrow.compute as pc

if TYPE_CHECKING:
    from agentgen.running.assembly import Assembly
    from agentgen.running.job import Drawing, Job


@dataclass(frozen=True)
class Summary:
    scale: int
    rules: str
    buildings_in: int
    buildings_out: int
    fates: dict[str, int]
    """Input features by what became of them."""
    operations: dict[str, int]
    """Result buildings by what was done to them. One may count under several."""
    built_up: int
    groups: int
    satisfaction: float | None
    """The mean over the groups, from 0 to 1; None without groups."""
    states: float | None
    """The mean number of states that a group visited."""
    forced_buildings: int
    """Buildings changed by the last step, which guarantees legibility."""
    forced_groups: int
    unresolved: int
    """Buildings left in conflict because they may never be removed."""
    failed_groups: int
    """Groups that raised an error, and were drawn by the fallback."""
    partitions: int
    resumed_partitions: int
    workers: int
    seconds: float
    notes: list[str]

    def __str__(self) -> str:
        lines = {
            "Buildings": f"{self.buildings_in:,} in, {self.buildings_out:,} out at 1:{self.scale:,}"
            + (f", and {self.built_up:,} built-up areas" if self.built_up else ""),
            "Input": _listed(self.fates),
            "Done": _listed(self.operations),
            "Groups": self.groups
            and f"{self.groups:,}, with a mean satisfaction of {self.satisfaction:.3f} "
            f"after {self.states:.1f} states (rules: {self.rules})",
            "Last step": self.groups
            and f"forced {self.forced_buildings:,} buildings in {self.forced_groups:,} groups to be legible",
            "Resumed": self.resumed_partitions
            and f"{self.resumed_partitions:,} of {self.partitions:,} partitions",
            "Time": f"{self.seconds:.1f} s" + (f" on {self.workers} workers" if self.workers > 1 else ""),
        }
        return "\n".join(f"{label:<10} {text}" for label, text in lines.items() if text)


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def summarise(job: "Job", drawing: "Drawing", assembly: "Assembly", seconds: float) -> Summary:
    groups, buildings = drawing.spools["groups"], drawing.spools["buildings"]
    operations: Counter[str] = Counter()
    for _, table in buildings.chunks():
        for entry in pc.value_counts(table["operations"]).to_pylist():
            operations.update(dict.fromkeys(filter(None, entry["values"].split(",")), entry["counts"]))
    errors = sorted(error for _, table in groups.chunks() for error in table["error"].to_pylist() if error)
    forced, unresolved = groups.column("forced"), int(groups.column("unresolved").sum())
    notes = list(job.town.notes)
    if rejected := Counter(job.town.rejected["reason"].to_pylist()):
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in rejected.most_common())
        notes.append(f"{rejected.total():,} features could not be used ({reasons}). The lineage lists them.")
    if unresolved:
        notes.append(f"{unresolved:,} never-remove buildings are left in conflict; see layer `groups`.")
    if errors:
        notes.append(
            f"{len(errors):,} groups failed and got a plain fallback ({errors[0]}); see layer `groups`."
        )
    return Summary(
        scale=job.scale,
        rules=job.rules.name,
        buildings_in=len(job.town),
        buildings_out=len(buildings),
        fates=assembly.lineage.fates(),
        operations=dict(sorted(operations.items(), key=lambda item: (-item[1], item[0]))),
        built_up=len(drawing.spools["built_up"]),
        groups=len(groups),
        satisfaction=fsum(groups.column("satisfaction")) / len(groups) if len(groups) else None,
        states=float(groups.column("states").mean()) if len(groups) else None,
        forced_buildings=int(forced.sum()),
        forced_groups=int((forced > 0).sum()),
        unresolved=unresolved,
        failed_groups=len(errors),
        partitions=drawing.partitions,
        resumed_partitions=drawing.resumed,
        workers=drawing.workers,
        seconds=round(seconds, 3),
        notes=notes,
    )
