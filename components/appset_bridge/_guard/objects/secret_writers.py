"""The objects that write a Secret: the Secret itself, or a resource whose operator fills it."""

from __future__ import annotations

from appset_bridge._core.marks import Manifest
from appset_bridge._guard.objects.model import EXTERNAL_SECRET, SECRET, Key, field, name_of

# The field that names the Secret. Without it, the Secret has the object's name.
_TARGETS = {
    SECRET: ("metadata", "name"),
    EXTERNAL_SECRET: ("spec", "target", "name"),
    ("bitnami.com", "SealedSecret"): ("metadata", "name"),
    ("cert-manager.io", "Certificate"): ("spec", "secretName"),
    ("secrets.hashicorp.com", "VaultStaticSecret"): ("spec", "destination", "name"),
}


def secret_made_by(key: Key, manifest: Manifest) -> str | None:
    """The name of the Secret that an object makes. Adding keys to another's does not count."""
    if key[:2] not in _TARGETS:
        return None
    only_adds = (
        creation_policy(manifest) in ("Merge", "None")
        or field(manifest, "spec", "destination", "create") is False
        or field(manifest, "metadata", "annotations", "sealedsecrets.bitnami.com/patch") == "true"
    )
    return None if only_adds else str(field(manifest, *_TARGETS[key[:2]]) or name_of(key))


def creation_policy(external_secret: Manifest) -> str:
    return str(field(external_secret, "spec", "target", "creationPolicy") or "Owner")
