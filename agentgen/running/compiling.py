"""Say so when a first run stops to compile."""

from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

from agentgen.progress import COMPILING, Progress


class _Announcer(event.Listener):
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._has_spoken = False

    def on_start(self, compilation: event.Event) -> None:
        if not self._has_spoken:
            self._has_spoken = True
            self._progress(COMPILING, 0, None)

    def on_end(self, compilation: event.Event) -> None:
        pass


@contextmanager
def announcing_compilation(progress: Progress) -> Iterator[None]:
    """Report the stage `COMPILING` if a kernel is not found in the cache."""
    with event.install_listener("numba:compile", _Announcer(progress)):
        yield
