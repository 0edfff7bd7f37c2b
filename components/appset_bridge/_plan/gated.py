"""The changes that a window or a promotion may hold."""

from __future__ import annotations

from collections.abc import Collection

from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._ledger.addon import AddonLedger
from appset_bridge._ledger.fields import deploys_the_same
from appset_bridge._plan.hub_entries import SetChange


def gated_entries(
    change: SetChange, ledger: AddonLedger, new_clusters: Collection[str], ailing: Collection[str]
) -> dict[str, list[Entry]]:
    """The wanted entries by cluster, without new clusters, repairs and changes to labels alone.

    ``ailing`` has those Applications that would go back to their proven entry and are not ready.
    """
    found: dict[str, list[Entry]] = {}
    for old, new in change.pairs([*change.created, *change.changed]):
        if not (deploys_the_same(old, new) or change.skips_waves(new.cluster, new_clusters)):
            found.setdefault(new.cluster, []).append(new)
    return {
        cluster: entries
        for cluster, entries in found.items()
        if not (
            any(each.name in ailing for each in entries) and all(map(ledger.goes_back, entries))
        )
    }
