"""Make an add-on's own objects sync after the chart whose CRDs or webhook they need.

Argo CD starts a wave when the one before is healthy. So an object that the chart's pods wait for,
such as an ExternalSecret, must stay in the chart's wave, or neither would ever be ready.
"""

from __future__ import annotations

from collections.abc import Iterable

from appset_bridge._core.marks import Manifest, Value

WAVE_ANNOTATION = "argocd.argoproj.io/sync-wave"
OPTIONS_ANNOTATION = "argocd.argoproj.io/sync-options"

_AFTER_THE_CHART = "100"  # leaves room for the waves that a chart has of its own
_SKIP_DRY_RUN = "SkipDryRunOnMissingResource"
# Kubernetes' own API groups are these, and those with no dot.
_BUILT_IN_GROUPS = frozenset(
    f"{name}.k8s.io"
    for name in (
        *("admissionregistration", "apiextensions", "apiregistration", "certificates"),
        *("coordination", "discovery", "flowcontrol.apiserver", "networking", "node"),
        *("rbac.authorization", "resource", "scheduling", "storage"),
    )
)
# API groups whose objects give pods a Secret, a volume or a database, with their operator's name.
_NEEDED_BY_PODS = {
    "bitnami.com": "sealed-secrets",
    "cert-manager.io": "cert-manager",
    "external-secrets.io": "external-secrets",
    "generators.external-secrets.io": "external-secrets",
    "postgresql.cnpg.io": "cloudnative-pg",
    "secrets-store.csi.x-k8s.io": "secrets-store-csi-driver",
    "secrets.hashicorp.com": "vault-secrets-operator",
}


def api_group(manifest: Manifest) -> str:
    return str(manifest["apiVersion"].rpartition("/")[0])


def annotations_of(manifest: Manifest) -> dict[str, Value]:
    match manifest:
        case {"metadata": {"annotations": dict(annotations)}}:
            return annotations
    return {}


def operators_among(names: Iterable[str]) -> frozenset[str]:
    """The operators that an add-on installs, going by its own name and its sources' names."""
    words = list(names)
    return frozenset(name for name in _NEEDED_BY_PODS.values() if any(name in w for w in words))


def in_sync_order(manifest: Manifest, operators: frozenset[str]) -> Manifest:
    """Add the sync wave and sync options that an object needs beside a chart or other source.

    Annotations that the user has set take precedence.
    """
    group = api_group(manifest)
    is_custom = "." in group and group not in _BUILT_IN_GROUPS
    if not (is_custom or manifest["kind"] == "Ingress"):  # ingress controllers have webhooks
        return manifest
    annotations = dict(annotations_of(manifest))
    if group not in _NEEDED_BY_PODS or _NEEDED_BY_PODS[group] in operators:
        annotations.setdefault(WAVE_ANNOTATION, _AFTER_THE_CHART)
    given = annotations.get(OPTIONS_ANNOTATION, "")
    if is_custom and isinstance(given, str):
        options = [option.strip() for option in given.split(",") if option.strip()]
        if not any(option.partition("=")[0] == _SKIP_DRY_RUN for option in options):
            annotations[OPTIONS_ANNOTATION] = ",".join([*options, f"{_SKIP_DRY_RUN}=true"])
    return manifest | {"metadata": manifest["metadata"] | {"annotations": annotations}}
