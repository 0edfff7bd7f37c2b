"""Fetch charts and render them with the real Helm, as Argo CD's repo server would."""

from __future__ import annotations

import posixpath
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from appset_bridge._core.problems import BadInput
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._report.releases import Chart, Job
from appset_bridge._report.rendered import Objects, objects_in
from appset_bridge._sources.git import SECONDS, git_environment
from appset_bridge._sources.git_checkout import local_checkouts

if TYPE_CHECKING:
    from appset_bridge._engine.world import Checkout
    from appset_bridge._plan.prediction import Git

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_SETTINGS = {"HELM_DEBUG": "", "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}


class NotRendered(Exception):
    """Its text is for a person."""


def _run(*command: str | Path, given: str = "") -> str:
    try:
        done = subprocess.run(
            command,
            input=given.encode(errors="replace"),
            capture_output=True,
            env=git_environment() | _SETTINGS,
            timeout=SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise NotRendered(f"{command[0]} did not finish in {SECONDS} seconds") from None
    except (OSError, ValueError):
        raise NotRendered(f"{command[0]} cannot be run") from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        said = (line for line in lines if line.strip() and "--debug" not in line)
        raise NotRendered(" ".join(" ".join(said).split()).removeprefix("Error: "))
    return done.stdout.decode(errors="replace")


class Helm:
    """``fetch`` each job's charts, one at a time; then ``render`` may run on several threads."""

    def __init__(self, directory: Path, old_git: Git, new_git: Git) -> None:
        self._directory = directory
        self._git = old_git, new_git
        self._places: dict[Chart, Path | NotRendered] = {}
        self._clones: dict[tuple[str, str], Checkout] = {}

    def fetch(self, job: Job) -> None:
        files = (_anchored(job.chart, file) for file in job.files)
        for chart in (job.chart, *(file for file in files if isinstance(file, Chart))):
            if chart not in self._places:
                try:
                    is_chart = chart is job.chart
                    self._places[chart] = self._chart(chart) if is_chart else self._file(chart)
                except NotRendered as error:
                    what = f"{chart.name or chart.path or 'the chart'} {chart.version}".strip()
                    self._places[chart] = NotRendered(f"{what} cannot be fetched: {error}")

    def render(self, job: Job) -> Objects | NotRendered:
        try:
            chart = self._place(job.chart)
            files = [self._values_file(job, file) for file in job.files]
            if not job.optional_files and not all(path.is_file() for path in files):
                raise NotRendered("one of its valueFiles is missing")
            text = _run(
                *("helm", "template", "--skip-tests", f"--namespace={job.namespace}", *job.flags),
                *(f"--values={path}" for path in files if path.is_file()),
                *("--values=-", "--", job.release, chart),
                given=job.values,
            )
            return objects_in(text, job.namespace)
        except NotRendered as error:
            return NotRendered(str(error).replace(str(self._directory), "…"))
        except BadInput as error:
            return NotRendered(f"Helm's output cannot be read: {error.problems[0].cause}")

    def _place(self, chart: Chart) -> Path:
        if isinstance(place := self._places[chart], NotRendered):
            raise NotRendered(str(place))
        return place

    def _values_file(self, job: Job, file: Chart | str) -> Path:
        if isinstance(file := _anchored(job.chart, file), Chart):
            return self._place(file)
        return self._place(job.chart) / _inside(file)

    def _folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._directory))

    def _chart(self, chart: Chart) -> Path:
        if chart.in_git:
            return self._from_git(chart)
        folder = self._folder()
        flags = [f"--version={chart.version}", "--untar", f"--untardir={folder}"]
        if "://" in chart.repo and not chart.repo.startswith("oci://"):
            _run("helm", "pull", *flags, f"--repo={chart.repo}", "--", chart.name or "")
        else:
            address = f"oci://{chart.repo.removeprefix('oci://')}/{chart.name or ''}".rstrip("/")
            flags += ["--plain-http"] if urlsplit(address).hostname in _LOOPBACK else []
            _run("helm", "pull", *flags, "--", address)
        for found in folder.glob("*/Chart.yaml"):
            return found.parent
        raise NotRendered("it is not a Helm chart")

    def _checkout(self, chart: Chart) -> Checkout:
        if checkout := self._git[chart.is_new](chart.repo, chart.version):
            return checkout
        key = chart.repo, chart.version
        if key not in self._clones:
            folder = self._folder()
            git = ("git", "-C", str(folder))
            _run(*git, "init", "--quiet", "--bare")
            _run(*git, "fetch", "--depth=1", "--", chart.repo, chart.version or "HEAD")
            checkout = local_checkouts({chart.repo: folder}, None)(chart.repo, "FETCH_HEAD")
            if checkout is None:
                raise NotRendered("the revision is not a commit")
            self._clones[key] = checkout
        return self._clones[key]

    def _file(self, file: Chart) -> Path:
        folder = self._folder()
        _write(folder, files_under(self._checkout(file), _inside(file.path)))
        return folder / _inside(file.path)

    def _from_git(self, chart: Chart) -> Path:
        checkout, root = self._checkout(chart), self._folder()
        paths = [_inside(chart.path)]
        dependencies: list[str] = []
        for path in paths:  # it grows by the charts that these depend on
            _write(root, files_under(checkout, path))
            if not (root / path / "Chart.yaml").is_file():
                raise NotRendered(f"{path} is not a Helm chart")
            repositories = _dependencies(root / path)
            dependencies += repositories
            local = (each.removeprefix("file://") for each in repositories if each[:7] == "file://")
            paths += {_inside(posixpath.join(path, each)) for each in local} - set(paths)
        place = root / paths[0]
        if dependencies and not (place / "charts").is_dir():
            try:
                _run("helm", "dependency", "build", "--", place)
            except NotRendered:  # it wants the lock's repositories added; update does not
                _run("helm", "dependency", "update", "--", place)
        return place


def _anchored(chart: Chart, file: Chart | str) -> Chart | str:
    """Beside a chart in Git, a values file may lie anywhere in the repository."""
    if isinstance(file, str) and chart.in_git:
        return replace(chart, path=posixpath.join(chart.path, file))
    return file


def _inside(path: str) -> str:
    normal = posixpath.normpath(path.lstrip("/") or ".")
    if normal.split("/")[0] == "..":
        raise NotRendered(f"{path} lies outside the repository")
    return normal


def files_under(checkout: Checkout, path: str) -> dict[str, bytes]:
    """The file at a path, or all those in the directory there."""
    normal = posixpath.normpath(path)
    found = {}
    for name in checkout.files():
        if normal in (".", name) or name.startswith(f"{normal}/"):
            with suppress(OSError, KeyError):  # a submodule, or a link that leads nowhere
                found[name] = checkout.read(name)
    return found


def _write(root: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        target = root / _inside(name)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)


def _dependencies(chart: Path) -> list[str]:
    try:
        [document, *_] = read_yaml((chart / "Chart.yaml").read_text("utf-8"), "Chart.yaml")
        return [str(each.get("repository")) for each in document.data.get("dependencies") or ()]
    except (BadInput, ValueError, AttributeError, TypeError):
        return []  # Helm will say what is wrong with it
