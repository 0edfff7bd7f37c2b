"""`stop` and `resume`, which each change only the ledger's head."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.commands.lookup import addon_names, check_addons
from appset_bridge._deploy.ledger_store import LedgerStore
from appset_bridge._deploy.ledger_writer import end_run
from appset_bridge._ledger.command_holds import command_hold, resumed, stopped
from appset_bridge._ledger.head import Head
from appset_bridge._ledger.ledger import ADDON_PREFIX


class HeadChange(NamedTuple):
    before: Head
    after: Head


def stop(
    store: LedgerStore, clock: Clock, addons: Collection[str] = (), *, by: str, reason: str = ""
) -> HeadChange:
    """Hold these add-ons, or all. Once it returns, a run that was under way writes no set."""
    before = _checked_head(store, addons)
    hold = command_hold(clock.now(), by, reason)
    return HeadChange(before, end_run(store, change=lambda head: stopped(head, addons, hold)))


def resume(store: LedgerStore, addons: Collection[str] = ()) -> HeadChange:
    """Lift the stops and rollbacks of these add-ons, or of all. A run under way goes on."""
    before = _checked_head(store, addons)
    if resumed(before, addons) == before:
        return HeadChange(before, before)
    return HeadChange(before, store.update_head(lambda head: resumed(head, addons)).head)


def _checked_head(store: LedgerStore, addons: Collection[str]) -> Head:
    head = store.read_head().head
    if addons:  # a run notes an add-on in the ledger before it makes its first set
        noted = (name for name in addons if ADDON_PREFIX + name in head.parts and "/" not in name)
        held = (name for name in (*head.stops, *head.rollbacks) if name in addons)
        check_addons(addons, {*addon_names(store), *noted, *held})
    return head
