"""The main job: from a town to a legible map layer."""

import time
from contextlib import nullcontext
from pathlib import Path
from typing import Unpack

from agentgen.errors import InputError
from agentgen.progress import Progress, silent
from agentgen.reading import Data, ReadOptions, Town, read_town
from agentgen.result import Result
from agentgen.rules import RulesLike, load_rules
from agentgen.running.assembly import Assembly
from agentgen.running.job import Job
from agentgen.running.merging import Merger
from agentgen.running.partitions import PARTITION_SIZE
from agentgen.running.workers import Workers
from agentgen.specification import SpecificationLike, parse_scale
from agentgen.summary import summarise
from agentgen.writing.staging import PathLike


def generalise(
    buildings: Data | Town,
    roads: Data | None = None,
    *,
    scale: float | str,
    spec: SpecificationLike = None,
    rules: RulesLike = None,
    keep_trees: bool = False,
    workers: int | Workers | None = None,
    scheduler: str | None = None,
    partition_size: int = PARTITION_SIZE,
    work_folder: PathLike | None = None,
    progress: Progress = silent,
    **options: Unpack[ReadOptions],
) -> Result:
    """Generalise buildings for a map at this scale. The inputs are left unchanged.

    Args:
        buildings: A GeoDataFrame, a path or a list of them. To draw several scales from one
            reading, pass the `Town` that `read_town` returns.
        roads: Road centre lines. By default, a layer named roads beside the buildings; `[]` for none.
        scale: The denominator: 25_000, "1:25000" or "25k".
        spec: Changes to the default specification: a TOML file, a mapping or a `Specification`.
        rules: A rule base: "basic", "expert", "revised", a TOML file or a `RuleBase`.
        keep_trees: Keep the state trees for `Result.write_trees`.
        workers: The number of processes. By default all cores, if the input is large. Open
            `Workers` may be given instead, to share them between calls.
        scheduler: The address of a Dask scheduler whose workers are to be used instead.
        partition_size: Footprints to draw at a time. The result does not depend on it.
        work_folder: Keep the data here rather than in memory, and resume from the partitions that
            an earlier call finished here. Delete it once the result is written.
        progress: Called with a stage's name, the work done and the total. Raise from it to cancel.
        options: How to read the input; see `ReadOptions`.

    Raises:
        InputError: The input or the settings cannot be used.
        RunError: A worker died.
    """
    start = time.perf_counter()
    denominator, rule_base = parse_scale(scale), load_rules(rules)
    if partition_size < 1:
        raise InputError(f"The partition size must be at least 1, not {partition_size}.")
    folder = Path(work_folder) if work_folder else None
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    with nullcontext(workers) if isinstance(workers, Workers) else Workers(workers, scheduler) as pool:
        if not isinstance(buildings, Town):
            town = read_town(
                buildings, roads, spec=spec, folder=folder, workers=pool, progress=progress, **options
            )
        elif roads is None and spec is None and not options:
            town = buildings
        else:
            raise TypeError("A Town has its roads, specification and options from read_town().")
        Merger(town)  # Refuses, before the work, rules that do not suit their fields.
        job = Job(town, denominator, rule_base, keep_trees, partition_size, folder)
        drawing = job.run(pool, progress)
    progress("assembling", 0, None)
    assembly = Assembly(town, drawing.spools)
    return Result(town, rule_base, assembly, summarise(job, drawing, assembly, time.perf_counter() - start))
