"""A first run stops to compile: say so, and have a second core take part of the work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from numba.core import event

from agentgen.progress import COMPILING, Progress
from agentgen.running.workers import Workers

_LATE_ACTIONS = ("typify", "displace", "darken", "restore", "amalgamate")
"""A run first compiles its way through the groups, `shape` and `trim`, and by then these are in the cache."""


class _OnFirst(event.Listener):
    def __init__(self, call: Callable[[], None]) -> None:
        self._call = call
        self._has_called = False

    def on_start(self, compilation: event.Event) -> None:
        if not self._has_called:
            self._has_called = True
            self._call()

    def on_end(self, compilation: event.Event) -> None:
        pass


@contextmanager
def announcing_compilation(progress: Progress, *, assisted: bool = False) -> Iterator[None]:
    """Report the stage `COMPILING` if a kernel is not in the cache. If `assisted`, start another process."""

    def begin() -> None:
        progress(COMPILING, 0, None)
        if assisted and Workers().count > 1:
            assistant.rehearse(compile_actions, _LATE_ACTIONS)

    with Workers(1) as assistant, event.install_listener("numba:compile", _OnFirst(begin)):
        yield


def compile_actions(names: tuple[str, ...]) -> None:
    """Apply these actions, and the fallback, to no groups at all."""
    from agentgen.agents.drawings import Scene, as_surveyed
    from agentgen.agents.last_step import fallback
    from agentgen.extension import ACTIONS
    from agentgen.structure.site import FENCE, GROUP, PROBE, STRUCTURE, Limits, Site

    sites = Site(np.empty(0, STRUCTURE), np.empty(0, PROBE), np.empty(0, FENCE), Limits(*[1.0] * 5))
    scene = Scene(np.empty(0, GROUP), sites, np.empty(0, complex))
    nothing = as_surveyed(scene, sites.structures)
    for name in names:
        ACTIONS[name].run(scene, nothing)
    fallback(scene, nothing)
