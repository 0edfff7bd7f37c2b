"""The objects that a sync would prune, and whose loss destroys data."""

from __future__ import annotations

from appset_bridge._core.marks import Manifest
from appset_bridge._fleet.kinds.pruning import is_pruned
from appset_bridge._fleet.kinds.sync_order import annotations_of
from appset_bridge._render.objects import CRD, Key, Objects

# By API group and kind: what goes with the object.
LOSSES = {
    ("", "PersistentVolumeClaim"): "its volume's data",
    ("", "Namespace"): "everything in it",
    ("apiextensions.k8s.io", CRD): "every object of its kind",
}
_HOOKS = ("argocd.argoproj.io/hook", "helm.sh/hook")


def destructive_prunes(application: Manifest, old: Objects, new: Objects) -> list[Key]:
    """The removed objects that hold data and that the new ``application`` would prune."""
    gone = sorted(key for key in old.keys() - new.keys() if key[:2] in LOSSES)
    return [key for key in gone if is_pruned(old[key], application) and not _is_hook(old[key])]


def _is_hook(manifest: Manifest) -> bool:
    """Whether an object is a hook, which is never pruned. Helm's `crd-install` does not count."""
    annotations = annotations_of(manifest)
    return any(annotations.get(key) not in (None, "crd-install") for key in _HOOKS)
