"""What ApplicationSets can see of a change to a cluster's Secret."""

from __future__ import annotations

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, Value, masked, revealed
from appset_bridge._plan.transition import ObjectChange


def cluster_name(secret: Manifest) -> str:
    return str(masked(secret["stringData"].get("name", "")))


def name_label(secret: Manifest | None) -> object:
    return secret and _visible(secret, "labels").get(names.CLUSTER_NAME_LABEL)


def _visible(secret: Manifest, kind: str) -> Manifest:
    if kind == "address":
        return {key: secret["stringData"].get(key) for key in ("name", "server", "project")}
    return secret["metadata"].get(kind) or {}


def seen_by_sets(change: ObjectChange) -> bool:
    """False when only credentials change."""
    before, after = change.before, change.after
    kinds = ("address", "labels", "annotations")
    return not (before and after and all(_visible(before, k) == _visible(after, k) for k in kinds))


def changed_annotations(change: ObjectChange) -> dict[str, tuple[Value, Value]] | None:
    """Each with its old and new value. None if sets can see more than annotations change."""
    before, after = change.before, change.after
    kinds = ("address", "labels")
    if not (before and after) or any(_visible(before, k) != _visible(after, k) for k in kinds):
        return None
    old, new = _visible(before, "annotations"), _visible(after, "annotations")
    pairs = {key: (old.get(key), new.get(key)) for key in old.keys() | new.keys()}
    return {key: pair for key, pair in pairs.items() if revealed(pair[0]) != revealed(pair[1])}


def touches(change: ObjectChange, addon: str) -> bool:
    if not (change.before and change.after):
        return True
    key = names.ADDON_PREFIX + addon
    before, after = (
        (
            _visible(secret, "address"),
            _visible(secret, "annotations").get(key),
            {
                k: v
                for k, v in _visible(secret, "labels").items()
                if not k.startswith(names.ADDON_PREFIX)
            },
        )
        for secret in (change.before, change.after)
    )
    return before != after


def relabelled(change: ObjectChange, set_text: str) -> bool:
    """Our own labels come and go with add-ons, so they count only for a set that names them."""
    if not (change.before and change.after):
        return True
    if _visible(change.before, "address") != _visible(change.after, "address"):
        return True
    before, after = _visible(change.before, "labels"), _visible(change.after, "labels")
    differing = (key for key in before.keys() | after.keys() if before.get(key) != after.get(key))
    ours = (names.ADDON_PREFIX, names.FLEET_LABEL, names.SHARD_LABEL, names.CLUSTER_NAME_LABEL)
    return any(key in set_text or not key.startswith(ours) for key in differing)
