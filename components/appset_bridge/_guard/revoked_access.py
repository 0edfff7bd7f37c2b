"""Others' Applications that a narrower project, or a cluster's new limits, no longer permit."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

from appset_bridge._applications.application import App
from appset_bridge._core.marks import Manifest, first_unknown, masked
from appset_bridge._guard.checks.hub_rules import HubRules
from appset_bridge._guard.checks.needs import Needs, destination_of
from appset_bridge._plan.transition import Transition


def may_revoke_access(transition: Transition) -> bool:
    """Whether the change does more to projects and to the clusters' limits than to widen them."""
    pairs = ((each.before, each.after) for each in transition.changes.values())
    return any(_is_narrowed(before, after) for before, after in pairs if before and after)


def _is_narrowed(before: Manifest, after: Manifest) -> bool:
    if before["kind"] == "Secret":
        old, new = (side.get("stringData") or {} for side in (before, after))
        limits = [[side.get(key) for key in ("namespaces", "project")] for side in (old, new)]
        return first_unknown(limits) is None and masked(limits[0]) != masked(limits[1])
    if before["kind"] != "AppProject" or first_unknown(after.get("spec")) is not None:
        return False
    old, new = (masked(side.get("spec") or {}) for side in (before, after))
    for key in ("sourceRepos", "destinations"):
        was, now = (
            {json.dumps(each, sort_keys=True): each for each in side.get(key) or ()}
            for side in (old, new)
        )
        if was.keys() - now.keys() or any(_denies(now[each]) for each in now.keys() - was.keys()):
            return True
    only_scoped = "permitOnlyProjectScopedClusters"
    return bool(new.get(only_scoped) and not old.get(only_scoped))


def _denies(rule: str | Manifest) -> bool:
    return any(
        str(each).startswith("!") for each in (rule.values() if isinstance(rule, dict) else [rule])
    )


def revoked_access(transition: Transition, apps: Iterable[App]) -> Iterator[tuple[str, list[App]]]:
    """Each new refusal as a clause, with its Applications. The fleet's own have other checks."""
    if not may_revoke_access(transition):
        return
    bundle = transition.bundle
    old, new = HubRules(bundle, transition.before), HubRules(bundle, transition.after)
    found: dict[str, list[App]] = {}
    for app in apps:
        if app.set_key not in bundle.objects:
            cause = _refusal(new, app)
            if cause and not _refusal(old, app):
                found.setdefault(cause, []).append(app)
    yield from found.items()


def _refusal(rules: HubRules, app: App) -> str | None:
    needs = Needs.of(app.manifest)
    project, cluster = rules.project(needs.project), rules.clusters.get(destination_of(app))
    if cluster and cluster.namespaces and needs.namespace not in ("", *cluster.namespaces):
        return f'cluster {cluster.name} no longer lists the namespace "{needs.namespace}"'
    if project and not all(project.permits_source(each.url) for each in needs.sources):
        return f"AppProject/{needs.project} no longer permits a repository"
    if project and cluster and not project.permits_destination(cluster, needs.namespace):
        return f"AppProject/{needs.project} no longer permits a destination"
    return None
