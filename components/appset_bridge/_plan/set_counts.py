"""Give each add-on enough sets for all that they must hold while a run changes them."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core.object_size import MAX_OBJECT_BYTES
from appset_bridge._core.problems import Location
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._fleet.entries.splitting import split_to_fit
from appset_bridge._fleet.rollouts.policy import RolloutPolicy
from appset_bridge._plan.hub_entries import SetChange

_MOST_STEPS = 10  # each one that is checked renders every set
_FITS_ANYWAY = MAX_OBJECT_BYTES // 2  # there is this much room beside the largest status


def with_enough_sets(change: SetChange, policy: RolloutPolicy, at: Location) -> AddonSet:
    """The wanted entries in no fewer sets than the hub has. Raises ``BadInput``."""
    at_least = max(change.after.set_count, change.before.set_count if change.layout else 1)
    on_the_way = list(_mixes(change, policy))
    if at_least > 1 or change.is_on_secrets:  # entries move before they change
        on_the_way += [change.before] * bool(change.changed or change.removed)
    return split_to_fit(change.after, at, at_least=at_least, on_the_way=on_the_way)


def _mixes(change: SetChange, policy: RolloutPolicy) -> Iterator[AddonSet]:
    """Old and new entries side by side, as at several points of a run that waits."""
    if not policy.waits or (len(change.changed) < 2 and not change.removed):
        return
    if (
        sum(max(p.size for p in side.parts) for side in (change.before, change.after))
        <= _FITS_ANYWAY
    ):
        return
    if change.addon in policy.dependencies:  # its clusters go at their own pace
        yield change.keeping({*change.changed[::2], *change.removed})
    rollout = policy.rollouts.get(change.addon)
    turns = {c: n for n, wave in enumerate(rollout.waves if rollout else ()) for c in wave.clusters}
    entries = change.after.entries
    order = sorted(change.changed, key=lambda n: (turns.get(entries[n].cluster, 0), n))
    for step in range(1, _MOST_STEPS + 1) if turns else [_MOST_STEPS]:
        yield change.keeping({*order[len(order) * step // _MOST_STEPS :], *change.removed})
