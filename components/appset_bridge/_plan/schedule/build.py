"""Turn the hub and the fleet into the stages of one run. `pulumi up` only carries them out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

from appset_bridge._applications.application import App
from appset_bridge._fleet.entries.addon_set import Carrier
from appset_bridge._fleet.objects.manifests import Role, key_of
from appset_bridge._plan.delivery import Delivery
from appset_bridge._plan.deployed import is_cluster
from appset_bridge._plan.hand_over import HandOver
from appset_bridge._plan.schedule.stages import (
    Delete,
    Disown,
    Move,
    Orphan,
    Phase,
    RollOut,
    Schedule,
    Stage,
    Step,
    StepTarget,
    Wait,
    Write,
)
from appset_bridge._plan.schedule.write_order import SetWrite
from appset_bridge._plan.transition import Transition

_Placed: TypeAlias = Iterator[tuple[Phase, Step]]


def make_schedule(
    transition: Transition,
    order: Mapping[str, SetWrite],
    removed: Iterable[App],
    dropped_secrets: Iterable[str],
    delivery: Delivery,
    hand_over: HandOver,
) -> Schedule:
    """Put every write, wait and deletion of a run into its stage.

    ``removed`` lists the Applications that are removed, and ``dropped_secrets`` the Secrets to
    delete from destination clusters.
    """
    steps: dict[Phase, list[Step]] = {phase: [] for phase in Phase}
    writes = _with_rollout(_with_hand_over(_writes(transition, order), hand_over), delivery)
    for phase, step in (*writes, *_deletions(transition, dropped_secrets)):
        steps[phase].append(step)
    going = tuple(app.name for app in removed if _goes_with_its_set(transition, app))
    if going and (steps[Phase.REMOVED_CLUSTERS] or steps[Phase.REMOVED_OTHERS]):
        steps[Phase.REMOVED_APPLICATIONS].append(Wait(going, "gone"))
    return Schedule([Stage(phase, own) for phase, own in steps.items() if own])


def _writes(transition: Transition, order: Mapping[str, SetWrite]) -> _Placed:
    bundle, changes = transition.bundle, transition.changes
    for _, manifest in bundle.shared:
        yield Phase.FOUNDATIONS, Write(StepTarget.SHARED, key_of(manifest), True)
    for key, item in bundle.objects.items():
        phase = Phase.FOUNDATIONS if item.role is Role.PROJECT else Phase.PREREQUISITES
        if item.role is Role.SET:
            phase = order[item.name].phase
        elif item.role is Role.CLUSTER:
            phase = Phase.CLUSTERS if key in transition.before else Phase.NEW_CLUSTERS
        yield phase, Write(StepTarget.HUB, key, key in changes)
    for cluster in bundle.clusters.values():
        if cluster.discovered:
            key = f"Secret/{cluster.secret_name}"
            yield Phase.CLUSTERS, Write(StepTarget.LABELS, key, key in changes)
    for key in bundle.destination_secrets:  # only its cluster knows whether one changes
        yield Phase.DESTINATION_SECRETS, Write(StepTarget.DESTINATION, key, True)


def _with_hand_over(writes: _Placed, hand_over: HandOver) -> _Placed:
    """Add the hand-over steps. Orphaning edits a set on the hub, so that set is written again."""
    edited = {f"ApplicationSet/{each.set_name}" for each in hand_over.applications.values()}
    for phase, step in writes:
        if isinstance(step, Write) and step.key in edited:
            step = Write(step.target, step.key, changes=True)
        yield phase, step
    if clusters := hand_over.clusters:
        yield Phase.ORPHANED_APPLICATIONS, Orphan(tuple(sorted(clusters)))
    for key in hand_over.secrets:
        yield Phase.REMOVED_CLUSTERS, Disown(key)


def _with_rollout(writes: _Placed, delivery: Delivery) -> _Placed:
    """Add the rollout step, and move Pulumi's write of each set that it stages to after it."""
    staged = {f"ApplicationSet/{delivery.set_name(addon)}": addon for addon in delivery.staged}
    for phase, step in writes:
        if isinstance(step, Write) and step.target is StepTarget.HUB and step.key in staged:
            if phase is Phase.MOVING_SETS:
                yield phase, Move((staged[step.key],))
            yield Phase.ROLLED_OUT_SETS, step
        else:
            yield phase, step
    if delivery.addons:
        yield Phase.ROLLOUT, RollOut(delivery.addons)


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
            yield Phase.REMOVED_CLUSTERS, Delete(StepTarget.LABELS, f"Secret/{name}")
    for key in dropped_secrets:
        yield Phase.REMOVED_OTHERS, Delete(StepTarget.DESTINATION, key)


def _goes_with_its_set(transition: Transition, app: App) -> bool:
    """Whether writing or deleting its set is enough to remove an Application.

    One that comes from a cluster generator may remain until its cluster's Secret is deleted.
    """
    kept = transition.after.get(f"ApplicationSet/{app.set_name}")
    if addon_set := transition.bundle.addon_sets.get(app.set_name or ""):
        return addon_set.carrier is Carrier.SET
    return kept is None or "clusters" not in transition.reads(kept).generators
