"""Write a set of new files, all or none of them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from appset_bridge._core.problems import BadInput, Location, Problem


def check_absent(directory: Path, names: Iterable[str]) -> None:
    taken = [directory / name for name in names if os.path.lexists(directory / name)]
    cause, fix = (
        "this exists, and nothing is overwritten",
        "move it away, or name another directory",
    )
    if taken:
        raise BadInput(*(Problem("exists", Location(str(path)), cause, fix) for path in taken))


@contextmanager
def creating(directory: Path, files: Mapping[str, str]) -> Iterator[None]:
    """Write the files, and remove them again if that or the block fails."""
    check_absent(directory, files)
    made: list[Path] = []
    try:
        for name, text in files.items():
            _create(directory / name, text, made)
        yield
    except BaseException:
        for path in reversed(made):
            with suppress(OSError):
                path.rmdir() if path.is_dir() else path.unlink()
        raise


def _create(path: Path, text: str, made: list[Path]) -> None:
    try:
        for parent in reversed(path.parents):
            if not parent.is_dir():
                parent.mkdir()
                made.append(parent)
        with path.open("x", encoding="utf-8", newline="\n") as file:
            made.append(path)
            file.write(text)
    except OSError as error:
        at = Location(str(error.filename or path))
        cause = f"this cannot be created: {error.strerror}"
        raise BadInput(Problem("unwritable", at, cause, "name another directory")) from None
