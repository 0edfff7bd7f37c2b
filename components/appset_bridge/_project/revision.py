"""A project's files as they were at a Git revision. The working tree is left alone."""

from __future__ import annotations

import errno
import os
from dataclasses import dataclass
from pathlib import Path

from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._sources.files import Disk, wildcard
from appset_bridge._sources.git import git, repository_root


@dataclass(frozen=True)
class Revision:
    """The files at one commit.

    Those that Git ignores or that lie outside the repository are read from the disk.
    """

    root: Path
    commit: str
    differing: frozenset[Path]  # between the revision and the disk
    absent: frozenset[Path]  # on the disk, but not in the revision
    lenient: bool = False  # read those from the disk too: a state is seldom tracked

    @classmethod
    def at(cls, directory: Path, reference: str) -> Revision:
        at = Location(f"--base {reference}")
        root = repository_root(directory)
        if root is None:
            cause = "the project is not in a Git repository, or git is not installed"
            raise BadInput(Problem("base", at, cause, "run it in a checkout, or use --live"))
        found = git(root, "rev-parse", "--verify", "--end-of-options", f"{reference}^{{commit}}")
        if found is None:
            fix = "check the name; in CI, fetch it first (actions/checkout needs fetch-depth: 0)"
            raise BadInput(Problem("base", at, "Git knows no such revision", fix))
        commit = found.decode().strip()

        def paths(*arguments: str) -> frozenset[Path]:
            listing = git(root, *arguments, offline=False)
            if listing is None:
                raise BadInput(
                    Problem("base", at, f"git {arguments[0]} failed", "run `git status`")
                )
            return frozenset(root / os.fsdecode(name) for name in listing.split(b"\0") if name)

        tracked = paths("ls-tree", "-rz", "--name-only", commit)
        differing = paths("diff-index", "-z", "--name-only", "--no-renames", commit, "--")
        differing |= paths("ls-files", "-z", "--others", "--exclude-standard")
        return cls(root, commit, differing & tracked, differing - tracked)

    def read(self, path: Path) -> bytes:
        for place in (path.parent.resolve() / path.name, path.resolve()):
            if place in self.absent and not self.lenient:
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
            if place in self.differing:
                return self._stored(place)
        return Disk().read(path)

    def _stored(self, path: Path) -> bytes:
        name = path.relative_to(self.root).as_posix()
        content = git(self.root, "cat-file", "--filters", f"{self.commit}:{name}", offline=False)
        if content is None:
            raise OSError(errno.EIO, "git cannot read it")
        entry = git(self.root, "--literal-pathspecs", "ls-tree", self.commit, "--", name) or b""
        is_link = entry.startswith(b"120000")
        return self.read(path.parent / os.fsdecode(content)) if is_link else content

    def glob(self, directory: Path, pattern: str) -> list[Path]:
        now = Disk().glob(directory, pattern)
        then = {path for path in now if path.parent.resolve() / path.name not in self.absent}
        wanted = wildcard(os.path.normpath(directory.resolve() / pattern))
        for path in self.differing:
            if not path.exists() and wanted.fullmatch(str(path)):
                then.add(directory / os.path.relpath(path, directory.resolve()))
        return sorted(then) or (now if self.lenient else [])
