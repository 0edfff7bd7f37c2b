"""What Argo CD would refuse to sync: by a project's rules, a cluster's limits or a bad field."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal

from appset_bridge._core.marks import Manifest, Value, first_unknown, masked, to_json
from appset_bridge._core.names import IN_CLUSTER_SERVER
from appset_bridge._core.problems import Problem, listed
from appset_bridge._core.repository_urls import OCI_SCHEME, host_and_path
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._plan.applications import is_unknown
from appset_bridge._plan.checks.needs import Destination, Group, Needs
from appset_bridge._plan.checks.project_rules import ClusterLimits, ProjectRules, glob_matches
from appset_bridge._plan.checks.repositories import logins_in, near_misses, shown_url
from appset_bridge._plan.checks.source_fields import Fault, field_faults
from appset_bridge._plan.deployed import is_cluster
from appset_bridge._plan.prediction import place_of

_GO_DURATION = re.compile(r"0|(?:[\d.]+(?:ns|us|µs|ms|s|m|h))+")
_EVERY_MINUTE = ["*"] * 5


def refusals(
    bundle: Bundle, groups: Sequence[Group], hub: Mapping[str, Manifest] | None = None
) -> Iterator[Problem]:
    """``hub`` holds the objects after the change. Without it only the fleet's own are known."""
    rules = _HubRules(bundle, hub)
    found: dict[tuple[str, Fault], dict[str, None]] = {}
    for group in groups:
        for name, fault in (*field_faults(group), *rules.faults(group)):
            found.setdefault((group.set_name, fault), {})[name] = None
    external = {item.name for item in bundle.external_sets or ()}
    for (set_name, fault), names in found.items():
        subject = f"Application{'s' * (len(names) > 1)} {listed(sorted(names))}"
        at = place_of(bundle, set_name)
        severity = "warning" if set_name in external else fault.severity  # we do not deploy it
        yield Problem(fault.code, at, f"{subject}: {fault.cause}", fault.fix, severity)
    yield from near_misses(groups, rules.logins, {item.key: item.at for item in bundle.others})


def _limits(data: Mapping[str, Value]) -> ClusterLimits:
    keys = ("name", "server", "namespaces", "clusterResources", "project")
    name, server, namespaces, resources, project = (masked(data.get(key, "")) for key in keys)
    listed_namespaces = tuple(filter(None, map(str.strip, namespaces.split(","))))
    return ClusterLimits(name, server.rstrip("/"), listed_namespaces, resources == "true", project)


class _HubRules:
    def __init__(self, bundle: Bundle, hub: Mapping[str, Manifest] | None) -> None:
        self._bundle = bundle
        self._hub = hub
        self._own = {item.key: item.manifest for item in bundle.others}
        self._objects = self._own if hub is None else hub
        self.logins = logins_in(self._objects)
        self._projects: dict[str, ProjectRules | None] = {}

    @cached_property
    def _clusters(self) -> dict[Destination, ClusterLimits]:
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
    def _has_limited_clusters(self) -> bool:
        return any(cluster.namespaces for cluster in self._clusters.values())

    def _project(self, name: str) -> ProjectRules | None:
        """None if it is not known, in whole or in part."""
        if name not in self._projects:
            manifest = self._objects.get(f"AppProject/{name}")
            self._projects[name] = None
            if manifest and first_unknown(manifest.get("spec")) is None:
                logins, clusters = self.logins.values(), self._clusters.values()
                self._projects[name] = ProjectRules(
                    masked(manifest.get("spec") or {}),
                    [each.url for each in logins if each.project == name and not each.is_template],
                    {each.server: each for each in clusters if each.project == name},
                )
        return self._projects[name]

    def _severity(self, project: str) -> Literal["error", "warning"]:
        """Another's project may yet change, and one with labels may inherit from a global one."""
        own = self._own.get(f"AppProject/{project}")
        is_certain = own and not own["metadata"].get("labels") and not self._bundle.undecided_parts
        return "error" if is_certain else "warning"

    def faults(self, group: Group) -> Iterator[tuple[str, Fault]]:
        needs = group.needs
        project = self._project(needs.project)
        for fault in self._project_faults(project, needs) if project else ():
            yield from ((app.name, fault) for app in group.apps)
        if is_unknown(needs.namespace):
            return
        is_open = project is None or _permits_every_destination(project)
        if is_open and not self._has_limited_clusters:
            return
        for name, destination in group.destinations():
            cluster = self._clusters.get(destination)
            if cluster and cluster.namespaces and needs.namespace not in ("", *cluster.namespaces):
                yield name, _unmanaged_namespace(cluster, needs)
            if project and not is_open:
                if fault := self._destination_fault(project, needs, destination):
                    yield name, fault
                for window in project.windows_of(name, max(destination), needs.namespace):
                    yield from ((name, fault) for fault in _window_faults(window, needs.project))

    def _project_faults(self, project: ProjectRules, needs: Needs) -> Iterator[Fault]:
        name = f"AppProject {needs.project}"
        for url in dict.fromkeys(source.url for source in needs.sources):
            if url and not is_unknown(url) and not project.permits_source(url):
                cause = f'{name} does not permit the repository "{shown_url(url)}"'
                fix = _source_fix(project, url)
                yield Fault("project-source", cause, fix, self._severity(needs.project))
        is_made = needs.creates_namespace and needs.namespace and not is_unknown(needs.namespace)
        if is_made and not project.permits_kind("", "Namespace", needs.namespace, namespaced=False):
            cause = f"{name} permits no Namespace, so the sync fails unless the namespace exists"
            fix = (
                'give the project clusterResourceWhitelist: [{group: "", kind: Namespace}], or '
                "set a syncPolicy without CreateNamespace=true"
            )
            yield Fault("project-namespace", cause, fix, "warning")
        is_closed = project.spec.get("namespaceResourceWhitelist") == []
        if is_closed or {"group": "*", "kind": "*"} in project.spec.get(
            "namespaceResourceBlacklist", ()
        ):
            cause = f"{name} permits no namespaced object at all"
            fix = "correct its namespaceResourceWhitelist and namespaceResourceBlacklist"
            yield Fault("project-kinds", cause, fix, "warning")

    def _destination_fault(
        self, project: ProjectRules, needs: Needs, destination: Destination
    ) -> Fault | None:
        cluster, severity = self._clusters.get(destination), self._severity(needs.project)
        if cluster is None:  # it is not the fleet's, so only one of its name and server is known
            cluster, severity = _guessed(destination, project), "warning"
        if cluster is None or is_unknown(cluster.server):
            return None
        if project.permits_destination(cluster, needs.namespace):
            return None
        cause = f"AppProject {needs.project} does not permit this destination"
        if project.spec.get("permitOnlyProjectScopedClusters") and cluster.project != needs.project:
            cause += ", since it permits only the clusters that name it"
            fix = f"give the cluster project: {needs.project}"
            return Fault("project-destination", cause, fix, severity)
        cause += f', with the namespace "{needs.namespace}"'
        fix = "add the cluster's server or name, with that namespace, to the project's destinations"
        if any(text.startswith("!") for rule in project.destinations for text in rule.values()):
            fix += ", and see that no ! entry denies them"
        return Fault("project-destination", cause, fix, severity)


def _permits_every_destination(project: ProjectRules) -> bool:
    rules = [{key: text for key, text in rule.items() if text} for rule in project.destinations]
    return (
        any(rule.get("namespace") == "*" and len(rule) > 1 for rule in rules)
        and all(text == "*" for rule in rules for text in rule.values())
        and not any(map(project.spec.get, ("permitOnlyProjectScopedClusters", "syncWindows")))
    )


def _guessed(destination: Destination, project: ProjectRules) -> ClusterLimits | None:
    """None if the project's answer rests on the part of the cluster that is not known."""
    if destination.server == IN_CLUSTER_SERVER or destination.name == "in-cluster":
        return ClusterLimits("in-cluster", IN_CLUSTER_SERVER)
    missing = "name" if destination.server else "server"
    if any(rule.get(missing) not in (None, "", "*") for rule in project.destinations):
        return None
    if project.spec.get("permitOnlyProjectScopedClusters") or is_unknown(max(destination)):
        return None
    return ClusterLimits(destination.name or "?", destination.server or "?")


def _source_fix(project: ProjectRules, url: str) -> str:
    fix = f"add {to_json(shown_url(url))} to the project's sourceRepos"
    for pattern in project.source_patterns:
        if pattern.startswith("!") and not ProjectRules({"sourceRepos": [pattern]}).permits_source(
            url
        ):
            return f"the entry {to_json(shown_url(pattern))} denies it; use another repository"
    place = host_and_path(url)
    for pattern in project.source_patterns:
        own = host_and_path(pattern)
        if glob_matches(own, place) or own.startswith(f"{place}/"):
            why = "Argo CD compares whole URLs, and * does not match a /"
            if pattern.startswith(OCI_SCHEME) and "://" not in url:
                why = f"Argo CD knows a chart's registry without {OCI_SCHEME} and the chart's name"
            return f"{fix}. {to_json(shown_url(pattern))} does not match it: {why}"
    return fix


def _unmanaged_namespace(cluster: ClusterLimits, needs: Needs) -> Fault:
    """Only a warning: the objects may all be cluster-scoped, or name other namespaces."""
    cause = (
        f"the cluster limits Argo CD to {listed(cluster.namespaces)}, so it refuses every object "
        f'in "{needs.namespace}"'
    )
    fix = "add that to the cluster's namespaces, or deploy to one of them"
    return Fault("cluster-namespace", cause, fix, "warning")


def _window_faults(window: Manifest, project: str) -> Iterator[Fault]:
    """A window that comes and goes is no fault, and the clock is not read."""
    fields = str(window.get("schedule", "")).split()
    name = f"a sync window of AppProject {project}"
    if len(fields) != len(_EVERY_MINUTE) or not _GO_DURATION.fullmatch(str(window.get("duration"))):
        cause = f"Argo CD cannot read {name}, and then refuses every sync"
        fix = 'give it a schedule of five fields and a duration in h, m or s, such as "24h"'
        yield Fault("sync-window", cause, fix, "warning")
    elif window.get("kind") == "deny" and fields == _EVERY_MINUTE:
        cause = f"{name} denies automatic syncs at all times"
        yield Fault(
            "sync-window", cause, "remove the window when the change is to arrive", "warning"
        )
