"""Pin what `stop` or `rollback` holds, so that no branch or range moves past the hold."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from appset_bridge._applications.revisions import running_in
from appset_bridge._core.problems import BadInput, Location
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.commands.lookup import addon_names
from appset_bridge._deploy.commands.sets import command_run, read_applications, read_sets
from appset_bridge._deploy.execute import execute
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.ledger_store import LedgerStore
from appset_bridge._deploy.ledger_writer import LedgerWriter
from appset_bridge._deploy.run import RunLog
from appset_bridge._fleet.entries.pins import loose_versions, pinned
from appset_bridge._fleet.entries.splitting import split_to_fit
from appset_bridge._kube.connection import KubeError
from appset_bridge._ledger.head import Writer
from appset_bridge._plan.hub_entries import SetChange
from appset_bridge._plan.schedule.pin_steps import pin_schedule


@dataclass
class Pinned:
    applications: list[str] = field(default_factory=list)
    unreported: list[str] = field(default_factory=list)  # Argo CD names no revision for these
    failures: dict[str, str] = field(default_factory=dict)  # by add-on: why it is not pinned


def pin_held(
    store: LedgerStore, clock: Clock, addons: Collection[str], writer: Writer, log: RunLog
) -> Pinned:
    """Pin those of these add-ons, or of all, that are held. It writes only if one can move."""
    head, result = store.read_head().head, Pinned()
    changes, digests = list[SetChange](), dict[str, str | None]()
    for addon in sorted(addon_names(store)):
        if (addon in addons or not addons) and (head.stop_of(addon) or addon in head.rollbacks):
            try:
                on_hub, own = read_sets(store, addon)
                change = _at_running_revisions(store, on_hub)
            except (BadInput, DeployFailure, KubeError) as error:
                result.failures[addon] = str(error)
                continue
            result.unreported += (n for n, e in change.after.entries.items() if loose_versions(e))
            changes += [change] if change.changed else []
            digests |= own
    if not changes:
        return result
    try:
        ledger = store.read()
        if ledger.head != head or head.active_writer:
            raise DeployFailure("another run or command has come between")
        run = command_run(LedgerWriter(store, ledger, writer), clock, log, digests)
        for stage in pin_schedule(changes, ledger).stages:
            execute(stage, run)
    except (DeployFailure, KubeError) as error:
        result.failures |= dict.fromkeys((each.addon for each in changes), str(error))
    else:
        result.applications = [name for each in changes for name in each.changed]
    return result


def _at_running_revisions(store: LedgerStore, on_hub: SetChange) -> SetChange:
    before = on_hub.before
    loose = {name: own for name, each in before.entries.items() if (own := loose_versions(each))}
    entries = {
        name: pinned(before.entries[name], running.revisions)
        for name, live in read_applications(store.hub, loose)
        if (running := running_in(live))
    }
    if not entries:
        return on_hub
    after = replace(before, entries={**before.entries, **entries})
    after = split_to_fit(after, Location(before.name), at_least=before.set_count)
    return replace(on_hub, after=after)
