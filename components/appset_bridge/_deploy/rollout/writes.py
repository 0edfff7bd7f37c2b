"""Turn a rollout's steps into writes of sets, and its progress into the ledger's marks."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from appset_bridge._core.marks import to_json
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._deploy.run import Run
from appset_bridge._deploy.set_writes import SetsWrite, entries_now, write_entries
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._fleet.rollouts.sets import DEPENDS_ON_ANNOTATION, names_in
from appset_bridge._ledger.addon import Proof, TrialWave
from appset_bridge._plan.delivery import Delivery
from appset_bridge._plan.hub_entries import SetChange
from appset_bridge._rollout.addon_run import AddonRun
from appset_bridge._rollout.run import EntryWrite, RolloutRun


class StagedWrites:
    """Writes add-ons' sets while some of their clusters still have the earlier entry."""

    def __init__(self, delivery: Delivery, run: Run) -> None:
        self._delivery, self._run = delivery, run
        # By add-on: the Applications that are still as the hub had them.
        self._kept = {
            addon: {*change.created, *change.changed, *change.removed}
            for addon, change in delivery.changes.items()
            if addon in delivery.staged
        }
        for addon, order in delivery.orders.items():  # what changes where it is held is a pin
            for each in order.installations.values() if addon in self._kept else ():
                self._kept[addon].difference_update(each.changed if each.held else ())

    def put_back_drift(self) -> None:
        """Give the sets that exist their wanted settings, and take out what was added by hand."""
        self._write(
            {a: own for a, own in self._kept.items() if self._delivery.changes[a].layout}, None
        )

    def take(self, writes: Sequence[EntryWrite], rollout: RolloutRun) -> None:
        """Make the writes of one step. Any set that is not staged was written whole before."""
        kept: dict[str, set[str]] = {}
        for write in writes:
            own = kept.get(write.addon, self._kept.get(write.addon))
            if own is not None and write.is_rollback:
                kept[write.addon] = own.union(write.applications)
            elif (
                own is not None and not rollout.addons[write.addon].is_halted
            ):  # as after an outage
                kept[write.addon] = own.difference(write.applications)
        self._write(kept, rollout)

    def remove(self, addons: Collection[str]) -> None:
        """Remove the entries that these add-ons lose, and wait for their Applications to go."""
        self._write({addon: self._kept[addon] & self._run.held.keys() for addon in addons}, None)
        leaving = (name for addon in addons for name in self._delivery.leaving[addon])
        self._run.removal.wait_until_gone(ObjectKey.of("Application", name) for name in leaving)

    def _write(self, kept: dict[str, set[str]], rollout: RolloutRun | None) -> None:
        changes = self._delivery.changes
        writes = [
            SetsWrite(
                changes[addon],
                _mixed(changes[addon], own),
                Proof.PENDING,
                _waves(rollout.addons[addon]) if rollout else {},
            )
            for addon, own in kept.items()
        ]
        if writes:
            write_entries(writes, self._run)
        self._kept |= kept


def note_progress(addon: AddonRun, change: SetChange | None, run: Run, now: float) -> None:
    """Note how far an add-on's entries have got. A hand-written set has no ``change``."""
    name = addon.order.name
    ledger = run.ledger.ledger.addon(name)
    entries = entries_now(change, run).entries if change else {}
    restored = set(addon.restored)
    marks: dict[Proof, list[str]] = {proof: [] for proof in Proof}
    proving: dict[str | None, list[Entry]] = {}
    for tracker, proof, wave in addon.proofs():
        for each in tracker.installation.applications:
            if ledger.mark(each).proof is Proof.PROVEN:
                if proof is not Proof.FAILED or each not in ledger.last_change:
                    continue  # if it is ailing, then not of this change
            elif proof is Proof.PROVEN and tracker in restored:
                if not ledger.goes_back(entries[each]):
                    continue  # it had not been proven before either
            elif proof is Proof.PROVEN and each in entries and (wave or not addon.waves):
                proving.setdefault(wave.order.name if wave else None, []).append(entries[each])
            marks[proof].append(each)
    for proof, applications in marks.items():
        ledger = ledger.marked(applications, proof, now)
    for wave_name, proven in proving.items():
        ledger = ledger.vouched_for(proven, wave_name)
    run.ledger.put_addon(name, ledger)


def note_failure(addon: AddonRun, failed: Iterable[str], change: SetChange, run: Run) -> None:
    """Note which change has failed on the wave at which an add-on has just halted."""
    name, wave, now = addon.order.name, addon.halted_at, run.clock.now()
    ledger, entries = run.ledger.ledger.addon(name), entries_now(change, run).entries
    of_this_change = [
        each
        for each in failed
        if wave and entries[each].cluster in wave.order.reached
        if ledger.mark(each).proof is not Proof.PROVEN or each in ledger.last_change
    ]
    if wave and of_this_change:
        pairs = [(ledger.previous.by_name.get(each), entries[each]) for each in of_this_change]
        trial = TrialWave(wave.order.name, wave.order.reached)
        ledger = ledger.marked(of_this_change, Proof.FAILED, now)
        run.ledger.put_addon(name, ledger.trying(trial, pairs, now, failed=True))


def _waves(addon: AddonRun) -> dict[str, TrialWave]:
    return {
        cluster: trial
        for wave in addon.waves
        for trial in [TrialWave(wave.order.name, wave.order.reached)]
        for batch in wave.order.batches[: wave.opened]
        for cluster in batch
        # One that another set must first give up cannot prove anything in this run.
        if not addon.restored and addon.order.installations[cluster].applications
    }


def _mixed(change: SetChange, kept: Collection[str]) -> AddonSet:
    """The set with ``kept`` unchanged. Its old dependencies stay until its removals are done."""
    mixed = change.keeping(kept)
    if not (change.depended_on and any(name in kept for name in change.removed)):
        return mixed
    wanted = names_in(
        {"metadata": {"annotations": change.after.annotations}}, DEPENDS_ON_ANNOTATION
    )
    annotations = {
        **mixed.annotations,
        DEPENDS_ON_ANNOTATION: to_json(sorted({*change.depended_on, *wanted})),
    }
    return replace(mixed, annotations=annotations)
