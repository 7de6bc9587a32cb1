"""Revise a rule base on the groups of some towns, or on their saved trees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from agentgen.errors import InputError
from agentgen.learning import SEVERAL
from agentgen.learning.comparing import Comparison, Run
from agentgen.learning.exploring import explore_groups
from agentgen.learning.groups import Scales, Towns, listed, parse_scales, read_groups
from agentgen.progress import Progress, silent
from agentgen.reading.sources import ReadOptions
from agentgen.rules import RulesLike, load_rules, with_legend
from agentgen.running.compiling import announcing_compilation
from agentgen.running.workers import Workers
from agentgen.specification import Specification, SpecificationLike, fingerprint, load_specification
from agentgen.writing.staging import staged
from revision import reviser
from revision.forest import Forest, concatenate
from revision.reviser import Revision
from revision.rulebase import RuleBase
from revision.settings import Settings
from revision.treefile import is_tree_file, read_trees, write_trees

LEFT_TO_THE_LAST_STEP = "faults"


@dataclass(frozen=True, eq=False)
class Revised:
    """The outcome of `revise`."""

    revision: Revision
    """The search: its `history`, `changes`, `candidate` and whether that was `accepted`."""
    check: Comparison
    """The initial rules and the candidate, on groups that the search did not see."""
    sources: Sequence[str]
    scales: Sequence[int]
    spec: Specification
    files: set[Path]

    @property
    def rules(self) -> RuleBase:
        """The revised rules or, if they were no better, the initial ones."""
        if not self.revision.accepted:
            return self.revision.initial
        scales = " and ".join(f"1:{scale:,}" for scale in self.scales)
        origin = f"Revised from {Path(self.revision.initial.name).name} on {len(self.revision.sample)} groups"
        return replace(self.revision.rules, description=f"{origin} of {', '.join(self.sources)} at {scales}")

    def write(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write `rules` as TOML."""
        with staged(path, overwrite=overwrite, inputs=self.files) as temporary:
            temporary.write_text(with_legend(self.rules.to_toml()), encoding="utf-8")

    def write_trees(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the sample's trees, which `revise` accepts in place of a town."""
        settings = _fingerprint(self.spec, self.scales)
        with staged(path, overwrite=overwrite, inputs=self.files) as temporary:
            write_trees(temporary, [self.revision.forest], self.revision.initial, settings)

    def write_report(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write one HTML file with the convergence, the changes and the check."""
        from agentgen.report.learning import revision_page

        with staged(path, overwrite=overwrite, inputs=self.files) as temporary:
            temporary.write_text(revision_page(self), encoding="utf-8")

    def to_dict(self) -> dict[str, Any]:
        revision = self.revision
        return {
            "accepted": revision.accepted,
            "sample": len(revision.sample),
            "logged_states": len(revision.forest.tree),
            "full_trees": revision.full_trees,
            "areas": revision.areas,
            "tested": revision.tested,
            "history": [point._asdict() for point in revision.history],
            "changes": [change._asdict() for change in revision.changes],
            "check": self.check.to_dict(),
        }

    def __str__(self) -> str:
        revision = self.revision
        work = (
            f"Explored {len(revision.sample)} groups ({len(revision.forest.tree):,} states), and tested "
            f"{revision.tested:,} rule bases over {revision.areas} areas."
        )
        verdict = "The revised rules are no better on groups that were not used, so the initial rules stand."
        if revision.accepted:
            verdict = "\n  ".join(["What changed (criteria and weights):", *map(str, revision.changes)])
            verdict += "\n\nThe revised rules are better on groups that were not used."
        return f"{work}\n\n{verdict}\n\n{self.check.table()}"


def revise(
    towns: Towns,
    rules: RulesLike = None,
    *,
    scale: Scales,
    spec: SpecificationLike = None,
    settings: Settings | None = None,
    min_structures: int = SEVERAL,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Unpack[ReadOptions],
) -> Revised:
    """Find rules that do as well with less search, or better, and check them on other groups.

    `towns` may also be tree files. `workers` and `scheduler` share the exploration.
    """
    initial, settings, scales = load_rules(rules), settings or Settings(), parse_scales(scale)
    settings = replace(settings, defects=settings.defects or LEFT_TO_THE_LAST_STEP)
    noun = f"groups of {min_structures} or more structures" if min_structures > 1 else "groups"
    logs = [Path(town) for town in listed(towns) if isinstance(town, str | PathLike) and is_tree_file(town)]
    if logs:
        if len(logs) < len(listed(towns)):
            raise InputError(f"{logs[0]} is a tree file. Give either towns or tree files, not both.")
        spec = load_specification(spec)
        forest = _read_logs(logs, initial, _fingerprint(spec, scales), min_structures)
        revision = reviser.revise(forest, initial, settings, noun=noun, progress=progress)
        check = Comparison(_runs(revision), None, notes=_unfinished(revision))
        return Revised(revision, check, [log.stem for log in logs], scales, spec, set(logs))

    with Workers(workers, scheduler) as pool, announcing_compilation(progress, assisted=pool.is_automatic):
        groups = read_groups(
            towns, scale=scales, spec=spec, min_structures=min_structures, progress=progress, **options
        )

        def explorer(sample: np.ndarray) -> Forest:
            forests = explore_groups(groups.take(sample), initial.criteria, settings.cap, pool, progress)
            return concatenate(list(forests))

        revision = reviser.revise(
            groups.problem(), initial, settings, noun=noun, explorer=explorer, progress=progress
        )
    check = Comparison(_runs(revision), groups.take(revision.held_out), notes=groups.notes)
    names = list(dict.fromkeys(place.name for place in groups.places))
    return Revised(revision, check, names, scales, groups.places[0].town.spec, groups.files)


def _runs(revision: Revision) -> list[Run]:
    return [Run(revision.initial, revision.before), Run(revision.candidate, revision.after)]


def _fingerprint(spec: Specification, scales: Sequence[int]) -> dict[str, Any]:
    return fingerprint(spec, scales[0]) | ({"scale": list(scales)} if len(scales) > 1 else {})


def _read_logs(paths: list[Path], rules: RuleBase, settings: dict[str, Any], min_structures: int) -> Forest:
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("A tree file is given twice.")
    forests = [read_trees(path, fingerprint=settings).forest for path in paths]
    for path, forest in zip(paths, forests, strict=True):
        if forest.schema != rules.schema:
            raise InputError(f"{path} was logged with other actions or measures than are installed now.")
    forest = concatenate(forests)
    structures = forest.measures[forest.roots, forest.schema.measures.index("buildings")]
    return forest.take(np.flatnonzero(structures >= min_structures))


def _unfinished(revision: Revision) -> list[str]:
    if not revision.unfinished:
        return []
    return [
        f"{revision.unfinished} of the {len(revision.held_out)} trees kept for the check lack states that "
        "the revised rules visit, so they count at their worst. Revise on the town to compute those states."
    ]
