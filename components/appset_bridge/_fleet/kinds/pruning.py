"""Whether Argo CD deletes an object that leaves an Application's sources."""

from __future__ import annotations

from appset_bridge._core.marks import Manifest
from appset_bridge._fleet.kinds.sync_order import OPTIONS_ANNOTATION, annotations_of
from appset_bridge._fleet.kinds.sync_policy import is_automated


def is_pruned(manifest: Manifest, application: Manifest) -> bool:
    """Whether automatic sync deletes a deployed object that ``application`` no longer holds."""
    policy = application["spec"].get("syncPolicy") or {}
    if not (is_automated(policy) and policy["automated"].get("prune")):
        return False
    options = annotations_of(manifest).get(OPTIONS_ANNOTATION)
    return not isinstance(options, str) or "Prune=false" not in map(str.strip, options.split(","))
