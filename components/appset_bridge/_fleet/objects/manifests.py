"""Build the manifests of hub objects: cluster Secrets, AppProjects and repository Secrets."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from appset_bridge._core import names
from appset_bridge._core.marks import (
    JsonText,
    Manifest,
    Sensitive,
    Unknown,
    Value,
    as_text,
    has_type,
    marks_in,
    masked,
    same,
    to_json,
    transformed,
)
from appset_bridge._core.names import ARGO_API_VERSION
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Location
from appset_bridge._core.repository_urls import OCI_SCHEME
from appset_bridge._core.url_logins import may_hold_login
from appset_bridge._fleet.evaluation import given_fields
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._fleet.spec.fleet import ProjectSpec, RepositorySpec

ROTATION_KEY = "key"
FIELD_MANAGER = "appset-bridge"
# A fixed manager lets adoption hand fields over. Force lets `up` repair a field edited by hand.
PROVIDER_ANNOTATIONS = {
    "pulumi.com/patchFieldManager": FIELD_MANAGER,
    "pulumi.com/patchForce": "true",
}


class Role(StrEnum):
    CLUSTER = "cluster"
    ADDON = "add-on"  # one of an add-on's sets
    SET = "set"  # a hand-written one
    INFO = "info"
    PROJECT = "project"
    REPOSITORY = "repository"
    KEY = "key"
    RECORD = "record"


@dataclass(frozen=True, slots=True)
class HubObject:
    role: Role
    manifest: Manifest
    at: Location
    # A repository or a hand-written set, before evaluation.
    written: Fragment | None = field(default=None, compare=False, repr=False)
    kept_digest: str | None = None  # if it is kept as the hub has it

    @property
    def name(self) -> str:
        return str(self.manifest["metadata"]["name"])

    @property
    def key(self) -> ObjectKey:
        return key_of(self.manifest)

    @property
    def digest(self) -> str | Unknown:
        """A hash that tells drift from a change to the fleet. It covers no sensitive content."""
        if self.kept_digest:
            return self.kept_digest
        for _, mark in marks_in(self.manifest):
            if isinstance(mark, Unknown):
                return mark
        return names.short_hash(to_json(masked(self.manifest)), 16)

    def owned_by(self, owner: str) -> Manifest:
        """The manifest as it is written to the hub."""
        ours = {names.OWNER_ANNOTATION: owner, names.DIGEST_ANNOTATION: self.digest}
        metadata = self.manifest["metadata"]
        annotations = {**(metadata.get("annotations") or {}), **ours, **PROVIDER_ANNOTATIONS}
        return self.manifest | {"metadata": metadata | {"annotations": annotations}}


def key_of(manifest: Manifest) -> ObjectKey:
    return ObjectKey.of(manifest["kind"], manifest["metadata"]["name"])


def secret(name: str, namespace: str, metadata: Mapping[str, Value], data: Value) -> Manifest:
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name, "namespace": namespace, **metadata},
        "stringData": data,
    }


def cluster_secret(
    cluster: FleetCluster, namespace: str, metadata: Mapping[str, Value]
) -> HubObject:
    data = {"name": cluster.name, "server": cluster.server, "config": JsonText(cluster.config)}
    manifest = secret(cluster.secret_name, namespace, metadata, {**data, **cluster.data})
    return HubObject(Role.CLUSTER, manifest, cluster.fragment.at, kept_digest=cluster.kept_digest)


def project(name: str, spec: ProjectSpec, namespace: str, at: Location) -> HubObject:
    fields = given_fields(spec)
    metadata = {"name": name, "namespace": namespace, **_metadata(fields)}
    manifest = {
        "apiVersion": ARGO_API_VERSION,
        "kind": "AppProject",
        "metadata": metadata,
        "spec": fields,
    }
    return HubObject(Role.PROJECT, manifest, at)


def repository(name: str, spec: RepositorySpec, namespace: str, at: Location) -> HubObject:
    fields = given_fields(spec)
    metadata = _metadata(fields)
    kind = "repo-creds" if fields.pop("template") else "repository"
    metadata["labels"] = {**metadata.get("labels", {}), names.SECRET_TYPE_LABEL: kind}
    secret_name = fields.pop("secretName", f"repo-{name}")
    if has_type(url := fields["url"], str):
        hidden = isinstance(url, Sensitive) or may_hold_login(url)
        origin = "a credential" if hidden else None
        scheme = OCI_SCHEME if fields.get("type") != "oci" else ""
        fields["url"] = transformed(url, lambda text: text.removeprefix(scheme), origin=origin)
        if not same(fields["url"], url):
            fields |= {"type": "helm", "enableOCI": True}
    if fields.get("type") == "helm" and kind == "repository":
        fields.setdefault("name", name)
    data = {k: v if isinstance(v, Sensitive | Unknown) else as_text(v) for k, v in fields.items()}
    return HubObject(Role.REPOSITORY, secret(secret_name, namespace, metadata, data), at)


def _metadata(fields: dict[str, Value]) -> dict[str, Value]:
    """Take the labels and annotations out of a model's fields."""
    taken = {key: fields.pop(key) for key in ("labels", "annotations")}
    return {key: value for key, value in taken.items() if value}
