"""What a chart sees of its cluster in `.Capabilities`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from appset_bridge._core.marks import Manifest, Value
from appset_bridge._fleet.explain import lookup

# Helm knows Kubernetes' own API versions, but Argo CD also gives a chart each GROUP/VERSION/Kind.
# Here are the stable kinds, each version with the minor release of Kubernetes that brought it.
_BUILT_IN = {
    "v1": (
        0,
        "ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume "
        "PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service "
        "ServiceAccount",
    ),
    "admissionregistration.k8s.io/v1": (
        16,
        "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
    ),
    "apiextensions.k8s.io/v1": (16, "CustomResourceDefinition"),
    "apiregistration.k8s.io/v1": (10, "APIService"),
    "apps/v1": (9, "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet"),
    "autoscaling/v1": (2, "HorizontalPodAutoscaler"),
    "autoscaling/v2": (23, "HorizontalPodAutoscaler"),
    "batch/v1": (21, "CronJob Job"),
    "certificates.k8s.io/v1": (19, "CertificateSigningRequest"),
    "coordination.k8s.io/v1": (14, "Lease"),
    "discovery.k8s.io/v1": (21, "EndpointSlice"),
    "flowcontrol.apiserver.k8s.io/v1": (29, "FlowSchema PriorityLevelConfiguration"),
    "networking.k8s.io/v1": (19, "Ingress IngressClass NetworkPolicy"),
    "node.k8s.io/v1": (20, "RuntimeClass"),
    "policy/v1": (21, "PodDisruptionBudget"),
    "rbac.authorization.k8s.io/v1": (8, "ClusterRole ClusterRoleBinding Role RoleBinding"),
    "resource.k8s.io/v1": (34, "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice"),
    "scheduling.k8s.io/v1": (14, "PriorityClass"),
    "storage.k8s.io/v1": (18, "CSIDriver CSINode StorageClass VolumeAttachment"),
}
_LATER_KINDS = {
    "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy": 30,
    "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicyBinding": 30,
    "storage.k8s.io/v1/CSIStorageCapacity": 24,
    "storage.k8s.io/v1/VolumeAttributesClass": 34,
}
_BUILT_IN_GROUPS = {name.partition("/")[0] for name in _BUILT_IN} | {
    "authentication.k8s.io",
    "authorization.k8s.io",
    "events.k8s.io",
}
_API = re.compile(r"(?<![\w./-])[a-z][a-z0-9-]*(?:\.[a-z0-9-]+)+/v\d+(?:[a-z]+\d+)?(?:/[A-Z]\w*)?")
_COMPUTED_QUESTION = re.compile(r'APIVersions(?!\.Has\s+")')


@dataclass(frozen=True, slots=True)
class Capabilities:
    kube_version: str = ""  # empty if it is not known
    api_versions: frozenset[str] = frozenset()  # beside Kubernetes' own
    complete: bool = False  # the cluster is known to have no other API

    @classmethod
    def of(cls, fields: Mapping[str, Value]) -> Capabilities:
        """Read the `kubeVersion` and `apiVersions` of a cluster or of a source."""
        version, names = fields.get("kubeVersion"), fields.get("apiVersions")
        # Argo CD drops a vendor's suffix, which Helm would take for a pre-release.
        numbers = re.match(r"v?(\d+\.\d+)(\.\d+)?", version) if isinstance(version, str) else None
        given = names if isinstance(names, list) else [None]
        known = [name for name in given if isinstance(name, str)]
        return cls(
            f"{numbers[1]}{numbers[2] or '.0'}" if numbers else "",
            frozenset(with_versions(known)),
            len(known) == len(given),
        )

    def over(self, cluster: Capabilities) -> Capabilities:
        """Combine a source's capabilities with its cluster's. What the source sets wins."""
        apis = self if self.api_versions else cluster
        return replace(apis, kube_version=self.kube_version or cluster.kube_version)

    def plus(self, names: Iterable[str]) -> Capabilities:
        return replace(self, api_versions=self.api_versions | with_versions(names))

    def lacks(self, names: Iterable[str]) -> list[str]:
        """The APIs that are not known to exist. A listed version counts with all its kinds."""
        return [name for name in names if _version_of(name) not in self.api_versions]

    def all_api_versions(self) -> list[str]:
        minor = int(self.kube_version.split(".")[1]) if self.kube_version else None
        return sorted(self.api_versions | built_in_apis(minor))


def built_in_apis(minor: int | None) -> set[str]:
    """The APIs of Kubernetes 1.``minor``, or of the newest release if that is None."""
    since = {
        f"{version}/{kind}": first
        for version, (first, kinds) in _BUILT_IN.items()
        for kind in kinds.split()
    }
    since |= _LATER_KINDS
    return with_versions(name for name, first in since.items() if minor is None or first <= minor)


def with_versions(names: Iterable[str]) -> set[str]:
    """The names, plus GROUP/VERSION for each GROUP/VERSION/Kind."""
    return {each for name in names for each in (name, _version_of(name))}


def _version_of(name: str) -> str:
    version, _, last = name.rpartition("/")
    return version if last[:1].isupper() else name


def group_of(name: str) -> str:
    return name.partition("/")[0]


def asked_apis(templates: str, values: str) -> list[str]:
    """The APIs beyond Kubernetes' own that a chart may look for, the likeliest first."""
    if "APIVersions" not in templates + values:
        return []
    lines = [line for line in f"{templates}\n{values}".split("\n") if "apiversions" in line.lower()]
    found = _API.findall("\n".join(lines))
    if _COMPUTED_QUESTION.search(templates):
        found += _API.findall(f"{templates}\n{values}")
    return [name for name in dict.fromkeys(found) if group_of(name) not in _BUILT_IN_GROUPS]


def provided_apis(objects: Iterable[Manifest]) -> set[str]:
    """The APIs that the CustomResourceDefinitions and APIServices among ``objects`` add."""
    return with_versions(name for each in objects for name in _provided(each))


def _provided(manifest: Manifest) -> Iterator[str]:
    group, versions = (lookup(manifest, ("spec", key)) for key in ("group", "versions"))
    if manifest.get("kind") == "APIService":
        yield f"{group}/{lookup(manifest, ('spec', 'version'))}"
    elif manifest.get("kind") == "CustomResourceDefinition" and isinstance(versions, list):
        kind = lookup(manifest, ("spec", "names", "kind"))
        served = (each for each in versions if lookup(each, ("served",)) is True)
        yield from (f"{group}/{each.get('name')}/{kind}" for each in served)
