"""Find the objects that hold data and that a sync would delete."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._applications.data_kinds import holds_data, lost_with
from appset_bridge._core.marks import Manifest, Value
from appset_bridge._fleet.kinds.pruning import is_deleted_as_hook, is_pruned
from appset_bridge._guard.objects.immutable_fields import refused_fields
from appset_bridge._guard.objects.model import Contents, Finding, Key, described, field
from appset_bridge._guard.objects.scopes import is_cluster_scoped
from appset_bridge._guard.objects.syncing import is_always_recreated, is_recreated_if_refused

_STATEFUL_SET = ("apps", "StatefulSet")
_RETENTION = ("spec", "persistentVolumeClaimRetentionPolicy")
_CLAIM_KEYS = frozenset({"volumeClaimTemplate", "volumeClaimTemplates", "dataVolumeClaimSpec"})
_STORAGE_KEYS = frozenset({"storage", "persistence"})
_KEEP = (
    "to keep it, first deploy it with the annotation argocd.argoproj.io/sync-options: Prune=false"
)


def lost_data(before: Contents | None, after: Contents) -> Iterator[Finding]:
    application = {"spec": after.spec}
    for key, old in before.objects.items() if before else ():
        new = after.objects.get(key)
        if before is None or new == old or not _has_data(key, old):
            continue
        if key not in before.inline and (  # the comparison has judged those
            is_pruned(old, application)
            if new is None
            else is_deleted_as_hook(old, new, application)
        ):
            yield pruned(key)
        elif new is not None and (loss := _loss_by_update(after, key, old, new)):
            yield Finding("pruned", *loss, key=key, is_allowable=True)


def pruned(key: Key) -> Finding:
    lost = lost_with(*key[:2]) if holds_data(*key[:2]) else "the storage that it asks for"
    cause = f"would prune {described(key)}, with {lost}"
    return Finding("pruned", cause, _KEEP, key=key, is_allowable=True)


def holds_own_data(key: Key, manifest: Manifest) -> bool:
    """Whether the data is gone once the object is, even if it is made anew at once."""
    if key[:2] == _STATEFUL_SET and field(manifest, *_RETENTION, "whenDeleted") != "Delete":
        return False
    return _has_data(key, manifest)


def _loss_by_update(
    after: Contents, key: Key, old: Manifest, new: Manifest
) -> tuple[str, str] | None:
    """The cause and the fix, if an object that stays loses data."""
    if holds_own_data(key, old) and (
        is_always_recreated(after, key, old, new)
        or (is_recreated_if_refused(after, old, new) and any(refused_fields(key, old, new)))
    ):
        cause = f"would delete {described(key)} with its data, and make it anew"
        return cause, "take Force=true off it"
    if key[:2] == _STATEFUL_SET and field(new, *_RETENTION, "whenScaled") == "Delete":
        was, now = (field(each, "spec", "replicas") for each in (old, new))
        if isinstance(was, int) and isinstance(now, int) and now < was:
            cause = f"would delete the claims of the replicas that {described(key)} loses"
            return cause, "to keep them, set its whenScaled to Retain"
    return None


def _has_data(key: Key, manifest: Manifest) -> bool:
    if key[:2] == _STATEFUL_SET:
        return bool(field(manifest, "spec", "volumeClaimTemplates"))
    if holds_data(*key[:2]):
        return True
    is_custom = is_cluster_scoped(*key[:2]) is None
    # These only describe what others will ask for.
    is_pattern = key[1].endswith(("Template", "Policy", "Class", "Workflow", "Definition"))
    return is_custom and not is_pattern and _asks_for_storage(manifest.get("spec"))


def _asks_for_storage(data: Value) -> bool:
    if isinstance(data, list):
        return any(map(_asks_for_storage, data))
    if not isinstance(data, dict) or data.get("enabled") is False:
        return False
    for key, item in data.items():
        if key == "ephemeral":  # such a claim goes with its pod
            continue
        if key in _CLAIM_KEYS and item:
            return True
        if key in _STORAGE_KEYS and field(item, "enabled") is not False:
            size = field(item, "size") if isinstance(item, dict) else item
            if str(size)[:1].isdigit() and field(item, "type") != "ephemeral":
                return True
        if _asks_for_storage(item):
            return True
    return False
