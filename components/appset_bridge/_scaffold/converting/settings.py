"""Express one Application, whose texts hold placeholders, in an add-on's keys."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from appset_bridge._applications.application import sources_of
from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.names import RESOURCES_FINALIZER
from appset_bridge._core.problems import Step, dotted, listed
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._scaffold.converting.symbols import UNSET, CannotConvert, Symbols
from appset_bridge._scaffold.converting.values import LocalFiles, inline_values

_COPIED = ("syncPolicy", "ignoreDifferences", "info", "revisionHistoryLimit")
_FINALIZERS = ("spec", "template", "metadata", "finalizers")


@dataclass(frozen=True)
class Style:
    """A way to write an add-on. The plainest that passes the proof is taken."""

    local_files: bool = False  # values files come from a checkout, and not through Argo CD
    all_typed: bool = False  # every bare fact in helm.values is read as YAML
    raw_sources: bool = False  # every source stays in Argo CD's own fields


def is_only_a_reference(source: Manifest) -> bool:
    return "ref" in source and not (source.get("chart") or source.get("path"))


def main_source(application: Manifest) -> Manifest:
    return next((each for each in sources_of(application) if not is_only_a_reference(each)), {})


@dataclass
class SettingsWriter:
    symbols: Symbols
    style: Style
    files: LocalFiles
    clusters: Sequence[FleetCluster]  # those of the fleet that get the add-on
    fleet_clusters: Sequence[FleetCluster]

    def settings(self, application: Manifest, unset: set[str]) -> dict[str, Value]:
        """The add-on's keys. Those that read an unset parameter go into ``unset`` instead."""
        metadata, spec = application["metadata"], application["spec"]
        destination = spec["destination"]
        finalizers = metadata.get("finalizers", [])
        if others := [name for name in finalizers if name != RESOURCES_FINALIZER]:
            cause = f"an add-on's Applications cannot have the finalizer {listed(others)}"
            raise CannotConvert(cause, path=_FINALIZERS)
        if not main_source(application):
            raise CannotConvert("its template has no source", path=("spec", "template", "spec"))
        source_settings, values = self._sources(application)
        namespace = destination.get("namespace")
        settings = {
            "applicationName": metadata.get("name", ""),
            **source_settings,
            **({"namespace": namespace} if namespace else {"destinationNamespace": False}),
            "destinationByName": "server" not in destination,
            "project": spec["project"],
            **values,
            **{key: metadata[key] for key in ("labels", "annotations") if metadata.get(key)},
            "syncPolicy": {},  # an add-on without one would sync by itself
            **{key: spec[key] for key in _COPIED if key in spec},
            "preserveResourcesOnDeletion": not finalizers,
        }
        written: dict[str, Value] = self.symbols.written(_without_unset(settings, (), unset))
        return written

    def _sources(self, application: Manifest) -> tuple[dict[str, Value], dict[str, Value]]:
        """The keys that say where the manifests are, and those that give Helm its values."""
        sources, main = sources_of(application), main_source(application)
        tool = "helm" if main.get("chart") else None
        tool = tool or next(
            (key for key in ("helm", "kustomize", "directory") if key in main), None
        )
        tool = tool or "directory"  # with no options, Argo CD still chooses the tool by itself
        if self.style.raw_sources or "plugin" in main:
            return {"sources": sources}, {}
        location = {
            "repo": main["repoURL"],
            **({"name": main["chart"]} if main.get("chart") else {"path": main.get("path", ".")}),
            "version": main.get("targetRevision", "HEAD"),
        }
        options = dict(main.get(tool, {}))
        values: dict[str, Value] = {}
        if tool == "helm":
            release = options.pop("releaseName", application["metadata"].get("name", ""))
            values = self._values(options, {each["ref"]: each for each in sources if "ref" in each})
            settings = {"chart": location, "releaseName": release}
            values |= {"helm": options} if options else {}
        else:
            if "version" in options:
                options["kustomizeVersion"] = options.pop("version")
            settings = {tool: location | options}
        further = [each for each in sources if each is not main]
        if "ref" in main:
            further.append({k: main[k] for k in ("repoURL", "targetRevision", "ref") if k in main})
        helms = [options, *(each.get("helm", {}) for each in further)]
        paths = [path for helm in helms for path in helm.get("valueFiles", ())]
        paths += [item.get("path", "") for helm in helms for item in helm.get("fileParameters", ())]
        further = [
            each
            for each in further
            if not is_only_a_reference(each) or any(p.startswith(f"${each['ref']}/") for p in paths)
        ]
        return settings, values | ({"sources": further} if further else {})

    def _values(self, helm: Manifest, references: dict[str, Manifest]) -> dict[str, Value]:
        """The add-on's `values` and `valuesFiles`. What they replace is removed from ``helm``."""
        inline = inline_values(helm, self.symbols, self.clusters, all_typed=self.style.all_typed)
        for key in ("values", "valuesObject"):
            helm.pop(key, None)
        optional = helm.get("ignoreMissingValueFiles", False)
        in_git = [
            self.symbols.tolerant(path, self.clusters) if optional else path
            for path in helm.pop("valueFiles", ())
        ]
        # Argo CD applies its own files first, so only the last ones can move.
        local: list[Value] = []
        while self.style.local_files and in_git:
            items = self.files.taken(
                in_git[-1], references, optional, self.clusters or self.fleet_clusters
            )
            if items is None:
                break
            local = [*items, *local]
            in_git.pop()
        if in_git:
            helm["valueFiles"] = in_git
        else:
            helm.pop("ignoreMissingValueFiles", None)
        return {key: value for key, value in (("valuesFiles", local), ("values", inline)) if value}


def _without_unset(data: Value, path: tuple[Step, ...], unset: set[str]) -> Value:
    if not isinstance(data, dict):
        return data
    kept = {}
    for key, value in data.items():
        if isinstance(value, dict):
            if (inner := _without_unset(value, (*path, key), unset)) or not value:
                kept[key] = inner
        elif _reads_unset(value):
            unset.add(dotted((*path, key)))
        else:
            kept[key] = value
    return kept


def _reads_unset(value: Value) -> bool:
    if isinstance(value, dict | list):
        return any(map(_reads_unset, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and UNSET in value
