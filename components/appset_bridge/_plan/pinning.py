"""Pin what is held to the revision that it runs, and later waves to that of the first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

from appset_bridge._applications.revisions import Running, agreed
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._fleet.entries.pins import loose_versions, moving_versions, pinned, pins_of
from appset_bridge._fleet.rollouts.policy import AddonRollout
from appset_bridge._ledger.addon import AddonLedger, Proof
from appset_bridge._plan.deployed import Deployed
from appset_bridge._plan.hub_entries import SetChange


class Pinning:
    def __init__(self, deployed: Deployed) -> None:
        self._deployed = deployed
        self.unread: set[str] = set()  # the Applications whose revisions it would have needed

    def behind_the_first_wave(
        self, change: SetChange, rollout: AddonRollout, ledger: AddonLedger, held: Collection[str]
    ) -> tuple[SetChange, AddonLedger]:
        """The change under `pin: true`. A revision that the first wave has synced must soak."""
        first, old = rollout.waves[0].clusters, change.before.entries
        leading = [each for each in old.values() if each.cluster in first]
        running = self._running(each for each in leading if each.cluster not in held)
        offered = agreed(each.revisions for each in running.values())
        counts = Counter(pin for each in old.values() for pin in pins_of(each).items())
        usual = dict(reversed([pin for pin, _ in counts.most_common()]))
        entries = {
            name: pinned(entry, usual | (pins_of(old[name]) | offered if name in old else {}))
            for name, entry in change.after.entries.items()
            if entry.cluster not in first
        }
        if any(offered.get(version, revision) != revision for version, revision in counts):
            synced = (n for n, each in running.items() if each.synced_at > ledger.mark(n).since)
            known = [name for name in synced if ledger.mark(name).proof is not Proof.FAILED]
            ledger = ledger.marked(known, Proof.PENDING, self._deployed.read_at or 0)
        return replace(change, after=_with(change.after, entries)), ledger

    def where_held(self, change: SetChange, clusters: Collection[str]) -> SetChange:
        """The change, in which the entries that are kept on these clusters stay where they are."""
        old = [each for name in clusters for each in change.before.by_cluster.get(name, ())]
        kept = [each for each in old if each.name in change.after.entries and moving_versions(each)]
        running = self._running(filter(loose_versions, kept))
        entries = {
            each.name: pinned(each, running[each.name].revisions) if each.name in running else each
            for each in kept
        }
        return replace(change, after=_with(change.after, entries)) if entries else change

    def _running(self, entries: Iterable[Entry]) -> dict[str, Running]:
        names = [each.name for each in entries if self._deployed.live and moving_versions(each)]
        read = self._deployed.applications
        self.unread.update(name for name in names if name not in read)
        return {name: app.running for name in names if (app := read.get(name)) and app.running}


def _with(addon_set: AddonSet, entries: dict[str, Entry]) -> AddonSet:
    news = {name: each for name, each in entries.items() if each is not addon_set.entries[name]}
    return replace(addon_set, entries={**addon_set.entries, **news}) if news else addon_set
