"""Plan how a run delivers the add-ons: which it writes step by step, waits for, or holds."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from appset_bridge._core.problems import Problem
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.objects.manifests import Role
from appset_bridge._ledger.addon import AddonLedger, Proof
from appset_bridge._ledger.ledger import Ledger
from appset_bridge._plan.forecast import Forecast
from appset_bridge._plan.gates import Gate
from appset_bridge._plan.holds import Hold, Holding, apply_holds
from appset_bridge._plan.hub_entries import SetChange, unreadable_problem
from appset_bridge._plan.transition import Transition
from appset_bridge._rollout.order import AddonOrder, Installation, addon_orders
from appset_bridge._rollout.removals import removal_stages


@dataclass(frozen=True)
class Delivery:
    """Which add-ons a run writes step by step, waits for, removes in order, or holds."""

    orders: Mapping[str, AddonOrder] = field(default_factory=dict)  # dependencies first
    changes: Mapping[str, SetChange] = field(default_factory=dict)  # by add-on, with the holds
    wanted: Mapping[str, SetChange] = field(default_factory=dict)  # as if nothing were held
    ledger: Ledger = field(default_factory=Ledger)  # from which the run starts
    staged: frozenset[str] = frozenset()  # the add-ons whose sets the run writes step by step
    # Add-ons that lose Applications, in groups that each wait until the last has gone.
    removals: Sequence[Sequence[str]] = ()
    leaving: Mapping[str, Sequence[str]] = field(default_factory=dict)  # those, by add-on
    holds: Mapping[str, Hold] = field(default_factory=dict)  # by Application
    # Against a revision: by add-on, the clusters that it held. What it held back is not known.
    no_longer_held: Mapping[str, Sequence[str]] = field(default_factory=dict)
    lifted: Sequence[str] = ()  # a sentence for each hold that the fleet lifts
    problems: Sequence[Problem] = ()
    gates: Mapping[str, Gate] = field(default_factory=dict)  # by add-on


def plan_delivery(
    transition: Transition, forecast: Forecast, holding: Holding, handed_over: Collection[str]
) -> Delivery:
    bundle, ledger = transition.bundle, holding.ledger
    policy = bundle.rollout_policy
    changes = {addon: _without(each, handed_over) for addon, each in holding.changes.items()}
    plain = Delivery(
        changes=changes,
        wanted=holding.wanted,
        ledger=ledger,
        holds=holding.holds,
        no_longer_held=_no_longer_held(transition, holding),
        lifted=holding.lifted,
        problems=holding.problems,
        gates=holding.gates,
    )
    if not (policy.waits or any(each.depended_on for each in changes.values())):
        return plain
    installations = {
        addon: _installations(change, ledger.addon(addon), forecast, holding)
        for addon, change in changes.items()
        if change.name in bundle.addon_sets
    }
    if policy.wait is not None:
        installations |= _hand_written(transition, forecast, ledger)
    orders = addon_orders(installations, policy, bundle.allow_unproven)
    leaving = {name: _leaving(each, ledger.addon(name), forecast) for name, each in changes.items()}
    removals = _removals(changes, leaving, bundle)
    staged = {addon for stage in removals for addon in stage}
    if staged.isdisjoint(each.addon for each in bundle.addon_sets.values()):
        staged.clear()  # only whole sets go, and their deletion keeps this order by itself
    staged |= {addon for addon in policy.ordered_at if changes[addon].written}
    if any(order.is_due for order in orders.values()):  # removals wait until the rest is ready
        staged |= {addon for addon in orders.keys() & changes.keys() if leaving[addon]}
    unreadable = [changes[addon] for addon in policy.ordered_at if changes[addon].is_unreadable]
    return replace(
        plain,
        orders=orders,
        staged=frozenset(staged),
        removals=removals,
        leaving=leaving,
        problems=[*holding.problems, *(unreadable_problem(each, bundle) for each in unreadable)],
    )


def _without(change: SetChange, handed_over: Collection[str]) -> SetChange:
    """The change without what is handed over, since its entries would take it back."""
    if not handed_over or change.before.entries.keys().isdisjoint(handed_over):
        return change
    entries = {n: entry for n, entry in change.before.entries.items() if n not in handed_over}
    return replace(change, before=replace(change.before, entries=entries))


def _no_longer_held(transition: Transition, holding: Holding) -> dict[str, list[str]]:
    base = transition.deployed.bundle
    if not (base and base.rollout_policy.may_hold):
        return {}
    earlier = apply_holds(base, transition.deployed).covered
    found = {addon: then - holding.covered.get(addon, set()) for addon, then in earlier.items()}
    return {addon: sorted(clusters) for addon, clusters in found.items() if clusters}


def _installations(
    change: SetChange, ledger: AddonLedger, forecast: Forecast, holding: Holding
) -> dict[str, Installation]:
    created, changed = set(change.created), set(change.changed)
    held = holding.covered.get(change.addon, ())
    awaited = set(ledger.named(Proof.PENDING, Proof.SOAKING, Proof.FAILED))
    found = {}
    for cluster, entries in change.after.by_cluster.items():
        names = [entry.name for entry in entries]
        marks = [ledger.mark(name) for name in names if name in awaited]
        due = [each for each in entries if each.name in changed or each.name in awaited]
        is_soaking = marks and all(mark.proof is Proof.SOAKING for mark in marks)
        found[cluster] = Installation(
            # One that another set must first give up cannot be ready before the deletions.
            applications=tuple(name for name in names if name not in forecast.gone),
            created=tuple(name for name in names if name in created),
            changed=tuple(name for name in names if name in changed),
            unconfirmed=bool(marks),
            soaking_since=max(mark.since for mark in marks) if is_soaking else None,
            goes_back=bool(due) and created.isdisjoint(names) and all(map(ledger.goes_back, due)),
            skips_waves=change.skips_waves(cluster, holding.new_clusters)
            or (cluster in holding.new_clusters and cluster not in change.written),
            held=cluster in held,
        )
    return found


def _hand_written(
    transition: Transition, forecast: Forecast, ledger: Ledger
) -> dict[str, dict[str, Installation]]:
    """Installations for the fleet's hand-written sets, treating each Application as a cluster."""
    known = transition.deployed.applications_metadata
    return {
        item.key: {
            name: Installation(
                applications=(name,),
                changed=(name,) if name in forecast.suspects or name not in known else (),
                unconfirmed=ledger.addon(item.key).mark(name).proof.must_be_awaited,
            )
            for name in forecast.outcomes[item.name].apps
            if name not in forecast.gone
        }
        for item in transition.bundle.others
        if item.role is Role.SET
    }


def _leaving(change: SetChange, ledger: AddonLedger, forecast: Forecast) -> list[str]:
    """The Applications to remove, including those whose entry an interrupted run removed."""
    begun = set(ledger.named(Proof.LEAVING)).difference(change.before.entries, change.after.entries)
    return [*(name for name in change.removed if name in forecast.gone), *sorted(begun)]


def _removals(
    changes: Mapping[str, SetChange], leaving: Mapping[str, Sequence[str]], bundle: Bundle
) -> list[list[str]]:
    """The add-ons that lose Applications, in groups by order of removal.

    Empty if any order works.
    """
    going = {change.name: addon for addon, change in changes.items() if leaving[addon]}
    dependencies = {change.name: list(change.depended_on) for change in changes.values()}
    for addon, needed in bundle.rollout_policy.dependencies.items():
        dependencies[changes[addon].name] += (changes[name].name for name in needed)
    stages = removal_stages(going, dependencies)
    return [[going[name] for name in stage] for stage in stages] if len(stages) > 1 else []
