"""How long jobs say where they are."""

from collections.abc import Callable

COMPILING = "compiling"
"""The stage that is announced, once, when a first run has to compile the kernels."""

Progress = Callable[[str, int, int | None], None]
"""Called with a stage's name, the work done and the total, if known. Raise from it to cancel the job."""


def silent(stage: str, done: int, total: int | None) -> None:
    """Ignore progress."""
