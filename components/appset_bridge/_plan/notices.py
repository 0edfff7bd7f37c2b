"""Decide what a run has to tell the webhooks: the state in which it leaves each add-on."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from appset_bridge._core.marks import masked
from appset_bridge._core.names import short_hash
from appset_bridge._core.problems import listed
from appset_bridge._fleet.spec.notify import Event
from appset_bridge._ledger.fields import digest_of
from appset_bridge._ledger.history import Outcome
from appset_bridge._plan.delivery import Delivery


class Notice(NamedTuple):
    addon: str
    event: Event
    text: str
    # What the ledger remembers, so that it is sent once. A finished rollout does not recur.
    state: str | None = None


class RunResult(NamedTuple):
    has_failed: bool
    outcomes: Mapping[str, Outcome]  # of the add-ons that it has waited for
    written: Collection[str]  # the add-ons whose sets it has written whole, without waiting
    held: Mapping[str, str]  # by Application: why it has left it as it is
    failed_soaks: Collection[str]  # Applications


def notices(delivery: Delivery, result: RunResult) -> Iterator[Notice]:
    """One for each add-on that the run has changed, or that it leaves stopped or held."""
    held: dict[str, dict[str, str]] = {}
    for name, hold in delivery.holds.items():
        held.setdefault(hold.addon, {})[name] = hold.why.reason
    for addon in dict.fromkeys([*delivery.changes, *delivery.orders]):
        change, order = delivery.changes.get(addon), delivery.orders.get(addon)
        entries = change.after.entries if change else {}
        reasons = held.get(addon, {}) | {n: why for n, why in result.held.items() if n in entries}
        installations = order.installations.values() if order else ()
        is_soaking = any(each.held and each.soaking_since for each in installations)
        is_awaited = bool(order and order.is_due)
        has_work = is_awaited or bool(change and (change.written or change.removed))
        outcome = result.outcomes.get(addon)
        is_done = outcome in (Outcome.READY, Outcome.HELD) or (
            not is_awaited and (not result.has_failed or addon in result.written)
        )
        if (has_work and not is_done) or any(name in entries for name in result.failed_soaks):
            yield Notice(addon, "stopped", _title(delivery, addon), _state(delivery, addon, []))
        elif reasons or is_soaking or outcome is Outcome.HELD:
            why = f" on {listed(sorted(reasons))}: {min(reasons.values())}" if reasons else ""
            text = _title(delivery, addon) + (f" waits{why}" if why else " soaks")
            yield Notice(addon, "held", text, _state(delivery, addon, ["held", *sorted(reasons)]))
        elif has_work:
            yield Notice(addon, "finished", _title(delivery, addon))


def _title(delivery: Delivery, addon: str) -> str:
    if (change := delivery.wanted.get(addon)) is None:
        return addon
    sources = {id(each.source): each.source for each in change.after.entries.values()}
    versions = {str(masked(each["targetRevision"])) for each in sources.values()}
    return f"{addon} {listed(sorted(versions))}" if versions else f"the removal of {addon}"


def _state(delivery: Delivery, addon: str, details: list[str]) -> str:
    """A digest of what the fleet wants of the add-on, and of these details."""
    change = delivery.wanted.get(addon)
    wanted = sorted(set(map(digest_of, change.after.entries.values()))) if change else []
    return short_hash(" ".join([*wanted, *details]), 12)
