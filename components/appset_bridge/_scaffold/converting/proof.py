"""Prove by prediction that some add-ons give the Applications of a set."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.problems import BadInput, Location, Problems, dotted, listed
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.addons.context import BuildContext
from appset_bridge._fleet.addons.values import ValuesFiles
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._plan.prediction import HubSnapshot
from appset_bridge._project.project import Project
from appset_bridge._scaffold.converting.equivalence import (
    Meanings,
    Unreadable,
    differences,
    server_of,
)
from appset_bridge._scaffold.converting.symbols import CannotConvert
from appset_bridge._sources.files import Disk

_REPAIR = "repair the set or the cluster first, so that there is a working Application to keep"


@dataclass(frozen=True)
class _DiskWithCopies:
    """The disk as it will be once some files are copied."""

    originals: Mapping[Path, Path]

    def read(self, path: Path) -> bytes:
        return Disk().read(self.originals.get(path, path))

    def glob(self, directory: Path, pattern: str) -> list[Path]:
        return Disk().glob(directory, pattern)


@dataclass(frozen=True)
class Candidate:
    addons: dict[str, Value]
    folder: str  # of the file that will hold them
    copies: Mapping[str, Path]  # values files that come with them, by their path in the project


@dataclass(frozen=True)
class Proof:
    """Compares a set with its add-ons. Each method raises ``CannotConvert`` at a difference."""

    project: Project
    bundle: Bundle
    defaults: Fragment | None
    meanings: Meanings

    def on_the_fleet(
        self, candidate: Candidate, old: Mapping[str, Manifest], servers: Mapping[str, str]
    ) -> None:
        known = {cluster.server for cluster in self.bundle.clusters.values()}
        for name, application in old.items():
            if (server := server_of(application, servers)) not in known:
                cause = f"its Application {name} goes to {server}, which is no cluster of the fleet"
                raise CannotConvert(cause, "add that cluster under clusters:, or discover: it")
        try:
            wanted = self._meanings(old, servers)
        except Unreadable as error:
            raise CannotConvert(f"the set does not work as it is: {error}", _REPAIR) from None
        new = self._applications(candidate, self.bundle.clusters.values())
        self._compare(wanted, self._meanings(new, servers))

    def on_samples(
        self, candidate: Candidate, manifest: Manifest, samples: Sequence[FleetCluster]
    ) -> int:
        """Compare on sample clusters, except where the set fails, and count the Applications."""
        wanted: dict[str, dict[str, Manifest]] = {}
        servers = {sample.name: str(sample.server) for sample in samples}
        for sample in samples:
            outcome = HubSnapshot([_secret_of(sample)], (), None, None).run(manifest)
            if outcome.errors or outcome.not_predicted:
                continue
            made = {name: app.manifest for name, app in outcome.apps.items()}
            own = {
                name: app for name, app in made.items() if server_of(app, servers) == sample.server
            }
            try:
                wanted[sample.name] = self._meanings(own, servers)
            except Unreadable:
                continue
        for sample in samples:
            try:
                if sample.name in wanted:
                    new = self._applications(candidate, [sample])
                    self._compare(wanted[sample.name], self._meanings(new, servers))
            except CannotConvert as error:
                labels = listed(
                    f"{key}={text}" for key, text in sample.fragment.data["labels"].items()
                )
                cause = f"on a sample cluster with the labels {labels or '(none)'}, {error.cause}"
                raise CannotConvert(cause, error.fix) from None
        return sum(map(len, wanted.values()))

    def _meanings(
        self, applications: Mapping[str, Manifest], servers: Mapping[str, str]
    ) -> dict[str, Manifest]:
        found = {}
        for name, application in applications.items():
            try:
                found[name] = self.meanings.of(application, servers)
            except Unreadable as error:
                raise Unreadable(f"in Application {name}, {error}") from None
        return found

    def _compare(self, old: Mapping[str, Manifest], new: Mapping[str, Manifest]) -> None:
        fix = "check whether the fleet's defaults or a cluster's settings cause it" * bool(
            self.defaults or any(c.preserve is not None for c in self.bundle.clusters.values())
        )
        if lost := sorted(old.keys() - new.keys()):
            raise CannotConvert(f"an add-on would not give Application {listed(lost)}", fix)
        if gained := sorted(new.keys() - old.keys()):
            raise CannotConvert(f"an add-on would also give Application {listed(gained)}", fix)
        for name in old:
            if paths := list(map(dotted, differences(old[name], new[name]))):
                raise CannotConvert(f"Application {name} would differ in {listed(paths, 5)}", fix)

    def _applications(
        self, candidate: Candidate, clusters: Iterable[FleetCluster]
    ) -> dict[str, Manifest]:
        originals = {self.project.directory / to: file for to, file in candidate.copies.items()}
        project = replace(self.project, files=_DiskWithCopies(originals), notes=[])
        problems, by_name = Problems(), {cluster.name: cluster for cluster in clusters}
        context = BuildContext(
            fleet=self.bundle.name,
            # Whether a plain file travels or stays in Git, Helm gets the same values.
            settings=self.bundle.settings.model_copy(update={"values_repo": None}),
            defaults=self.defaults,
            clusters=by_name,
            scope=self.bundle.scope,
            inputs=project,
            files=ValuesFiles(project),
            problems=problems,
            undecided_parts=[],
        )
        found: dict[str, Manifest] = {}
        try:
            for name, data in candidate.addons.items():
                at = Location("the add-on", path=(name,))
                addon = Addon(name, Fragment(data, at, candidate.folder), context)
                for cluster in addon.selection:
                    addon.add(by_name[cluster])
                for release in addon.releases.values():
                    found[release.name] = release.entry.application(self.bundle.namespace)
        except BadInput as error:
            problems.extend(error.problems)
        for problem in problems.errors[:1]:
            on = f" on cluster {listed(problem.clusters)}" if problem.clusters else ""
            where = dotted(problem.at.path[1:]) or "as a whole"
            raise CannotConvert(
                f"the add-on would fail{on}, at {where}: {problem.cause}", problem.fix
            )
        return found


def _secret_of(cluster: FleetCluster) -> Manifest:
    return {
        "metadata": {"labels": cluster.labels, "annotations": cluster.annotations},
        "stringData": {"name": cluster.name, "server": cluster.server},
    }
