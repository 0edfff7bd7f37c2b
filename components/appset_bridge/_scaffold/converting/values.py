"""Convert a Helm source's inline values and values files to `values` and `valuesFiles`."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.problems import BadInput, Layout
from appset_bridge._core.repository_urls import host_and_path
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._expr.values_file import read_values
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._scaffold.converting.symbols import UNSET, CannotConvert, Symbols, is_symbolic
from appset_bridge._sources.git import repository_root
from appset_bridge._sources.git_checkout import local_checkouts

COPIES = "values"  # the folder, beside the add-ons' file, that takes the copied values files
_IN_REFERENCE = re.compile(r"\$([^/]+)/([^$*?\[]+)")  # Argo CD expands variables and globs


def referenced_file(path: str) -> tuple[str, str] | None:
    """The source's `ref` and the path in it, for one plain file such as $values/dns.yaml."""
    found = _IN_REFERENCE.fullmatch(path)
    return (found[1], found[2]) if found else None


def inline_values(
    helm: Manifest, symbols: Symbols, clusters: Sequence[FleetCluster], *, all_typed: bool
) -> Value:
    """A Helm source's inline values as data.

    Argo CD pastes a parameter into the text, and YAML then gives it a type: [a, b] is a list. Such
    a parameter gets `| fromyaml`, unless it is plain text on each of the clusters.
    """
    if "valuesObject" in helm:  # Argo CD then ignores `values`
        return helm["valuesObject"]
    text = helm.get("values", "")
    if symbols.whole(text.strip()):
        return symbols.computed(f"{symbols.code(text.strip())} | fromyaml or {{}}")
    try:
        document = read_values(text, "helm.values")
    except BadInput as error:
        cause = f"its helm.values cannot be read without its cluster: {error.problems[0].cause}"
        raise CannotConvert(cause, "let each fact of the cluster stand for one value") from None

    def typed(value: Value, layout: Layout | None) -> Value:
        children = (layout.children if layout else None) or {}
        if isinstance(value, dict):
            return {key: typed(item, children.get(key)) for key, item in value.items()}
        if isinstance(value, list):
            return [typed(item, children.get(number)) for number, item in enumerate(value)]
        if not is_symbolic(value) or UNSET in value or (layout and layout.style):
            return value
        texts = symbols.texts_on(value, clusters)
        symbol = symbols.whole(value)
        may_be_data = symbol is not None and symbol.code != "cluster.name"
        if all(map(_stays_text, texts)) and not (may_be_data and (all_typed or not texts)):
            return value
        code = symbols.code(value)
        if code.endswith(" | tojson)") and symbol and symbol.kind:  # `info` has its type already
            return symbols.computed(code[1:].removesuffix(" | tojson)"))
        return symbols.computed(f"{code} | fromyaml")

    return typed(document.data, document.at.layout)


def _stays_text(text: str) -> bool:
    try:
        return [document.data for document in read_yaml(text, "")] == [text]
    except BadInput:
        return False


@dataclass(frozen=True)
class Checkouts:
    """The repositories that --repo names, and where an add-on finds their files."""

    directories: Mapping[str, Path]  # by URL
    project: Path
    folder: str  # of the file that will hold the add-ons, from the project's directory
    may_copy: bool
    _files: dict[Path, Sequence[str]] = field(default_factory=dict)

    def files_in(self, directory: Path) -> Sequence[str]:
        if directory not in self._files:
            checkout = local_checkouts({"checkout": directory}, None)("checkout", "HEAD")
            self._files[directory] = checkout.files() if checkout else ()
        return self._files[directory]

    def directory_of(self, url: str) -> Path | None:
        address = host_and_path(url)
        found = (d for named, d in self.directories.items() if host_and_path(named) == address)
        return next((directory.resolve() for directory in found), None)

    def is_outside(self, directory: Path) -> bool:
        """Whether a checkout of the project's own repository would lack this directory."""
        root = repository_root(self.project) or self.project.resolve()
        return not directory.is_relative_to(root) or (
            (directory / ".git").exists() and directory != root
        )


@dataclass
class LocalFiles:
    """Turns values files that Argo CD reads from Git into `valuesFiles`."""

    checkouts: Checkouts
    symbols: Symbols
    copies: dict[str, Path] = field(default_factory=dict)  # by their path in the project
    outside: set[Path] = field(default_factory=set)  # checkouts that are read where they are
    unmatched: set[str] = field(default_factory=set)  # optional paths that name no file
    _taken: dict[tuple[str, str, bool], list[Value] | None] = field(default_factory=dict)

    def taken(
        self,
        path: str,
        references: Mapping[str, Manifest],
        optional: bool,
        on: Sequence[FleetCluster],
    ) -> list[Value] | None:
        """What stands for the file in `valuesFiles`. None if no checkout has its repository."""
        named = referenced_file(path)
        if not named or named[0] not in references:
            return None
        key = (references[named[0]]["repoURL"], named[1], optional)
        if key not in self._taken:
            self._taken[key] = self._items(*key, on)
        return self._taken[key]

    def _items(
        self, url: str, path: str, optional: bool, clusters: Sequence[FleetCluster]
    ) -> list[Value] | None:
        directories = set(map(self.checkouts.directory_of, self.symbols.texts_on(url, clusters)))
        if len(directories) != 1 or (directory := directories.pop()) is None:
            return None
        named = self._files_named_by(path, directory)
        if optional and not named:  # every later plan would warn about it
            self.unmatched.add(path)
            return []
        folder = os.path.relpath(directory, self.checkouts.project / self.checkouts.folder)
        if self.checkouts.is_outside(directory):
            if self.checkouts.may_copy:
                folder = COPIES
                home = posixpath.join(self.checkouts.folder, COPIES)
                self.copies |= {posixpath.join(home, name): directory / name for name in named}
            else:
                self.outside.add(directory)
        # A file that every cluster reads must not go missing in silence.
        paths = self.symbols.texts_on(path, clusters)
        is_shared = all(symbol.kind == "annotations" for symbol in self.symbols.within(path))
        if is_shared and len(paths) == 1 and (directory / paths.pop().lstrip("/")).is_file():
            optional = False
        local = f"{Path(folder).as_posix()}/{path}".removeprefix("./") if folder != "." else ""
        local = local or (f"./{path}" if is_symbolic(path.partition("/")[0]) else path.lstrip("/"))
        return [{"path": local, "optional": True} if optional else local]

    def _files_named_by(self, path: str, directory: Path) -> list[str]:
        """The files that a path could name on any cluster, including one that is added later."""
        pattern = posixpath.normpath(self.symbols.as_glob(path)).lstrip("/")
        return [
            name
            for name in self.checkouts.files_in(directory)
            if fnmatchcase(name, pattern) or fnmatchcase(f"/{name}", pattern)
            if (directory / name).is_file()
            and (directory / name).resolve().is_relative_to(directory)
        ]
