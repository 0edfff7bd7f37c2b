"""The parts of the ledger that every run reads. Stored format: the parts' names and fields."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from pydantic import Field

from appset_bridge._fleet.objects.record import Record
from appset_bridge._ledger.addon import AddonLedger
from appset_bridge._ledger.head import Head, LedgerModel

FLEET_PART = "fleet"
ADDON_PREFIX = "addon/"

_EMPTY = AddonLedger()


class Caught(LedgerModel):
    """The clusters that one item of `freeze` has matched since it was first deployed."""

    clusters: frozenset[str]
    addons: tuple[str, ...]
    reason: str | None = None
    since: float | None = None  # None until a run has stored it


class SecretNote(LedgerModel):
    """A Secret of `secrets:` as it was last written."""

    digest: str | None = None  # None while a write may or may not have landed
    keys: frozenset[str] = frozenset()  # that it may have. Some may be waiting to leave


class FleetLedger(LedgerModel):
    # What the guard compares with, in the form of the record's data.
    record_data: dict[str, str] | None = None
    clusters: frozenset[str] = frozenset()  # that it has ever had
    secrets: dict[str, SecretNote] = Field(default_factory=dict)  # by CLUSTER/NAMESPACE/NAME
    freezes: dict[str, Caught] = Field(default_factory=dict)  # by ``Freeze.identity``

    def without_secrets(self, keys: Collection[str]) -> FleetLedger:
        if not keys or self.record_data is None:
            return self
        record = Record.read({"data": self.record_data})
        users = {key: own for key, own in record.secrets.items() if key not in keys}
        notes = {key: note for key, note in self.secrets.items() if key not in keys}
        data = replace(record, secrets=users).data()
        return self.model_copy(update={"record_data": data, "secrets": notes})


@dataclass(frozen=True)
class Ledger:
    head: Head = field(default_factory=Head)
    fleet: FleetLedger = field(default_factory=FleetLedger)
    # By add-on, or by KIND/NAME of a hand-written set that a run waits for.
    addons: Mapping[str, AddonLedger] = field(default_factory=dict)

    @property
    def is_stored(self) -> bool:
        return FLEET_PART in self.head.parts

    def addon(self, name: str) -> AddonLedger:
        return self.addons.get(name, _EMPTY)

    @cached_property
    def record(self) -> Record | None:
        data = self.fleet.record_data
        return None if data is None else Record.read({"data": data})
