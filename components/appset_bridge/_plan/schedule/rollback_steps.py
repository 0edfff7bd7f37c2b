"""The schedule of `rollback`: take the ledger with a hold, and roll the earlier entries out."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from appset_bridge._applications.quotable_secrets import QuotableSecrets
from appset_bridge._ledger.addon import AddonLedger, Proof
from appset_bridge._ledger.entries import StoredEntries
from appset_bridge._ledger.fields import FOLLOWED, changed_fields, repinned_digests
from appset_bridge._ledger.head import CommandHold
from appset_bridge._ledger.ledger import Ledger
from appset_bridge._plan.delivery import Delivery
from appset_bridge._plan.hub_entries import SetChange
from appset_bridge._plan.rollback import Rollback
from appset_bridge._plan.schedule.phases import Phase
from appset_bridge._plan.schedule.rights import rights_needed
from appset_bridge._plan.schedule.stages import (
    Begin,
    EndCommand,
    Move,
    RollOut,
    Schedule,
    Stage,
    Step,
    WriteEntries,
)
from appset_bridge._rollout.order import AddonOrder, Installation, WaveOrder


def rollback_schedule(
    rollback: Rollback,
    on_hub: SetChange,
    ledger: Ledger,
    hold: CommandHold,
    *,
    broken: Collection[str],
    timeout: float,
    secrets: QuotableSecrets,
) -> Schedule:
    """``on_hub`` changes nothing yet, and ``broken`` are Applications."""
    addon, own = on_hub.addon, ledger.addon(on_hub.addon)
    # An earlier `rollback` may have ended before it had seen them ready.
    awaited = {name for name in rollback.already_back if own.mark(name).proof.must_be_awaited}
    if not (rollback.back or awaited):
        return Schedule([], has_work=False)
    entries = {**on_hub.before.entries, **{n: each.entry for n, each in rollback.back.items()}}
    change = replace(on_hub, after=replace(on_hub.before, entries=entries))
    if rollback.back:
        undone = own.undone if addon in ledger.head.rollbacks else {}
        rollbacks = ledger.head.rollbacks | {addon: hold}
        ledger = replace(
            ledger,
            head=ledger.head.model_copy(update={"rollbacks": rollbacks}),
            addons={**ledger.addons, addon: _undoing(own, change, rollback, undone, hold.since)},
        )
    installations = _installations(change, {*rollback.back, *awaited})
    waves = list(_waves(installations, broken))
    order = AddonOrder(addon, installations, timeout, waves=waves, may_be_unproven=True)
    delivery = Delivery({addon: order}, {addon: change}, ledger=ledger, staged=frozenset([addon]))
    steps: dict[Phase, Step] = {Phase.MOVING_SETS: Move(change)} if change.moved else {}
    steps |= {Phase.ROLLOUT: RollOut(delivery, secrets), Phase.END: EndCommand(addon)}
    begin = Begin(rights_needed([WriteEntries(change), *steps.values()]), ledger)
    return Schedule([Stage(phase, [it]) for phase, it in {Phase.BEGIN: begin, **steps}.items()])


def _undoing(
    ledger: AddonLedger,
    change: SetChange,
    rollback: Rollback,
    already_undone: Mapping[str, frozenset[str]],
    now: float,
) -> AddonLedger:
    """The ledger with the values that are undone. Their entries lose their proof."""
    undone = {field: set(values) for field, values in already_undone.items()}
    for name, earlier in rollback.back.items():
        for entry in (*earlier.between, change.before.entries[name]):
            for field, (_, value) in changed_fields(earlier.entry, entry).items():
                undone.setdefault(field, set()).add(value)
            if versions := repinned_digests(earlier.entry, entry):
                undone.setdefault(FOLLOWED, set()).update(versions)
    back = rollback.back.items()
    previous = {**ledger.previous.by_name, **{name: each.entry for name, each in back}}
    return ledger.marked(rollback.back, Proof.PENDING, now).model_copy(
        update={
            "undone": {field: frozenset(values) for field, values in undone.items()},
            "previous": StoredEntries.of(change.addon, previous),
            "previous_data": ledger.previous_data | {n: each.data for n, each in back},
            "previous_left_over": ledger.previous_left_over | {n: it.left_over for n, it in back},
            "last_change": {},  # to deploy it again is a new change
        }
    )


def _installations(change: SetChange, due: Collection[str]) -> dict[str, Installation]:
    changed = set(change.changed)
    return {
        cluster: Installation(
            applications=own,
            changed=tuple(name for name in own if name in changed),
            unconfirmed=True,  # so that what the undone change alone had added is pruned
            goes_back=True,
        )
        for cluster, entries in sorted(change.after.by_cluster.items())
        if (own := tuple(entry.name for entry in entries if entry.name in due))
    }


def _waves(
    installations: Mapping[str, Installation], broken: Collection[str]
) -> Iterator[WaveOrder]:
    """Broken clusters first. The working ones follow, unless going back has mended none of them."""
    first = {c for c, each in installations.items() if any(n in broken for n in each.changed)}
    for name, clusters, most_failures in (
        ("broken", sorted(first), len(first) - 1),
        ("rest" if first else "all", sorted(installations.keys() - first), len(installations)),
    ):
        if clusters:
            batch = [each for each in clusters if installations[each].written]
            checked = [each for each in clusters if not installations[each].written]
            yield WaveOrder(name, checked, [batch] if batch else [], 0, most_failures)
