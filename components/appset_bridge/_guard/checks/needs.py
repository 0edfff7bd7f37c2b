"""Group Applications by the project, namespace and sources they use, to check each group once."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from appset_bridge._applications.application import App, sources_of
from appset_bridge._core.marks import Manifest, Value, masked
from appset_bridge._plan.prediction import Outcome

_TOOLS = ("helm", "kustomize", "directory", "plugin")


class NeededSource(NamedTuple):
    """The fields of a source that the checks read. An unknown field holds its placeholder text."""

    url: str
    chart: str
    path: str
    revision: str
    ref: str
    tools: tuple[str, ...]  # those for which it has settings
    release_name: str
    used_refs: tuple[str, ...]  # the other sources that its values files are in

    @classmethod
    def of(cls, source: Manifest) -> NeededSource:
        helm = source.get("helm") or {}
        listed = helm.get("valueFiles")
        files = map(_text, listed if isinstance(listed, list) else ())
        fields = ("repoURL", "chart", "path", "targetRevision", "ref")
        url, chart, path, revision, ref = (_text(source.get(key)) for key in fields)
        tools = tuple(tool for tool in _TOOLS if source.get(tool) is not None)
        refs = {file[1:].partition("/")[0] for file in files if file.startswith("$")}
        release = _text(helm.get("releaseName"))
        return cls(url, chart, path, revision, ref, tools, release, tuple(sorted(refs)))


class Needs(NamedTuple):
    """The project, namespace and sources that an Application asks Argo CD to use."""

    project: str
    namespace: str
    sources: tuple[NeededSource, ...]
    creates_namespace: bool

    @classmethod
    def of(cls, application: Manifest) -> Needs:
        spec = application["spec"]
        options = masked((spec.get("syncPolicy") or {}).get("syncOptions") or [])
        return cls(
            _text(spec.get("project")),
            _text((spec.get("destination") or {}).get("namespace")),
            tuple(map(NeededSource.of, sources_of(application))),
            "CreateNamespace=true" in options,
        )


class Destination(NamedTuple):
    """An Application's destination cluster, given by either its server or its name."""

    server: str
    name: str


@dataclass(frozen=True, slots=True)
class ApplicationGroup:
    """Applications of one set that differ only in their cluster, as far as the checks can see."""

    set_name: str
    needs: Needs
    apps: list[App] = field(default_factory=list)

    def destinations(self) -> Iterator[tuple[str, Destination]]:
        """Each Application's name with its destination."""
        for app in self.apps:
            yield app.name, destination_of(app)


def destination_of(app: App) -> Destination:
    if entry := app.entry:
        return Destination(*(("", entry.cluster) if entry.by_name else (_text(entry.server), "")))
    given = app.manifest["spec"].get("destination") or {}
    return Destination(_text(given.get("server")).rstrip("/"), _text(given.get("name")))


def grouped(outcomes: Mapping[str, Outcome]) -> list[ApplicationGroup]:
    return [group for name, each in outcomes.items() for group in _groups(name, each.apps.values())]


def _groups(set_name: str, apps: Iterable[App]) -> Iterable[ApplicationGroup]:
    groups: dict[Needs, ApplicationGroup] = {}
    known: dict[Hashable, ApplicationGroup] = {}
    for app in apps:
        key: Hashable = app.name
        if entry := app.entry:  # entries share what no cluster changes, so one manifest serves many
            shared = (id(entry.source), id(entry.settings), *map(id, entry.further_sources))
            key = (shared, entry.project, entry.namespace, entry.values_repo)
        if key not in known:
            needs = Needs.of(app.manifest)
            known[key] = groups.setdefault(needs, ApplicationGroup(set_name, needs))
        known[key].apps.append(app)
    return groups.values()


def _text(value: Value) -> str:
    return value if type(value) is str else "" if value is None else str(masked(value))
