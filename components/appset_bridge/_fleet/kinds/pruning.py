"""Whether Argo CD deletes an object that leaves an Application's sources, or the Application."""

from __future__ import annotations

from collections.abc import Mapping

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._fleet.kinds.sync_order import OPTIONS_ANNOTATION, annotations_of
from appset_bridge._fleet.kinds.sync_policy import is_automated

_HOOK = "argocd.argoproj.io/hook"
_HELM_HOOK = "helm.sh/hook"


def prunes(spec: Mapping[str, Value]) -> bool:
    """Whether the automatic sync of an Application with this spec prunes."""
    policy = spec.get("syncPolicy") or {}
    return is_automated(policy) and bool(policy["automated"].get("prune"))


def is_pruned(manifest: Manifest, application: Manifest) -> bool:
    """Whether automatic sync deletes a deployed object that ``application`` no longer holds."""
    is_spared = manifest.get("kind") == "CustomResourceDefinition" or is_hook(manifest)
    return prunes(application["spec"]) and not (is_spared or _has_option(manifest, "Prune=false"))


def outlasts_its_application(manifest: Manifest) -> bool:
    is_kept = annotations_of(manifest).get("helm.sh/resource-policy") == "keep"
    return is_kept or _has_option(manifest, "Delete=false")


def is_hook(manifest: Manifest) -> bool:
    """Whether an object is a hook. Helm's `crd-install` does not count."""
    annotations = annotations_of(manifest)
    return any(annotations.get(key) not in (None, "crd-install") for key in (_HOOK, _HELM_HOOK))


def is_deleted_as_hook(old: Manifest, new: Manifest, application: Manifest) -> bool:
    """Whether an object is deleted because it becomes a hook.

    Argo CD deletes a hook in every sync, whether or not it prunes. The hook `Skip` only takes the
    object out of the sources.
    """
    if is_hook(old) or not is_hook(new):
        return False
    return annotations_of(new).get(_HOOK) != "Skip" or is_pruned(old, application)


def _has_option(manifest: Manifest, option: str) -> bool:
    options = annotations_of(manifest).get(OPTIONS_ANNOTATION)
    return isinstance(options, str) and option in map(str.strip, options.split(","))
