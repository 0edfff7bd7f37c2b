"""Entries as the ledger stores them: in the text of a set, and decoded only when needed."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cached_property

from pydantic import Field

from appset_bridge._core.marks import revealed, to_json
from appset_bridge._fleet.entries.addon_set import AddonSet, read_addon_set
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._ledger.head import LedgerModel


class StoredEntries(LedgerModel):
    text: str = Field(default="", repr=False)  # sensitive values are in clear

    @classmethod
    def of(cls, addon: str, entries: Mapping[str, Entry]) -> StoredEntries:
        if not entries:
            return cls()
        holder = AddonSet(addon, "", "", addon, dict(sorted(entries.items())))
        stored = cls(text=to_json(revealed(holder.manifest)))
        vars(stored)["by_name"] = holder.entries  # saves decoding them again
        return stored

    @cached_property
    def by_name(self) -> Mapping[str, Entry]:
        found = read_addon_set(json.loads(self.text), ()) if self.text else None
        return found.entries if found else {}
