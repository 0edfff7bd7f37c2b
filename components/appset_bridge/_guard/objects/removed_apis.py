"""Find an object whose API the cluster's version of Kubernetes no longer serves."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._guard.objects.model import Contents, Finding, described
from appset_bridge._guard.objects.syncing import turn_of

# By API, or by one kind of it: the minor release that removed it, and its successor.
REMOVED: dict[str, tuple[int, str | None]] = {
    "admissionregistration.k8s.io/v1beta1/MutatingWebhookConfiguration": (22, "v1"),
    "admissionregistration.k8s.io/v1beta1/ValidatingWebhookConfiguration": (22, "v1"),
    "admissionregistration.k8s.io/v1beta1/ValidatingAdmissionPolicy": (34, "v1"),
    "admissionregistration.k8s.io/v1beta1/ValidatingAdmissionPolicyBinding": (34, "v1"),
    "apiextensions.k8s.io/v1beta1": (22, "v1"),
    "apiregistration.k8s.io/v1beta1": (22, "v1"),
    "apps/v1beta1": (16, "v1"),
    "apps/v1beta2": (16, "v1"),
    "autoscaling/v2beta1": (25, "v2"),
    "autoscaling/v2beta2": (26, "v2"),
    "batch/v1beta1": (25, "v1"),
    "certificates.k8s.io/v1beta1/CertificateSigningRequest": (22, "v1"),
    "coordination.k8s.io/v1beta1/Lease": (22, "v1"),
    "discovery.k8s.io/v1beta1": (25, "v1"),
    "events.k8s.io/v1beta1": (25, "v1"),
    "extensions/v1beta1": (16, "apps/v1"),
    "extensions/v1beta1/Ingress": (22, "networking.k8s.io/v1"),
    "extensions/v1beta1/NetworkPolicy": (16, "networking.k8s.io/v1"),
    "extensions/v1beta1/PodSecurityPolicy": (16, None),
    "flowcontrol.apiserver.k8s.io/v1beta1": (26, "v1"),
    "flowcontrol.apiserver.k8s.io/v1beta2": (29, "v1"),
    "flowcontrol.apiserver.k8s.io/v1beta3": (32, "v1"),
    "networking.k8s.io/v1beta1/Ingress": (22, "v1"),
    "networking.k8s.io/v1beta1/IngressClass": (22, "v1"),
    "node.k8s.io/v1beta1": (25, "v1"),
    "policy/v1beta1": (25, "v1"),
    "policy/v1beta1/PodSecurityPolicy": (25, None),
    "rbac.authorization.k8s.io/v1beta1": (22, "v1"),
    "scheduling.k8s.io/v1beta1/PriorityClass": (22, "v1"),
    "storage.k8s.io/v1beta1/CSIDriver": (22, "v1"),
    "storage.k8s.io/v1beta1/CSINode": (22, "v1"),
    "storage.k8s.io/v1beta1/CSIStorageCapacity": (27, "v1"),
    "storage.k8s.io/v1beta1/StorageClass": (22, "v1"),
    "storage.k8s.io/v1beta1/VolumeAttachment": (22, "v1"),
}


def removed_apis(_before: Contents | None, after: Contents) -> Iterator[Finding]:
    for key, manifest in after.objects.items():
        api = str(manifest.get("apiVersion"))
        removed = REMOVED.get(f"{api}/{key[1]}") or REMOVED.get(api)
        if removed is None or turn_of(manifest) is None:
            continue
        minor, successor = removed
        fix = "take it out, since nothing replaces that kind"
        if successor:
            whole = successor if "/" in successor else f"{key[0]}/{successor}"
            fix = f"use {whole}, or a version of the chart that does"
        gone = f"{described(key)} is a {api}, which Kubernetes 1.{minor} removed"
        if after.kube_minor is None:
            fix += "; or state the cluster's kubeVersion"
            yield Finding("will-not-sync", f"may not sync: {gone}", fix, "warning", key)
        elif after.kube_minor >= minor:
            yield Finding("will-not-sync", f"would not sync: {gone}", fix, key=key)
