"""Carry out one stage of a schedule. Nothing here knows of Pulumi."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from appset_bridge._core.object_key import ObjectKey
from appset_bridge._deploy import bookkeeping
from appset_bridge._deploy.adoption import adopt
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.hand_over import disown, orphan
from appset_bridge._deploy.moves import move
from appset_bridge._deploy.owned_secret import SecretPlace
from appset_bridge._deploy.repair import put_back
from appset_bridge._deploy.rollout.runner import roll_out
from appset_bridge._deploy.run import Run
from appset_bridge._deploy.secret_removal import delete_secret
from appset_bridge._deploy.secret_writes import (
    CLUSTERS_AT_ONCE,
    silent_clusters_failure,
    write_secrets,
)
from appset_bridge._deploy.set_writes import SetsWrite, entries_now, write_entries
from appset_bridge._kube.connection import KubeError
from appset_bridge._ledger.addon import Proof
from appset_bridge._plan.schedule import stages
from appset_bridge._plan.schedule.phases import Phase
from appset_bridge._plan.schedule.stages import Stage, StepTarget

S = TypeVar("S")

_PHASES = list(Phase)


def execute(stage: Stage, run: Run) -> None:
    """Raises ``DeployFailure`` if the run must stop, and has then given up the ledger."""
    try:
        is_removal = _PHASES.index(stage.phase) > _PHASES.index(Phase.REMOVED_KEYS)
        if is_removal and (failure := silent_clusters_failure(run)):
            raise failure
        run.check()
        _execute(stage.steps, run)
    except (DeployFailure, KubeError) as error:
        bookkeeping.give_up(run, str(error))
        raise DeployFailure(str(error)) from None


def _execute(steps: Sequence[stages.Step], run: Run) -> None:
    def each(kind: type[S]) -> list[S]:
        return [step for step in steps if isinstance(step, kind)]

    for begin in each(stages.Begin):
        bookkeeping.begin(begin, run)
    for adoption in each(stages.Adopt):
        adopt(run.hub.client, adoption.manifest, run.owners[0])
    for restoration in each(stages.Restore):
        put_back(run.hub, restoration.manifest, run.clock)
    secrets = each(stages.WriteSecret)
    if secrets and not each(stages.RollOut):
        write_secrets(secrets, run)
    for orphans in each(stages.Orphan):
        orphan(run.hub, orphans.applications, run.clock)
    for moving in each(stages.Move):
        move(moving.change, run)
    for note in each(stages.NoteClusters) if run.ledger.is_open and run.has_work else ():
        _note_clusters(note, run)
    if entries := each(stages.WriteEntries):
        write_entries([_whole(step, run) for step in entries], run)
    for rollout in each(stages.RollOut):
        roll_out(rollout, secrets, run)
    _remove(each(stages.Wait), each(stages.Delete), each(stages.DeleteSecret), run)
    for left in each(stages.Disown):
        disown(run.hub, left.key, run.owners)
    for end in each(stages.End):
        bookkeeping.end(end, run)
    for command in each(stages.EndCommand):
        bookkeeping.end_command(command, run)


def _note_clusters(step: stages.NoteClusters, run: Run) -> None:
    update = {"record_data": step.fleet.record_data, "clusters": step.fleet.clusters}
    run.ledger.put_fleet(run.ledger.ledger.fleet.model_copy(update=update))
    run.ledger.commit(claims=())


def _whole(step: stages.WriteEntries, run: Run) -> SetsWrite:
    """All of an add-on's change, except where the run has had to leave an entry as it is."""
    change, now = step.change, entries_now(step.change, run).entries
    held = run.held.keys() & {*change.created, *change.changed}
    held = {name for name in held if now.get(name) is not change.after.entries[name]}
    return SetsWrite(
        change, change.keeping(held), Proof.PENDING if step.is_awaited else Proof.WRITTEN
    )


def _remove(
    waits: Sequence[stages.Wait],
    deletions: Sequence[stages.Delete],
    secrets: Sequence[stages.DeleteSecret],
    run: Run,
) -> None:
    run.removal.wait_until_gone(
        ObjectKey.of("Application", name) for step in waits for name in step.applications
    )
    if keys := [step.key for step in deletions if step.target is StepTarget.HUB]:
        run.removal.delete(keys)

    def delete(step: stages.DeleteSecret) -> None:
        run.check()
        delete_secret(run.destinations, SecretPlace.of(step.key), run.secret_owners, run.log.warn)

    run.hub.side_by_side(delete, secrets, CLUSTERS_AT_ONCE)
