"""Compare a bundle with what is deployed. The guard and the plan both read the result."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Self

from appset_bridge._applications.application import App, Identity, is_unknown
from appset_bridge._core.marks import Manifest, masked, same, to_json
from appset_bridge._core.problems import Problem, listed
from appset_bridge._engine.application import without_false_flags
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._plan.delivery import Delivery, plan_delivery
from appset_bridge._plan.deployed import ApplicationMetadata, Deployed
from appset_bridge._plan.dropped_objects import (
    dropped_inline_objects,
    may_start_pruning,
    pruned_leftovers,
)
from appset_bridge._plan.dropped_sources import has_same_sources, narrowed_source, swapped_sources
from appset_bridge._plan.forecast import Forecast, Forecaster
from appset_bridge._plan.hand_over import HandOver, plan_hand_over
from appset_bridge._plan.holds import Holding, apply_holds
from appset_bridge._plan.prediction import unpredicted
from appset_bridge._plan.schedule.build import Work, make_schedule
from appset_bridge._plan.schedule.stages import Schedule
from appset_bridge._plan.schedule.write_order import SetWrite, order_sets
from appset_bridge._plan.transition import Transition

if TYPE_CHECKING:
    from appset_bridge._plan.prediction import Git


class Workloads(StrEnum):
    """What becomes of a removed Application's workloads."""

    DELETED = "deleted"
    STAY = "stay"
    CLUSTER_GONE = "deleted-if-reachable"  # the controller drops the finalizer once it is not
    ORPHANED = "left-or-pruned"  # the Application stays, and deploys other objects
    PRUNED = "pruned"  # the Application stays, and deletes some of its objects


@dataclass(frozen=True, slots=True)
class Removal:
    """Why an Application or some of its objects are removed, and what happens to the workloads."""

    why: str
    workloads: Workloads
    # If only some objects go and the Application stays: a clause on why, by KIND/NAME.
    objects: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class ApplicationChange:
    """One Application before and after. It may be unchanged, if a value could not be compared."""

    name: str
    before: App | None
    after: App | None
    removal: Removal | None = None  # also for one that exists afterwards, but not as the same


@dataclass(frozen=True)
class Start:
    """The hub's objects before and after a change, which is known before any Application is."""

    transition: Transition
    holding: Holding

    @property
    def bundle(self) -> Bundle:
        return self.transition.bundle

    @property
    def deployed(self) -> Deployed:
        return self.transition.deployed

    def knowing(self, deployed: Deployed) -> Self:
        """The same, where ``deployed`` has the same objects and more about the Applications."""
        transition = copy(self.transition)
        transition.deployed = deployed
        return replace(self, transition=transition)


@dataclass(frozen=True)
class Draft(Start):
    """What each set will generate, and which of the deployed Applications must be compared."""

    order: Mapping[str, SetWrite]
    forecast: Forecast
    predicted: Mapping[str, App]
    compared: frozenset[str]
    needed: frozenset[str]  # those, and the others that ``conclude`` and the guard look into


@dataclass(frozen=True)
class Comparison(Start):
    """Everything that deploying a bundle would change, and the order in which it would do so."""

    forecast: Forecast
    order: Mapping[str, SetWrite]
    delivery: Delivery
    hand_over: HandOver
    changes: Sequence[ApplicationChange]  # by name
    unchanged: int
    dropped_secrets: Sequence[str]  # destination Secrets, as CLUSTER/NAMESPACE/NAME
    released_secrets: Sequence[str]  # those that stay on their cluster, as their workloads do
    not_predicted: Sequence[str]  # sentences
    # Applications that may lose objects, and whose `status.resources` the comparison lacks.
    needs_status: Sequence[str]

    def schedule(self, drifted_secrets: Collection[str] = (), *, alone: bool = False) -> Schedule:
        """The run that makes this change. ``make_schedule`` explains the arguments."""
        removed = [each.before for each in self.changes if each.before and not each.after]
        work = Work(
            self.transition,
            self.forecast,
            self.order,
            self.delivery,
            self.hand_over,
            removed,
            self.dropped_secrets,
        )
        return make_schedule(work, drifted_secrets, alone=alone)

    @property
    def problems(self) -> Sequence[Problem]:
        return [*self.forecast.problems, *self.delivery.problems]


def compare(
    deployed: Deployed, bundle: Bundle, git: Git | None, *, thorough: bool = False
) -> Comparison:
    """Compare a bundle with a deployed state that holds all of its Applications.

    With ``thorough`` it compares every Application of the fleet, to find those that have drifted or
    are out of date.
    """
    return conclude(foresee(begin(deployed, bundle, git), thorough=thorough))


def begin(deployed: Deployed, bundle: Bundle, git: Git | None) -> Start:
    holding = apply_holds(bundle, deployed)
    return Start(Transition(deployed, holding.bundle, git), holding)


def foresee(start: Start, *, thorough: bool) -> Draft:
    """Predict the Applications. This needs the metadata of the deployed ones."""
    order = order_sets(start.transition)
    forecast = Forecaster(start.transition, order, thorough=thorough).run()
    apps = {name: app for each in forecast.outcomes.values() for name, app in each.apps.items()}
    known = start.deployed.applications_metadata
    if not start.deployed.is_listed:  # what the other sets give is taken to be there
        others = {n: ApplicationMetadata.of(app) for n, app in apps.items() if app.entry is None}
        known = {**others, **known}
        start = start.knowing(replace(start.deployed, applications_metadata=known))
    moved = {n for n, app in apps.items() if n in known and known[n].set_name != app.set_name}
    touched = forecast.suspects | moved | forecast.gone.keys() | forecast.interrupted.keys()
    compared = frozenset(touched & known.keys())
    risky = {risk.set_name for risk in forecast.risks if risk.servers}
    at_risk = [name for name, each in known.items() if each.set_name in risky] if risky else ()
    needed = compared.union(at_risk)
    return Draft(start.transition, start.holding, order, forecast, apps, compared, needed)


def conclude(draft: Draft) -> Comparison:
    """Compare the predicted Applications with the deployed ones. This needs ``draft.needed``."""
    transition, bundle, deployed = draft.transition, draft.bundle, draft.deployed
    apps, applications_metadata = draft.predicted, deployed.applications_metadata
    hand_over = plan_hand_over(transition, draft.forecast)
    gone = {n: why for n, why in draft.forecast.gone.items() if n not in hand_over.applications}
    forecast = replace(draft.forecast, gone=gone)
    judge = _ApplicationComparer(transition, forecast)
    changes = [
        ApplicationChange(name, None, app)
        for name, app in apps.items()
        if name not in applications_metadata
    ]
    needs_status = []
    for before in deployed.whole(draft.compared):
        if baseline := forecast.baselines.get(before.name):
            before = replace(baseline, resources=before.resources)
        for change in judge.changes(before, apps.get(before.name)):
            changes.append(change)
            if before.resources is None and (
                change.removal or (change.after and may_start_pruning(before, change.after))
            ):
                needs_status.append(before.name)
    recorded = deployed.record.secrets if deployed.record else {}
    dropped = [
        key
        for key in recorded
        if key not in bundle.destination_secrets and not bundle.may_hold_secret(key)
    ]
    changes.sort(key=lambda change: change.name)
    unmanaged = {c.name for c in changes if c.removal and c.removal.workloads is Workloads.STAY}
    # A run that was killed may have removed the Application of a retained Secret already.
    retained = set(deployed.record.retained or ()) if deployed.record else set()
    left = {
        key
        for key in dropped
        if unmanaged.issuperset(recorded[key])
        or (key in retained and not any(name in applications_metadata for name in recorded[key]))
    }
    left.update(hand_over.destination_secrets)
    dropped = [key for key in dropped if key not in left]
    delivery = plan_delivery(transition, forecast, draft.holding, hand_over.applications)
    return Comparison(
        order=draft.order,
        hand_over=hand_over,
        delivery=delivery,
        released_secrets=sorted(left),
        transition=transition,
        holding=draft.holding,
        needs_status=needs_status,
        forecast=forecast,
        changes=changes,
        unchanged=len(apps) - sum(change.after is not None for change in changes),
        dropped_secrets=dropped,
        not_predicted=[*unpredicted(bundle, forecast.outcomes), *sorted(judge.doubts)],
    )


class _ApplicationComparer:
    """Decides whether one deployed Application is unchanged, changed or removed."""

    def __init__(self, transition: Transition, forecast: Forecast) -> None:
        self._transition = transition
        self._forecast = forecast
        self._cluster_at = {
            server.rstrip("/"): name for name, server in transition.old.servers.items()
        }
        self._servers_after = {server.rstrip("/") for server in transition.new.servers.values()}
        self.doubts: set[str] = set()

    def changes(self, before: App, after: App | None) -> Iterator[ApplicationChange]:
        if (
            after
            and before.release
            and before.release is after.release
            and before.set_name == after.set_name
        ):
            return
        name, forecast = before.name, self._forecast
        old = before.manifest
        identity = Identity.of(old, self._transition.old.servers)
        workloads = Workloads.DELETED if before.cascades else Workloads.STAY
        if name in forecast.gone:
            cluster = self._cluster_at.get(masked(identity.server))
            if self._transition.bundle.may_keep(before.set_name, cluster):
                return
            why = forecast.gone[name]
            if after:
                why += f", and ApplicationSet {after.set_name} would make it anew"
            elif before.cascades and masked(identity.server) not in self._servers_after:
                why, workloads = f"cluster {cluster} is removed", Workloads.CLUSTER_GONE
            yield ApplicationChange(name, before, after, Removal(why, workloads))
        elif after is not None:
            new = after.manifest
            removal = self._new_identity(
                name, identity, Identity.of(new, self._transition.new.servers)
            )
            removal = self._dropped_source(name, old, new) or removal
            if removal is None and name in forecast.interrupted:
                removal = Removal(forecast.interrupted[name], workloads)
            removal = removal or _dropped_objects(before, after, old, new)
            same_values = not (before.release and after.release) or same(
                before.release.values, after.release.values
            )
            if self._transition.deployed.live:  # an older Argo CD does not keep them
                old, new = without_false_flags(old), without_false_flags(new)
            if removal or not same_values or not same(old, new):
                yield ApplicationChange(name, before, after, removal)

    def _dropped_source(self, name: str, old: Manifest, new: Manifest) -> Removal | None:
        if has_same_sources(old, new):
            return None
        dropped, added = swapped_sources(old, new)
        if not dropped:
            why = narrowed_source(old, new)
            return Removal(why, Workloads.ORPHANED) if why else None
        if any(map(is_unknown, added)):
            self.doubts.add(f"whether Application {name} keeps its sources is not predicted")
            return None
        instead = f", but {listed(added)}" if added else ""
        return Removal(f"it no longer deploys {listed(dropped)}{instead}", Workloads.ORPHANED)

    def _new_identity(self, name: str, old: Identity, new: Identity) -> Removal | None:
        if self._transition.follows_replacement(
            self._cluster_at.get(masked(old.server)), new.server
        ):
            old = old._replace(server=new.server)
        for part, before, after in old.changes(new):
            if is_unknown(after):
                self.doubts.add(f"whether Application {name} keeps its {part} is not predicted")
            elif not is_unknown(before):
                why = f"its {part} changes from {to_json(before)} to {to_json(after)}"
                return Removal(why, Workloads.ORPHANED)
        return None


def _dropped_objects(before: App, after: App, old: Manifest, new: Manifest) -> Removal | None:
    inline, left = dict(dropped_inline_objects(old, new)), dict(pruned_leftovers(before, after))
    causes = [f"its manifests lose {listed(inline)}"] if inline else []
    causes += [f"it starts to prune, and {listed(left)} left it earlier"] if left else []
    return Removal(", and ".join(causes), Workloads.PRUNED, inline | left) if causes else None
