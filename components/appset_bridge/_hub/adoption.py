"""Take over objects that someone else made, without changing what they say."""

from __future__ import annotations

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._fleet.objects import FIELD_MANAGER
from appset_bridge._hub.client import Client
from appset_bridge._hub.stored import LAST_APPLIED


def adopt(client: Client, manifest: Manifest, owner: str) -> None:
    """Become the only manager of the object's fields, so that a later `up` can remove any of them.

    The owner is recorded in the last write, so a run that is killed before it starts over.
    """
    plural = f"{manifest['kind'].lower()}s"
    address = (
        manifest["apiVersion"],
        plural,
        manifest["metadata"]["namespace"],
        manifest["metadata"]["name"],
    )
    live = client.get(*address)
    if live is None:
        return
    given = live["metadata"]
    annotations = {k: v for k, v in (given.get("annotations") or {}).items() if k != LAST_APPLIED}
    metadata = {key: given[key] for key in ("name", "namespace", "uid", "labels") if key in given}
    same: Manifest = {
        key: live[key] for key in ("apiVersion", "kind", "data", "spec") if key in live
    }
    same["metadata"] = metadata | {"annotations": annotations}
    applied = client.apply(same, plural, manager=FIELD_MANAGER, force=True)
    managers = [
        entry
        for entry in applied["metadata"]["managedFields"]
        if entry.get("subresource")
        or (entry["manager"], entry["operation"]) == (FIELD_MANAGER, "Apply")
    ]
    for entry in managers:
        if not entry.get("subresource"):
            fields = entry["fieldsV1"].setdefault("f:metadata", {}).setdefault("f:annotations", {})
            fields[f"f:{names.OWNER_ANNOTATION}"] = {}
    # Left there, the annotation would carry the credentials into Pulumi's state in clear.
    changes = {
        "managedFields": managers,
        "annotations": {LAST_APPLIED: None, names.OWNER_ANNOTATION: owner},
    }
    client.patch(*address, {"metadata": changes}, manager=FIELD_MANAGER)
