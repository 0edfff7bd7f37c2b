"""Fetch everything that a rendering job needs, and choose its tool as Argo CD does."""

from __future__ import annotations

import json
import posixpath
import shutil
import tempfile
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._core.repository_urls import OCI_SCHEME
from appset_bridge._render.cache import RenderCache
from appset_bridge._render.chart import Chart
from appset_bridge._render.checkouts import (
    KUSTOMIZATIONS,
    Checkouts,
    Tree,
    inside,
    tree_of,
)
from appset_bridge._render.directory import documents_in
from appset_bridge._render.failures import NotRendered, WillNotSync
from appset_bridge._render.helm import Helm, HelmSource, LocalChart
from appset_bridge._render.jobs import Job, SourceAddress, Tool
from appset_bridge._render.kustomize import Kustomize, KustomizeSource
from appset_bridge._render.objects import Objects, keyed
from appset_bridge._render.programs import Refused
from appset_bridge._render.repositories import Repositories
from appset_bridge._render.source_files import source_overrides

if TYPE_CHECKING:
    from appset_bridge._plan.prediction import Git

T = TypeVar("T")


@dataclass(frozen=True)
class DirectorySource:
    files: dict[str, bytes]

    def render(self, job: Job) -> Objects:
        return keyed(documents_in(self.files, json.loads(job.settings)), job.namespace)


Source: TypeAlias = HelmSource | KustomizeSource | DirectorySource


class _NotFetched(NotRendered):
    """A failed fetch whose message already names the source."""


class Sources:
    """Fetches each source once, and remembers failures too. It is not thread-safe."""

    def __init__(self, directory: Path, old_git: Git, new_git: Git) -> None:
        self._directory = directory
        self._checkouts = Checkouts(directory, old_git, new_git)
        self._repositories = Repositories(directory)
        cache = RenderCache()
        self._helm, self._kustomize = Helm(cache), Kustomize(cache, directory)
        self._done: dict[Hashable, Any] = {}
        self._chosen: dict[Hashable, Source] = {}

    def overridden(self, job: Job) -> Job:
        """The job after the `.argocd-source` files in its directory. Raises ``NotRendered``."""
        if job.reader is None:
            return job
        place = job.place
        if place.in_git:
            files: Mapping[str, bytes] = self._once(self._files, place)
        else:
            files = self._once(self._pulled, place).chart.files
        return job.reader.overridden(job, source_overrides(files, job.reader.application_name))

    def of(self, job: Job) -> Source:
        """Fetch a job's source and choose its tool. Raises ``NotRendered``."""
        files = job.files, job.optional_files, job.file_parameters
        key = job.place, job.tool, job.settings, files
        if key not in self._chosen:
            self._chosen[key] = self._choose(job)
        return self._chosen[key]

    def _choose(self, job: Job) -> Source:
        place = job.place
        if not place.in_git:
            return self._helm_source(job, self._once(self._pulled, place))
        path = inside(place.path)
        components = json.loads(job.settings).get("components") or ()
        tree = self._once(self._tree, place, *components)
        files = self._once(self._files, place)
        if not files and not tree.is_whole:
            raise NotRendered(f"{path} lies in a submodule or a linked directory")
        if not files:
            cause = f"the repository has no directory {path} at {place.version or 'HEAD'}"
            raise WillNotSync(cause, "correct the path, or commit the directory")
        found = _tools_for(files)
        tool = job.tool or next(iter(found), Tool.DIRECTORY)
        if tool is Tool.DIRECTORY:
            return DirectorySource(files)
        if tool not in found:
            file = "Chart.yaml" if tool is Tool.HELM else KUSTOMIZATIONS[0]
            fitting = {Tool.HELM: "chart"}.get(found[0], found[0]) if found else Tool.DIRECTORY
            fix = f"correct the path, or deploy it as `{fitting}`, without the {tool} settings"
            raise WillNotSync(f"{path} holds no {file} at {place.version or 'HEAD'}", fix)
        if tool is Tool.KUSTOMIZE:
            return KustomizeSource(self._kustomize, tree, path)
        return self._helm_source(job, self._once(self._built, place))

    def _once(self, fetch: Callable[..., T], place: SourceAddress, *more: str) -> T:
        key = fetch.__name__, place, more
        if key not in self._done:
            try:
                self._done[key] = fetch(place, *more)
            except (WillNotSync, _NotFetched) as error:
                self._done[key] = error
            except NotRendered as error:
                self._done[key] = _NotFetched(f"{place} cannot be fetched: {error}")
        result: T | NotRendered = self._done[key]
        if isinstance(result, NotRendered):
            raise result.with_traceback(None)
        return result

    def _tree(self, place: SourceAddress, *components: str) -> Tree:
        path = inside(place.path)
        beside = (posixpath.normpath(posixpath.join(path, each)) for each in components)
        return tree_of(self._checkouts.of(place), path, *beside)

    def _files(self, place: SourceAddress) -> dict[str, bytes]:
        return self._once(self._tree, place).below(inside(place.path))

    def _written(self, place: SourceAddress) -> Path:
        root = Path(tempfile.mkdtemp(dir=self._directory))
        self._once(self._tree, place).write(root)
        return root / inside(place.path)

    def _pulled(self, place: SourceAddress) -> LocalChart:
        _need_helm()
        return LocalChart(self._repositories.pull(place.repo, place.name or "", place.version))

    def _built(self, place: SourceAddress) -> LocalChart:
        """Write out a chart from Git, and download the dependencies that it does not include."""
        _need_helm()
        if not self._once(self._tree, place).is_whole:
            raise NotRendered("a part of it lies in a submodule or a linked directory")
        directory, chart = self._written(place), Chart(self._once(self._files, place))
        held = {each.name for each in chart.subcharts.values()}
        if any(each.get("name") not in held for each in chart.dependencies):
            try:
                self._repositories.build_dependencies(directory, chart.dependencies)
            except Refused:
                for each in chart.locked or chart.dependencies:
                    self._check_exists(
                        *(str(each.get(k)) for k in ("repository", "name", "version"))
                    )
                raise
        return LocalChart(directory)

    def _check_exists(self, repo: str, name: str, version: str) -> None:
        if repo.startswith(("http://", "https://", OCI_SCHEME)):
            with suppress(Refused):
                self._repositories.pull(repo, name, version)

    def _helm_source(self, job: Job, local: LocalChart) -> HelmSource:
        def path_of(file: SourceAddress | str, optional: bool) -> Path:
            name = file.path if isinstance(file, SourceAddress) else file
            if "://" in name or not set(name).isdisjoint("*?["):
                raise NotRendered(f"its values file {name} is a URL or a glob")
            if isinstance(file, str):
                path, is_whole = local.directory / inside(name), True
            else:
                path = self._once(self._written, file)
                is_whole = self._once(self._tree, file).is_whole
            if path.is_file() or optional:
                return path
            if not (job.exact and is_whole):
                raise NotRendered(f"{name} cannot be found here")
            fix = "correct the path, commit the file, or set ignoreMissingValueFiles"
            raise WillNotSync(f"there is no values file {inside(name)}", fix)

        files = (path_of(file, job.optional_files) for file in job.files)
        parameters = [(name, path_of(file, False)) for name, file in job.file_parameters]
        return HelmSource(self._helm, local, [path for path in files if path.is_file()], parameters)


def _tools_for(files: dict[str, bytes]) -> list[Tool]:
    """The tools that can render a directory. Argo CD takes the first if the source names none."""
    markers = {Tool.KUSTOMIZE: KUSTOMIZATIONS, Tool.HELM: ("Chart.yaml",)}
    return [tool for tool, names in markers.items() if any(name in files for name in names)]


def _need_helm() -> None:
    if shutil.which("helm") is None:
        cause, fix = "there is no helm on PATH", "install Helm, or leave out --manifests"
        raise BadInput(Problem("helm", Location("--manifests"), cause, fix))
