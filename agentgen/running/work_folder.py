"""The folder beside an output in which a run keeps its data, and from which a broken run resumes."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agentgen.errors import InputError, RunError
from agentgen.running.outcome import FINISHED_PREFIX
from agentgen.spool import SPOOL_PREFIX
from agentgen.writing.staging import remove_unfinished


@contextmanager
def work_folder_for(output: Path) -> Iterator[Path]:
    """Yield the folder, and remove it afterwards unless a failed run leaves finished partitions in it."""
    import filelock

    folder = output.with_name(f".{output.name}.agentgen")
    folder.mkdir(mode=0o700, exist_ok=True)
    lock = filelock.FileLock(folder / "lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"Another run is writing {output}. Wait for it, or choose another output.") from None
    has_succeeded = False
    try:
        _remove_spools(folder)  # those of a killed run
        remove_unfinished(output)
        yield folder
        has_succeeded = True
    except OSError as error:
        raise RunError(
            f"Cannot work in {folder}: {error.strerror or error}. No output was changed."
        ) from error
    finally:
        _remove_spools(folder)
        lock.release()
        if has_succeeded or not any(folder.glob(f"{FINISHED_PREFIX}*/[0-9]*")):
            shutil.rmtree(folder, ignore_errors=True)


def _remove_spools(folder: Path) -> None:
    for spool in folder.glob(f"{SPOOL_PREFIX}*"):
        shutil.rmtree(spool, ignore_errors=True)
