"""The one writer of add-ons' sets. The ledger learns of each write before it is made."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from appset_bridge._core import names
from appset_bridge._core.problems import Location
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.objects import annotation, is_terminating, version_of
from appset_bridge._deploy.repair import as_sent, holds, restore, wait_for_deletion
from appset_bridge._deploy.run import Run
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._fleet.entries.pins import pinned
from appset_bridge._fleet.objects.manifests import HubObject, Role
from appset_bridge._kube.conflicts import ONLY_IF_ABSENT, despite_conflicts
from appset_bridge._ledger.addon import Proof, TrialWave
from appset_bridge._ledger.changes import Seen, change_part, new_change
from appset_bridge._ledger.fields import deploys_the_same
from appset_bridge._plan.hub_entries import SetChange

_SETS_AT_ONCE = 4


@dataclass(frozen=True, slots=True)
class SetsWrite:
    """What an add-on's sets are to hold next."""

    change: SetChange
    entries: AddonSet
    proof: Proof  # of each entry that changes
    waves: Mapping[str, TrialWave] = field(default_factory=dict)  # by cluster, where it is a turn


def entries_now(change: SetChange, run: Run) -> AddonSet:
    return run.entries.get(change.addon, change.before)


def write_entries(writes: Sequence[SetsWrite], run: Run) -> None:
    """Write add-ons' sets. It is safe to call again after an outage of the hub."""
    writes = [replace(each, entries=_with_pins(each.entries, run)) for each in writes]
    for each in writes:
        _note(each, run)
    write_sets([part for each in writes for part in each.entries.parts], run)
    run.entries |= {each.change.addon: each.entries for each in writes}


def write_sets(sets: Sequence[AddonSet], run: Run) -> None:
    run.ledger.commit(writing=tuple(each.name for each in sets))
    run.hub.side_by_side(partial(_write_set, run=run), sets, _SETS_AT_ONCE)


def _with_pins(addon_set: AddonSet, run: Run) -> AddonSet:
    entries = addon_set.entries
    news = {
        name: pinned(entries[name], run.pins[name]) for name in run.pins.keys() & entries.keys()
    }
    return replace(addon_set, entries={**entries, **news}) if news else addon_set


def _note(write: SetsWrite, run: Run) -> None:
    addon, now = write.change.addon, run.clock.now()
    old, new = entries_now(write.change, run).entries, write.entries.entries
    pairs = [(old.get(name), it) for name, it in new.items() if not it.same_as(old.get(name))]
    removed = [entry for name, entry in old.items() if name not in new]
    real = [(then, entry) for then, entry in pairs if not deploys_the_same(then, entry)]
    if addon in run.unnoted and any(then for then, _ in real):
        _note_change(*run.unnoted.pop(addon), run)
    ledger = run.ledger.ledger.addon(addon)
    tried: dict[TrialWave, list[tuple[Entry | None, Entry]]] = {}
    for then, entry in real:
        if (wave := write.waves.get(entry.cluster)) and not ledger.goes_back(entry):
            tried.setdefault(wave, []).append((then, entry))
    ledger = ledger.writing(addon, real, write.proof, now, run.data, run.left_over)
    for wave, own in tried.items():
        ledger = ledger.trying(wave, own, now)
    run.ledger.put_addon(addon, ledger.marked((each.name for each in removed), Proof.LEAVING, now))
    if rows := [*real, *((entry, None) for entry in removed)]:
        run.ledger.change_history(lambda day: day.with_writes(run.ledger.writer, addon, rows, now))


def _note_change(change: SetChange, timeout: float, run: Run) -> None:
    """Keep the entries for `rollback`. A change that is held whole must not hide the last one."""
    writer, seen = run.ledger, Seen(timeout, run.data, run.left_over)
    own = writer.ledger.addon(change.addon)
    own, noted = new_change(
        own, change.before, change.after, seen, writer.writer.id, run.clock.now()
    )
    if noted:
        writer.put_addon(change.addon, own)
        writer.put(change_part(change.addon, noted.run), noted)


def _write_set(part: AddonSet, run: Run) -> None:
    item = HubObject(Role.ADDON, part.manifest, Location(part.name))
    manifest = item.owned_by(run.owners[0])
    sent = as_sent(manifest)
    known = run.written_digests.setdefault(part.name, {run.set_digests.get(part.name)})
    known.add(annotation(manifest, names.DIGEST_ANNOTATION))

    def attempt() -> None:
        live = run.hub.get(item.key)
        if live and is_terminating(live):
            wait_for_deletion(run.hub, item.key, run.clock)
            live = None
        if live and holds(live, sent):
            return
        run.check()  # after the read, so that a later run's fence makes the write conflict
        if live and not (
            run.removal.is_ours(live) and annotation(live, names.DIGEST_ANNOTATION) in known
        ):
            raise DeployFailure(
                f"another run has written {item.key} since this one started, so this one stops."
                " Run `pulumi up` again to go on from what the hub holds"
            )
        restore(run.hub, manifest, version_of(live) if live else ONLY_IF_ABSENT)

    despite_conflicts(attempt)
