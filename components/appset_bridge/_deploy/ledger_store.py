"""Read a ledger from the hub, and change it in one step, by its head's resourceVersion.

Stored format. The head is the ConfigMap RECORD-ledger. Each other part is compressed JSON in
Secrets that are never changed: a commit makes new ones, and names them in the head.
"""

from __future__ import annotations

import base64
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.objects import HubObjects
from appset_bridge._fleet.objects.record import ledger_name
from appset_bridge._kube.conflicts import CONFLICT, despite_conflicts
from appset_bridge._kube.connection import KubeError
from appset_bridge._ledger.addon import AddonLedger
from appset_bridge._ledger.head import Head, LedgerModel, Part
from appset_bridge._ledger.ledger import ADDON_PREFIX, FLEET_PART, FleetLedger, Ledger

M = TypeVar("M", bound=LedgerModel)

_KIND_LABEL = "appset-bridge/ledger-part"  # "state" is what every run reads, "archive" the rest
_BYTES_IN_A_SECRET = 900 * 1024
_READS = 10  # while a run commits one step after another


class LedgerDamaged(DeployFailure):
    pass


class StoredHead(NamedTuple):
    head: Head
    version: str | None  # None: the hub has no head


def head_in(config_map: Manifest) -> Head:
    try:
        return Head.model_validate_json(config_map["data"]["head"])
    except (KeyError, ValueError):
        name = config_map["metadata"]["name"]
        raise LedgerDamaged(f"ConfigMap {name} is damaged, or from a newer version") from None


class LedgerStore:
    def __init__(self, hub: HubObjects, record: str, owner: str) -> None:
        """``record`` is the name of the fleet's record, and ``owner`` its component's URN."""
        self.hub = hub
        self.name = ledger_name(record)
        self.record, self.owner = record, owner
        self._id = names.short_hash(record, 16)  # a label's value is too short for the name

    def read_head(self) -> StoredHead:
        live = self.hub.get(ObjectKey.of("ConfigMap", self.name))
        if live is None:
            return StoredHead(Head(), None)
        return StoredHead(head_in(live), live["metadata"]["resourceVersion"])

    def read(self) -> Ledger:
        """The head and the parts that every run needs. Raises ``LedgerDamaged``."""
        head = self.read_head().head
        for _ in range(_READS):
            if FLEET_PART not in head.parts:
                return Ledger(head)
            secrets = dict(
                self.hub.each("Secret", selector=f"{self._selector},{_KIND_LABEL}=state")
            )
            parts = {name: part for name, part in head.parts.items() if _is_state(name)}
            if all(
                ObjectKey.of("Secret", n) in secrets
                for part in parts.values()
                for n in part.secrets
            ):
                fleet = self._decoded(parts.pop(FLEET_PART), secrets, FleetLedger)
                addons = {
                    name.removeprefix(ADDON_PREFIX): self._decoded(part, secrets, AddonLedger)
                    for name, part in parts.items()
                }
                return Ledger(head, fleet, addons)
            head, earlier = self.read_head().head, head
            if head.parts == earlier.parts:
                break
        raise LedgerDamaged(f"a Secret that ConfigMap {self.name} names is missing")

    def read_part(self, part: Part, model: type[M]) -> M:
        keys = (ObjectKey.of("Secret", name) for name in part.secrets)
        return self._decoded(part, {key: self.hub.get(key) for key in keys}, model)

    def create_part(self, name: str, content: LedgerModel, suffix: str) -> Part:
        """Store a part, which counts once the head names it. ``suffix`` must be new each time."""
        packed = zlib.compress(content.model_dump_json().encode(), 3)
        starts = range(0, len(packed), _BYTES_IN_A_SECRET)
        labels = {
            names.LEDGER_LABEL: self._id,
            _KIND_LABEL: "state" if _is_state(name) else "archive",
        }
        secrets = tuple(f"{self.name}-{suffix}-{index}" for index in range(len(starts)))
        for secret, start in zip(secrets, starts, strict=True):
            data = {"part": base64.b64encode(packed[start : start + _BYTES_IN_A_SECRET]).decode()}
            try:
                self.hub.client.create(self._manifest("Secret", secret, labels, data), "secrets")
            except KubeError as error:
                if error.status != CONFLICT:  # it was made, and the reply was lost
                    raise
        return Part(secrets=secrets, size=len(packed))

    def update_head(
        self, change: Callable[[Head], Head], known: StoredHead | None = None
    ) -> StoredHead:
        """Change the head as it is at this moment. ``known`` saves reading it first."""
        tries = [known] if known else []

        def attempt() -> StoredHead:
            head, version = tries.pop() if tries else self.read_head()
            changed = change(head)
            labels, data = {names.LEDGER_LABEL: self._id}, {"head": changed.model_dump_json()}
            manifest = self._manifest("ConfigMap", self.name, labels, data)
            try:
                if version is None:
                    live = self.hub.client.create(manifest, "configmaps")
                else:
                    manifest["metadata"]["resourceVersion"] = version
                    live = self.hub.client.patch(
                        *self.hub.address(ObjectKey.of("ConfigMap", self.name)), manifest
                    )
            except KubeError as error:  # a head that has been deleted must be read again too
                raise (
                    KubeError(str(error), CONFLICT) if version and error.status == 404 else error
                ) from None
            return StoredHead(changed, live["metadata"]["resourceVersion"])

        return despite_conflicts(attempt)

    def secret_names(self) -> list[str]:
        """The ledger's Secrets on the hub, also those that a killed run left behind."""
        found = self.hub.each("Secret", selector=self._selector, metadata_only=True)
        return [live["metadata"]["name"] for _, live in found]

    def delete_secrets(self, secrets: Collection[str]) -> None:
        address, delete = self.hub.address, self.hub.client.delete
        self.hub.side_by_side(lambda name: delete(*address(ObjectKey.of("Secret", name))), secrets)

    def other_heads(self) -> Iterator[tuple[Manifest, Head]]:
        """The heads of the other fleets on the hub that can be read."""
        for key, live in self.hub.each("ConfigMap", selector=names.LEDGER_LABEL):
            try:
                yield from [(live, head_in(live))] if key.name != self.name else ()
            except LedgerDamaged:
                continue

    @property
    def _selector(self) -> str:
        return f"{names.LEDGER_LABEL}={self._id}"

    def _manifest(self, kind: str, name: str, labels: Manifest, data: Manifest) -> Manifest:
        metadata = {
            "name": name,
            "namespace": self.hub.namespace,
            "labels": labels,
            "annotations": {names.OWNER_ANNOTATION: self.owner},
        }
        return {"apiVersion": "v1", "kind": kind, "metadata": metadata, "data": data}

    def _decoded(
        self, part: Part, secrets: Mapping[ObjectKey, Manifest | None], model: type[M]
    ) -> M:
        try:
            found = (secrets[ObjectKey.of("Secret", name)] or {} for name in part.secrets)
            packed = b"".join(base64.b64decode(each["data"]["part"]) for each in found)
            return model.model_validate_json(zlib.decompress(packed))
        except (KeyError, TypeError, ValueError, zlib.error):
            raise LedgerDamaged(f"Secret {part.secrets[0]} is missing or damaged") from None


def secrets_of(parts: Iterable[Part]) -> set[str]:
    return {name for part in parts for name in part.secrets}


def _is_state(part: str) -> bool:
    return part == FLEET_PART or part.startswith(ADDON_PREFIX)
