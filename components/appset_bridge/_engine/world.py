"""What an ApplicationSet can see: cluster Secrets, projects, other objects and Git."""

from __future__ import annotations

import binascii
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeAlias

from appset_bridge._core.marks import (
    NOT_COMPARED_TEXT,
    SENSITIVE_TEXT,
    UNKNOWN_TEXT,
    Manifest,
    as_text,
)
from appset_bridge._core.names import IN_CLUSTER_SERVER, SECRET_TYPE_LABEL
from appset_bridge._engine.tags import normalize
from appset_bridge._engine.versions import Version

IN_CLUSTER_NAME = "in-cluster"
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_PLACEHOLDERS = (SENSITIVE_TEXT, UNKNOWN_TEXT, NOT_COMPARED_TEXT)


class Checkout(Protocol):
    """One revision of a Git repository. Paths are relative to its root and use ``/``."""

    def files(self) -> Sequence[str]: ...

    def directories(self) -> Sequence[str]: ...

    def read(self, path: str) -> bytes:
        """Raises ``OSError`` where Argo CD could not read it either, as for a broken link, and
        ``KeyError`` where only this copy lacks it."""


Git: TypeAlias = Callable[[str, str], Checkout | None]  # by URL and revision


def part(manifest: Any, *keys: str) -> dict[str, Any]:
    """The map at a path in a manifest, or an empty one."""
    for key in keys:
        manifest = manifest.get(key) if isinstance(manifest, dict) else None
    return manifest if isinstance(manifest, dict) else {}


def texts(manifest: Any, *keys: str) -> dict[str, str]:
    entries = part(manifest, *keys)
    if set(map(type, entries.values())) <= {str}:
        return entries
    return {key: as_text(value) for key, value in entries.items() if value is not None}


class ClusterSecret:
    """A cluster Secret, without its credentials."""

    def __init__(self, secret: Manifest) -> None:
        self.labels = texts(secret, "metadata", "labels")
        self.annotations = texts(secret, "metadata", "annotations")
        if _LAST_APPLIED in self.annotations:  # kubectl's copy of the Secret, credentials and all
            self.annotations = {**self.annotations, _LAST_APPLIED: SENSITIVE_TEXT}
        self.name = secret_entry(secret, "name")
        self.server = secret_entry(secret, "server")
        self.parameters = {
            "name": self.name,
            "nameNormalized": normalize(self.name),
            "server": self.server,
            "project": secret_entry(secret, "project"),
        }
        # With a broken config it is still generated, but nothing can be deployed to it.
        self.usable = _is_config(secret_entry(secret, "config"))

    @cached_property
    def flat_parameters(self) -> dict[str, str]:
        return {
            **self.parameters,
            **{f"metadata.annotations.{key}": text for key, text in self.annotations.items()},
            **{f"metadata.labels.{key}": text for key, text in self.labels.items()},
        }


def secret_entry(secret: Manifest, key: str) -> str:
    if (text := part(secret, "stringData").get(key)) is not None:
        return as_text(text)
    encoded = part(secret, "data").get(key) or ""
    try:
        return (
            ""
            if encoded in _PLACEHOLDERS
            else binascii.a2b_base64(encoded).decode(errors="replace")
        )
    except (TypeError, ValueError):
        return ""


def _is_config(text: str) -> bool:
    try:
        return not text or text in _PLACEHOLDERS or isinstance(json.loads(text), dict | None)
    except (RecursionError, ValueError):
        return False


@dataclass(frozen=True, eq=False)
class World:
    """A snapshot of Argo CD's namespace. Make it once and use it for every set."""

    secrets: Sequence[Manifest]
    projects: frozenset[str] | None = None  # None: any project is taken to exist
    objects: Sequence[Manifest] = ()  # ConfigMaps and cluster-decision resources
    git: Git | None = None
    check_destinations: bool = True
    versions: Sequence[Version] = ()  # those that Argo CD may have, the likeliest first
    # The version that is running, which beats those. It is asked only when it matters to a set.
    running_version: Callable[[], Version | None] = lambda: None

    @cached_property
    def clusters(self) -> list[ClusterSecret]:
        ours = (s for s in self.secrets if _label(s, SECRET_TYPE_LABEL) == "cluster")
        return sorted(map(ClusterSecret, ours), key=lambda cluster: (cluster.name, cluster.server))

    @cached_property
    def servers(self) -> frozenset[str]:
        """The servers that are valid destinations for an Application."""
        listed = {cluster.server.rstrip("/") for cluster in self.clusters if cluster.usable}
        if self._in_cluster_enabled:
            return frozenset(listed | {IN_CLUSTER_SERVER})
        return frozenset(listed - {IN_CLUSTER_SERVER})

    @cached_property
    def servers_by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for cluster in self.clusters:
            if cluster.usable and cluster.server.rstrip("/") in self.servers:
                found.setdefault(cluster.name, []).append(cluster.server)
        if self._in_cluster_enabled:
            found.setdefault(IN_CLUSTER_NAME, [IN_CLUSTER_SERVER])
        return found

    def config_map(self, name: str) -> dict[str, str] | None:
        for manifest in self.objects:
            if part(manifest).get("kind") == "ConfigMap" and name_of(manifest) == name:
                return texts(manifest, "data")
        return None

    @property
    def _in_cluster_enabled(self) -> bool:
        return (self.config_map("argocd-cm") or {}).get("cluster.inClusterEnabled") != "false"


def name_of(manifest: Manifest) -> str:
    return as_text(part(manifest, "metadata").get("name") or "")


def _label(manifest: Manifest, key: str) -> Any:
    return part(manifest, "metadata", "labels").get(key)
