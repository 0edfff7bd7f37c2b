"""`rollback`: read the hub and the ledger, make a schedule, and let ``execute`` carry it out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from appset_bridge._applications.quotable_secrets import QuotableSecrets
from appset_bridge._applications.readiness import State, readiness
from appset_bridge._applications.resources import data_objects_of
from appset_bridge._core import names
from appset_bridge._core.problems import BadInput, Location, Problem, listed, printable
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.commands.history import history
from appset_bridge._deploy.commands.lookup import addon_names, check_addons
from appset_bridge._deploy.commands.sets import command_run, read_applications, read_sets
from appset_bridge._deploy.execute import execute
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.ledger_store import LedgerStore
from appset_bridge._deploy.ledger_writer import LedgerWriter, end_run
from appset_bridge._deploy.normalize import bare
from appset_bridge._deploy.objects import HubObjects
from appset_bridge._deploy.run import RunLog
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._ledger.changes import Change, change_part, change_parts
from appset_bridge._ledger.command_holds import command_hold
from appset_bridge._ledger.head import Head, Writer
from appset_bridge._ledger.history import Outcome
from appset_bridge._ledger.ledger import Ledger
from appset_bridge._plan.rollback import (
    UNKNOWN_REVISION,
    Observed,
    Rollback,
    RollbackRequest,
    plan_rollback,
)
from appset_bridge._plan.schedule.rollback_steps import rollback_schedule
from appset_bridge._plan.schedule.stages import Schedule
from appset_bridge._rollout.outcome import ADVICE

_PUBLIC_REPOSITORY_KEYS = ("url", "name", "type", "project", "enableOCI", "insecure")


class NotReady(DeployFailure):
    """Entries were put back, and did not get ready."""


class _Prepared(NamedTuple):
    ledger: Ledger
    set_digests: dict[str, str | None]
    rollback: Rollback
    schedule: Schedule


def roll_back(
    store: LedgerStore, clock: Clock, request: RollbackRequest, writer: Writer, log: RunLog
) -> Rollback:
    """Returns once the entries are back and ready. A run under way is ended first."""
    prepared = _prepare(store, request, writer)
    if active := prepared.ledger.head.active_writer:
        end_run(store)
        log.say(f"ended run {active.id}, which {active.by} started")
        prepared = _prepare(store, request, writer)
    for line in _skipped(prepared.rollback):
        log.warn(line)
    if loose := prepared.rollback.without_revision:
        log.warn(f"only the entry of {listed(loose, len(loose))} goes back: {UNKNOWN_REVISION}")
    run = command_run(
        LedgerWriter(store, prepared.ledger, writer), clock, log, prepared.set_digests
    )
    try:
        for stage in prepared.schedule.stages:
            execute(stage, run)
    except DeployFailure as error:
        kind = NotReady if run.outcomes.get(request.addon) is Outcome.FAILED else DeployFailure
        text = str(error).removesuffix(ADVICE).rstrip()
        raise kind(text.replace("`pulumi up`", "`rollback`")) from None
    return prepared.rollback


def _prepare(store: LedgerStore, request: RollbackRequest, writer: Writer) -> _Prepared:
    check_addons([request.addon], addon_names(store))
    ledger = store.read()
    changes = _changes_to_undo(store, ledger.head, request)
    on_hub, digests = read_sets(store, request.addon)
    observed = dict(_observe(store.hub, on_hub.before))
    rollback = plan_rollback(request, on_hub.before, changes, ledger, observed)
    if not (rollback.back or rollback.already_back):
        if any(map(request.selects, on_hub.before.entries.values())) and rollback.skipped:
            cause = "\n".join(["nothing can be put back", *_skipped(rollback)])
            raise _refusal("ADDON", cause, "revert the change in the fleet, and run `pulumi up`")
        cause = f"the change reached no cluster of {request.addon} that has these labels"
        raise _refusal("-l", cause, "see `appset-bridge history`")
    schedule = rollback_schedule(
        rollback,
        on_hub,
        ledger,
        command_hold(writer.started, writer.by, request.reason),
        broken={name for name, each in observed.items() if each.is_broken},
        timeout=changes[-1].timeout,
        secrets=_repository_logins(store.hub),
    )
    return _Prepared(ledger, digests, rollback, schedule)


def _changes_to_undo(store: LedgerStore, head: Head, request: RollbackRequest) -> list[Change]:
    """Oldest first."""
    addon, parts = request.addon, change_parts(head, request.addon)
    if not parts:
        cause = f"the ledger has no change of {addon} to undo"
        raise _refusal("ADDON", cause, "change the fleet, and run `pulumi up`")
    parts = parts[-1:] if request.to is None else _parts_after(store, parts, addon, request.to)
    return [store.read_part(head.parts[name], Change) for name in parts]


def _parts_after(store: LedgerStore, parts: Sequence[str], addon: str, run: str) -> list[str]:
    """The changes that later runs began. The order is the history's, whatever the clocks said."""
    later: list[str] | None = None
    for row in history(store):
        is_change = row.old_version is not None and row.new_version is not None
        if row.run == run:
            later = []
        elif later is not None and row.addon == addon and is_change:
            later.append(change_part(addon, row.run))
    fix = f"take a run from `appset-bridge history {addon}`"
    if later is None:
        raise _refusal("--to", printable(f'the history has no run "{run}"'), fix)
    found = [name for name in parts if name in later]
    if not found:
        raise _refusal("--to", f"no change of {addon} has begun since run {run}", fix)
    if found[0] == parts[0] and later[0] != parts[0]:
        cause = f"the ledger no longer has the entries of {addon} from as far back as run {run}"
        raise _refusal("--to", cause, "take a later run, or revert the fleet")
    return found


def _observe(hub: HubObjects, on_hub: AddonSet) -> Iterator[tuple[str, Observed]]:
    """A cluster that cannot be reached is not called broken, or the others would wait for it."""
    for name, live in read_applications(hub, on_hub.entries):
        is_broken = readiness(live, None).state not in (State.READY, State.UNREACHABLE)
        yield name, Observed(is_broken, data_objects_of(live))


def _repository_logins(hub: HubObjects) -> QuotableSecrets:
    secrets = QuotableSecrets(None)
    selector = f"{names.SECRET_TYPE_LABEL} in (repository,repo-creds)"
    for _, live in hub.each("Secret", selector=selector):
        fields = bare(live)["stringData"]
        secrets.logins += (fields[key] for key in fields if key not in _PUBLIC_REPOSITORY_KEYS)
    return secrets


def _skipped(rollback: Rollback) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in rollback.skipped.items():
        by_reason.setdefault(reason, []).append(name)
    return [f"skipped {listed(own, len(own))}: {reason}" for reason, own in by_reason.items()]


def _refusal(where: str, cause: str, fix: str) -> BadInput:
    return BadInput(Problem("no-rollback", Location(where), cause, fix))
