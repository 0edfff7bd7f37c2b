"""Find the objects that an Application's project or its cluster's limits do not permit."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from appset_bridge._applications.application import App, is_unknown
from appset_bridge._core.marks import Manifest, masked
from appset_bridge._guard.checks.hub_rules import HubRules
from appset_bridge._guard.checks.needs import destination_of
from appset_bridge._guard.checks.project_rules import ClusterLimits, ProjectRules
from appset_bridge._guard.checks.source_fields import Fault
from appset_bridge._guard.objects.scopes import is_cluster_scoped


class _Object(NamedTuple):
    group: str
    kind: str
    name: str
    namespace: str

    @classmethod
    def of(cls, manifest: Manifest, default_namespace: str) -> _Object:
        metadata = manifest.get("metadata") or {}
        version, kind, name, namespace = (
            str(masked(holder.get(key)) or "")
            for holder, keys in (
                (manifest, ("apiVersion", "kind")),
                (metadata, ("name", "namespace")),
            )
            for key in keys
        )
        return cls(version.rpartition("/")[0], kind, name, namespace or default_namespace)


def object_faults(rules: HubRules, app: App, objects: Iterable[Manifest]) -> Iterator[Fault]:
    """Report each object of an Application that Argo CD would refuse to sync.

    The scope of a custom resource is not known, so it is reported only if it would be refused both
    as namespaced and as cluster-scoped.
    """
    spec = app.manifest["spec"]
    name = masked(spec.get("project"))
    project, cluster = rules.project(name), rules.clusters.get(destination_of(app))
    if project is None and not (cluster and cluster.namespaces):
        return
    default = masked((spec.get("destination") or {}).get("namespace")) or ""
    for each in dict.fromkeys(_Object.of(manifest, default) for manifest in objects):
        known = is_cluster_scoped(each.group, each.kind)
        scopes = (True, False) if known is None else (not known,)
        reasons = [_reason(each, project, cluster, default, namespaced=scope) for scope in scopes]
        if all(reasons) and (reason := reasons[0]) and not any(map(is_unknown, each)):
            by_project, cause, fix = reason
            if by_project:
                yield Fault(
                    "project-object", f"AppProject {name} {cause}", fix, rules.severity(name)
                )
            else:
                yield Fault("cluster-object", cause, fix)


def _reason(
    item: _Object,
    project: ProjectRules | None,
    cluster: ClusterLimits | None,
    default_namespace: str,
    *,
    namespaced: bool,
) -> tuple[bool, str, str] | None:
    """Why an object is refused, as (by the project, cause, fix), or None if it is permitted."""
    if project and not project.permits_kind(
        item.group, item.kind, item.name, namespaced=namespaced
    ):
        lists = "namespaceResource" if namespaced else "clusterResource"
        entry = f'{{group: "{item.group}", kind: {item.kind}}}'
        fix = f"have its {lists}Whitelist list {entry}, and its {lists}Blacklist not"
        return True, f"does not permit the kind {item.kind}", fix
    if cluster is None:
        return None
    if not namespaced:
        is_refused = cluster.namespaces and not cluster.cluster_resources
        cause = f"the cluster limits Argo CD to some namespaces, and {item.kind} is cluster-scoped"
        return (False, cause, "give the cluster clusterResources: true") if is_refused else None
    place = f'{item.kind} in the namespace "{item.namespace}"'
    is_elsewhere = item.namespace != default_namespace  # the destination has its own check
    if project and is_elsewhere and not project.permits_destination(cluster, item.namespace):
        return True, f"does not permit its {place}", "add that namespace to its destinations"
    if cluster.namespaces and item.namespace not in ("", *cluster.namespaces):
        cause = f"the cluster's limits keep Argo CD from its {place}"
        return False, cause, "add that to the cluster's namespaces"
    return None
