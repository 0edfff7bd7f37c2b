"""Read the files of a Git source from a local checkout, or fetch them if there is none."""

from __future__ import annotations

import posixpath
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from appset_bridge._core.repository_urls import COMMIT
from appset_bridge._engine.run import Rejected
from appset_bridge._engine.template.functions.semver import Version, satisfies
from appset_bridge._fleet.explain import leaves
from appset_bridge._render import programs
from appset_bridge._render.chart import dependencies_in, read_map
from appset_bridge._render.failures import NotRendered, WillNotSync
from appset_bridge._render.jobs import SourceAddress
from appset_bridge._sources.git_checkout import local_checkouts

if TYPE_CHECKING:
    from appset_bridge._engine.world import Checkout
    from appset_bridge._plan.prediction import Git

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")


@dataclass
class Tree:
    """Some files of a repository, by their path in it."""

    files: dict[str, bytes] = field(default_factory=dict)
    is_whole: bool = True  # False: a submodule or a linked directory is left out

    def below(self, path: str) -> dict[str, bytes]:
        """The files in a directory, by their path in that directory."""
        start = "" if path == "." else f"{path}/"
        return {n[len(start) :]: each for n, each in self.files.items() if n.startswith(start)}

    def write(self, root: Path) -> None:
        for name, content in self.files.items():
            target = root / inside(name)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)


def inside(path: str) -> str:
    normal = posixpath.normpath(path.lstrip("/") or ".")
    if normal.split("/")[0] == "..":
        raise WillNotSync(f"{path} lies outside the repository", "correct the path")
    return normal


def tree_of(checkout: Checkout, *paths: str) -> Tree:
    """The files under the paths, plus those that charts and kustomizations there refer to."""
    tree, waiting = Tree(), list(paths)
    for path in waiting:
        for name in checkout.files():
            is_needed = path in (".", name) or name.startswith(f"{path}/")
            if (is_needed or path.startswith(f"{name}/")) and name not in tree.files:
                try:
                    tree.files[name] = checkout.read(name)
                except (OSError, KeyError):
                    tree.is_whole = False
        for reference in _references(tree.below(path)):
            target = posixpath.normpath(posixpath.join(path, reference))
            if target not in waiting and target.split("/")[0] not in ("", ".."):
                waiting.append(target)
    return tree


def _references(files: Mapping[str, bytes]) -> Iterator[str]:
    for name in ("Chart.yaml", "requirements.yaml"):
        for dependency in dependencies_in(read_map(files.get(name, b""))):
            if (repository := str(dependency.get("repository"))).startswith("file://"):
                yield repository.removeprefix("file://")
    # Any text in a kustomization may be a path, and a generator's file may be KEY=PATH.
    for name in KUSTOMIZATIONS:
        for _, leaf in leaves(read_map(files.get(name, b""))):
            if isinstance(leaf, str) and leaf and "\n" not in leaf:
                yield leaf.rpartition("=")[2] or leaf


class Checkouts:
    def __init__(self, directory: Path, old_git: Git, new_git: Git) -> None:
        self._directory = directory
        self._git = old_git, new_git
        self._fetched: dict[tuple[str, str, str], Checkout | NotRendered] = {}

    def of(self, place: SourceAddress) -> Checkout:
        if checkout := self._git[place.is_new](place.repo, place.version):
            return checkout
        key = place.repo, place.version or "HEAD", place.tag_prefix
        if key not in self._fetched:
            try:
                self._fetched[key] = self._fetch(*key)
            except NotRendered as error:
                self._fetched[key] = error
        if isinstance(found := self._fetched[key], NotRendered):
            raise found
        return found

    def _fetch(self, repo: str, revision: str, tag_prefix: str) -> Checkout:
        folder = Path(tempfile.mkdtemp(dir=self._directory))
        git = ("git", "-C", str(folder))
        programs.run(*git, "init", "--quiet", "--bare")
        fetched = "FETCH_HEAD"
        if not programs.succeeds(*git, "fetch", "--depth=1", "--", repo, revision):
            listing = programs.run(*git, "ls-remote", "--", repo)
            names = [line.split()[1] for line in listing.splitlines()]
            if name := _reference(names, revision, tag_prefix):
                programs.run(*git, "fetch", "--depth=1", "--", repo, name)
            else:
                fetched = revision
                if COMMIT.fullmatch(revision):  # only the history can tell
                    programs.run(*git, "fetch", "--", repo, "+refs/*:refs/fetched/*")
        if checkout := local_checkouts({repo: folder}, None)(repo, fetched):
            return checkout
        cause = f'the repository has no branch, tag or commit "{tag_prefix}{revision}"'
        raise WillNotSync(cause, "correct the revision, or push it first")


def _reference(names: list[str], revision: str, tag_prefix: str) -> str | None:
    """The branch or tag of that name, or else the highest tag in that range of versions."""
    for name in (revision, f"refs/heads/{revision}", f"refs/tags/{revision}"):
        if name in names:
            return name
    if re.fullmatch(r"v?[0-9][0-9.]*([-+][\w.+-]*)?|[0-9a-f]+", revision):  # it is no range
        return None
    ranks = {}
    for name in names:
        with suppress(Rejected):
            tag = name.removeprefix(f"refs/tags/{tag_prefix}")
            if satisfies(revision, tag):
                ranks[name] = Version(tag).rank
    return max(ranks, key=ranks.__getitem__, default=None)
