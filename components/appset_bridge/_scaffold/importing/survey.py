"""Decide which of a hub's objects an import may take over."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.owner import Owner
from appset_bridge._deploy.managed.kind import CLAIM_ANNOTATION
from appset_bridge._deploy.normalize import owner_of
from appset_bridge._deploy.reader import Namespace
from appset_bridge._fleet.objects.manifests import key_of
from appset_bridge._kube.client import KubeError

_TRACKING_ID = "argocd.argoproj.io/tracking-id"
_INSTANCE_LABELS = ("argocd.argoproj.io/instance", "app.kubernetes.io/instance")
# The last three hold a copy of the whole object, with its credentials.
_MARKS_OF_TOOLS = {
    "meta.helm.sh/release-name": "Helm",
    "kustomize.toolkit.fluxcd.io/name": "Flux",
    "kapp.k14s.io/original": "kapp",
    "objectset.rio.cattle.io/applied": "Rancher",
    "banzaicloud.com/last-applied": "an operator",
}
_SECRET_TYPES = ("cluster", "repository", "repo-creds")


@dataclass(frozen=True)
class Survey:
    objects: dict[ObjectKey, Manifest]  # every cluster, repository, project and set
    left: dict[ObjectKey, str]  # why some are left alone; it grows as more is found

    @property
    def taken(self) -> dict[ObjectKey, Manifest]:
        return {key: live for key, live in self.objects.items() if key not in self.left}


def survey(namespace: Namespace) -> Survey:
    found = [*namespace.secrets, *namespace.projects, *namespace.sets]
    objects = {key_of(live): live for live in sorted(found, key=key_of)}
    labels = {*_INSTANCE_LABELS, *_configured_label(namespace)}
    reasons = {
        key: why_left(live, labels, namespace.applications_metadata)
        for key, live in objects.items()
    }
    return Survey(objects, {key: why for key, why in reasons.items() if why})


def _configured_label(namespace: Namespace) -> list[str]:
    with suppress(KubeError, LookupError, TypeError):
        settings = namespace.client.get("v1", "configmaps", namespace.name, "argocd-cm") or {}
        return [settings["data"]["application.instanceLabelKey"]]
    return []


def why_left(
    live: Manifest, instance_labels: Collection[str], applications: Collection[str]
) -> str | None:
    return _other_keeper(live, instance_labels, applications) or _unfit(live)


def _other_keeper(
    live: Manifest, instance_labels: Collection[str], applications: Collection[str]
) -> str | None:
    metadata = live["metadata"]
    labels, annotations = metadata.get("labels") or {}, metadata.get("annotations") or {}
    if urn := owner_of(live):
        return f"it belongs to {Owner.of(urn)}"
    if _TRACKING_ID in annotations:
        return f"Application {annotations[_TRACKING_ID].partition(':')[0]} manages it"
    for key in sorted(labels.keys() & instance_labels):
        # Charts set the generic label too. An Application elsewhere is written NAMESPACE_NAME.
        if labels[key] in applications or "_" in labels[key] or key == _INSTANCE_LABELS[0]:
            return f"Application {labels[key]} manages it"
    for reference in metadata.get("ownerReferences") or ():
        return f"{reference['kind']} {reference['name']} owns it"
    for key, tool in _MARKS_OF_TOOLS.items():
        if key in annotations or key in labels:
            return f"{tool} manages it"
    if any(key.startswith(CLAIM_ANNOTATION) for key in annotations):
        return "a fleet has discovered it, and labels it"
    return None


def _unfit(live: Manifest) -> str | None:
    if live["metadata"].get("deletionTimestamp"):
        return "it is being deleted"
    if live.get("immutable"):
        return "it is immutable"
    if live["kind"] == "Secret":
        kind = live["metadata"]["labels"][names.SECRET_TYPE_LABEL]
        return None if kind in _SECRET_TYPES else f'a fleet holds no Secret of the type "{kind}"'
    if key_of(live) == "AppProject/default":
        return "Argo CD makes it, and needs it"
    if any(role.get("jwtTokens") for role in (live.get("spec") or {}).get("roles") or ()):
        return "Argo CD keeps the tokens of its roles in it, and a deploy would revoke new ones"
    return None
