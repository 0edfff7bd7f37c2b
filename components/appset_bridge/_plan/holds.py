"""Put the hub's entries in place of those that are held, and choose the number of sets."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from appset_bridge._core.marks import same
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Problem, Problems, suggestion, warning
from appset_bridge._fleet.addons.layers import named_by
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.entries.pins import pins_of, unpinned
from appset_bridge._ledger.ledger import Ledger
from appset_bridge._plan import hold_reasons
from appset_bridge._plan.deployed import Deployed
from appset_bridge._plan.first_ledger import first_ledger
from appset_bridge._plan.freezes import caught_by, freezes_on, lifted_freezes
from appset_bridge._plan.gates import Gate, gate_of
from appset_bridge._plan.hold_reasons import Why
from appset_bridge._plan.hub_entries import SetChange, set_changes, unreadable_problem
from appset_bridge._plan.pinning import Pinning
from appset_bridge._plan.prediction import place_of
from appset_bridge._plan.set_counts import with_enough_sets
from appset_bridge._plan.soaks import soak_reasons
from appset_bridge._plan.windows import projects_with_windows

_Reasons = Mapping[str, Mapping[str, Why]]  # by add-on, and then by cluster


@dataclass(frozen=True, slots=True)
class Hold:
    """A change to one Application that the fleet asks for, and that is held back for now."""

    addon: str
    cluster: str
    action: Literal["create", "change", "delete"]
    why: Why


@dataclass(frozen=True)
class Holding:
    """A bundle with its holds applied, and the list of those holds."""

    bundle: Bundle  # with the hub's entries in place of those that are held
    ledger: Ledger  # without the holds and trials that this fleet ends
    wanted: Mapping[str, SetChange]  # by add-on, as if nothing were held
    changes: Mapping[str, SetChange]  # by add-on, with the holds
    new_clusters: frozenset[str]  # those that the ledger has never had
    holds: Mapping[str, Hold]  # by Application, or by KIND/NAME for a set's own fields
    # By add-on: the clusters where a change would be held, whether or not there is one.
    covered: Mapping[str, frozenset[str]]
    lifted: Sequence[str]  # a sentence for each hold that this fleet lifts
    problems: Sequence[Problem]
    unread: Collection[str]  # the Applications that must be read to pin what is due
    gates: Mapping[str, Gate]  # by add-on


def apply_holds(bundle: Bundle, deployed: Deployed) -> Holding:
    wanted = {each.addon: each for each in set_changes(bundle, deployed)}
    stored = (
        deployed.ledger if deployed.ledger.is_stored else first_ledger(bundle, deployed, wanted)
    )
    pinning = Pinning(deployed)
    wanted, ledger = _with_pinned_waves(wanted, stored, bundle, pinning)
    ledger, lifted = _without_what_has_ended(ledger, bundle, wanted)
    frozen = freezes_on(bundle, ledger.fleet.freezes)
    lifted += lifted_freezes(bundle, stored.fleet.freezes, frozen)
    fresh = frozenset(bundle.clusters.keys() - ledger.fleet.clusters)
    problems = Problems()
    reasons = {
        addon: dict(hold_reasons.standing_reasons(change, bundle, ledger, frozen, fresh))
        for addon, change in wanted.items()
    }
    standing = {addon: set(own) for addon, own in reasons.items()}
    gates, overruled = _add_gates(reasons, wanted, bundle, deployed, ledger, fresh)
    problems.extend(_unreadable_stacks(gates, bundle, deployed))
    for addon, rollout in bundle.rollout_policy.rollouts.items():
        if addon in wanted and deployed.read_at:
            known, held = ledger.addon(addon), reasons[addon]
            held |= soak_reasons(wanted[addon], rollout, known, held, fresh, deployed.read_at)
    overruled |= _add_unproven(reasons, wanted, bundle, ledger, fresh)
    hold_reasons.hold_dependencies(wanted, reasons)
    problems.extend(_unused_allowances(bundle, ledger, overruled))
    problems.extend(_rename_problems(bundle, deployed, reasons))
    sets, changes, holds = dict(bundle.addon_sets), dict(wanted), dict[str, Hold]()
    for addon, change in wanted.items():
        if change.is_unreadable:
            problems.extend([unreadable_problem(change, bundle)] if reasons[addon] else [])
            continue
        if own := dict(_holds(change, reasons[addon])):
            holds |= own
            problems.extend(_address_problems(change, reasons[addon], bundle))
            change = replace(change, after=change.keeping(own))
            if ObjectKey.of("ApplicationSet", change.name) in own:
                change = replace(
                    change, after=replace(change.after, settings=change.before.settings)
                )
        if reasons[addon]:
            change = pinning.where_held(
                change, standing[addon] | (reasons[addon].keys() & wanted[addon].written)
            )
        if own or change.name in sets:
            with problems.caught():
                at = place_of(bundle, change.name)
                after = with_enough_sets(change, bundle.rollout_policy, at)
                change = change if after is change.after else replace(change, after=after)
            sets[change.name], changes[addon] = change.after, change
    secrets = _held_secrets(bundle, deployed, wanted, reasons, holds)
    is_same = not secrets and all(bundle.addon_sets.get(n) is each for n, each in sets.items())
    return Holding(
        bundle=bundle if is_same else replace(bundle, addon_sets=sets, held_secrets=secrets),
        ledger=ledger,
        wanted=wanted,
        changes=changes,
        new_clusters=fresh,
        holds=holds,
        covered={addon: frozenset(own) for addon, own in reasons.items()},
        lifted=[*lifted, *(f"allowUnproven lets {a} go on: {why}" for a, why in overruled.items())],
        problems=[*problems.errors, *problems.warnings],
        unread=pinning.unread,
        gates=gates,
    )


def _with_pinned_waves(
    changes: Mapping[str, SetChange], ledger: Ledger, bundle: Bundle, pinning: Pinning
) -> tuple[dict[str, SetChange], Ledger]:
    pinned, addons = dict(changes), dict(ledger.addons)
    for addon, rollout in bundle.rollout_policy.rollouts.items():
        if rollout.pins and addon in changes and not changes[addon].is_unreadable:
            caught = caught_by(bundle, ledger.fleet.freezes).values()
            frozen = {c for each in caught if named_by(addon, each.addons) for c in each.clusters}
            pinned[addon], own = pinning.behind_the_first_wave(
                changes[addon], rollout, ledger.addon(addon), frozen
            )
            addons |= {} if own is ledger.addon(addon) else {addon: own}
    return pinned, replace(ledger, addons=addons)


def _without_what_has_ended(
    ledger: Ledger, bundle: Bundle, changes: Mapping[str, SetChange]
) -> tuple[Ledger, list[str]]:
    """The ledger with today's freezes, and without the failures and rollbacks now reverted."""
    addons, rollbacks, lifted = dict(ledger.addons), dict(ledger.head.rollbacks), list[str]()
    for addon, change in () if bundle.undecided_parts or bundle.unread else changes.items():
        own = ledger.addon(addon)
        if own.trials:
            addons[addon] = own.still_wanted(change.pairs(change.after.entries))
            lifted += (
                f"the fleet no longer wants the change to {addon} that failed on wave {wave}"
                for wave, trial in own.trials.items()
                if trial.has_failed and wave not in addons[addon].trials
            )
        if addon in rollbacks and not hold_reasons.wants_what_was_undone(change, own):
            reason = f" ({hold.reason})" if (hold := rollbacks.pop(addon)).reason else ""
            lifted.append(f"the fleet no longer wants what the rollback of {addon}{reason} undid")
    head = ledger.head.model_copy(update={"rollbacks": rollbacks})
    fleet = ledger.fleet.model_copy(update={"freezes": caught_by(bundle, ledger.fleet.freezes)})
    return Ledger(head, fleet, addons), lifted


def _add_gates(
    reasons: dict[str, dict[str, Why]],
    changes: Mapping[str, SetChange],
    bundle: Bundle,
    deployed: Deployed,
    ledger: Ledger,
    fresh: frozenset[str],
) -> tuple[dict[str, Gate], dict[str, str]]:
    """Hold what waits for a window or a promotion. Also returns what `allowUnproven` overrules."""
    projects, gates, overruled = projects_with_windows(bundle, deployed), {}, {}
    for addon in (name for name in changes if name in bundle.addons):
        known, held = ledger.addon(addon), reasons[addon]
        gate = gates[addon] = gate_of(
            changes[addon], bundle, deployed, known, projects, held, fresh
        )
        held |= gate.closed
        if addon not in bundle.allow_unproven:
            held |= gate.unproven
        elif gate.unproven:
            overruled[addon] = min(why.reason for why in gate.unproven.values())
    return gates, overruled


def _unreadable_stacks(
    gates: Mapping[str, Gate], bundle: Bundle, deployed: Deployed
) -> list[Problem]:
    """Held is exit 0, so a lost ledger or an expired login must not pass unnoticed."""
    fix = "check promotion's context and its login, or deploy that stack or restore its backup"
    found = (
        warning("promotion", promotion.at, f"stack {promotion.stack} {earlier.trouble}", fix)
        for addon, earlier in deployed.earlier_stacks.items()
        if earlier.is_unreadable and gates[addon].unproven
        for promotion in [bundle.rollout_policy.promotions[addon]]
    )
    return list(dict.fromkeys(found))


def _add_unproven(
    reasons: dict[str, dict[str, Why]],
    changes: Mapping[str, SetChange],
    bundle: Bundle,
    ledger: Ledger,
    fresh: frozenset[str],
) -> dict[str, str]:
    """Hold what is unproven or depends on a hold. Returns what `allowUnproven` overrules."""
    policy, overruled = bundle.rollout_policy, {}
    behind: dict[str, dict[str, str]] = {}
    for addon in [
        *(name for name in changes if name not in policy.dependencies),
        *policy.dependencies,
    ]:
        if needed := policy.dependencies.get(addon):
            hold_reasons.hold_dependents(changes, reasons, addon, needed, behind)
        unproven = hold_reasons.unproven_reasons(
            changes[addon], policy.rollouts.get(addon), ledger.addon(addon), reasons[addon], fresh
        )
        if addon not in bundle.allow_unproven:
            reasons[addon] |= unproven
        elif unproven:
            overruled[addon] = min(why.reason for why in unproven.values())
    return overruled


def _unused_allowances(
    bundle: Bundle, ledger: Ledger, overruled: Mapping[str, str]
) -> Iterator[Problem]:
    for addon, at in (
        () if bundle.undecided_parts or bundle.unread else bundle.allow_unproven.items()
    ):
        if addon not in bundle.addons:
            fix = suggestion(addon, bundle.addons, "The add-ons")
            yield warning("no-match", at, f'"{addon}" matches no add-on', fix)
        elif ledger.is_stored and addon not in overruled:  # an earlier revision knows no failure
            cause = f'allowUnproven entry "{addon}" lets no held change through in this plan'
            yield warning(
                "unused-allow-unproven", at, cause, "remove it, so it allows no later accident"
            )


def _holds(change: SetChange, reasons: Mapping[str, Why]) -> Iterator[tuple[str, Hold]]:
    if not reasons:
        return
    for name in change.created:
        if why := reasons.get(cluster := change.after.entries[name].cluster):
            yield name, Hold(change.addon, cluster, "create", why)
    for name in (*change.changed, *change.removed):
        old = change.before.entries[name]
        why = reasons.get(cluster := old.cluster)
        if why and not (pins_of(old) and unpinned(old).same_as(change.after.entries.get(name))):
            yield (
                name,
                Hold(
                    change.addon,
                    cluster,
                    "change" if name in change.after.entries else "delete",
                    why,
                ),
            )
    # A set's own fields apply to all its Applications, so a change to them waits whole.
    whole = [c for c, why in reasons.items() if why.is_whole and c in change.before.by_cluster]
    if whole and not same(dict(change.before.settings), dict(change.after.settings)):
        yield (
            ObjectKey.of("ApplicationSet", change.name),
            Hold(change.addon, whole[0], "change", reasons[whole[0]]),
        )


def _address_problems(
    change: SetChange, reasons: Mapping[str, Why], bundle: Bundle
) -> Iterator[Problem]:
    """Refuse to remove a held cluster or to change its address."""
    for cluster, why in reasons.items():
        if cluster not in change.before.by_cluster:
            continue
        entry, now = change.before.by_cluster[cluster][0], bundle.clusters.get(cluster)
        held = "a frozen cluster" if why.at else f"a cluster where {change.addon} is held"
        if now is None and not bundle.may_hold("Secret"):
            cause = f"{held} would be removed, and its held Applications with it"
        elif (
            now
            and isinstance(now.server, str)
            and not (entry.by_name or same(entry.server, now.server))
        ):
            cause = f"{held} would get a new address, where its Applications cannot follow"
        else:
            continue
        lift = "lift the freeze for that cluster" if why.at else f"lift the hold ({why.reason})"
        at = why.at or place_of(bundle, change.name)
        yield Problem(
            "frozen", at, cause, f"{lift}, or leave the cluster as it is", clusters=(cluster,)
        )


def _rename_problems(bundle: Bundle, deployed: Deployed, reasons: _Reasons) -> Iterator[Problem]:
    """Refuse a new name for the fleet, which makes every Application anew, while one is held."""
    for name in sorted(deployed.addon_set_names.keys() - bundle.addon_sets.keys()):
        old = deployed.addon_set(name)
        if (
            old
            and old.addon in bundle.addons
            and (held := reasons[old.addon].keys() & old.by_cluster)
        ):
            why = reasons[old.addon][min(held)]
            cause = (
                f"a new name for the fleet would remake {old.addon} where it is held ({why.reason})"
            )
            fix = f'keep name: "{old.fleet}" until the hold is lifted'
            yield Problem("frozen", why.at or bundle.at, cause, fix, clusters=tuple(sorted(held)))


def _held_secrets(
    bundle: Bundle,
    deployed: Deployed,
    changes: Mapping[str, SetChange],
    reasons: _Reasons,
    holds: Mapping[str, Hold],
) -> dict[str, Sequence[str]]:
    """The destination Secrets that are held, each with the Applications that use it.

    A freeze or a stop keeps a Secret from being created, changed or deleted. Any other hold only
    keeps it from being deleted.
    """
    frozen = {
        entry.name
        for addon, own in reasons.items()
        for cluster, why in own.items()
        if why.is_whole
        for side in (changes[addon].before, changes[addon].after)
        for entry in side.by_cluster.get(cluster, ())
    }
    if not (frozen or holds):
        return {}
    recorded = deployed.record.secrets if deployed.record else {}
    wanted = bundle.destination_secrets
    kept: dict[str, Sequence[str]] = {
        key: users
        for key, users in recorded.items()
        if any(name in frozen or (name in holds and key not in wanted) for name in users)
    }
    return {key: () for key, (_, users) in wanted.items() if frozen.issuperset(users)} | kept
