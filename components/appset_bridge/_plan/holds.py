"""Work out which entries stay as they are on the hub because of a freeze or a rollout's `until`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from appset_bridge._core.marks import same
from appset_bridge._core.problems import Location, Problem, Problems
from appset_bridge._fleet.addons.layers import named_by
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.entries.addon_set import AddonSet, Carrier
from appset_bridge._fleet.entries.carrier import with_carrier
from appset_bridge._fleet.rollouts.policy import Freeze
from appset_bridge._plan.deployed import Deployed
from appset_bridge._plan.hub_entries import (
    SetChange,
    new_clusters,
    set_changes,
    unreadable_problem,
)
from appset_bridge._plan.prediction import place_of


@dataclass(frozen=True, slots=True)
class Hold:
    """A change to one Application that the fleet asks for, and that is held back for now."""

    addon: str
    cluster: str
    action: Literal["create", "change", "delete"]
    reason: str


class _Why(NamedTuple):
    reason: str
    freeze: Freeze | None = None


@dataclass(frozen=True)
class Holding:
    """A bundle with its holds applied, and the list of those holds."""

    bundle: Bundle  # with the hub's entries in place of those that are held
    holds: Mapping[str, Hold] = field(default_factory=dict)  # by Application
    # By add-on: the clusters where a change would be held, whether or not there is one.
    covered: Mapping[str, frozenset[str]] = field(default_factory=dict)
    problems: Sequence[Problem] = ()


def may_hold(bundle: Bundle) -> bool:
    policy = bundle.rollout_policy
    return bool(policy.freezes) or any(each.until for each in policy.rollouts.values())


def apply_holds(bundle: Bundle, deployed: Deployed) -> Holding:
    policy = bundle.rollout_policy
    if not may_hold(bundle):
        return Holding(bundle)
    changes = {each.addon: each for each in set_changes(bundle, deployed)}
    fresh = new_clusters(bundle, deployed)
    reasons = {addon: dict(_reasons(each, bundle, fresh)) for addon, each in changes.items()}
    _hold_dependents(changes, reasons, policy.dependencies)
    _hold_dependencies(changes, reasons)

    problems = Problems()
    sets, holds = dict(bundle.addon_sets), dict[str, Hold]()
    for addon, change in changes.items():
        if change.is_unreadable:
            problems.extend([unreadable_problem(change, bundle)] if reasons[addon] else [])
        elif own := dict(_holds(change, reasons[addon])):
            holds |= own
            sets[change.name] = _held_set(change, own, place_of(bundle, change.name), problems)
            problems.extend(_address_problems(change, reasons[addon], bundle))
    frozen = {
        entry.name
        for addon, change in changes.items()
        for side in (change.before, change.after)
        for entry in side.entries.values()
        if entry.cluster in reasons[addon] and reasons[addon][entry.cluster].freeze
    }
    secrets = _held_secrets(bundle, deployed, frozen, holds)
    return Holding(
        bundle=replace(bundle, addon_sets=sets, held_secrets=secrets),
        holds=holds,
        covered={addon: frozenset(own) for addon, own in reasons.items()},
        problems=problems.errors,
    )


def _reasons(
    change: SetChange, bundle: Bundle, fresh: frozenset[str]
) -> Iterator[tuple[str, _Why]]:
    policy = bundle.rollout_policy
    freezes = [each for each in policy.freezes if named_by(change.addon, each.addons)]
    rollout = policy.rollouts.get(change.addon)
    held_waves = rollout.held_waves() if rollout else ()
    for cluster, entries in (change.before.by_cluster | change.after.by_cluster).items():
        # The Applications of a cluster that has left the fleet still carry its labels.
        labels = (
            bundle.clusters[cluster].labels if cluster in bundle.clusters else entries[0].labels
        )
        freeze = next((f for f in freezes if f.clusters.includes(cluster, labels)), None)
        wave = next((each for each in held_waves if cluster in each.clusters), None)
        if freeze:
            yield cluster, _Why(f"frozen: {freeze.reason}" if freeze.reason else "frozen", freeze)
        elif rollout and wave and not change.skips_waves(cluster, fresh):
            yield cluster, _Why(f"wave {wave.name} comes after until: {rollout.until}")


def _hold_dependents(
    changes: Mapping[str, SetChange],
    reasons: Mapping[str, dict[str, _Why]],
    dependencies: Mapping[str, Sequence[str]],
) -> None:
    """Hold each change that depends on a held one, even through an add-on that does not change."""
    held_behind: dict[str, dict[str, str]] = {}  # by add-on and cluster: the held dependency
    for addon, needed in dependencies.items():
        behind = held_behind[addon] = {}
        for name in needed:
            behind |= held_behind.get(name, {})
            written = changes[name].written
            behind |= {cluster: name for cluster in reasons[name] if cluster in written}
        for cluster in behind.keys() & changes[addon].written:
            reason = f"it depends on {behind[cluster]}, which is held"
            reasons[addon].setdefault(cluster, _Why(reason))


def _hold_dependencies(
    changes: Mapping[str, SetChange], reasons: Mapping[str, dict[str, _Why]]
) -> None:
    """Hold the removal of an add-on from a cluster while a held add-on there depends on it."""
    by_set = {each.name: each for each in changes.values()}
    staying = [
        (change, cluster)
        for addon, change in changes.items()
        for cluster in reasons[addon]
        if cluster in change.before.by_cluster
    ]
    while staying:
        change, cluster = staying.pop()
        for needed in (by_set[name] for name in change.depended_on if name in by_set):
            leaves = cluster in needed.before.by_cluster and cluster not in needed.after.by_cluster
            if leaves and cluster not in reasons[needed.addon]:
                reasons[needed.addon][cluster] = _Why(f"{change.addon} is held, and depends on it")
                staying.append((needed, cluster))


def _holds(change: SetChange, reasons: Mapping[str, _Why]) -> Iterator[tuple[str, Hold]]:
    for name in change.created:
        if why := reasons.get(cluster := change.after.entries[name].cluster):
            yield name, Hold(change.addon, cluster, "create", why.reason)
    for name in (*change.changed, *change.removed):
        if why := reasons.get(cluster := change.before.entries[name].cluster):
            stays = name in change.after.entries
            yield name, Hold(change.addon, cluster, "change" if stays else "delete", why.reason)


def _held_set(
    change: SetChange, holds: Mapping[str, Hold], at: Location, problems: Problems
) -> AddonSet:
    mixed = change.keeping(holds)
    if mixed.carrier is Carrier.SET and with_carrier(mixed, at, Problems()) is not mixed:
        problems.add(change.too_large(at))
    return mixed


def _address_problems(
    change: SetChange, reasons: Mapping[str, _Why], bundle: Bundle
) -> Iterator[Problem]:
    """Refuse to remove a frozen cluster or to change its address."""
    for cluster, (_, freeze) in reasons.items():
        if freeze is None or cluster not in change.before.by_cluster:
            continue
        entry, now = change.before.by_cluster[cluster][0], bundle.clusters.get(cluster)
        if now is None and not bundle.may_hold("Secret"):
            cause = "a frozen cluster would be removed, and its held Applications with it"
        elif (
            now
            and isinstance(now.server, str)
            and not (entry.by_name or same(entry.server, now.server))
        ):
            cause = "a frozen cluster would get a new address, where its Applications cannot follow"
        else:
            continue
        fix = "lift the freeze for that cluster, or leave the cluster as it is"
        yield Problem("frozen", freeze.at, cause, fix, clusters=(cluster,))


def _held_secrets(
    bundle: Bundle, deployed: Deployed, frozen: set[str], holds: Mapping[str, Hold]
) -> dict[str, Sequence[str]]:
    """The destination Secrets that are held, each with the Applications that use it.

    A freeze stops a Secret from being created, changed or deleted. Any other hold only stops its
    deletion.
    """
    recorded = deployed.record.secrets if deployed.record else {}
    wanted = bundle.destination_secrets
    kept: dict[str, Sequence[str]] = {
        key: users
        for key, users in recorded.items()
        if any(name in frozen or (name in holds and key not in wanted) for name in users)
    }
    return {key: () for key, (_, users) in wanted.items() if frozen.issuperset(users)} | kept
