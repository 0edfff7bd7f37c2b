"""Put a hub object back as the fleet declares it.

Pulumi compares with its own state, so it does not notice what was edited or deleted on the hub.
"""

from __future__ import annotations

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, revealed, without_nulls
from appset_bridge._deploy.objects import HubObjects, annotation, plural, version_of
from appset_bridge._fleet.objects.manifests import FIELD_MANAGER, key_of
from appset_bridge._fleet.objects.secret_data import encoded
from appset_bridge._kube.client import KubeError

_KEEPER = f"{FIELD_MANAGER}-kept"


def as_sent(manifest: Manifest) -> Manifest:
    """A marked manifest as Pulumi sends it: in clear, without nulls, with `data` in base64."""
    sent: Manifest = without_nulls(revealed(manifest))
    if "stringData" in sent:
        sent["data"] = {key: encoded(text) for key, text in sent.pop("stringData").items()}
    return sent


def apply_object(hub: HubObjects, manifest: Manifest) -> Manifest:
    """Write a marked manifest as Pulumi would, so that Pulumi's own write changes nothing more."""
    kind = plural(manifest["kind"])
    return hub.client.apply(as_sent(manifest), kind, manager=FIELD_MANAGER, force=True)


def restore(hub: HubObjects, manifest: Manifest) -> None:
    """Apply a manifest, and remove the fields that others have added to its data or spec."""
    live = apply_object(hub, manifest)
    if added := _added(_content(live), _content(as_sent(manifest))):
        hub.client.patch(*hub.address(key_of(manifest)), added)


def holds_metadata(live: Manifest, wanted: Manifest) -> bool:
    """Whether an object has the wanted labels and annotations. It may have others too."""
    return all(
        (wanted["metadata"].get(part) or {}).items() <= (live["metadata"].get(part) or {}).items()
        for part in ("labels", "annotations")
    )


def holds(live: Manifest, wanted: Manifest) -> bool:
    """Whether a live object matches ``wanted``, which is in the form that ``as_sent`` returns."""
    return holds_metadata(live, wanted) and _content(live) == _content(wanted)


def keep_skip_reconcile(hub: HubObjects, key: str) -> None:
    """Let the annotation that pauses a cluster outlast our next write to its Secret.

    The Kubernetes provider takes over the fields that kubectl set, and then drops them. A field
    that has a second manager stays, and `kubectl annotate` still changes or removes it.
    """
    while (live := hub.get(key)) and (text := annotation(live, names.SKIP_RECONCILE_ANNOTATION)):
        metadata = {
            "name": live["metadata"]["name"],
            "namespace": hub.namespace,
            "annotations": {names.SKIP_RECONCILE_ANNOTATION: text},
            **version_of(live),
        }
        manifest = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata}
        try:
            hub.client.apply(manifest, "secrets", manager=_KEEPER)
            return
        except KubeError as error:
            if error.status != 409 or hub.get(key) == live:
                raise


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
