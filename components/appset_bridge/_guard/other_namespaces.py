"""What a change does to the sets outside Argo CD's namespace, which read the same clusters."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._applications.application import App, Identity
from appset_bridge._core.problems import Problem, warning
from appset_bridge._plan.cluster_changes import changes_what_is_read, cluster_name
from appset_bridge._plan.comparison import Comparison
from appset_bridge._plan.prediction import Outcome
from appset_bridge._plan.transition import Transition


def unseen_namespaces(comparison: Comparison) -> Iterator[Problem]:
    if comparison.deployed.other_namespaces.is_forbidden:
        cause = (
            "a project admits Applications from other namespaces, and they cannot be listed, "
            "so what this change does to them is not checked"
        )
        fix = "grant the right to list applications and applicationsets in all namespaces"
        yield warning("hub", comparison.bundle.at, cause, fix)


def dropped_elsewhere(transition: Transition) -> Iterator[tuple[str, list[App]]]:
    """For each set that may remove Applications as the clusters change, a clause and those."""
    elsewhere, old, new = transition.deployed.other_namespaces, transition.old, transition.new
    for manifest in elsewhere.sets:
        name, namespace = manifest["metadata"]["name"], manifest["metadata"]["namespace"]
        reads, used = transition.reads(manifest), old.clusters_used(manifest)
        hit = [
            each
            for each in transition.visible_cluster_changes
            if each.before and cluster_name(each.before) in used
            if changes_what_is_read(each, reads)
        ]
        if not hit:
            continue
        outcome = new.run(manifest)
        servers = {
            old.servers[cluster_name(each.before)].rstrip("/") for each in hit if each.before
        }
        members = (
            app
            for app in elsewhere.applications
            if (app.set_name, app.manifest["metadata"].get("namespace")) == (name, namespace)
        )
        if outcome.not_predicted or outcome.stopped:
            verb, apps = "may remove", [a for a in members if a.server(old.servers) in servers]
        else:
            verb, apps = "would remove", [a for a in members if _is_dropped(a, outcome, transition)]
        if apps and outcome.doubt is None:
            cause = f"ApplicationSet {name} in the namespace {namespace} {verb} Applications"
            yield cause, apps


def _is_dropped(app: App, outcome: Outcome, transition: Transition) -> bool:
    if (later := outcome.apps.get(app.name)) is None:
        return app.name not in outcome.skipped
    before = Identity.of(app.manifest, transition.old.servers)
    return bool(before.changes(Identity.of(later.manifest, transition.new.servers)))
