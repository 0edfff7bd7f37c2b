"""Repositories on this machine, for Git generators. Nothing is fetched and nothing is changed."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._core.repository_urls import host_and_path
from appset_bridge._sources.git import git, repository_root

if TYPE_CHECKING:
    from appset_bridge._engine.world import Checkout

_FILES_A_READ = 200
_SUBMODULE = b"160000"


def local_checkouts(
    mapping: Mapping[str, Path],
    default: Path | None,
    *,
    working_tree: bool = False,
    head: str | None = None,
    target: str | None = None,
) -> Callable[[str, str], Checkout | None]:
    """A function that finds the local checkout for a repository's URL and a revision.

    A URL is found in ``mapping``, as a ``file://`` URL, or as a remote of the repository around
    ``default``.

    In that last repository, the revisions that a change would be merged into are read from the
    ``working_tree``, or from the revision ``head``. They are HEAD, the default branch, the current
    branch, and the branch ``target``, which may be spelt ``origin/name``.
    """
    for directory in mapping.values():
        if not directory.is_dir():
            fix = "name the directory of a clone: --repo URL=DIR"
            cause = f"there is no directory {directory}"
            raise BadInput(Problem("usage", Location("--repo"), cause, fix))
    named = {host_and_path(url): directory.resolve() for url, directory in mapping.items()}

    @cache
    def surrounding() -> Path | None:
        return repository_root(default) if default else None

    @cache
    def directory_of(url: str) -> Path | None:
        if host_and_path(url) in named:
            return named[host_and_path(url)]
        if url.startswith("file://"):
            directory = Path(unquote(url.removeprefix("file://"))).resolve()
            return directory if _is_repository(directory) else None
        root = surrounding()
        remotes = _lines(root, "config", "--get-regexp", r"^remote\..*\.url$") if root else []
        return (
            root
            if host_and_path(url) in (host_and_path(r.partition(" ")[2]) for r in remotes)
            else None
        )

    @cache
    def checkout(url: str, revision: str) -> Checkout | None:
        directory, revision = directory_of(url), revision or "HEAD"
        if directory is None:
            return None
        if not _is_repository(directory):
            return _Folder(directory, _everything_in(directory))
        is_redirected = (working_tree or head) and directory == surrounding()
        if is_redirected and revision.removeprefix("refs/heads/") in _landings(directory, target):
            if not head:
                return _working_tree(directory)
            revision = head
        return _commit(directory, revision)

    return checkout


def _lines(directory: Path, *arguments: str) -> list[str]:
    return os.fsdecode(git(directory, *arguments) or b"").splitlines()


def _is_repository(directory: Path) -> bool:
    is_bare = (directory / "HEAD").is_file() and (directory / "objects").is_dir()
    return is_bare or (directory / ".git").exists()


def _landings(root: Path, target: str | None) -> set[str]:
    defaults = _lines(root, "for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD")
    names = {"HEAD", *(defaults or ("main", "master")), *_lines(root, "branch", "--show-current")}
    if target:
        remotes = (f"{remote}/" for remote in _lines(root, "remote"))
        names |= {target, *(target.removeprefix(remote) for remote in remotes)}
    return names


def _commit(root: Path, revision: str) -> _Commit | None:
    branch = revision.removeprefix("refs/heads/")
    for name in (revision, *(f"refs/remotes/{r}/{branch}" for r in _lines(root, "remote"))):
        if found := _lines(root, "rev-parse", "--verify", "--end-of-options", name + "^{commit}"):
            listing = git(root, "ls-tree", "-rz", "--full-tree", found[0])
            return None if listing is None else _Commit(root, found[0], listing)
    return None


def _working_tree(root: Path) -> _Folder | None:
    """The files of the working tree that a commit of every change would hold."""
    listing = git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if listing is None:
        return None
    names = {os.fsdecode(name).rstrip("/") for name in listing.split(b"\0") if name}
    return _Folder(root, [name for name in names if os.path.lexists(root / name)])


def _everything_in(root: Path) -> list[str]:
    return [path.relative_to(root).as_posix() for path in root.rglob("*") if not path.is_dir()]


def _directories(files: Iterable[str], submodules: Iterable[str]) -> list[str]:
    found = set(submodules)
    for path in files:
        while (path := path.rpartition("/")[0]) and path not in found:
            found.add(path)
    return sorted(found)


class _Folder:
    def __init__(self, root: Path, files: Iterable[str]) -> None:
        self._root = root
        self._files = sorted(files)

    def files(self) -> Sequence[str]:
        return self._files

    def directories(self) -> Sequence[str]:
        return self._directories

    @cached_property
    def _directories(self) -> list[str]:
        paths = ((name, self._root / name) for name in self._files)
        submodules = (name for name, path in paths if path.is_dir() and not path.is_symlink())
        return _directories(self._files, submodules)

    def read(self, path: str) -> bytes:
        place = Path(os.path.realpath(self._root / path))
        if not place.is_relative_to(self._root) or not place.is_file():
            raise OSError(f"{path} is not a file in the repository")
        return place.read_bytes()


class _Commit:
    def __init__(self, root: Path, commit: str, listing: bytes) -> None:
        self._root = root
        self._commit = commit
        entries = [entry.partition(b"\t") for entry in listing.split(b"\0") if entry]
        self._files = sorted(os.fsdecode(name) for _, _, name in entries)
        self._submodules = [os.fsdecode(n) for mode, _, n in entries if mode.startswith(_SUBMODULE)]
        self._contents: dict[str, bytes | None] = dict.fromkeys(self._submodules)

    def files(self) -> Sequence[str]:
        return self._files

    def directories(self) -> Sequence[str]:
        return _directories(self._files, self._submodules)

    def read(self, path: str) -> bytes:
        if path not in self._contents:
            # A generator that wants one file is about to want its like.
            suffix = path.rpartition(".")[2]
            alike = (name for name in self._files if name > path and name.endswith(suffix))
            self._load([path, *islice(alike, _FILES_A_READ)])
        if path not in self._contents:
            self._load([path])
        content = self._contents[path]  # a KeyError: a partial clone lacks it
        if content is None:
            raise OSError(f"{path} is not a file in the repository")
        return content

    def _load(self, paths: list[str]) -> None:
        paths = [path for path in paths if "\n" not in path]
        asked = os.fsencode("".join(f"{self._commit}:{path}\n" for path in paths))
        reply = git(self._root, "cat-file", "--batch", "--follow-symlinks", given=asked)
        answers = io.BytesIO(reply or b"")
        for path in paths:
            *_, kind, size = b"", b"", *answers.readline().split()
            if size.isdigit():
                content = answers.read(int(size) + 1)[:-1]
                self._contents[path] = content if kind == b"blob" else None
