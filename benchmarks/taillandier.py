"""Redo section 4 of Taillandier (2009): revise on one town, test live on others, at 1:50,000.

table    Table 1, with the criteria revised too and with subtrees left out
figure   Figure 6: Perf against solutions tested, with no filter, 0.1 and 0.5
speed    replay against the live run, and the time of a revision against its sample
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from agentgen import read_town
from agentgen.learning.comparing import find_bound
from agentgen.learning.exploring import explore_groups
from agentgen.learning.groups import read_groups
from agentgen.learning.revising import LEFT_TO_THE_LAST_STEP
from agentgen.progress import silent
from agentgen.rules import load_rules
from agentgen.running.workers import Workers
from revision.areas import Areas
from revision.cycle import Cycle, solve
from revision.forest import Forest, concatenate
from revision.landscape import replay
from revision.perf import Outcome
from revision.reviser import Revision, revise
from revision.rulebase import Criteria, RuleBase
from revision.settings import CAP, LEAST_HELD_OUT, Settings
from revision.space import StateSpace

DATA = Path(__file__).parents[1] / "data"
SCALE = 50_000
STARTS = ("basic", "expert")
PAPER = Settings(sample=50, held_out=LEAST_HELD_OUT, weights_only=True, defects=LEFT_TO_THE_LAST_STEP)
VARIANTS = {
    "weights only": PAPER,
    "weights only, no subtrees": replace(PAPER, subtrees=False),
    "weights and criteria": replace(PAPER, weights_only=False),
}
FILTERS = {"no filter": None, "0.1": 0.1, "0.5": 0.5}


class Experiment:
    def __init__(self, learn: Path, test: list[Path], groups: int, seeds: int) -> None:
        self.learn, self.test, self.seeds = read_town(learn), [read_town(town) for town in test], seeds
        self.groups = read_groups(self.learn, scale=SCALE)
        others = read_groups(self.test, scale=SCALE)
        self.test_groups = others.take(np.random.default_rng(0).permutation(len(others))[:groups])
        self._trees = cache(self._explore)
        self._revision = cache(self._revise)

    def revisions(self, start: str, settings: Settings) -> list[Revision]:
        return [self._revision(start, replace(settings, seed=seed)) for seed in range(self.seeds)]

    def live(self, rules: RuleBase) -> list[float]:
        """Mean satisfaction, mean states and Perf on the test groups."""
        found = solve(self.test_groups.problem(), rules)
        return list(Outcome(found.satisfaction, found.states).summary().values())

    def _revise(self, start: str, settings: Settings) -> Revision:
        problem, rules = self.groups.problem(), load_rules(start)
        return revise(problem, rules, settings, explorer=lambda sample: self._trees(tuple(sample)))

    def _explore(self, sample: tuple[int, ...]) -> Forest:
        groups = self.groups.take(np.array(sample))
        return concatenate(list(explore_groups(groups, Criteria(), CAP, Workers(1), silent)))


def spread(values: np.ndarray, style: str) -> str:
    return f"{np.mean(values):{style}} ({np.min(values):{style}} to {np.max(values):{style}})"


def table(experiment: Experiment) -> None:
    """The candidates are tested as the search leaves them, with no check on held-out groups."""
    test = experiment.test_groups
    bound = find_bound(test, CAP, Workers(1), silent)
    print(f"{len(test)} test groups. Means (least to most) of {experiment.seeds} seeds.")
    print("The bound is {:.1f} states, and {} trees met the cap.\n".format(*bound))
    print("| Rules | Satisfaction | States | Times fewer | Perf |\n|---|---|---|---|---|")
    for start in STARTS:
        before = experiment.live(load_rules(start))
        print("| `{}` | {:.4f} | {:.1f} | | {:.4f} |".format(start, *before))
        for name, settings in VARIANTS.items():
            after = np.array(
                [experiment.live(each.candidate) for each in experiment.revisions(start, settings)]
            )
            satisfaction, _, perf = (after - before).T
            cells = (
                spread(satisfaction, "+.4f"),
                spread(after[:, 1], ".1f"),
                f"{before[1] / after[:, 1].mean():.1f}",
                spread(perf, "+.4f"),
            )
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


def figure(experiment: Experiment, path: Path) -> None:
    """Here the filter stays on to the end, as in the paper."""
    from matplotlib.figure import Figure

    drawing = Figure(figsize=(9, 3.4), layout="constrained")
    tested = np.arange(PAPER.budget + 1)
    print("\n| Rules | Filter | Perf gained on the sample | Tested until 90% of the unfiltered gain |")
    print("|---|---|---|---|")
    for start, axes in zip(STARTS, drawing.subplots(1, len(STARTS)), strict=True):
        curves = {}
        for name, coefficient in FILTERS.items():
            revisions = experiment.revisions(start, replace(PAPER, filter=coefficient, filtered_share=1))
            curves[name] = curve = np.mean([convergence(each, tested) for each in revisions], axis=0)
            axes.plot(tested, curve, label=name)
            reached = np.flatnonzero(curve - curve[0] >= 0.9 * (curves["no filter"][-1] - curve[0]))
            print(f"| `{start}` | {name} | {curve[-1] - curve[0]:+.4f} | {next(iter(reached), 'never')} |")
        axes.set(title=start, xlabel="Solutions tested", ylabel="Perf on the sample", xscale="log")
        axes.set_xlim(10, PAPER.budget)
        axes.legend(frameon=False)
    drawing.savefig(path, dpi=110)


def convergence(revision: Revision, tested: np.ndarray) -> np.ndarray:
    steps = np.searchsorted([point.tested for point in revision.history], tested, side="right") - 1
    return np.array([point.perf for point in revision.history])[steps]


def cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def speed(experiment: Experiment) -> None:
    groups = experiment.groups.take(np.arange(min(50, len(experiment.groups))))
    everything = read_groups([experiment.learn, *experiment.test], scale=[35_000, 40_000, SCALE])
    print("\n| Rules | Live run over replay | Revision, sample of 50 | Sample of 500 |\n|---|---|---|---|")
    for rules in map(load_rules, STARTS):
        space, areas = StateSpace(groups.problem()), Areas.of(rules)
        solve(space, rules)
        live = min(cpu_seconds(solve, groups.problem(), rules) for _ in range(3))
        walks = (Cycle(space, areas), np.zeros_like(space.roots), space.roots)
        replayed = min(cpu_seconds(replay, *walks, areas.weights[None], [rules.criteria]) for _ in range(20))
        small, large = (
            cpu_seconds(revise, everything.problem(), rules, Settings(sample=size)) for size in (50, 500)
        )
        print(f"| `{rules.name}` | {live / replayed:.0f} times | {small:.1f} s | {large:.1f} s |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["table", "figure"], help="default: table figure")
    parser.add_argument("--learn", type=Path, default=DATA / "balzers.gpkg")
    parser.add_argument("--test", type=Path, nargs="+", default=[DATA / "kotka", DATA / "berlin_mitte.gpkg"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--groups", type=int, default=500, help="the most test groups, drawn at random")
    parser.add_argument("--picture", type=Path, default=Path("convergence.png"))
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - {"table", "figure", "speed"}:
        parser.error(f"unknown part {unknown.pop()}")
    experiment = Experiment(arguments.learn, arguments.test, arguments.groups, arguments.seeds)
    if "table" in arguments.parts:
        table(experiment)
    if "figure" in arguments.parts:
        figure(experiment, arguments.picture)
    if "speed" in arguments.parts:
        speed(experiment)


if __name__ == "__main__":
    main()
