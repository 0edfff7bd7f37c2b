"""The projects, clusters and repository logins that decide what Argo CD may sync."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Literal

from appset_bridge._applications.application import is_unknown
from appset_bridge._core.marks import Manifest, Value, first_unknown, masked
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._guard.checks.needs import Destination
from appset_bridge._guard.checks.project_rules import ClusterLimits, ProjectRules
from appset_bridge._guard.checks.repositories import logins_in
from appset_bridge._plan.deployed import is_cluster


class HubRules:
    def __init__(self, bundle: Bundle, hub: Mapping[ObjectKey, Manifest] | None) -> None:
        """``hub`` holds the hub's objects after the change, or None to use only the fleet's."""
        self._bundle = bundle
        self._hub = hub
        self._own = {item.key: item.manifest for item in bundle.others}
        self._objects = self._own if hub is None else hub
        self._projects: dict[str, ProjectRules | None] = {}
        self.logins = logins_in(self._objects)

    @cached_property
    def clusters(self) -> dict[Destination, ClusterLimits]:
        data: Iterable[Mapping[str, Value]]
        if self._hub is None:
            data = (
                {"name": each.name, "server": each.server, "project": each.scope["project"]}
                | dict(each.data)
                for each in self._bundle.clusters.values()
            )
        else:
            data = (each["stringData"] for each in self._hub.values() if is_cluster(each))
        clusters = list(map(_limits, data))
        by_server = {Destination(c.server, ""): c for c in clusters if not is_unknown(c.server)}
        return by_server | {Destination("", each.name): each for each in clusters}

    @cached_property
    def has_limited_clusters(self) -> bool:
        return any(cluster.namespaces for cluster in self.clusters.values())

    def project(self, name: str) -> ProjectRules | None:
        """The rules of an AppProject, or None if it is absent or has unknown values."""
        if name not in self._projects:
            manifest = self._objects.get(ObjectKey.of("AppProject", name))
            self._projects[name] = None
            if manifest and first_unknown(manifest.get("spec")) is None:
                logins, clusters = self.logins.values(), self.clusters.values()
                self._projects[name] = ProjectRules(
                    masked(manifest.get("spec") or {}),
                    [each.url for each in logins if each.project == name and not each.is_template],
                    {each.server: each for each in clusters if each.project == name},
                )
        return self._projects[name]

    def severity(self, project: str) -> Literal["error", "warning"]:
        """Whether a refusal by this project is an error or only a warning.

        A project that the fleet does not own may still change, and one with labels may inherit
        permissions from a global project.
        """
        own = self._own.get(ObjectKey.of("AppProject", project))
        is_certain = own and not own["metadata"].get("labels") and not self._bundle.undecided_parts
        return "error" if is_certain else "warning"


def _limits(data: Mapping[str, Value]) -> ClusterLimits:
    keys = ("name", "server", "namespaces", "clusterResources", "project")
    name, server, namespaces, resources, project = (masked(data.get(key, "")) for key in keys)
    listed = tuple(filter(None, map(str.strip, namespaces.split(","))))
    return ClusterLimits(name, server.rstrip("/"), listed, resources == "true", project)
