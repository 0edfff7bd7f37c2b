"""The Namespaces that a change deletes, each of which takes everyone's objects in it along."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._applications.application import App, sources_of
from appset_bridge._core.marks import masked
from appset_bridge._fleet.kinds.pruning import is_pruned, outlasts_its_application
from appset_bridge._plan.comparison import ApplicationChange, Comparison, Workloads
from appset_bridge._plan.dropped_objects import inline_objects

_PREFIX = "Namespace/"


def lost_namespaces(comparison: Comparison) -> dict[str, dict[str, str]]:
    """By server and Namespace, the name of the Application that deletes it."""
    found: dict[str, dict[str, str]] = {}
    old, new = comparison.transition.old.servers, comparison.transition.new.servers
    for change in comparison.changes:
        if change.before and change.removal and (lost := list(_deleted_by(change))):
            server = change.before.server(old)
            is_left_behind = (
                change.after
                and change.removal.workloads is Workloads.ORPHANED
                and change.after.server(new) != server
            )
            if not is_left_behind:
                found.setdefault(server, {}).update(dict.fromkeys(lost, change.name))
    return found


def namespaces_used(app: App) -> set[str]:
    """The namespaces in which an Application has objects, as far as that is known."""
    if app.resources:
        return {each.namespace for each in app.resources}
    manifest = app.manifest
    own = masked((manifest["spec"].get("destination") or {}).get("namespace") or "")
    found = {own}
    for source in sources_of(manifest):
        for tool in ("helm", "kustomize"):
            found.add(masked((source.get(tool) or {}).get("namespace") or ""))
    return found | {key.split("/")[1] for key in inline_objects(manifest) if key.count("/") > 1}


def _deleted_by(change: ApplicationChange) -> Iterator[str]:
    before, after, removal = change.before, change.after, change.removal
    assert before and removal
    if removal.objects:
        yield from (_name(key) for key in removal.objects if key.startswith(_PREFIX))
        return
    # Only a manifest shows the annotations that keep a Namespace.
    inline = {
        _name(key): manifest
        for key, manifest in inline_objects(before.manifest).items()
        if key.startswith(_PREFIX)
    }
    live = [each.name for each in before.resources or () if each[:2] == ("", "Namespace")]
    for name in dict.fromkeys([*inline, *live]):
        if removal.workloads in (Workloads.DELETED, Workloads.CLUSTER_GONE):
            if not outlasts_its_application(inline.get(name, {})):
                yield name
        elif removal.workloads is Workloads.ORPHANED and after:
            stays = _PREFIX + name in inline_objects(after.manifest)
            if not stays and is_pruned(inline.get(name, {}), after.manifest):
                yield name


def _name(key: str) -> str:
    return key.rpartition("/")[2]
