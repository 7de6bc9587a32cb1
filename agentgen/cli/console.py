"""What commands show: JSON on standard output; progress and notes on standard error."""

import json
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from agentgen.cli.options import ProgressStyle
from agentgen.progress import COMPILING, Progress

_LEAST_INTERVAL_S = 0.1
_COMPILING_NOTE = "Compiling the geometry kernels. This happens once, and takes up to a minute."


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)


@contextmanager
def showing_progress(style: ProgressStyle = ProgressStyle.BAR) -> Iterator[Progress]:
    """Yield a callback that shows progress in this style."""
    if style == ProgressStyle.JSON:
        yield _JsonLines()
    elif style == ProgressStyle.BAR and sys.stderr.isatty():
        with _bar() as progress:
            yield progress
    else:
        yield _explain_long_wait


def _explain_long_wait(stage: str, done: int, total: int | None) -> None:
    if stage == COMPILING:
        print_notes([_COMPILING_NOTE])


class _JsonLines:
    def __init__(self) -> None:
        self._stage, self._time = "", 0.0

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        if stage != self._stage or done == total or now - self._time >= _LEAST_INTERVAL_S:
            self._stage, self._time = stage, now
            line = {"stage": stage, "done": int(done), "total": total and int(total)}
            print(json.dumps(line), file=sys.stderr, flush=True)


@contextmanager
def _bar() -> Iterator[Progress]:
    from rich import progress as bars
    from rich.console import Console

    columns = ("{task.description}", bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeRemainingColumn())
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        tasks: dict[str, bars.TaskID] = {}

        def show(stage: str, done: int, total: int | None) -> None:
            _explain_long_wait(stage, done, total)
            if stage not in tasks:
                if tasks:
                    bar.remove_task(tasks.popitem()[1])
                tasks[stage] = bar.add_task(stage.capitalize(), total=total)
            bar.update(tasks[stage], completed=done, total=total)

        yield show
