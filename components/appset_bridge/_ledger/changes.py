"""An add-on's last changes, each with the entries from before it, which `rollback` puts back.

Stored format. Each is a part of the ledger that only `rollback` and `backup` read.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pydantic import Field

from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._ledger.addon import AddonLedger, Proof
from appset_bridge._ledger.entries import StoredEntries
from appset_bridge._ledger.fields import deploys_the_same, digest_of
from appset_bridge._ledger.head import Head, LedgerModel

MOST_CHANGES = 10
_TIMES_THE_SETS = 3
_PREFIX = "change/"
_Objects = Mapping[str, tuple[str, ...]]  # by Application


class Change(LedgerModel):
    run: str
    time: float
    timeout: float  # the add-on's, in seconds
    applications: tuple[str, ...]  # all that the add-on had
    before: StoredEntries
    proven: StoredEntries  # for those of ``before`` that were not: the last that was, if any
    # Under the entry to go back to, by Application: what held data, and what was left unpruned.
    data: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    left_over: dict[str, tuple[str, ...]] = Field(default_factory=dict)


class Seen(NamedTuple):
    """What a run knows of an add-on besides its entries, and `rollback` cannot find out later."""

    timeout: float
    data: _Objects
    left_over: _Objects


def change_part(addon: str, run: str) -> str:
    return f"{_PREFIX}{addon}/{run}"


def change_parts(head: Head, addon: str) -> list[str]:
    """The names of the parts that hold an add-on's changes, oldest first."""
    return [name for name in head.parts if name.startswith(change_part(addon, ""))]


def new_change(
    ledger: AddonLedger, before: AddonSet, after: AddonSet, seen: Seen, run: str, now: float
) -> tuple[AddonLedger, Change | None]:
    """Note a change before its first write, with the entries that are held for now.

    There is none if only labels change, or if the run goes on with the last change.
    """
    old = before.entries
    digests = {
        name: digest_of(new)
        for name, new in after.entries.items()
        if name in old and not deploys_the_same(old[name], new)
    }
    if digests.items() <= ledger.last_change.items():
        return ledger, None
    unproven = [name for name in digests if ledger.mark(name).proof is not Proof.PROVEN]
    earlier = ledger.previous.by_name if unproven else {}
    proven = {name: earlier[name] for name in unproven if name in earlier}

    def objects(under_proven: _Objects, under_old: _Objects) -> dict[str, tuple[str, ...]]:
        found = ((n, (under_proven if n in proven else under_old).get(n)) for n in digests)
        return {name: own for name, own in found if own}

    change = Change(
        run=run,
        time=now,
        timeout=seen.timeout,
        applications=tuple(old),
        before=StoredEntries.of(before.addon, {name: old[name] for name in digests}),
        proven=StoredEntries.of(before.addon, proven),
        data=objects(ledger.previous_data, seen.data),
        left_over=objects(ledger.previous_left_over, seen.left_over),
    )
    return ledger.model_copy(update={"last_change": digests}), change


def outdated_changes(head: Head, size_of_sets: int) -> Iterator[str]:
    """The changes that give way, oldest first. An add-on's last change never does."""
    left: dict[str, int] = {}
    changes = [(name, name.split("/")[1]) for name in head.parts if name.startswith(_PREFIX)]
    for _, addon in changes:
        left[addon] = left.get(addon, 0) + 1
    excess = sum(part.size for part in head.parts.values()) - _TIMES_THE_SETS * size_of_sets
    for name, addon in changes:
        if left[addon] > MOST_CHANGES or (excess > 0 and left[addon] > 1):
            left[addon] -= 1
            excess -= head.parts[name].size
            yield name
