"""Decide whether each ApplicationSet is written before or after the cluster Secrets."""

from __future__ import annotations

from dataclasses import dataclass, field

from appset_bridge._core.object_key import ObjectKey
from appset_bridge._fleet.objects.manifests import Role
from appset_bridge._plan.schedule.interruptions import Harm, harm_between_writes
from appset_bridge._plan.schedule.phases import Phase
from appset_bridge._plan.transition import Transition


@dataclass(frozen=True, slots=True)
class SetWrite:
    phase: Phase = Phase.SETS
    harm: Harm = field(default_factory=Harm)  # what even the better order does on the way


def order_sets(transition: Transition) -> dict[str, SetWrite]:
    """Choose the stage of each hand-written set, keyed by the set's name.

    A set is written after the clusters unless that would do more harm, because Argo CD waits
    minutes before it retries a cluster that was missing.
    """
    sets = (item for item in transition.bundle.others if item.role is Role.SET)
    return {item.name: _hand_written(transition, item.key) for item in sets}


def _hand_written(transition: Transition, key: ObjectKey) -> SetWrite:
    if key not in transition.before:
        return SetWrite()
    old, new = transition.before[key], transition.after[key]
    late = harm_between_writes(transition, old, new, set_first=False)
    if key not in transition.changes or not transition.visible_cluster_changes:
        return SetWrite(Phase.SETS, late)
    early = harm_between_writes(transition, old, new, set_first=True)
    # Where no prediction tells the two apart, a key stays until the set has stopped reading it.
    gained, lost = transition.metadata_keys
    stops_reading = any(transition.reads(old).metadata(*each) for each in lost)
    starts_reading = any(transition.reads(new).metadata(*each) for each in gained)
    if (early.rank, not stops_reading or starts_reading) < (late.rank, True):
        return SetWrite(Phase.EARLY_SETS, early)
    return SetWrite(Phase.SETS, late)
