"""Compare rule bases by running each of them on the same groups."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Unpack

import numpy as np

from agentgen.agents.problem import GroupProblem
from agentgen.engine import Outcomes, draw
from agentgen.errors import InputError
from agentgen.learning import SEVERAL
from agentgen.learning.exploring import explore_groups
from agentgen.learning.groups import GroupSet, Scales, Towns, read_groups
from agentgen.progress import Progress, silent
from agentgen.reading.sources import ReadOptions
from agentgen.rules import BUILT_IN, RulesLike, load_rules
from agentgen.running.compiling import announcing_compilation
from agentgen.running.workers import Workers
from agentgen.specification import SpecificationLike
from agentgen.writing.staging import PathLike, staged
from revision.best_paths import fewest_states
from revision.perf import Difference, Interval, Outcome
from revision.rulebase import Criteria, RuleBase
from revision.settings import BALANCE, CAP, Settings

_BATCH = 200


@dataclass(frozen=True, eq=False)
class Run:
    """One rule base on all the groups."""

    rules: RuleBase
    outcome: Outcome
    cpu_seconds: float | None = None
    """None, like `forced`, if the groups were scored but not drawn."""
    forced: int | None = None
    """Buildings that the last step had to change."""


class Bound(NamedTuple):
    states: float
    """The mean number of states on the shortest path to each explored tree's best state."""
    capped: int
    """The trees that met the cap on states, and so may hold a better one."""


@dataclass(frozen=True, eq=False)
class Comparison:
    runs: list[Run]
    groups: GroupSet | None
    """None for logged trees, which have no geometry."""
    bound: Bound | None = None
    notes: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.runs[0].outcome.states)

    @property
    def differences(self) -> list[Difference]:
        """Each later run less the first, with paired 95% intervals."""
        return [run.outcome - self.runs[0].outcome for run in self.runs[1:]]

    def most_different(self, count: int = 5) -> np.ndarray:
        """The groups whose satisfaction differs most between the runs, as rows of `groups`."""
        spread = np.ptp([run.outcome.satisfaction for run in self.runs], axis=0)
        rows = np.argsort(-spread, kind="stable")[:count]
        return rows[spread[rows] > 0]

    def to_dict(self) -> dict[str, Any]:
        results = [
            {"rules": run.rules.name, "groups": len(self), **run.outcome.summary()}
            | {"cpu_seconds": run.cpu_seconds, "forced": run.forced}
            for run in self.runs
        ]
        for result, difference in zip(results[1:], self.differences, strict=True):
            result["less_first"] = {name: each._asdict() for name, each in difference._asdict().items()}
        return {
            "results": results,
            "bound": self.bound and self.bound.states,
            "capped_trees": self.bound and self.bound.capped,
            "most_different": [self._describe(row) for row in self.most_different()],
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        parts = [self.table()]
        if self.bound:
            capped = f" ({self.bound.capped} trees met the cap)" if self.bound.capped else ""
            parts.append(f"Bound: the best states can be reached in {self.bound.states:.1f} states{capped}.")
        if self.groups and len(rows := self.most_different()):
            places = [
                (
                    "{town} 1:{scale:,} at {x:.8g}, {y:.8g}".format(**group),
                    str(group["structures"]),
                    *(f"{value:.3f}" for value in group["satisfaction"]),
                )
                for group in map(self._describe, rows)
            ]
            names = (run.rules.name for run in self.runs)
            parts.append(_aligned([("Groups that differ most", "Structures", *names), *places]))
        return "\n\n".join(parts)

    def table(self) -> str:
        return "\n\n".join(_aligned([heading, *rows]) for heading, rows in self.tables())

    def tables(self) -> list[tuple[Sequence[str], Sequence[Sequence[str]]]]:
        """A heading and rows for the means of each run, then for their differences from the first."""
        means = [(f"Means of {len(self):,} groups", "Satisfaction", "States", "Perf", "CPU s", "Forced")]
        for run in self.runs:
            satisfaction, states, perf = run.outcome.summary().values()
            figures = (f"{satisfaction:.4f}", f"{states:.1f}", f"{perf:.4f}")
            means.append((run.rules.name, *figures, f"{run.cpu_seconds or 0:.2f}", str(run.forced)))
        names, *rows = (row[: 4 if self.runs[0].cpu_seconds is None else None] for row in means)
        gaps = [
            (run.rules.name, _interval(gap.satisfaction, 4), _interval(gap.states, 1), _interval(gap.perf, 4))
            for run, gap in zip(self.runs[1:], self.differences, strict=True)
        ]
        heading = (f"Less {self.runs[0].rules.name} (95% intervals)", "Satisfaction", "States", "Perf")
        return [(names, rows), (heading, gaps)] if gaps else [(names, rows)]

    def write_report(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write one HTML file with the figures, and maps of the groups that differ most."""
        from agentgen.report.learning import comparison_page

        with staged(path, overwrite=overwrite, inputs=self.groups.files if self.groups else ()) as temporary:
            temporary.write_text(comparison_page(self), encoding="utf-8")

    def _describe(self, row: int) -> dict[str, Any]:
        return (self.groups.describe(row) if self.groups else {}) | {
            "satisfaction": [float(run.outcome.satisfaction[row]) for run in self.runs],
            "states": [int(run.outcome.states[row]) for run in self.runs],
        }


def compare(
    towns: Towns,
    rules: Sequence[RulesLike] = tuple(BUILT_IN),
    *,
    scale: Scales,
    spec: SpecificationLike = None,
    bound: bool = False,
    balance: float = BALANCE,
    cap: int = CAP,
    min_structures: int = SEVERAL,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Unpack[ReadOptions],
) -> Comparison:
    """Run each rule base on the towns' groups of at least `min_structures` structures.

    The runs are timed, so they stay in this process. The workers explore the trees for `bound`.
    """
    Settings(balance=balance, cap=cap)  # Refuses nonsense.
    bases = [load_rules(each) for each in ([rules] if isinstance(rules, str) else rules)]
    if not bases:
        raise InputError("Give at least one rule base to compare.")
    with Workers(workers, scheduler) as pool, announcing_compilation(progress, assisted=pool.is_automatic):
        groups = read_groups(
            towns, scale=scale, spec=spec, min_structures=min_structures, progress=progress, **options
        )
        if len(groups) < 2:
            raise InputError("There are too few groups: a comparison needs at least two.")
        _load_kernels(groups, bases[0])
        runs, notes = [], groups.notes
        for base in bases:
            seconds, drawn = _timed(groups, base, progress)
            outcome = Outcome(drawn.satisfaction, drawn.states, balance)
            runs.append(Run(base, outcome, seconds, int(drawn.forced.sum())))
            if len(errors := drawn.error[drawn.error != ""]):
                notes.append(f"{len(errors)} groups failed under {base.name} and score 0: {errors[0]}")
        return Comparison(runs, groups, find_bound(groups, cap, pool, progress) if bound else None, notes)


def _load_kernels(groups: GroupSet, rules: RuleBase) -> None:
    """Run everything once, so that the first rule base is not charged for loading compiled code."""
    _, first = groups.one(0)
    problem = GroupProblem(first)
    for action in problem.schema.actions:
        problem.apply(action, problem.roots().handle)
    draw(first, rules)


def _timed(groups: GroupSet, rules: RuleBase, progress: Progress) -> tuple[float, Outcomes]:
    seconds, done, batches = 0.0, 0, []
    for batch in groups.batches(_BATCH):
        progress(f"running {rules.name}", done, len(groups))
        start = time.process_time()
        batches.append(draw(batch, rules).groups)
        seconds += time.process_time() - start
        done += len(batch)
    return round(seconds, 3), Outcomes(*map(np.concatenate, zip(*batches, strict=True)))


def find_bound(groups: GroupSet, cap: int, workers: Workers, progress: Progress) -> Bound:
    states = capped = 0
    for forest in explore_groups(groups, Criteria(), cap, workers, progress):
        states += int(fewest_states(forest).sum())
        capped += int((forest.sizes >= cap).sum())
    return Bound(states / len(groups), capped)


def _interval(interval: Interval, digits: int) -> str:
    return "{1:+.{0}f} ({2:+.{0}f} to {3:+.{0}f})".format(digits, *interval)


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows)
