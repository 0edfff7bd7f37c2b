"""Hold a change while a soak that an earlier run began has more than `maxWait` left."""

from __future__ import annotations

import math
from collections.abc import Collection

from appset_bridge._fleet.rollouts.policy import AddonRollout
from appset_bridge._ledger.addon import AddonLedger, Proof
from appset_bridge._plan.hold_reasons import Why
from appset_bridge._plan.hub_entries import SetChange
from appset_bridge._rollout.wording import soaks_until


def soak_reasons(
    change: SetChange,
    rollout: AddonRollout,
    ledger: AddonLedger,
    held: Collection[str],
    new_clusters: Collection[str],
    now: float,
) -> dict[str, Why]:
    """The clusters that soak, and those that wait for them. ``held`` are held otherwise."""
    if rollout.max_wait == math.inf:
        return {}
    entries = change.after.by_cluster
    for index, wave in enumerate(rollout.waves):
        members = [
            cluster for cluster in wave.clusters if cluster in entries and cluster not in held
        ]
        in_waves = [each for each in members if not change.skips_waves(each, new_clusters)]
        if not change.written.isdisjoint(in_waves):
            return {}
        marks = [ledger.mark(each.name) for cluster in in_waves for each in entries[cluster]]
        if not (awaited := [mark for mark in marks if mark.proof.must_be_awaited]):
            continue
        since = max(mark.since for mark in awaited)
        is_soaking = all(mark.proof is Proof.SOAKING for mark in awaited)
        if not is_soaking or since + wave.soak - now <= rollout.max_wait:
            return {}
        waiting = [
            cluster
            for later in rollout.waves[index + 1 :]
            for cluster in later.clusters & change.written
            if cluster not in held and not change.skips_waves(cluster, new_clusters)
            if not all(map(ledger.goes_back, entries[cluster]))
        ]
        why = Why(soaks_until(wave.name, since + wave.soak), "a run after that", since)
        return dict.fromkeys([*in_waves, *waiting], why)
    return {}
