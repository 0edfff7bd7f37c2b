"""The objects that a sync would delete, and whose loss destroys data."""

from __future__ import annotations

from appset_bridge._applications.data_kinds import holds_data
from appset_bridge._core.marks import Manifest
from appset_bridge._fleet.kinds.pruning import is_deleted_as_hook, is_pruned
from appset_bridge._render.objects import Key, Objects


def destructive_prunes(application: Manifest, old: Objects, new: Objects) -> list[Key]:
    """The objects that hold data and that a sync of the new ``application`` would delete."""

    def is_lost(key: Key) -> bool:
        if key in new:
            return is_deleted_as_hook(old[key], new[key], application)
        return is_pruned(old[key], application)

    return sorted(key for key in old if _has_data(key, old[key]) and is_lost(key))


def _has_data(key: Key, manifest: Manifest) -> bool:
    if key[:2] == ("apps", "StatefulSet"):
        return bool((manifest.get("spec") or {}).get("volumeClaimTemplates"))
    return holds_data(*key[:2])
