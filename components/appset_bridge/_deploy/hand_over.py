"""Release Applications and cluster Secrets on the hub, and leave their workloads running.

An ApplicationSet adopts again any Application that it still generates, and deletes any of its own
that it no longer generates. So the set is first told to ignore its Applications' ownerReferences.
That setting counts as drift, and the set's next write removes it.
"""

from __future__ import annotations

from collections.abc import Collection

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import listed
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.objects import HubObjects, annotation, owning_set

CONTROLLER_SECONDS = 300

_IGNORE_OWNERS = {"jsonPointers": ["/metadata/ownerReferences"]}
_REFRESH = "argocd.argoproj.io/application-set-refresh"  # the controller removes it when it is done
_ASK_AGAIN_SECONDS = 2


def orphan(hub: HubObjects, applications: Collection[str], clock: Clock) -> None:
    """Detach Applications from their sets."""
    by_set: dict[ObjectKey, list[str]] = {}
    for _, live in hub.get_many(
        [ObjectKey.of("Application", name) for name in applications], brief=True
    ):
        if owner := owning_set(live):
            by_set.setdefault(ObjectKey.of("ApplicationSet", owner), []).append(
                live["metadata"]["name"]
            )
    for key in by_set:
        hub.edit(key, _ignoring_owners)
    deadline = clock.now() + CONTROLLER_SECONDS
    reconcile(hub, by_set, clock, deadline)  # no reconcile with the old setting is under way now
    while held := [key for key, own in by_set.items() if _holds_any(hub, key, own)]:
        for key in held:
            for name in by_set[key]:
                hub.edit(ObjectKey.of("Application", name), _without_set)
        reconcile(hub, held, clock, deadline)


def disown(hub: HubObjects, key: ObjectKey, owners: Collection[str]) -> None:
    """Remove our owner annotation from an object that is still ours, so `adopt` can take it."""

    def changes(live: Manifest) -> Manifest:
        if annotation(live, names.OWNER_ANNOTATION) not in owners:
            return {}
        ours = dict.fromkeys((names.OWNER_ANNOTATION, names.DIGEST_ANNOTATION))
        return {"metadata": {"annotations": ours}}

    hub.edit(key, changes)


def _ignoring_owners(live: Manifest) -> Manifest:
    ignored = live["spec"].get("ignoreApplicationDifferences") or []
    if _IGNORE_OWNERS in ignored:
        return {}
    return {"spec": {"ignoreApplicationDifferences": [*ignored, _IGNORE_OWNERS]}}


def _without_set(live: Manifest) -> Manifest:
    owners = live["metadata"].get("ownerReferences") or []
    others = [each for each in owners if each["kind"] != "ApplicationSet"]
    return {} if others == owners else {"metadata": {"ownerReferences": others or None}}


def _holds_any(hub: HubObjects, key: ObjectKey, applications: Collection[str]) -> bool:
    """Whether a set still owns any of the Applications, on the hub or in its status.

    The status shows the controller's cache, which is what the controller uses to decide deletions.
    """
    status = (hub.get(key) or {}).get("status") or {}
    if any(each["name"] in applications for each in status.get("resources") or ()):
        return True
    found = hub.get_many([ObjectKey.of("Application", name) for name in applications])
    return any(_without_set(live) for _, live in found)


def reconcile(
    hub: HubObjects, sets: Collection[ObjectKey], clock: Clock, deadline: float | None = None
) -> None:
    """Make the controller reconcile these sets, and wait until it has done so without an error."""
    deadline = deadline or clock.now() + CONTROLLER_SECONDS
    waiting, asked_at = list(sets), None
    while waiting:
        if (now := clock.now()) > deadline:
            raise DeployFailure(
                f"the hand-over stops, since Argo CD has not finished with {listed(waiting)}."
                " Nothing was deleted. Correct any error in its status, and run `pulumi up` again"
            )
        if asked_at is None or now - asked_at > _ASK_AGAIN_SECONDS:
            asked_at = now  # as a new value, it ends the controller's pause after an error
            refresh = {"metadata": {"annotations": {_REFRESH: str(now)}}}
            for key in waiting:
                hub.edit(key, lambda _: refresh)  # noqa: B023
        clock.sleep(0.2)
        waiting = [key for key, live in hub.get_many(waiting) if annotation(live, _REFRESH)]
