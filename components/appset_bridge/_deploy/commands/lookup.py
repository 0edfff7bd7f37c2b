"""Find a stack's fleet on the hub, and its add-ons, without the fleet's files."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._core.owner import Owner
from appset_bridge._core.problems import BadInput, Location, Problem, listed, printable, suggestion
from appset_bridge._deploy.ledger_store import LedgerDamaged, LedgerStore, head_in
from appset_bridge._deploy.normalize import owner_of
from appset_bridge._deploy.objects import HubObjects
from appset_bridge._fleet.objects.record import ledger_name
from appset_bridge._kube.connection import KubeError
from appset_bridge._ledger.head import Head

T = TypeVar("T")

_READS = 10  # while a run commits one step after another


def find_ledger(hub: HubObjects, project: str, stack: str, fleet: str | None = None) -> LedgerStore:
    """Look in the hub's namespace, and then in any other that may be read.

    ``fleet`` is a fleet's name, or that of its component.
    """

    def heads_in(namespace: str | None) -> list[Manifest]:
        try:
            found = [*hub.client.list("v1", "configmaps", namespace, selector=names.LEDGER_LABEL)]
        except KubeError as error:
            if error.status != 403:
                raise
            refusals.append(error)
            return []
        return [each for each in found if _owner(each).same_stack(Owner(project, stack, ""))]

    def named(heads: Iterable[Manifest]) -> list[Manifest]:
        return [each for each in heads if fleet in (None, _name(each), _owner(each).resource)]

    at, refusals = Location(f"stack {stack}"), list[KubeError]()
    if not named(heads := heads_in(hub.namespace)):
        heads = heads_in(None) or heads
    if not heads:
        cause = f"namespace {hub.namespace} of the hub has no ledger of {project}/{stack}"
        fix = "check the stack, the context and --namespace. `pulumi up` or `restore` writes one"
        if len(refusals) > 1:
            cause = f"the hub cannot be read: {refusals[0]}"
            fix = "check --namespace, or grant the rights that docs/security.md lists"
        raise BadInput(Problem("hub", at, cause, fix))
    match named(heads):
        case [live]:
            own = HubObjects(hub.client, live["metadata"]["namespace"])
            record = live["metadata"]["name"].removesuffix(ledger_name(""))
            return LedgerStore(own, record, owner_of(live) or "")
        case []:
            cause = printable(f'the stack has no fleet "{fleet}"')
            fix = suggestion(fleet or "", map(_name, heads), "Its fleets")
        case several:
            cause = "the stack has several fleets"
            fix = f"add --fleet NAME. They are {listed(sorted(map(_name, several)), 30)}."
    raise BadInput(Problem("usage", Location("--fleet"), cause, fix))


def addon_sets(
    store: LedgerStore, addon: str | None = None, *, metadata_only: bool = False
) -> Iterator[Manifest]:
    """The sets of one of the fleet's add-ons, or of all."""
    selector = f"{names.ADDON_LABEL}={addon}" if addon else names.ADDON_LABEL
    found = store.hub.each("ApplicationSet", selector=selector, metadata_only=metadata_only)
    return (live for _, live in found if owner_of(live) == store.owner)


def addon_names(store: LedgerStore) -> set[str]:
    found = addon_sets(store, metadata_only=True)
    return {live["metadata"]["labels"][names.ADDON_LABEL] for live in found}


def check_addons(asked: Iterable[str], known: Collection[str]) -> None:
    problems = [
        Problem(
            "usage",
            Location("ADDON"),
            printable(f'the fleet has no add-on "{name}" on the hub'),
            suggestion(name, known, "The add-ons"),
        )
        for name in asked
        if name not in known
    ]
    if problems:
        raise BadInput(*problems)


def despite_commits(store: LedgerStore, read: Callable[[Head], T], head: Head) -> T:
    """Read parts of the ledger, and start again if a run has replaced one meanwhile."""
    for _ in range(_READS):
        try:
            return read(head)
        except LedgerDamaged:
            head, earlier = store.read_head().head, head
            if head.parts == earlier.parts:
                raise
    return read(head)


def _owner(live: Manifest) -> Owner:
    return Owner.of(owner_of(live) or "")


def _name(live: Manifest) -> str:
    with suppress(LedgerDamaged):
        if name := head_in(live).fleet:
            return name
    return _owner(live).resource
