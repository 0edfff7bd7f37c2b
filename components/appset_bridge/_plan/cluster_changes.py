"""Which parts of a change to a cluster Secret are visible to ApplicationSets."""

from __future__ import annotations

from dataclasses import dataclass

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, masked, same
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._engine.reads import Reads

METADATA = ("labels", "annotations")
_OUR_LABELS = (names.ADDON_PREFIX, names.FLEET_LABEL, names.SHARD_LABEL, names.CLUSTER_NAME_LABEL)


@dataclass(frozen=True, slots=True)
class ObjectChange:
    """An object before and after. It may be unchanged, if a value could not be compared."""

    key: ObjectKey
    before: Manifest | None
    after: Manifest | None


def cluster_name(secret: Manifest) -> str:
    return str(masked(secret["stringData"].get("name", "")))


def address_of(secret: Manifest) -> Manifest:
    """The name, server and project of a cluster Secret, which a cluster generator exposes."""
    data = secret.get("stringData") or {}
    return {key: data[key] for key in ("name", "server", "project") if key in data}


def changed_keys(change: ObjectChange) -> list[tuple[str, str]] | None:
    """The metadata that changes, as ("labels" or "annotations", key) pairs.

    The result is None if the cluster is added or removed, or if its name, server or project
    changes.
    """
    before, after = change.before, change.after
    if not (before and after and same(address_of(before), address_of(after))):
        return None
    found = []
    for kind in METADATA:
        old, new = (side["metadata"].get(kind) or {} for side in (before, after))
        found += [(kind, key) for key in old | new if not same(old.get(key), new.get(key))]
    return found


def changes_what_is_read(change: ObjectChange, reads: Reads) -> bool:
    keys = changed_keys(change)
    return keys is None or any(reads.metadata(*each) for each in keys)


def relabelled(change: ObjectChange, reads: Reads) -> bool:
    """Whether the change may alter which clusters a set selects.

    Our own labels come and go with add-ons, so they count only for a set that reads them.
    """
    keys = changed_keys(change)
    return keys is None or any(
        kind == "labels" and (reads.metadata(kind, key) or not key.startswith(_OUR_LABELS))
        for kind, key in keys
    )
