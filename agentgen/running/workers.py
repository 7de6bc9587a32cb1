"""One way to run a function over many items: in this process, on local processes or on Dask."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack, suppress
from importlib import import_module
from types import TracebackType
from typing import Any, Self, TypeVar

from agentgen.errors import InputError, RunError
from agentgen.running import collect_garbage_seldom

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_DISTRIBUTION = "agentgen-maps"
_CONNECT_TIMEOUT_S = 10
_ENVIRONMENT = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_ENVIRONMENT["ARROW_DEFAULT_MEMORY_POOL"] = "system"
_ENVIRONMENT["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e15"  # Loading the kernels looks like a leak to loky.


class Workers:
    """A context manager for `count` local processes (default: all cores), or for a Dask cluster.

    Local processes start with the first task. A count of 1 runs everything in this process.
    """

    def __init__(self, count: int | None = None, scheduler: str | None = None) -> None:
        if count is not None and count < 1:
            raise InputError(f"The number of workers must be at least 1, not {count}.")
        if count is not None and scheduler:
            raise InputError("Give --workers or --scheduler, not both: a scheduler has its own workers.")
        self._count = count
        self._most = sys.maxsize
        self._scheduler = scheduler
        self._client: Any = None
        self._executor: Executor | None = None
        self._cleanup = ExitStack()
        self._lost: tuple[type[Exception], ...] = (BrokenExecutor,)

    def __enter__(self) -> Self:
        if self._scheduler:
            self._connect(self._scheduler)
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._cleanup.close()
        self._executor = None

    @property
    def count(self) -> int:
        """How many tasks can run at once."""
        if self._client:
            return max(1, sum(self._client.nthreads().values()))
        if self._count is None and self._most > 1:
            import loky

            return min(loky.cpu_count(), self._most)  # This heeds CPU affinity and a container's quota.
        return min(self._count or 1, self._most)

    def limit(self, tasks: int) -> None:
        """Use no more local processes than there are tasks."""
        self._most = max(1, tasks)

    @property
    def is_local(self) -> bool:
        return not self._scheduler

    @property
    def is_this_process(self) -> bool:
        return self.is_local and self.count == 1

    @property
    def is_automatic(self) -> bool:
        """Whether the user left the choice to us, so that a small job may stay in this process."""
        return self._count is None and not self._scheduler

    @property
    def have_started(self) -> bool:
        """Whether local processes are running, so that using them costs no start-up."""
        return self.is_local and self._executor is not None

    def start_early(self) -> None:
        """Have local processes start while this one is busy with something else."""
        if self.is_local and self.count > 1 and not self._executor:
            self._start(self.count)

    def rehearse(self, function: Callable[[Item], object], item: Item) -> None:
        """Have the workers call a function once each, and do not wait for them."""
        with suppress(*self._lost):  # The next real task will report it.
            for _ in range(self.count):
                (self._executor or self._start(self.count)).submit(function, item)

    def map(self, function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        """Yield the function's result for each item, in the items' order."""
        waiting: dict[int, Outcome] = {}
        following = 0
        for index, outcome in self.unordered(function, items):
            waiting[index] = outcome
            while following in waiting:
                yield waiting.pop(following)
                following += 1

    def unordered(
        self, function: Callable[[Item], Outcome], items: Iterable[Item]
    ) -> Iterator[tuple[int, Outcome]]:
        """Yield each item's number and result as it is finished. Items are taken only as they are needed."""
        if self.is_this_process:
            yield from enumerate(map(function, items))
            return
        count = self.count
        executor = self._executor or self._start(count)
        running: dict[Future[Outcome], int] = {}

        def finished(timeout: float | None) -> Iterator[tuple[int, Outcome]]:
            for future in wait(running, timeout, FIRST_COMPLETED).done:
                yield running.pop(future), future.result()

        try:
            for index, item in enumerate(items):
                running[executor.submit(function, item)] = index
                yield from finished(None if len(running) >= 2 * count else 0)
            while running:
                yield from finished(None)
        except self._lost as error:
            raise RunError(
                "A worker died or was cut off, perhaps for lack of memory. Run the command again, "
                "with fewer --workers if it recurs."
            ) from error

    def _start(self, count: int) -> Executor:
        # Unlike multiprocessing, loky needs no `if __name__ == "__main__"` in the caller's script.
        import loky

        pool = loky.ProcessPoolExecutor(
            count, initializer=_prepare, initargs=(os.getpid(),), env=_ENVIRONMENT
        )
        self._cleanup.callback(pool.shutdown, kill_workers=True)
        pool.submit(int)  # The first task starts the processes.
        self._executor = pool
        return pool

    def _connect(self, address: str) -> None:
        from importlib.metadata import version

        try:
            import distributed
        except ImportError:
            raise InputError("--scheduler needs Dask. Install the extra named dask.") from None
        try:
            client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        ours = version(_DISTRIBUTION)
        theirs = client.run(version, _DISTRIBUTION, on_error="return")
        if others := [worker for worker in theirs if theirs[worker] != ours]:
            client.close()
            raise InputError(
                f"The Dask worker at {others[0]} lacks {_DISTRIBUTION} {ours}. Install it there."
            )
        self._client = self._cleanup.enter_context(client)
        self._executor = client.get_executor(pure=False)
        self._lost = (distributed.KilledWorker, distributed.CancelledError, distributed.comm.CommClosedError)


def _prepare(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    collect_garbage_seldom()
    import_module("agentgen.engine")  # which every job needs sooner or later
