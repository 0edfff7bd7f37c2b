"""Plan the part of a run that happens between Pulumi's own writes: staged entries and waits."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import Problem, warning
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.entries.addon_set import Carrier
from appset_bridge._fleet.objects.manifests import Role
from appset_bridge._fleet.rollouts.sets import (
    DEPENDS_ON_ANNOTATION,
    UNCONFIRMED_ANNOTATION,
    names_in,
)
from appset_bridge._plan.forecast import Forecast
from appset_bridge._plan.holds import Hold, Holding, apply_holds
from appset_bridge._plan.hub_entries import (
    SetChange,
    new_clusters,
    set_changes,
    unreadable_problem,
)
from appset_bridge._plan.mixed_size import size_problems
from appset_bridge._plan.prediction import place_of
from appset_bridge._plan.transition import Transition
from appset_bridge._rollout.order import AddonOrder, Installation, addon_orders
from appset_bridge._rollout.removals import removal_stages


@dataclass(frozen=True)
class Delivery:
    """Which add-ons a run writes step by step, waits for, removes in order, or holds."""

    orders: Mapping[str, AddonOrder] = field(default_factory=dict)  # dependencies first
    changes: Mapping[str, SetChange] = field(default_factory=dict)  # by add-on
    # The add-ons whose sets the run writes step by step. Pulumi writes them afterwards.
    staged: frozenset[str] = frozenset()
    # Add-ons that lose Applications, in groups that each wait until the last has gone.
    removals: Sequence[Sequence[str]] = ()
    leaving: Mapping[str, Sequence[str]] = field(default_factory=dict)  # those, by add-on
    holds: Mapping[str, Hold] = field(default_factory=dict)  # by Application
    # Against a revision: by add-on, the clusters that it held. What it held back is not known.
    lifted: Mapping[str, Sequence[str]] = field(default_factory=dict)
    problems: Sequence[Problem] = ()

    @property
    def addons(self) -> tuple[str, ...]:
        """The add-ons that the run writes step by step or waits for."""
        due = [name for name, order in self.orders.items() if order.is_due]
        return (*due, *sorted(self.staged.difference(due)))

    def set_name(self, order: str) -> str:
        """The ApplicationSet's name, given an add-on's name or a hand-written set's KIND/NAME."""
        return self.changes[order].name if order in self.changes else order.partition("/")[2]


def plan_delivery(transition: Transition, forecast: Forecast, holding: Holding) -> Delivery:
    bundle, deployed = transition.bundle, transition.deployed
    policy = bundle.rollout_policy
    on_hub = {
        name: names_in(manifest, DEPENDS_ON_ANNOTATION)
        for name, manifest in transition.sets(transition.before).items()
        if deployed.objects[f"ApplicationSet/{name}"].ours
    }
    lifted = _lifted(transition, holding)
    if not (policy.waits or any(on_hub.values())):
        return Delivery(holds=holding.holds, lifted=lifted, problems=holding.problems)

    changes = {each.addon: each for each in set_changes(bundle, deployed)}
    fresh = new_clusters(bundle, deployed)
    installations = {
        addon: _installations(change, transition, forecast, holding, fresh)
        for addon, change in changes.items()
        if change.name in bundle.addon_sets
    }
    if policy.wait is not None:
        installations |= _hand_written(transition, forecast)
    orders = addon_orders(installations, policy)
    leaving = {addon: _leaving(each, transition, forecast) for addon, each in changes.items()}
    removals = _removals(changes, leaving, on_hub, transition.bundle)
    staged = {addon for stage in removals for addon in stage}
    if staged.isdisjoint(each.addon for each in bundle.addon_sets.values()):
        staged.clear()  # only whole sets go, and their deletion keeps this order by itself
    staged |= {addon for addon in policy.ordered_at if changes[addon].written}
    if any(order.is_due for order in orders.values()):  # removals wait until the rest is ready
        staged |= {
            addon
            for addon in orders.keys() & changes.keys()
            if leaving[addon] and changes[addon].after.carrier is Carrier.SET
        }
    problems = [
        *holding.problems,
        *(
            unreadable_problem(changes[addon], bundle)
            for addon in policy.ordered_at
            if changes[addon].is_unreadable
        ),
        *(p for order in orders.values() for p in _skipped_waves(order, transition.bundle)),
    ]
    for addon in sorted(staged):
        at = place_of(transition.bundle, changes[addon].name)
        problems += size_problems(changes[addon], orders.get(addon), at)
    return Delivery(
        orders, changes, frozenset(staged), removals, leaving, holding.holds, lifted, problems
    )


def _lifted(transition: Transition, holding: Holding) -> dict[str, list[str]]:
    base = transition.deployed.bundle
    earlier = apply_holds(base, transition.deployed).covered if base else {}
    found = {addon: then - holding.covered.get(addon, set()) for addon, then in earlier.items()}
    return {addon: sorted(clusters) for addon, clusters in found.items() if clusters}


def _skipped_waves(order: AddonOrder, bundle: Bundle) -> Iterator[Problem]:
    rollout = bundle.rollout_policy.rollouts.get(order.name)
    changing = {wave.name for wave in order.waves if wave.batches}
    for wave in rollout.waves if rollout else ():
        changing.discard(wave.name)
        members = [order.installations[c] for c in wave.clusters & order.installations.keys()]
        if changing and members and all(each.held for each in members):
            cause = f'all of wave "{wave.name}" is held, so later waves get a change untried'
            fix = f"freeze the later waves too, or set until: {wave.name}"
            yield warning("held-wave", bundle.rollout_policy.ordered_at[order.name], cause, fix)


def _installations(
    change: SetChange,
    transition: Transition,
    forecast: Forecast,
    holding: Holding,
    fresh: frozenset[str],
) -> dict[str, Installation]:
    created, changed = set(change.created), set(change.changed)
    unconfirmed = _unconfirmed(transition.before.get(f"ApplicationSet/{change.name}"))
    held = holding.covered.get(change.addon, ())
    found = {}
    for cluster, entries in change.after.by_cluster.items():
        names = [entry.name for entry in entries]
        found[cluster] = Installation(
            # One that another set must first give up cannot be ready before the deletions.
            applications=tuple(name for name in names if name not in forecast.gone),
            created=tuple(name for name in names if name in created),
            changed=tuple(name for name in names if name in changed),
            unconfirmed="*" in unconfirmed or not unconfirmed.isdisjoint(names),
            skips_waves=change.skips_waves(cluster, fresh)
            or (cluster in fresh and cluster not in change.written),
            held=cluster in held,
        )
    return found


def _hand_written(transition: Transition, forecast: Forecast) -> dict[str, dict[str, Installation]]:
    """Installations for the fleet's hand-written sets, treating each Application as a cluster."""
    found = {}
    known = transition.deployed.applications_metadata
    for item in transition.bundle.others:
        if item.role is Role.SET:
            unconfirmed = _unconfirmed(transition.before.get(item.key))
            found[item.key] = {
                name: Installation(
                    applications=(name,),
                    changed=(name,) if name in forecast.suspects or name not in known else (),
                    unconfirmed="*" in unconfirmed or name in unconfirmed,
                )
                for name in forecast.outcomes[item.name].apps
                if name not in forecast.gone
            }
    return found


def _unconfirmed(application_set: Manifest | None) -> set[str]:
    return set(names_in(application_set, UNCONFIRMED_ANNOTATION) if application_set else ())


def _leaving(change: SetChange, transition: Transition, forecast: Forecast) -> list[str]:
    """The Applications to remove, including those whose entry an interrupted run removed."""
    noted = _unconfirmed(transition.before.get(f"ApplicationSet/{change.name}"))
    begun = noted.difference("*", change.before.entries, change.after.entries)
    return [*(name for name in change.removed if name in forecast.gone), *sorted(begun)]


def _removals(
    changes: Mapping[str, SetChange],
    leaving: Mapping[str, Sequence[str]],
    on_hub: Mapping[str, Sequence[str]],
    bundle: Bundle,
) -> list[list[str]]:
    """The add-ons that lose Applications, in groups by order of removal.

    Empty if any order works.
    """
    going = {
        change.name: addon
        for addon, change in changes.items()
        if leaving[addon] and change.after.carrier is Carrier.SET
    }
    dependencies = {name: list(needed) for name, needed in on_hub.items()}
    for addon, needed in bundle.rollout_policy.dependencies.items():
        dependencies.setdefault(changes[addon].name, []).extend(changes[n].name for n in needed)
    stages = removal_stages(going, dependencies)
    return [[going[name] for name in stage] for stage in stages] if len(stages) > 1 else []
