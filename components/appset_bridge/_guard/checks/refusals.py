"""What Argo CD would refuse to sync: by a project's rules, a cluster's limits or a bad field."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from appset_bridge._applications.application import App, is_unknown, sources_of
from appset_bridge._argocd.globs import glob_matches
from appset_bridge._argocd.sync_windows import read_window, windows_of
from appset_bridge._core.marks import Manifest, to_json
from appset_bridge._core.names import IN_CLUSTER_SERVER
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Problem, listed
from appset_bridge._core.repository_urls import OCI_SCHEME, host_and_path
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.kinds.manifests_source import RELEASE_NAME, objects_in, split_sources
from appset_bridge._fleet.objects.manifests import Role
from appset_bridge._guard.checks.hub_rules import HubRules
from appset_bridge._guard.checks.needs import ApplicationGroup, Destination, Needs
from appset_bridge._guard.checks.objects import object_faults
from appset_bridge._guard.checks.project_rules import ClusterLimits, ProjectRules
from appset_bridge._guard.checks.repositories import near_misses
from appset_bridge._guard.checks.source_fields import Fault, field_faults
from appset_bridge._plan.prediction import place_of

_EVERY_MINUTE = ["*"] * 5


def refusals(
    bundle: Bundle,
    groups: Sequence[ApplicationGroup],
    hub: Mapping[ObjectKey, Manifest] | None = None,
) -> Iterator[Problem]:
    """Report the Applications that Argo CD would refuse to sync.

    ``hub`` holds the hub's objects after the change. Without it, only the fleet's own objects are
    considered.
    """
    rules = HubRules(bundle, hub)
    faults = (
        (group.set_name, name, fault)
        for group in groups
        for found in (
            field_faults(group),
            _hub_faults(rules, group),
            _manifest_faults(rules, group),
        )
        for name, fault in found
    )
    yield from _problems(bundle, faults)
    yield from near_misses(groups, rules.logins, {item.key: item.at for item in bundle.others})


def refused_objects(
    bundle: Bundle,
    hub: Mapping[ObjectKey, Manifest],
    rendered: Iterable[tuple[App, Iterable[Manifest]]],
) -> Iterator[Problem]:
    """Report the rendered objects that Argo CD would refuse to sync."""
    rules = HubRules(bundle, hub)
    faults = (
        (app.set_name or "", app.name, fault)
        for app, objects in rendered
        for fault in object_faults(rules, app, objects)
    )
    return _problems(bundle, faults)


def _problems(bundle: Bundle, faults: Iterable[tuple[str, str, Fault]]) -> Iterator[Problem]:
    """Merge (set, Application, fault) triples into one problem for each set and fault."""
    found: dict[tuple[str, Fault], set[str]] = {}
    for set_name, name, fault in faults:
        found.setdefault((set_name, fault), set()).add(name)
    ours = {*bundle.addon_sets, *(item.name for item in bundle.others if item.role is Role.SET)}
    for (set_name, fault), names in found.items():
        cause = f"Application{'s' * (len(names) > 1)} {listed(sorted(names))}: {fault.cause}"
        severity = fault.severity if set_name in ours else "warning"
        yield Problem(fault.code, place_of(bundle, set_name), cause, fault.fix, severity)


def _manifest_faults(rules: HubRules, group: ApplicationGroup) -> Iterator[tuple[str, Fault]]:
    """Check the objects in `manifests` and `externalSecrets`, which need no rendering."""
    needs = group.needs
    is_limited = rules.project(needs.project) or rules.has_limited_clusters
    if is_limited and any(source.release_name == RELEASE_NAME for source in needs.sources):
        for app in group.apps:
            objects = objects_in(split_sources(sources_of(app.manifest))[1]).values()
            yield from ((app.name, fault) for fault in object_faults(rules, app, objects))


def _hub_faults(rules: HubRules, group: ApplicationGroup) -> Iterator[tuple[str, Fault]]:
    needs = group.needs
    project = rules.project(needs.project)
    for fault in _project_faults(rules, project, needs) if project else ():
        yield from ((app.name, fault) for app in group.apps)
    if is_unknown(needs.namespace):
        return
    is_open = project is None or project.permits_every_destination
    if is_open and not rules.has_limited_clusters:
        return
    for name, destination in group.destinations():
        cluster = rules.clusters.get(destination)
        if cluster and cluster.namespaces and needs.namespace not in ("", *cluster.namespaces):
            yield name, _unmanaged_namespace(cluster, needs)
        if project and not is_open:
            if refusal := _destination_fault(rules, project, needs, destination):
                yield name, refusal
            for window in windows_of(project.spec, name, max(destination), needs.namespace):
                yield from ((name, fault) for fault in _window_faults(window, needs.project))


def _project_faults(rules: HubRules, project: ProjectRules, needs: Needs) -> Iterator[Fault]:
    name = f"AppProject {needs.project}"
    for url in dict.fromkeys(source.url for source in needs.sources):
        if url and not is_unknown(url) and not project.permits_source(url):
            cause = f'{name} does not permit the repository "{url}"'
            fix = _source_fix(project, url)
            yield Fault("project-source", cause, fix, rules.severity(needs.project))
    is_made = needs.creates_namespace and needs.namespace and not is_unknown(needs.namespace)
    if is_made and not project.permits_kind("", "Namespace", needs.namespace, namespaced=False):
        cause = f"{name} permits no Namespace, so the sync fails unless the namespace exists"
        fix = (
            'give the project clusterResourceWhitelist: [{group: "", kind: Namespace}], or '
            "set a syncPolicy without CreateNamespace=true"
        )
        yield Fault("project-namespace", cause, fix, "warning")
    if not project.permits_any_namespaced_kind:
        cause = f"{name} permits no namespaced object at all"
        fix = "correct its namespaceResourceWhitelist and namespaceResourceBlacklist"
        yield Fault("project-kinds", cause, fix, "warning")


def _destination_fault(
    rules: HubRules, project: ProjectRules, needs: Needs, destination: Destination
) -> Fault | None:
    cluster, severity = rules.clusters.get(destination), rules.severity(needs.project)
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
    if project.denies_a_destination:
        fix += ", and see that no ! entry denies them"
    return Fault("project-destination", cause, fix, severity)


def _guessed(destination: Destination, project: ProjectRules) -> ClusterLimits | None:
    """Describe a cluster from its destination alone, or None if the project's rules need more."""
    if destination.server == IN_CLUSTER_SERVER or destination.name == "in-cluster":
        return ClusterLimits("in-cluster", IN_CLUSTER_SERVER)
    missing = "name" if destination.server else "server"
    if any(rule.get(missing) not in (None, "", "*") for rule in project.destinations):
        return None
    if project.spec.get("permitOnlyProjectScopedClusters") or is_unknown(max(destination)):
        return None
    return ClusterLimits(destination.name or "?", destination.server or "?")


def _source_fix(project: ProjectRules, url: str) -> str:
    fix = f"add {to_json(url)} to the project's sourceRepos"
    for pattern in project.source_patterns:
        alone = ProjectRules({"sourceRepos": [pattern]})
        if pattern.startswith("!") and not alone.permits_source(url):
            return f"the entry {to_json(pattern)} denies it; use another repository"
    place = host_and_path(url)
    for pattern in project.source_patterns:
        own = host_and_path(pattern)
        if glob_matches(own, place) or own.startswith(f"{place}/"):
            why = "Argo CD compares whole URLs, and * does not match a /"
            if pattern.startswith(OCI_SCHEME) and "://" not in url:
                why = f"Argo CD knows a chart's registry without {OCI_SCHEME} and the chart's name"
            return f"{fix}. {to_json(pattern)} does not match it: {why}"
    return fix


def _unmanaged_namespace(cluster: ClusterLimits, needs: Needs) -> Fault:
    """Warn of a destination namespace outside the cluster's list.

    This is not an error, because every object may be cluster-scoped or name another namespace.
    """
    cause = (
        f"the cluster limits Argo CD to {listed(cluster.namespaces)}, so it refuses every object "
        f'in "{needs.namespace}"'
    )
    fix = "add that to the cluster's namespaces, or deploy to one of them"
    return Fault("cluster-namespace", cause, fix, "warning")


def _window_faults(window: Manifest, project: str) -> Iterator[Fault]:
    """Warn of a sync window that is malformed or that denies syncs at all times."""
    fields = str(window.get("schedule", "")).split()
    name = f"a sync window of AppProject {project}"
    if read_window(window) is None:
        cause = f"Argo CD cannot read {name}, and then refuses every sync"
        fix = 'give it a schedule of five fields and a duration in h, m or s, such as "24h"'
        yield Fault("sync-window", cause, fix, "warning")
    elif window.get("kind") == "deny" and fields == _EVERY_MINUTE:
        cause = f"{name} denies automatic syncs at all times"
        yield Fault(
            "sync-window", cause, "remove the window when the change is to arrive", "warning"
        )
