"""Write and delete one Secret on a destination cluster, as long as it is ours."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from appset_bridge._core.marks import Manifest
from appset_bridge._core.names import OWNER_ANNOTATION
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.objects import annotation, holds_metadata, version_of
from appset_bridge._kube.client import MANAGER, Client
from appset_bridge._kube.conflicts import CONFLICT, ONLY_IF_ABSENT, despite_conflicts
from appset_bridge._kube.connection import KubeError


class SecretPlace(NamedTuple):
    cluster: str
    namespace: str
    name: str

    @classmethod
    def of(cls, key: str) -> SecretPlace:
        return cls(*key.rsplit("/", 2))

    @property
    def address(self) -> tuple[str, str, str, str]:
        return "v1", "secrets", self.namespace, self.name

    @property
    def title(self) -> str:
        return f"Secret {self.namespace}/{self.name} on cluster {self.cluster}"


@dataclass(frozen=True, slots=True)
class OwnedSecret:
    """A Secret in clear, as it is to be written."""

    place: SecretPlace
    type: str
    data: dict[str, str] = field(repr=False)  # base64
    labels: dict[str, str]
    annotations: dict[str, str]
    owner: str
    former_owners: Collection[str] = ()
    # Raises if it may no longer be written. It follows the read, which a cluster may drag out.
    check: Callable[[], None] = lambda: None

    def is_held_by(self, live: Manifest | None) -> bool:
        """Whether a live Secret has all of this one. It may have more keys."""
        return bool(
            live
            and live["type"] == self.type
            and self.data.items() <= (live.get("data") or {}).items()
            and holds_metadata(live, self._manifest())
        )

    def write(
        self, client: Client, *, earlier_keys: Collection[str], trims: bool, adopts: bool = False
    ) -> set[str]:
        """Write it, and return the keys of ours that it then has.

        ``earlier_keys`` are those that we may have written. Unless it ``trims``, they stay.
        """
        return despite_conflicts(lambda: self._write(client, earlier_keys, trims, adopts))

    def _write(
        self, client: Client, earlier: Collection[str], trims: bool, adopts: bool
    ) -> set[str]:
        address, manifest = self.place.address, self._manifest()
        live = client.get(*address)
        if live and not (adopts and owner_of(live)):
            self.check_owner(live)
        present = (live.get("data") or {}) if live else {}
        others = (present.keys() & {*earlier, *_managed(live, "f:data")}) - self.data.keys()
        if not trims:
            manifest["data"] = {key: present[key] for key in others} | self.data
        if self.is_held_by(live) and not (trims and others) and not self._has_more_metadata(live):
            return set(manifest["data"])
        self.check()
        if live and live["type"] != self.type:  # which Kubernetes cannot change in place
            _check_valid(client, manifest)
            client.delete(*address, preconditions=version_of(live))
            live = None
        manifest["metadata"] |= version_of(live) if live else ONLY_IF_ABSENT
        try:
            written = client.apply(manifest, "secrets", manager=MANAGER, force=True)
        except KubeError as error:
            if error.status != 404:
                raise
            namespace = {"kind": "Namespace", "metadata": {"name": self.place.namespace}}
            client.create({"apiVersion": "v1", **namespace}, "namespaces")
            written = client.apply(manifest, "secrets", manager=MANAGER, force=True)
        # An apply keeps a key that we dropped if someone has edited it since.
        if trims and (kept := others & written.get("data", {}).keys()):
            client.patch(*address, {"data": dict.fromkeys(kept), "metadata": version_of(written)})
        return set(manifest["data"])

    def check_owner(self, live: Manifest) -> None:
        if (owner := owner_of(live)) != self.owner and owner not in self.former_owners:
            whose = f"belongs to {owner}" if owner else "was made by something else"
            raise DeployFailure(
                f"{self.place.title} exists and {whose}. Choose another name, delete it, or hand it"
                f" over by setting its {OWNER_ANNOTATION} annotation to {self.owner}"
            )

    def _has_more_metadata(self, live: Manifest | None) -> bool:
        labels = _managed(live, "f:metadata", "f:labels") - self.labels.keys()
        annotations = _managed(live, "f:metadata", "f:annotations") - self.annotations.keys()
        return bool(labels) or any(not key.startswith("appset-bridge/") for key in annotations)

    def _manifest(self) -> Manifest:
        metadata = {
            "name": self.place.name,
            "namespace": self.place.namespace,
            "annotations": self.annotations | {OWNER_ANNOTATION: self.owner},
            **({"labels": self.labels} if self.labels else {}),
        }
        content = {"type": self.type, "data": self.data}
        return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, **content}


def owner_of(live: Manifest) -> str | None:
    return annotation(live, OWNER_ANNOTATION)


def _managed(live: Manifest | None, *path: str) -> set[str]:
    """The keys below a path that we have applied."""
    found = set()
    for entry in (live["metadata"].get("managedFields") or ()) if live else ():
        fields = (entry.get("fieldsV1") or {}) if entry.get("manager") == MANAGER else {}
        for step in path:
            fields = fields.get(step, {})
        found |= {key.removeprefix("f:") for key in fields if key != "."}
    return found


def _check_valid(client: Client, manifest: Manifest) -> None:
    """Validate with a dry-run create. The server validates before it finds the name taken."""
    try:
        client.create(manifest, "secrets", dry_run=True)
    except KubeError as error:
        if error.status != CONFLICT:
            raise
