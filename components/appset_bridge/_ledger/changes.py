"""An add-on's last changes, each with the entries from before it, which `rollback` puts back.

Stored format. Each is a part of the ledger that only `rollback` and `backup` read.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from pydantic import Field

from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._ledger.addon import AddonLedger, Proof
from appset_bridge._ledger.entries import StoredEntries
from appset_bridge._ledger.fields import deploys_the_same, digest_of
from appset_bridge._ledger.head import Head, LedgerModel

MOST_CHANGES = 10
_TIMES_THE_SETS = 3
_PREFIX = "change/"


class Change(LedgerModel):
    run: str
    time: float
    before: StoredEntries
    proven: StoredEntries  # for those of ``before`` that were not: the last that was, if any
    # The objects that held data under the entry to go back to, by Application.
    data: dict[str, tuple[str, ...]] = Field(default_factory=dict)


def change_part(addon: str, run: str) -> str:
    return f"{_PREFIX}{addon}/{run}"


def change_parts(head: Head, addon: str) -> list[str]:
    """The names of the parts that hold an add-on's changes, oldest first."""
    return [name for name in head.parts if name.startswith(change_part(addon, ""))]


def new_change(
    addon: str,
    ledger: AddonLedger,
    pairs: Sequence[tuple[Entry, Entry]],
    data: Mapping[str, tuple[str, ...]],
    run: str,
    now: float,
) -> tuple[AddonLedger, Change | None]:
    """Note a change of entries, given as old and new, also those that are held for now.

    There is none if only labels change, or if the run goes on with the last change.
    """
    real = [(old, new) for old, new in pairs if not deploys_the_same(old, new)]
    digests = {new.name: digest_of(new) for _, new in real}
    if digests.items() <= ledger.last_change.items():
        return ledger, None
    unproven = [name for name in digests if ledger.mark(name).proof is not Proof.PROVEN]
    earlier = ledger.previous.by_name if unproven else {}
    proven = {name: earlier[name] for name in unproven if name in earlier}
    held = {n: (ledger.previous_data if n in proven else data).get(n, ()) for n in digests}
    change = Change(
        run=run,
        time=now,
        before=StoredEntries.of(addon, {old.name: old for old, _ in real}),
        proven=StoredEntries.of(addon, proven),
        data={name: objects for name, objects in held.items() if objects},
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
