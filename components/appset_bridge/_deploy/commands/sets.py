"""What the commands that write sets share: reading an add-on from the hub, and making a run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NoReturn

from appset_bridge._core.marks import Manifest
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.commands.lookup import addon_sets
from appset_bridge._deploy.destinations import Destinations
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.ledger_store import LedgerStore
from appset_bridge._deploy.ledger_writer import LedgerWriter
from appset_bridge._deploy.normalize import stored
from appset_bridge._deploy.objects import HubObjects
from appset_bridge._deploy.run import Run, RunLog
from appset_bridge._fleet.entries.addon_set import first_set_of, joined, read_addon_set
from appset_bridge._kube.connection import KubeError
from appset_bridge._plan.hub_entries import SetChange


def read_sets(store: LedgerStore, addon: str) -> tuple[SetChange, dict[str, str | None]]:
    """The add-on as the hub has it, and the digest of each of its sets."""
    found = {
        live["metadata"]["name"]: stored(live, [store.owner], store.record)
        for live in addon_sets(store, addon)
    }
    if not found:
        raise DeployFailure(f"the sets of {addon} have been deleted")
    parts = []
    for name in sorted(found, key=first_set_of):
        if (part := read_addon_set(found[name].manifest, ())) is None:
            raise DeployFailure(
                f"ApplicationSet {name} does not hold entries that appset-bridge wrote."
                " Run `pulumi up`, which writes it again"
            )
        theirs = found[name].kept.get("annotations", {})
        ours = {key: text for key, text in part.annotations.items() if key not in theirs}
        parts.append(replace(part, annotations=ours))
    whole, layout = joined(parts), {each.name: each.entries.keys() for each in parts}
    return SetChange(whole, whole, layout), {name: each.digest for name, each in found.items()}


def read_applications(
    hub: HubObjects, applications: Iterable[str]
) -> Iterator[tuple[str, Manifest]]:
    """Those of them that exist, each with its name."""
    for live in hub.applications_by_name(sorted(applications)):
        yield live["metadata"]["name"], live


def command_run(
    ledger: LedgerWriter, clock: Clock, log: RunLog, set_digests: Mapping[str, str | None]
) -> Run:
    store = ledger.store
    return Run(store.hub, clock, log, [store.owner], ledger, Destinations(_no_login), set_digests)


def _no_login(cluster: str) -> NoReturn:
    raise KubeError(f"this command has no login for cluster {cluster}")
