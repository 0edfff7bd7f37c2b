"""Stop the retirement of a cluster that a set's cluster generator still selects.

Such a set drops its Application only when the cluster's Secret has gone. Argo CD can then no longer
reach the cluster, so the workloads that `allowDelete` meant to delete would go on running.
"""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._applications.application import App
from appset_bridge._core.problems import Problem, listed
from appset_bridge._plan.cluster_changes import cluster_name
from appset_bridge._plan.comparison import Comparison, Workloads
from appset_bridge._plan.prediction import place_of


def stranded_workloads(comparison: Comparison) -> Iterator[Problem]:
    transition, bundle = comparison.transition, comparison.bundle
    servers = transition.old.servers
    secrets = {
        servers[cluster_name(each.before)].rstrip("/"): each.key
        for each in transition.visible_cluster_changes
        if each.before and each.key not in bundle.allowed
    }
    found: dict[str, dict[str, str]] = {}  # by set and Application: its cluster's Secret
    for app in _losing_their_cluster(comparison):
        kept = transition.after.get(app.set_key)
        if kept is None or app.set_name in bundle.addon_sets:
            continue
        secret = secrets.get(app.server(servers))
        if secret and "clusters" in transition.reads(kept).generators:
            found.setdefault(kept["metadata"]["name"], {})[app.name] = secret
    for set_name, apps in found.items():
        cause = (
            f"ApplicationSet {set_name} drops {listed(apps, 30)} only when the cluster's Secret "
            "has gone, which is too late for Argo CD to delete the workloads"
        )
        entries = ", ".join(f'"{each}"' for each in dict.fromkeys(apps.values()))
        fix = (
            "take two runs: first make the set skip the cluster, and then remove the cluster. Or,\n"
            f"if the cluster is gone or its workloads may stay, add {entries} to allowDelete"
        )
        yield Problem("stranded", place_of(bundle, set_name), cause, fix)


def _losing_their_cluster(comparison: Comparison) -> Iterator[App]:
    """The Applications that go, or may go, with a cluster, and whose workloads should go too."""
    for change in comparison.changes:
        if change.before and change.removal and change.removal.workloads is Workloads.CLUSTER_GONE:
            yield change.before
    deployed, transition = comparison.deployed, comparison.transition
    if risky := {risk.set_name for risk in comparison.forecast.risks if risk.servers}:
        staying = {server.rstrip("/") for server in transition.new.servers.values()}
        members = (
            n for n, each in deployed.applications_metadata.items() if each.set_name in risky
        )
        for app in deployed.whole(members):
            if app.cascades and app.server(transition.old.servers) not in staying:
                yield app
