"""Put outputs in place only once they are whole, and never over an input."""

import glob
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from agentgen.errors import InputError, RunError

PathLike = str | os.PathLike[str]


def check_output(
    path: PathLike,
    *,
    overwrite: bool,
    inputs: Iterable[PathLike | None] = (),
    companions: Sequence[Path] = (),
) -> None:
    """Refuse, before any work is done, an output that could not be put in place.

    `companions` are the other files that belong to the output, and that writing it replaces or removes.
    """
    path = Path(path)
    sources = [Path(source) for source in inputs if source and os.path.exists(source)]
    try:
        existing = [target for target in (path, *companions) if target.exists()]
        for target in existing:
            if any(target.samefile(source) for source in sources):
                raise InputError(f"{target} is an input, which is never replaced. Choose another output.")
            if not target.is_file():
                raise InputError(f"{target} is not a file. Give the output a file name.")
        if existing and not overwrite:
            raise InputError(f"{existing[0]} exists. Pass --overwrite to replace it, or choose another name.")
        if protected := [target for target in existing if not os.access(target, os.W_OK)]:
            raise InputError(f"{protected[0]} is read-only.")
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def staged(
    path: PathLike,
    *,
    overwrite: bool,
    inputs: Iterable[PathLike | None] = (),
    companions: Sequence[Path] = (),
) -> Iterator[Path]:
    """Yield a path to write to. If all goes well, that file and any written beside it take their places."""
    path, inputs = Path(path), list(inputs)
    check_output(path, overwrite=overwrite, inputs=inputs, companions=companions)
    try:
        with tempfile.TemporaryDirectory(prefix=_prefix(path), dir=path.parent) as folder:
            new, old = Path(folder, "new"), Path(folder, "old")
            new.mkdir()
            old.mkdir()
            yield new / path.name
            files = sorted(new.iterdir(), key=lambda file: file.name == path.name)  # The main file goes last.
            for file in files:
                with file.open("rb+") as written:
                    os.fsync(written.fileno())
            others = [*companions, *(path.with_name(file.name) for file in files[:-1])]
            check_output(path, overwrite=overwrite, inputs=inputs, companions=others)  # Time has passed.
            # A lone file is replaced in one step. A set is cleared first, so that old and new never mix.
            replaced = [path, *others] if others else []
            _move_all(
                [(file, old / file.name) for file in dict.fromkeys(replaced) if file.exists()]
                + [(file, path.with_name(file.name)) for file in files]
            )
    except OSError as error:
        raise RunError(f"Cannot write {path}: {error.strerror or error}. Nothing was changed.") from error


def _prefix(path: Path) -> str:
    return f".{path.name[:100]}.writing-"


def remove_unfinished(path: Path) -> None:
    """Remove what killed runs left of this output, unless it holds files of an earlier one."""
    for folder in path.parent.glob(f"{glob.escape(_prefix(path))}*"):
        if not any(folder.glob("old/*")):
            shutil.rmtree(folder, ignore_errors=True)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make all the moves or, if one fails or is interrupted, none."""
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            if source.exists():
                done.append((source, target))
                source.replace(target)
    except BaseException:
        for source, target in reversed(done if len(moves) > 1 else []):
            if not source.exists():
                target.replace(source)
        raise
