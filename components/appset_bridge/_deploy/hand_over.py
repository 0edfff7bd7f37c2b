"""Release Applications and cluster Secrets on the hub, and leave their workloads running.

An ApplicationSet adopts again any Application that it still generates, and deletes any of its own
that it no longer generates. So the set is first told to ignore its Applications' ownerReferences.
That setting counts as drift, and the check after the set's next write removes it.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Mapping

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import listed
from appset_bridge._deploy.managed.kind import Refusal
from appset_bridge._deploy.objects import HubObjects, annotation, version_of
from appset_bridge._kube.client import KubeError

CONTROLLER_SECONDS = 300

_IGNORE_OWNERS = {"jsonPointers": ["/metadata/ownerReferences"]}
_REFRESH = "argocd.argoproj.io/application-set-refresh"  # the controller removes it when it is done
_MANAGER = "appset-bridge-hand-over"
_ATTEMPTS = 20


def orphan(hub: HubObjects, applications: Mapping[str, Collection[str]]) -> None:
    """Detach Applications from their sets. ``applications`` is keyed by each set's KIND/NAME."""
    deadline = time.monotonic() + CONTROLLER_SECONDS
    for key in applications:
        _patch(hub, key, _ignoring_owners)
    _reconcile(hub, applications, deadline)  # no reconcile with the old setting is under way now
    while held := [key for key, own in applications.items() if _holds_any(hub, key, own)]:
        for key in held:
            for name in applications[key]:
                _patch(hub, f"Application/{name}", _without_set)
        _reconcile(hub, held, deadline)


def drop_keys(
    hub: HubObjects, secrets: Collection[str], keys: Mapping[str, str], fleet: str
) -> None:
    """Remove a fleet's add-on keys from cluster Secrets. ``keys`` maps each set to its key."""

    def changes(live: Manifest) -> Manifest:
        labels = live["metadata"].get("labels") or {}
        gone = {key: None for key in keys.values() if labels.get(key) == fleet}
        return {"metadata": {"labels": gone, "annotations": gone}} if gone else {}

    for secret in secrets:
        _patch(hub, secret, changes)
    _reconcile(hub, keys if secrets else (), time.monotonic() + CONTROLLER_SECONDS)


def disown(hub: HubObjects, key: str, owners: Collection[str]) -> None:
    """Remove our owner annotation from an object that is still ours, so `adopt` can take it."""

    def changes(live: Manifest) -> Manifest:
        if annotation(live, names.OWNER_ANNOTATION) not in owners:
            return {}
        ours = dict.fromkeys((names.OWNER_ANNOTATION, names.DIGEST_ANNOTATION))
        return {"metadata": {"annotations": ours}}

    _patch(hub, key, changes)


def _ignoring_owners(live: Manifest) -> Manifest:
    ignored = live["spec"].get("ignoreApplicationDifferences") or []
    if _IGNORE_OWNERS in ignored:
        return {}
    return {"spec": {"ignoreApplicationDifferences": [*ignored, _IGNORE_OWNERS]}}


def _without_set(live: Manifest) -> Manifest:
    owners = live["metadata"].get("ownerReferences") or []
    others = [each for each in owners if each["kind"] != "ApplicationSet"]
    return {} if others == owners else {"metadata": {"ownerReferences": others or None}}


def _holds_any(hub: HubObjects, key: str, applications: Collection[str]) -> bool:
    """Whether a set still owns any of the Applications, on the hub or in its status.

    The status shows the controller's cache, which is what the controller uses to decide deletions.
    """
    status = (hub.get(key) or {}).get("status") or {}
    if any(each["name"] in applications for each in status.get("resources") or ()):
        return True
    found = hub.get_many([f"Application/{name}" for name in applications])
    return any(_without_set(live) for _, live in found)


def _reconcile(hub: HubObjects, sets: Collection[str], deadline: float) -> None:
    """Make the controller reconcile these sets again, and wait until it has."""
    for key in sets:
        _patch(hub, key, lambda _: {"metadata": {"annotations": {_REFRESH: "true"}}})
    waiting = list(sets)
    while waiting:
        if time.monotonic() > deadline:
            raise Refusal(
                f"the hand-over stops, since Argo CD has not finished with {listed(waiting)}."
                " Nothing was deleted. Correct any error in its status, and run `pulumi up` again"
            )
        time.sleep(0.2)
        waiting = [key for key, live in hub.get_many(waiting) if annotation(live, _REFRESH)]


def _patch(hub: HubObjects, key: str, changes_to: Callable[[Manifest], Manifest]) -> None:
    """Patch an object if it exists, and compute the patch again after a version conflict."""
    for attempts_left in reversed(range(_ATTEMPTS)):
        live = hub.get(key)
        if live is None or not (changes := changes_to(live)):
            return
        changes["metadata"] = changes.get("metadata", {}) | version_of(live)
        try:
            hub.client.patch(*hub.address(key), changes, manager=_MANAGER)
            return
        except KubeError as error:
            if error.status not in (404, 409) or not attempts_left:
                raise
