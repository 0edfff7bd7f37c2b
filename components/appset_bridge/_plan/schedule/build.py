"""Turn the hub and the fleet into the stages of one run. `pulumi up` only carries them out."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from appset_bridge._applications.application import App
from appset_bridge._applications.quotable_secrets import QuotableSecrets
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._fleet.objects.manifests import Role, key_of
from appset_bridge._plan.delivery import Delivery
from appset_bridge._plan.deployed import is_cluster
from appset_bridge._plan.forecast import Forecast
from appset_bridge._plan.hand_over import HandOver
from appset_bridge._plan.schedule.ledger_steps import LedgerSteps
from appset_bridge._plan.schedule.phases import Phase
from appset_bridge._plan.schedule.remade import wait_for_remade
from appset_bridge._plan.schedule.rights import rights_needed
from appset_bridge._plan.schedule.secret_steps import secret_writes
from appset_bridge._plan.schedule.stages import (
    Adopt,
    Begin,
    Delete,
    DeleteSecret,
    Disown,
    HandWrittenSet,
    Move,
    Orphan,
    RollOut,
    Schedule,
    Stage,
    Step,
    StepTarget,
    Wait,
    Write,
    WriteEntries,
    WriteSecret,
)
from appset_bridge._plan.schedule.write_order import SetWrite
from appset_bridge._plan.transition import Transition

_Placed: TypeAlias = Iterator[tuple[Phase, Step]]


@dataclass(frozen=True, slots=True)
class Work:
    """What a comparison has found, from which a schedule is made."""

    transition: Transition
    forecast: Forecast
    order: Mapping[str, SetWrite]
    delivery: Delivery
    hand_over: HandOver
    removed: Sequence[App]
    dropped_secrets: Sequence[str]  # to delete from destination clusters


def make_schedule(
    work: Work, drifted_secrets: Collection[str] = (), *, alone: bool = False
) -> Schedule:
    """Put every write, wait and deletion of a run into its stage.

    ``drifted_secrets`` are destination Secrets that differ from what the ledger says of them.
    ``alone`` is for a component outside any fleet, which has no ledger.
    """
    transition = work.transition
    steps: dict[Phase, list[Step]] = {phase: [] for phase in Phase}
    for phase, step in (
        *_pulumi_writes(work),
        *secret_writes(transition, work.delivery, drifted_secrets),
        *_addon_steps(work),
        *_ownership_steps(work),
        *_deletions(transition, work.dropped_secrets),
    ):
        steps[phase].append(step)
    going = tuple(app.name for app in work.removed if _goes_with_its_set(transition, app))
    last = (Phase.REMOVED_SECRETS, Phase.REMOVED_CLUSTERS, Phase.REMOVED_OTHERS)
    if going and any(steps[phase] for phase in last):
        steps[Phase.REMOVED_APPLICATIONS].append(Wait(going))
    every = [step for own in steps.values() for step in own]
    has_work = any(map(_changes_something, every))
    begin = Begin(rights_needed(every, keeps_ledger=not alone))
    if not alone:
        ledger = LedgerSteps(transition, work.delivery)
        secrets = [each.secret for each in every if isinstance(each, WriteSecret)]
        begin = replace(ledger.begin(secrets), rights=begin.rights)
        steps[Phase.ADDONS].insert(0, ledger.note_clusters())
        steps[Phase.END].append(ledger.end(work.forecast))
        has_work = has_work or ledger.is_out_of_date()
    steps[Phase.BEGIN].append(begin)
    return Schedule([Stage(phase, own) for phase, own in steps.items() if own], has_work)


def _changes_something(step: Step) -> bool:
    return not isinstance(step, Write) or (step.changes and step.target is not StepTarget.SHARED)


def _is_due(transition: Transition, key: ObjectKey) -> bool:
    """Whether an object of the fleet must be written, as one that is being deleted must."""
    stored = transition.deployed.objects.get(key)
    return key in transition.changes or bool(stored and (stored.is_terminating or not stored.ours))


def _pulumi_writes(work: Work) -> _Placed:
    transition = work.transition
    bundle = transition.bundle
    # Orphaning edits a set on the hub, so that set is written again.
    edited = {
        ObjectKey.of("ApplicationSet", each.set_name)
        for each in work.hand_over.applications.values()
    }
    for _, manifest in bundle.shared:
        yield Phase.FOUNDATIONS, Write(StepTarget.SHARED, key_of(manifest), True)
    for key, item in bundle.objects.items():
        if item.role is Role.ADDON:
            continue
        phase = Phase.FOUNDATIONS if item.role is Role.PROJECT else Phase.PREREQUISITES
        if item.role is Role.SET:
            phase = work.order[item.name].phase
        elif item.role is Role.CLUSTER:
            phase = Phase.CLUSTERS if key in transition.before else Phase.NEW_CLUSTERS
        yield phase, Write(StepTarget.HUB, key, key in edited or _is_due(transition, key))
    for cluster in bundle.clusters.values():
        if cluster.discovered:
            key = ObjectKey.of("Secret", cluster.secret_name)
            yield Phase.CLUSTERS, Write(StepTarget.LABELS, key, key in transition.changes)


def _addon_steps(work: Work) -> _Placed:
    transition, delivery = work.transition, work.delivery
    for addon, change in delivery.changes.items():
        if change.name not in transition.bundle.addon_sets:
            continue
        if change.moved or change.is_on_secrets:
            yield Phase.MOVING_SETS, Move(change)
        if any(_is_due(transition, key_of(part.manifest)) for part in change.after.parts):
            phase = Phase.ROLLED_OUT_ADDONS if addon in delivery.staged else Phase.ADDONS
            yield phase, WriteEntries(change, is_awaited=addon in delivery.orders)
    if delivery.staged or any(order.is_due for order in delivery.orders.values()):
        hand_written = {
            key: HandWrittenSet(item.manifest, work.forecast.outcomes[item.name].apps)
            for key, item in transition.bundle.objects.items()
            if item.role is Role.SET and key in delivery.orders
        }
        yield Phase.ROLLOUT, RollOut(delivery, QuotableSecrets(transition.bundle), hand_written)
    if remade := wait_for_remade(delivery, work.forecast.gone):
        yield Phase.REMADE_APPLICATIONS, RollOut(remade, QuotableSecrets(transition.bundle))


def _ownership_steps(work: Work) -> _Placed:
    hand_over = work.hand_over
    for key in work.transition.adopted:
        yield Phase.ADOPTIONS, Adopt(work.transition.bundle.objects[key].manifest)
    if clusters := hand_over.clusters:
        step = Orphan(tuple(sorted(clusters)), tuple(hand_over.applications))
        yield Phase.ORPHANED_APPLICATIONS, step
    for key in hand_over.secrets:
        yield Phase.REMOVED_CLUSTERS, Disown(key)


def _deletions(transition: Transition, dropped_secrets: Iterable[str]) -> _Placed:
    bundle, record = transition.bundle, transition.deployed.record
    for key, change in transition.changes.items():
        if change.before and change.after is None:
            phase = Phase.REMOVED_CLUSTERS if is_cluster(change.before) else Phase.REMOVED_OTHERS
            is_set = change.before["kind"] == "ApplicationSet"
            yield Phase.REMOVED_SETS if is_set else phase, Delete(StepTarget.HUB, key)
    known = {cluster.secret_name for cluster in bundle.clusters.values()}
    for name in record.labelled if record and not bundle.may_hold("Secret") else ():
        if name not in known:
            yield Phase.REMOVED_CLUSTERS, Delete(StepTarget.LABELS, ObjectKey.of("Secret", name))
    for secret in dropped_secrets:  # while the cluster's Secret still gives a login
        yield Phase.REMOVED_SECRETS, DeleteSecret(secret)


def _goes_with_its_set(transition: Transition, app: App) -> bool:
    """Whether writing or deleting its set is enough to remove an Application.

    One that comes from a cluster generator may remain until its cluster's Secret is deleted.
    """
    kept = transition.after.get(app.set_key)
    return kept is None or "clusters" not in transition.reads(kept).generators
