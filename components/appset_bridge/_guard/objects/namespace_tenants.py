"""Find the Applications whose objects would go with a Namespace that another's chart drops."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from appset_bridge._applications.application import App
from appset_bridge._fleet.kinds.pruning import is_pruned, outlasts_its_application
from appset_bridge._guard.allow_delete import KEEP_NAMESPACE
from appset_bridge._guard.lost_namespaces import namespaces_used
from appset_bridge._guard.objects.model import Contents, Finding, name_of


def dropped_namespaces(before: Contents, after: Contents | None) -> Iterator[str]:
    """The rendered Namespaces that are deleted. Without ``after``, so is the Application."""
    for key, manifest in before.of_kind(("", "Namespace")):
        if after is None:
            is_lost = not outlasts_its_application(manifest)
        else:
            is_lost = key not in after.objects and is_pruned(manifest, {"spec": after.spec})
        if is_lost and key not in before.inline:  # the guard has judged those
            yield name_of(key)


def namespace_tenants(namespace: str, others: Iterable[App]) -> Iterator[tuple[App, Finding]]:
    cause = f"would be deleted with Namespace {namespace}, which another Application drops"
    finding = Finding("removal", cause, KEEP_NAMESPACE, is_allowable=True)
    return ((app, finding) for app in others if namespace in namespaces_used(app))
