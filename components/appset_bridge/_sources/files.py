"""Local files, behind a protocol so that a Git revision can stand in for the disk."""

import errno
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from appset_bridge._terraform import faults

_ANY_FOLDERS = "**"


class Files(Protocol):
    def read(self, path: Path) -> bytes:
        """A file's bytes. Raises ``OSError`` for anything but a readable file."""

    def glob(self, directory: Path, pattern: str) -> list[Path]:
        """The files and directories that match, by the rules of ``wildcard``."""


def wildcard(pattern: str) -> re.Pattern[str]:
    """Compile a glob in which * matches within one part of a path, and ** any number of folders.

    Both skip hidden names.
    """
    parts = [
        r"(?:[^/.][^/]*/)*"
        if part == _ANY_FOLDERS
        else (r"(?!\.)" if part.startswith("*") else "")
        + "([^/]*)".join(map(re.escape, part.split("*")))
        + "/"
        for part in _parts(pattern.split("/"))
    ]
    return re.compile("".join(parts).removesuffix("/"))


def _parts(written: Sequence[str]) -> Iterator[str]:
    """`**.yaml` means `**/*.yaml`, and a final `**` means `**/*`."""
    for position, part in enumerate(written, 1):
        if part.startswith(_ANY_FOLDERS):
            yield _ANY_FOLDERS
            if part != _ANY_FOLDERS or position == len(written):
                yield "*" + part.lstrip("*")
        else:
            yield part


class Disk:
    def read(self, path: Path) -> bytes:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size > faults.MAX_BYTES:
                raise OSError(errno.EFBIG, os.strerror(errno.EFBIG))
            return file.read() if size else file.read(faults.MAX_BYTES + 1)  # a pipe has no size

    def glob(self, directory: Path, pattern: str) -> list[Path]:
        """Unlike the standard glob, this fails on a directory that it may not list."""
        found = [directory]
        for part in _parts(Path(pattern).parts):
            if part == _ANY_FOLDERS:
                found = [*dict.fromkeys(below for path in found for below in _folders(path))]
            elif "*" in part:
                form = wildcard(part)
                folders = [path for path in found if path.is_dir()]
                found = [p for each in folders for p in each.iterdir() if form.fullmatch(p.name)]
            else:
                found = [path / part for path in found if _is_there(path / part)]
        return sorted(found)


def _folders(path: Path) -> Iterator[Path]:
    """A folder and all those below it. Links are not followed, since they may lead in a circle."""
    if path.is_dir():
        yield path
        for child in path.iterdir():
            if not (child.name.startswith(".") or child.is_symlink()):
                yield from _folders(child)


def _is_there(path: Path) -> bool:
    """Whether a path exists. A broken link counts, so a state behind it is not silently missed."""
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True
