"""Draw a town at one scale, partition by partition."""

import math
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import shapely

from agentgen.progress import Progress
from agentgen.reading import Town
from agentgen.rules import load_rules
from agentgen.running.compiling import announcing_compilation
from agentgen.running.drawing import Task, draw_partition
from agentgen.running.outcome import SCHEMAS, Checkpoints, Outcome
from agentgen.running.partitions import Partition, plan_partitions
from agentgen.running.trees import no_trees
from agentgen.running.workers import Workers
from agentgen.spool import Spool
from agentgen.structure.network import Network, build_network
from agentgen.town import Barriers
from revision.rulebase import RuleBase

WORTH_WORKERS = 60_000
"""Footprints below which starting workers costs about as much time as it saves."""

_SAMPLE_SIZE = 100
_MOST_THREADS = 4


@dataclass(frozen=True)
class Drawing:
    """The outcomes of all partitions: each spool has one chunk for each."""

    spools: dict[str, Spool]
    partitions: int
    resumed: int
    workers: int


@dataclass(frozen=True)
class Job:
    town: Town
    scale: int
    rules: RuleBase
    keep_trees: bool
    partition_size: int
    work_folder: Path | None

    def run(self, workers: Workers, progress: Progress) -> Drawing:
        footprints = self.town.footprint_spool
        is_worth_it = len(footprints) > WORTH_WORKERS or workers.have_started or not workers.is_automatic
        workers.limit(math.ceil(len(footprints) / self.partition_size) if is_worth_it else 1)
        with announcing_compilation(progress, assisted=workers.is_automatic):
            progress("partitioning", 0, None)
            workers.start_early()
            threads = min(workers.count, _MOST_THREADS) if workers.is_local else 1
            with ThreadPoolExecutor(1) as background:  # GEOS lets go of the interpreter.
                building = background.submit(build_network, self.town.barriers, self.town.spec, self.scale)
                if workers.have_started and workers.count > 1:
                    self._load_kernels(workers)
            network = building.result()
            partitions = plan_partitions(footprints, network, self.partition_size, threads)
            checkpoints = None
            if self.work_folder and len(partitions) > 1:
                checkpoints = Checkpoints(self.work_folder, self._dependencies())
            finished: list[Mapping[str, pa.Table | Path]] = [
                checkpoints.find(number) if checkpoints else {} for number in range(len(partitions))
            ]
            left = [number for number, outcome in enumerate(finished) if not outcome]
            workers.limit(min(workers.count, len(left)))
            for index, outcome in self._draw(
                [partitions[number] for number in left], network, workers, progress
            ):
                finished[left[index]] = checkpoints.save(left[index], outcome) if checkpoints else outcome
        schemas = SCHEMAS | ({"trees": no_trees(self.rules.schema).schema} if self.keep_trees else {})
        spools = {name: Spool(schema) for name, schema in schemas.items()}
        for tables in finished:
            for name, spool in spools.items():
                spool.append(tables[name])
        return Drawing(spools, len(partitions), len(partitions) - len(left), workers.count)

    def _load_kernels(self, workers: Workers) -> None:
        """Draw a sample here, so that a first run compiles only once, and then in each worker."""
        no_barriers = Barriers(np.empty(0, object), np.empty(0), np.empty(0))
        sample = Partition(np.arange(min(_SAMPLE_SIZE, len(self.town.footprint_spool))))
        task = self._task(sample, build_network(no_barriers, self.town.spec, self.scale))
        task = replace(task, rules=load_rules("basic"))  # which tries every action
        draw_partition(task)
        workers.rehearse(draw_partition, task)

    def _draw(
        self, partitions: list[Partition], network: Network, workers: Workers, progress: Progress
    ) -> Iterator[tuple[int, Outcome]]:
        sizes = [len(partition.rows) for partition in partitions]
        done, total = 0, sum(sizes)
        tasks = (self._task(partition, network) for partition in partitions)

        def within(groups_done: int, groups: int) -> None:
            progress("drawing", done + sizes[finished] * groups_done // max(groups, 1), total)

        progress("drawing", 0, total)
        finished = 0
        function = partial(draw_partition, progress=within if workers.is_this_process else None)
        for index, outcome in workers.unordered(function, tasks):
            yield index, outcome
            done, finished = done + sizes[index], finished + 1
            progress("drawing", done, total)

    def _task(self, partition: Partition, network: Network) -> Task:
        footprints, network = self.town.footprint_spool.take(partition.rows), partition.part_of(network)
        return Task(footprints, network, partition.blocks, self.rules, self.town.projection, self.keep_trees)

    def _dependencies(self) -> Iterator[bytes | pa.Buffer]:
        town, barriers = self.town, self.town.barriers
        systems = [crs and crs.to_wkt() for crs in (town.projection.crs, town.projection.working)]
        settings = [
            self.scale,
            town.spec,
            self.rules.to_toml(),
            self.keep_trees,
            self.partition_size,
            systems,
        ]
        yield msgspec.json.encode([*settings, shapely.geos_version])
        yield b"".join(shapely.to_wkb(barriers.geometries))
        yield np.concatenate([barriers.width_mm, barriers.gap_mm]).tobytes()
        for _, table in town.footprint_spool.chunks():
            yield from (batch.serialize() for batch in table.to_batches())
