"""Convert a live hub object into the form that a bundle uses, so that the two can be compared."""

from __future__ import annotations

from collections.abc import Collection

from appset_bridge._core import names
from appset_bridge._core.marks import JsonText, Manifest, Sensitive, Value
from appset_bridge._deploy.managed.kind import CLAIM_ANNOTATION
from appset_bridge._deploy.objects import is_terminating
from appset_bridge._fleet.entries.addon_set import with_marks
from appset_bridge._fleet.objects.manifests import FIELD_MANAGER, PROVIDER_ANNOTATIONS
from appset_bridge._fleet.objects.secret_data import secret_config, secret_field
from appset_bridge._plan.deployed import Stored, is_cluster

# kubectl keeps a Secret's whole content here, in clear.
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_BOOKKEEPING = {
    names.OWNER_ANNOTATION,
    names.DIGEST_ANNOTATION,
    names.FENCE_ANNOTATION,
    LAST_APPLIED,
    *PROVIDER_ANNOTATIONS,
}
_TAKEN_OVER = ("kubectl", "before-first-apply")  # by the Kubernetes provider, at its next write
_PLAIN_CLUSTER_KEYS = ("name", "server", "project", "namespaces", "clusterResources", "shard")


def is_bookkeeping(annotation: str) -> bool:
    return annotation in _BOOKKEEPING or annotation.startswith(CLAIM_ANNOTATION)


def owner_of(live: Manifest) -> str | None:
    owner = (live["metadata"].get("annotations") or {}).get(names.OWNER_ANNOTATION)
    return None if owner is None else str(owner)


def bare(live: Manifest) -> Manifest:
    """A live object with sensitive marks, and without server fields or our own bookkeeping."""
    given = live["metadata"]
    annotations = given.get("annotations") or {}
    metadata = {
        "name": given["name"],
        "namespace": given["namespace"],
        "labels": given.get("labels") or {},
        "annotations": {key: text for key, text in annotations.items() if not is_bookkeeping(key)},
    }
    manifest = {"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": metadata}
    if live["kind"] == "Secret":
        manifest["stringData"] = {key: _secret_value(live, key) for key in live.get("data") or ()}
    elif "spec" in live:
        manifest = with_marks(manifest | {"spec": live["spec"]})
    elif "status" in live:
        manifest["status"] = live["status"]
    return manifest


def stored(live: Manifest, owners: Collection[str], labels_manager: str) -> Stored:
    """Describe a live object: its owner, and which of its fields other managers have set.

    ``labels_manager`` is the field manager with which this fleet labels other owners' Secrets.
    """
    manifest, owner = bare(live), owner_of(live)
    ours = owner in owners
    manager = FIELD_MANAGER if ours else labels_manager
    entries = [e for e in live["metadata"].get("managedFields") or () if not e.get("subresource")]
    own = [entry for entry in entries if entry.get("manager") == manager]
    others = [entry for entry in entries if entry.get("manager") != manager]
    taken = [entry for entry in others if entry.get("manager", "").startswith(_TAKEN_OVER)]
    kept = _left_by(manifest, own, others)
    kept_on_write = kept
    if ours and taken:
        kept_on_write = _left_by(manifest, own + taken, [e for e in others if e not in taken])
        if paused := kept["annotations"].get(names.SKIP_RECONCILE_ANNOTATION):  # see repair.py
            kept_on_write["annotations"][names.SKIP_RECONCILE_ANNOTATION] = paused
    editors = {
        entry.get("manager", "")
        for entry in others
        if not {"f:data", "f:spec"}.isdisjoint(entry.get("fieldsV1") or ())
    }
    digest = (live["metadata"].get("annotations") or {}).get(names.DIGEST_ANNOTATION)
    return Stored(
        manifest, owner, ours, digest, kept, kept_on_write, sorted(editors), is_terminating(live)
    )


def _left_by(
    manifest: Manifest, leaving: list[Manifest], staying: list[Manifest]
) -> dict[str, dict[str, str]]:
    """The labels and annotations that remain when some field managers give theirs up."""
    left = {}
    for kind in ("labels", "annotations"):
        gone = _fields(leaving, kind) - _fields(staying, kind)
        left[kind] = {k: v for k, v in manifest["metadata"][kind].items() if k not in gone}
    return left


def _fields(entries: list[Manifest], kind: str) -> set[str]:
    managed = ((entry.get("fieldsV1") or {}).get("f:metadata", {}) for entry in entries)
    return {key.removeprefix("f:") for each in managed for key in each.get(f"f:{kind}", ())}


def _secret_value(live: Manifest, key: str) -> Value:
    if is_cluster(live) and key == "config":
        return JsonText(secret_config(live))
    text = secret_field(live, key)
    if is_cluster(live) and key in _PLAIN_CLUSTER_KEYS:
        return text
    return Sensitive(text, f"Secret {live['metadata']['name']}")
