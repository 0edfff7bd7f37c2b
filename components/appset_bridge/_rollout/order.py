"""The order in which one run changes Applications, as data for the plan and for `pulumi up`."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from appset_bridge._fleet.rollouts.checks import Check
from appset_bridge._fleet.rollouts.policy import AddonRollout, RolloutPolicy


@dataclass(frozen=True, slots=True)
class Installation:
    """One add-on on one cluster. With `forEach` it has several Applications."""

    applications: tuple[str, ...]
    created: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    # An earlier run changed it, and ended before it had seen it ready.
    unconfirmed: bool = False
    soaking_since: float | None = None  # when an earlier run began its soak
    # It gets, or has, the entry that it had proven before, so it needs no soak.
    goes_back: bool = False
    # It waits for no wave, because its cluster is new or has a new address.
    skips_waves: bool = False
    # It counts for no wave, because it is held.
    held: bool = False

    @property
    def written(self) -> tuple[str, ...]:
        return self.created + self.changed

    @property
    def is_repair(self) -> bool:
        """Whether it goes back to its proven entry from one that was never proven."""
        return self.goes_back and self.unconfirmed

    @property
    def is_due(self) -> bool:
        """Whether this run must wait until it is ready."""
        return not self.held and bool(self.created or self.changed or self.unconfirmed)


@dataclass(frozen=True, slots=True)
class WaveOrder:
    name: str
    checked: Sequence[str]  # clusters that have the entry already, and must be ready
    batches: Sequence[Sequence[str]]  # clusters that get it
    soak: float  # seconds
    max_failures: int
    reached: frozenset[str] = frozenset()  # its clusters, and those of the waves before it
    soaking_since: float | None = None  # when an earlier run began the soak
    must_answer: bool = False  # its clusters are probed after the soak, and from then on
    # For each cluster that has yet to prove its entry.
    checks: Mapping[str, Sequence[Check]] = field(default_factory=dict, repr=False)
    check_names: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class AddonOrder:
    name: str  # an add-on's, or KIND/NAME of a hand-written ApplicationSet
    installations: Mapping[str, Installation]  # by cluster
    timeout: float
    unordered: Sequence[str] = ()  # clusters that wait for no wave
    waves: Sequence[WaveOrder] = ()
    depends_on: Sequence[str] = ()
    rolls_back: bool = False
    leading: frozenset[str] = frozenset()  # under `pin: true`, the clusters of the first wave
    max_wait: float = math.inf  # for a soak, in seconds
    may_be_unproven: bool = False  # `allowUnproven` names it

    @property
    def is_hand_written(self) -> bool:
        return "/" in self.name

    @property
    def is_due(self) -> bool:
        return bool(self.unordered or self.waves)


def addon_orders(
    installations: Mapping[str, Mapping[str, Installation]],
    policy: RolloutPolicy,
    allow_unproven: Collection[str] = (),
) -> dict[str, AddonOrder]:
    """The add-ons that a run waits for, each after its dependencies.

    ``installations`` is by add-on and then by cluster.
    """
    needed = {name for names in policy.dependencies.values() for name in names}
    ordered = needed | policy.ordered_at.keys()
    names = [
        *sorted(name for name in installations if name not in policy.dependencies),
        *policy.dependencies,
    ]
    return {
        name: _addon_order(name, installations.get(name, {}), policy, name in allow_unproven)
        for name in names
        if name in ordered or policy.wait is not None
    }


def _addon_order(
    name: str,
    installations: Mapping[str, Installation],
    policy: RolloutPolicy,
    may_be_unproven: bool,
) -> AddonOrder:
    rollout = policy.rollouts.get(name)
    due = {cluster: each for cluster, each in sorted(installations.items()) if each.is_due}
    # A new cluster alone starts no rollout, so it is not kept waiting by a sick one elsewhere.
    in_waves = {cluster for cluster, each in due.items() if not each.skips_waves}
    waves = list(_wave_orders(rollout, installations, in_waves)) if rollout else []
    return AddonOrder(
        name=name,
        installations=installations,
        timeout=policy.timeout_of(name),
        unordered=[cluster for cluster in due if not waves or cluster not in in_waves],
        waves=waves,
        depends_on=policy.dependencies.get(name, ()),
        rolls_back=bool(rollout and rollout.rolls_back),
        leading=rollout.waves[0].clusters if rollout and rollout.pins else frozenset(),
        max_wait=rollout.max_wait if rollout else math.inf,
        may_be_unproven=may_be_unproven,
    )


def _wave_orders(
    rollout: AddonRollout, installations: Mapping[str, Installation], due: Collection[str]
) -> Iterator[WaveOrder]:
    """The waves up to the last one that has work to do.

    Every cluster in the waves before that one must be ready.
    """
    waves = list(rollout.with_earlier_clusters())
    last = max((n for n, (w, _) in enumerate(waves) if not w.clusters.isdisjoint(due)), default=-1)
    for index, (wave, reached) in enumerate(waves[: last + 1]):
        members = {
            cluster: installations[cluster]
            for cluster in sorted(wave.clusters & installations.keys())
            if not installations[cluster].held
        }
        if not members:
            continue
        pending = [name for name, each in members.items() if each.written and name in due]
        checked = members.keys() - set(pending)
        size = max(1, wave.batch.out_of(len(members)))
        soaking = [each for each in members.values() if each.is_due]
        begun = [each.soaking_since for each in soaking if each.soaking_since and not each.written]
        soak = 0 if all(each.is_repair for each in soaking) else wave.soak
        checks = {
            cluster: wave.checks[cluster]
            for cluster, each in members.items()
            if cluster in wave.checks and each.is_due and not each.is_repair
        }
        yield WaveOrder(
            name=wave.name,
            checked=sorted(name for name in checked if index < last or members[name].is_due),
            batches=[pending[start : start + size] for start in range(0, len(pending), size)],
            soak=soak,
            must_answer=bool(soak) or index < len(waves) - 1,
            max_failures=wave.max_failures.out_of(len(members)),
            reached=reached,
            checks=checks,
            check_names=list({each.name: None for own in checks.values() for each in own}),
            soaking_since=max(begun) if begun and len(begun) == len(soaking) else None,
        )
