"""The steps with which a run takes the ledger, and gives it up again."""

from __future__ import annotations

from contextlib import suppress

from appset_bridge._core.names import DIGEST_ANNOTATION
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import listed
from appset_bridge._deploy.announcements import announcing
from appset_bridge._deploy.claims import check_claims, hashed
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.ledger_writer import RunEnded
from appset_bridge._deploy.objects import annotation
from appset_bridge._deploy.observation import observe
from appset_bridge._deploy.rights import check_rights
from appset_bridge._deploy.run import Run
from appset_bridge._deploy.set_writes import entries_now
from appset_bridge._fleet.entries.format1 import UNCONFIRMED_ANNOTATION
from appset_bridge._kube.connection import KubeError
from appset_bridge._ledger.addon import AddonLedger
from appset_bridge._ledger.changes import outdated_changes
from appset_bridge._ledger.head import Head
from appset_bridge._ledger.history import Outcome, outdated_days
from appset_bridge._ledger.ledger import FleetLedger, Ledger
from appset_bridge._plan.schedule.stages import Begin, End, EndCommand


def begin(step: Begin, run: Run) -> None:
    if run.has_work:
        check_rights(step.rights, step.secrets, run)
    if step.ledger is None:
        return
    ledger, writer = step.ledger, run.ledger
    addons = dict(ledger.addons)
    for name, own in observe(step, ledger, run).items():
        gate = step.gates.get(name)
        addons[name] = gate.noted(own, run.clock.now()) if gate else own
    if run.has_work:
        writer.open(hashed(step.claims))
        _check_last_write(run)
        check_claims(step.claims, run)
    elif not _opens_for_notes(ledger, addons, run):
        return
    was_stored = writer.ledger.is_stored
    writer.put_fleet(_stamped(ledger.fleet, run.clock.now()))
    for name, addon in addons.items():
        writer.put_addon(name, addon)
    run.unnoted = {each.addon: (each, step.timeouts[each.addon]) for each in step.changes}
    run.size_of_sets, read = step.size_of_sets, writer.ledger.head
    writer.commit(lambda head: _begun(head, read, ledger.head), writing=())
    if not was_stored:
        _drop_notes_of_format_2(run)


def end(step: End, run: Run) -> None:
    with announcing(run):
        if run.ledger.is_open:
            _end(step, run)
    if run.failed_soaks:
        raise DeployFailure(
            f"{listed(sorted(run.failed_soaks))} failed in the soak that an earlier run began, so"
            " the change goes no further. `appset-bridge status` says why"
        )


def _end(step: End, run: Run) -> None:
    writer = run.ledger
    now = writer.ledger.fleet
    kept = _listed(step.fleet)
    secrets = {key: note for key, note in now.secrets.items() if key in kept}
    writer.put_fleet(step.fleet.model_copy(update={"secrets": secrets, "freezes": now.freezes}))
    for change in step.changes:  # or the next run would write, only to end these trials
        if (own := writer.ledger.addon(change.addon)).trials:
            on_hub = entries_now(change, run).entries
            pairs = [(on_hub.get(name), entry) for name, entry in change.after.entries.items()]
            writer.put_addon(change.addon, own.still_wanted(pairs))
    for name, addon in list(writer.ledger.addons.items()):
        staying = step.applications.get(name)
        writer.put_addon(name, None if staying is None else addon.only(name, staying))
    for part in writer.ledger.head.parts:
        if part.startswith("change/") and part.split("/")[1] not in step.applications:
            writer.put(part, None)
    _close(run, Outcome.WRITTEN)


def end_command(step: EndCommand, run: Run) -> None:
    if step.rolled_back:
        run.outcomes[step.rolled_back] = Outcome.ROLLED_BACK
    _close(run, None)


def give_up(run: Run, error: str = "") -> None:
    """Close the ledger of a run that has failed, as far as the hub allows."""
    with suppress(DeployFailure, KubeError), announcing(run, error):
        if run.ledger.is_open:
            run.ledger.put_fleet(run.ledger.ledger.fleet.without_secrets(run.absent_secrets))
            _close(run, None)


def _close(run: Run, otherwise: Outcome | None) -> None:
    writer = run.ledger
    outcomes = dict.fromkeys(run.entries, otherwise) if otherwise else {}
    if outcomes := {**outcomes, **run.outcomes}:
        writer.change_history(lambda day: day.with_outcomes(writer.writer.id, outcomes))
    if run.size_of_sets is not None:
        head, now = writer.ledger.head, run.clock.now()
        for part in (*outdated_changes(head, run.size_of_sets), *outdated_days(head, now)):
            writer.put(part, None)
    writer.close()


def _check_last_write(run: Run) -> None:
    """Stop if the run before this one got a write in after the hub was read."""
    earlier = run.ledger.ledger.head.active_writer
    keys = [ObjectKey.of("ApplicationSet", name) for name in (earlier.writing if earlier else ())]
    for key, live in run.hub.get_many(keys, brief=True):
        if annotation(live, DIGEST_ANNOTATION) != run.set_digests.get(live["metadata"]["name"]):
            raise DeployFailure(
                f"an earlier run, which is now ended, has written {key} since this run read the"
                " hub. This run has changed nothing. Run `pulumi up` again"
            )


def _listed(fleet: FleetLedger) -> set[str]:
    record = Ledger(fleet=fleet).record
    return set(record.secrets) if record else set()


def _opens_for_notes(ledger: Ledger, addons: dict[str, AddonLedger], run: Run) -> bool:
    """With no work, a run still notes what is proven now, and a new commit."""
    commit = run.ledger.writer.commit
    if commit in (None, ledger.head.commit) and all(
        it is ledger.addon(n) for n, it in addons.items()
    ):
        return False
    try:
        run.ledger.open(only_if_idle=True)
    except RunEnded:
        return False
    return True


def _begun(head: Head, read: Head, wanted: Head) -> Head:
    """The head with the rollbacks that this run ends or starts. `resume` may have lifted others."""
    assert head.writer
    rollbacks = {
        name: hold
        for name, hold in wanted.rollbacks.items()
        if name in head.rollbacks or hold != read.rollbacks.get(name)
    }
    commit = head.writer.commit or head.commit
    return head.model_copy(update={"fleet": wanted.fleet, "commit": commit, "rollbacks": rollbacks})


def _stamped(fleet: FleetLedger, now: float) -> FleetLedger:
    freezes = {
        key: each if each.since else each.model_copy(update={"since": round(now)})
        for key, each in fleet.freezes.items()
    }
    return fleet.model_copy(update={"freezes": freezes})


def _drop_notes_of_format_2(run: Run) -> None:
    """Remove the sets' lists of unconfirmed Applications, which the ledger now has."""
    gone = {"metadata": {"annotations": {UNCONFIRMED_ANNOTATION: None}}}
    for key, live in run.hub.each("ApplicationSet", metadata_only=True):
        if run.removal.is_ours(live) and annotation(live, UNCONFIRMED_ANNOTATION):
            run.hub.edit(key, lambda _: gone)
