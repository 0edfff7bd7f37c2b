"""An Application in the form that the controller writes."""

from __future__ import annotations

from appset_bridge._core.marks import Manifest
from appset_bridge._engine.schema import APPLICATION
from appset_bridge._engine.shapes import Reader

# The controller keeps these from the live object, whatever the template says.
_PRESERVED_ANNOTATIONS = {
    "notified.notifications.argoproj.io",
    "argocd.argoproj.io/refresh",
    "argocd.argoproj.io/hydrate",
}
_PRESERVED_FINALIZERS = (
    "pre-delete-finalizer.argocd.argoproj.io",
    "post-delete-finalizer.argocd.argoproj.io",
)
# Kustomize settings with nothing but these count as empty.
_KUSTOMIZE_FLAGS = {
    "forceCommonLabels",
    "forceCommonAnnotations",
    "commonAnnotationsEnvsubst",
    "labelWithoutSelector",
    "labelIncludeTemplates",
}


def written(metadata: Manifest, spec: Manifest) -> Manifest:
    if spec.get("syncPolicy") == {}:
        spec = _without(spec, ["syncPolicy"])
    if "source" in spec and "sources" not in spec:
        source = spec["source"]
        empty = [tool for tool in ("helm", "directory") if source.get(tool) == {}]
        if "kustomize" in source and source["kustomize"].keys() <= _KUSTOMIZE_FLAGS:
            empty.append("kustomize")
        if empty:
            spec = {**spec, "source": _without(source, empty)}
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": metadata,
        "spec": spec,
    }


def normalized(application: Manifest) -> Manifest:
    """A live Application without what the API server and Argo CD add, as ``generate`` gives it."""
    known = Reader().read(APPLICATION, application)
    metadata = known["metadata"]
    annotations = metadata.get("annotations", {})
    metadata["annotations"] = _without(annotations, list(_PRESERVED_ANNOTATIONS))
    metadata["finalizers"] = [
        name
        for name in metadata.get("finalizers", ())
        if not name.startswith(_PRESERVED_FINALIZERS)
    ]
    return written({key: value for key, value in metadata.items() if value}, known["spec"])


def without_false_flags(application: Manifest) -> Manifest:
    """Drop a false prune, selfHeal or allowEmpty, as Argo CD does before 3.4."""
    spec = application.get("spec") or {}
    automated = (spec.get("syncPolicy") or {}).get("automated")
    if not isinstance(automated, dict):
        return application
    false = [key for key in ("prune", "selfHeal", "allowEmpty") if automated.get(key) is False]
    policy = spec["syncPolicy"] | {"automated": _without(automated, false)}
    return application | {"spec": spec | {"syncPolicy": policy}}


def _without(fields: Manifest, keys: list[str]) -> Manifest:
    return {key: value for key, value in fields.items() if key not in keys}
