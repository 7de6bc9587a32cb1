"""Measure a command's wall time, CPU time and memory, with all its child processes, stage by stage."""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

import psutil

POLL_S = 0.05


@dataclass
class Cost:
    wall_s: float = 0.0
    cpu_s: float = 0.0
    peak_mb: float = 0.0
    stages: dict[str, "Cost"] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.wall_s:7.2f} s wall {self.cpu_s:7.2f} s CPU {self.peak_mb:6.0f} MB"


class _Watcher:
    """Charges what a process tree uses to the stage that it last announced."""

    def __init__(self, pid: int) -> None:
        self.stage = "start-up"
        self.stages: dict[str, Cost] = {}
        self._root = psutil.Process(pid)
        self._cpu_s: dict[int, float] = {}
        self._time = time.perf_counter()
        self._lock = threading.Lock()

    def sample(self, following: str | None = None) -> None:
        with self._lock:
            cost, now, memory_mb = self.stages.setdefault(self.stage, Cost()), time.perf_counter(), 0.0
            with contextlib.suppress(psutil.NoSuchProcess):
                for process in [self._root, *self._root.children(recursive=True)]:
                    used = sum(process.cpu_times()[:2])
                    cost.cpu_s += used - self._cpu_s.get(process.pid, 0.0)
                    self._cpu_s[process.pid] = used
                    memory_mb += process.memory_info().rss / 1e6
            cost.wall_s += now - self._time
            cost.peak_mb = max(cost.peak_mb, memory_mb)
            self._time, self.stage = now, following or self.stage


def measure(*command: object, env: Mapping[str, str] | None = None) -> Cost:
    """Run `python COMMAND`. Lines of `--progress json` on its standard error divide it into stages."""
    start, done, other_lines = time.perf_counter(), threading.Event(), []
    process = subprocess.Popen(
        [sys.executable, *map(str, command)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        env={**os.environ, **(env or {})},
    )
    watcher = _Watcher(process.pid)

    def poll() -> None:
        while not done.wait(POLL_S):
            watcher.sample()

    poller = threading.Thread(target=poll)
    poller.start()
    for line in process.stderr or ():
        if not line.startswith('{"stage"'):
            other_lines.append(line)
        elif (stage := json.loads(line)["stage"]) != watcher.stage:
            watcher.sample(stage)
    _, status, usage = os.wait4(process.pid, 0)
    wall_s, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    done.set()
    poller.join()
    if process.returncode:
        raise SystemExit(f"{command} failed:\n{''.join(other_lines)}")
    peak_mb = max((cost.peak_mb for cost in watcher.stages.values()), default=0.0)
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, peak_mb, watcher.stages)


def best_of(repeats: int, *command: object) -> Cost:
    return min((measure(*command) for _ in range(repeats)), key=lambda cost: cost.cpu_s)
