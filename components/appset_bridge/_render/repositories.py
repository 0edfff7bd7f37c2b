"""Fetch charts from Helm repositories and OCI registries, with Helm's own logins."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import listed, suggestion
from appset_bridge._core.repository_urls import OCI_SCHEME, registry_path
from appset_bridge._render import programs
from appset_bridge._render.chart import read_map
from appset_bridge._render.failures import NotRendered, WillNotSync
from appset_bridge._render.programs import Refused

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ANY_VERSION = ">=0.0.0-0"


class _Index(NamedTuple):
    """A repository whose index has been downloaded."""

    alias: str
    flags: tuple[str, ...]  # with which Helm finds it
    file: Path


class Repositories:
    """Downloads charts, fetching each index once and leaving the user's Helm cache alone."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._indexes: dict[str, _Index | NotRendered] = {}

    def pull(self, repo: str, name: str, version: str) -> Path:
        """Download a chart and return its directory.

        Raises ``WillNotSync`` if the repository answers and does not have the chart.
        """
        folder = Path(tempfile.mkdtemp(dir=self._directory))
        pull = ("helm", "pull", f"--version={version}", "--untar", f"--untardir={folder}")
        if "://" in repo and not repo.startswith(OCI_SCHEME):
            self._from_index(pull, self._index(repo.rstrip("/")), name, version)
        else:
            _from_registry(pull, OCI_SCHEME + registry_path(repo, name), version)
        for found in folder.glob("*/Chart.yaml"):
            return found.parent
        raise NotRendered("it is not a Helm chart")

    def build_dependencies(self, chart: Path, dependencies: Iterable[Manifest]) -> None:
        """Download a chart's dependencies as Argo CD does, so that its lock file decides."""
        given = [str(each.get("repository")) for each in dependencies]
        aliases = {url.removeprefix("@").removeprefix("alias:") for url in given}
        urls = {url.rstrip("/") for url in given if url.startswith(("http://", "https://"))}
        urls |= {url for url, entry in self._added.items() if entry["name"] in aliases}
        is_local = any(url.startswith(OCI_SCHEME) and _is_loopback(url) for url in given)
        # Helm wants just these repositories in one file, which holds their logins while it runs.
        with tempfile.TemporaryDirectory(dir=self._directory) as folder:
            entries = [
                self._added.get(url, {"name": f"dependency-{number}", "url": url})
                for number, url in enumerate(sorted(urls))
            ]
            for entry in entries:
                index = self._index(entry["url"].rstrip("/"))
                Path(folder, f"{entry['name']}-index.yaml").symlink_to(index.file)
            Path(folder, "repositories.yaml").write_text(json.dumps({"repositories": entries}))
            try:
                programs.run(
                    *("helm", "dependency", "build", "--skip-refresh"),
                    *(["--plain-http"] if is_local else []),
                    f"--repository-config={folder}/repositories.yaml",
                    *(f"--repository-cache={folder}", "--", chart),
                )
            except Refused as error:
                if "is out of sync with" not in str(error):
                    raise
                cause = f"the lock file of chart {chart.name} does not match its dependencies"
                fix = "run `helm dependency update` there, and commit the lock file"
                raise WillNotSync(cause, fix) from None

    def _from_index(self, pull: tuple[str, ...], index: _Index, name: str, version: str) -> None:
        try:
            programs.run(*pull, *index.flags, "--", f"{index.alias}/{name}")
        except Refused:
            if not (charts := _listing(index, _ANY_VERSION)):
                raise
            if name not in charts:
                fix = suggestion(name, charts, "Its charts")
                raise WillNotSync(f'the repository has no chart "{name}"', fix) from None
            if name in _listing(index, version):
                raise  # the index lists it, so the download failed
            cause = f'the repository has no version "{version}" of chart {name}'
            raise WillNotSync(cause, f"use one that it has: {listed(charts[name], 5)}") from None

    def _index(self, url: str) -> _Index:
        if url not in self._indexes:
            try:
                self._indexes[url] = self._download(url)
            except NotRendered as error:
                self._indexes[url] = error
        if isinstance(index := self._indexes[url], NotRendered):
            raise index
        return index

    def _download(self, url: str) -> _Index:
        cache = Path(tempfile.mkdtemp(dir=self._directory))
        flags: tuple[str, ...] = (f"--repository-cache={cache}",)
        if alias := self._added.get(url, {}).get("name"):
            programs.run("helm", "repo", "update", *flags, "--", alias)
        else:
            alias, flags = "charts", (*flags, f"--repository-config={cache}/repositories.yaml")
            programs.run("helm", "repo", "add", *flags, "--", alias, url)
        file = cache / f"{alias}-index.yaml"
        if not file.is_file():  # an older Helm exits with 0 regardless
            raise NotRendered(f"the index of {url} cannot be downloaded")
        return _Index(alias, flags, file)

    @cached_property
    def _added(self) -> dict[str, Manifest]:
        """What `helm repo add` has stored, by URL. Helm finds a login only by the entry's name."""
        try:
            file = Path(programs.run("helm", "env", "HELM_REPOSITORY_CONFIG").strip())
            entries = read_map(file.read_bytes()).get("repositories")
            return {entry["url"].rstrip("/"): entry for entry in entries or ()}
        except (OSError, LookupError, TypeError):  # there are none
            return {}


def _is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in _LOOPBACK


def _listing(index: _Index, versions: str) -> dict[str, list[str]]:
    """The versions that meet a constraint, by chart, with the newest first."""
    flags = ("--versions", f"--version={versions}", "--output=json", *index.flags)
    found: dict[str, list[str]] = {}
    with suppress(Refused):  # text that is no constraint matches nothing
        for entry in json.loads(programs.run("helm", "search", "repo", *flags)):
            found.setdefault(entry["name"].partition("/")[2], []).append(entry["version"])
    return found


def _from_registry(pull: tuple[str, ...], address: str, version: str) -> None:
    """Pull a chart from an OCI registry.

    A tag counts as missing only if it fails twice, and the registry serves its newest tag in
    between.
    """
    flags = ["--plain-http"] if _is_loopback(address) else []
    try:
        programs.run(*pull, *flags, "--", address)
    except Refused:
        newest = ("helm", "show", "chart", f"--version={_ANY_VERSION}", *flags, "--", address)
        if not programs.succeeds(*newest):
            raise
        if not programs.succeeds(*pull, *flags, "--", address):
            cause = f'the registry has no version "{version}" of {address}'
            fix = f"use one that it has: `helm show chart {address}` prints the newest"
            raise WillNotSync(cause, fix) from None
