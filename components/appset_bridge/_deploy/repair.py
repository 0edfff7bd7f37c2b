"""Put a hub object back as the fleet declares it.

Pulumi compares with its own state, so it does not notice what was edited or deleted on the hub.
"""

from __future__ import annotations

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, revealed, without_nulls
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.objects import (
    HubObjects,
    annotation,
    holds_metadata,
    is_terminating,
    plural,
    version_of,
)
from appset_bridge._fleet.objects.manifests import FIELD_MANAGER, key_of
from appset_bridge._fleet.objects.secret_data import encoded
from appset_bridge._kube.conflicts import despite_conflicts

TERMINATING_SECONDS = 60

_KEEPER = f"{FIELD_MANAGER}-kept"


def as_sent(manifest: Manifest) -> Manifest:
    """A marked manifest as Pulumi sends it: in clear, without nulls, with `data` in base64."""
    sent: Manifest = without_nulls(revealed(manifest))
    if "stringData" in sent:
        sent["data"] = {key: encoded(text) for key, text in sent.pop("stringData").items()}
    return sent


def restore(hub: HubObjects, manifest: Manifest, precondition: Manifest | None = None) -> None:
    """Apply a marked manifest as Pulumi would, and remove what others added to its data or spec."""
    sent = as_sent(manifest)
    sent["metadata"] |= precondition or {}
    live = hub.client.apply(sent, plural(manifest["kind"]), manager=FIELD_MANAGER, force=True)
    if added := _added(_content(live), _content(sent)):
        hub.client.patch(*hub.address(key_of(manifest)), added)


def put_back(hub: HubObjects, manifest: Manifest, clock: Clock) -> None:
    """Restore an object, once the one that is being deleted has gone."""
    wait_for_deletion(hub, key_of(manifest), clock)
    restore(hub, manifest)


def wait_for_deletion(hub: HubObjects, key: ObjectKey, clock: Clock) -> None:
    deadline = clock.now() + TERMINATING_SECONDS
    while (live := hub.get(key)) and is_terminating(live):
        if clock.now() > deadline:
            raise DeployFailure(
                f"{key} is still being deleted from the hub, so it cannot be made again yet."
                " Its finalizers, or those of its Applications, hold it."
                " Run `pulumi up` again once it is gone"
            )
        clock.sleep(0.25)


def holds(live: Manifest, wanted: Manifest) -> bool:
    """Whether a live object matches ``wanted``, which is in the form that ``as_sent`` returns."""
    return holds_metadata(live, wanted) and _content(live) == _content(wanted)


def keep_skip_reconcile(hub: HubObjects, key: ObjectKey) -> None:
    """Let the annotation that pauses a cluster outlast our next write to its Secret.

    The Kubernetes provider takes over the fields that kubectl set, and then drops them. A field
    that has a second manager stays, and `kubectl annotate` still changes or removes it.
    """

    def attempt() -> None:
        if (live := hub.get(key)) and (text := annotation(live, names.SKIP_RECONCILE_ANNOTATION)):
            metadata = {
                "name": live["metadata"]["name"],
                "namespace": hub.namespace,
                "annotations": {names.SKIP_RECONCILE_ANNOTATION: text},
                **version_of(live),
            }
            manifest = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata}
            hub.client.apply(manifest, "secrets", manager=_KEEPER)

    despite_conflicts(attempt)


def _content(manifest: Manifest) -> Manifest:
    """The parts that we write: the status of a ClusterInfo, or the data and spec of other kinds."""
    parts = ("status",) if manifest["kind"] == "ClusterInfo" else ("data", "spec")
    return {part: manifest.get(part) or {} for part in parts}


def _added(live: Manifest, wanted: Manifest) -> Manifest:
    """The merge patch that removes what only the live object has."""
    patch: Manifest = {}
    for key, value in live.items():
        if key not in wanted:
            patch[key] = None
        elif isinstance(value, dict) and (below := _added(value, wanted[key])):
            patch[key] = below
    return patch
