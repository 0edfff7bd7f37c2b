"""Take ownership of objects that someone else created, without changing their content."""

from __future__ import annotations

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._deploy.normalize import LAST_APPLIED, owner_of
from appset_bridge._fleet.objects.manifests import FIELD_MANAGER
from appset_bridge._kube.client import Client, KubeError
from appset_bridge._kube.conflicts import despite_conflicts


def adopt(client: Client, manifest: Manifest, owner: str) -> None:
    """Become the only manager of the object's fields, so that a later `up` can remove any of them.

    Each write names the version that it read, so none undoes what another writer just did.
    """
    despite_conflicts(lambda: _take_over(client, manifest, owner))


def _take_over(client: Client, manifest: Manifest, owner: str) -> None:
    """Make one attempt to adopt. The owner is recorded last, so an interrupted run starts again."""
    plural, metadata = f"{manifest['kind'].lower()}s", manifest["metadata"]
    address = (manifest["apiVersion"], plural, metadata["namespace"], metadata["name"])
    live = client.get(*address)
    if live is None:
        return
    if owner_of(live) not in (None, owner):
        raise KubeError(f"another stack has just taken over {manifest['kind']}/{metadata['name']}")
    live = client.apply(_restated(live, manifest), plural, manager=FIELD_MANAGER, force=True)
    changes = {
        "resourceVersion": live["metadata"]["resourceVersion"],
        "managedFields": [entry for entry in live["metadata"]["managedFields"] if _stays(entry)],
        # Left there, it would carry the credentials into Pulumi's state.
        "annotations": {LAST_APPLIED: None},
    }
    owned = _restated(client.patch(*address, {"metadata": changes}), manifest)
    owned["metadata"]["annotations"][names.OWNER_ANNOTATION] = owner
    client.apply(owned, plural, manager=FIELD_MANAGER, force=True)


def _is_of_a_fleet(entry: Manifest) -> bool:
    """Whether a managedFields entry belongs to a fleet that discovers and labels the cluster."""
    return str(entry.get("manager")).startswith(f"{FIELD_MANAGER}-")


def _stays(entry: Manifest) -> bool:
    ours = (entry.get("manager"), entry.get("operation")) == (FIELD_MANAGER, "Apply")
    return ours or _is_of_a_fleet(entry) or bool(entry.get("subresource"))


def _restated(live: Manifest, manifest: Manifest) -> Manifest:
    """The live fields to apply as ours. Finalizers that the fleet does not declare stay unowned."""
    given = live["metadata"]
    metadata = {key: given[key] for key in ("name", "namespace", "uid", "resourceVersion")}
    theirs = [
        entry.get("fieldsV1", {}).get("f:metadata", {})
        for entry in given.get("managedFields", ())
        if _is_of_a_fleet(entry)
    ]
    for kind in ("labels", "annotations"):
        metadata[kind] = {
            key: text
            for key, text in given.get(kind, {}).items()
            if key != LAST_APPLIED and not any(f"f:{key}" in t.get(f"f:{kind}", ()) for t in theirs)
        }
    declared = manifest["metadata"].get("finalizers", ())
    if finalizers := [each for each in given.get("finalizers", ()) if each in declared]:
        metadata["finalizers"] = finalizers
    content = {key: live[key] for key in ("apiVersion", "kind", "data", "spec") if key in live}
    return content | {"metadata": metadata}
