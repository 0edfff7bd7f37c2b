"""How `stop` and `resume` change the holds in the ledger's head."""

from __future__ import annotations

from collections.abc import Collection

from appset_bridge._core.problems import printable
from appset_bridge._ledger.head import EVERY_ADDON, CommandHold, Head

_LONGEST_REASON = 500  # characters. Every held Application repeats it


def command_hold(now: float, by: str, reason: str) -> CommandHold:
    line = printable(" ".join(reason.split())[:_LONGEST_REASON])
    return CommandHold(since=round(now, 3), by=printable(by), reason=line)


def stopped(head: Head, addons: Collection[str], hold: CommandHold) -> Head:
    """A stop that stands keeps its time, and takes a new reason."""
    stops = dict(head.stops)
    for name in addons or [EVERY_ADDON]:
        known = stops.setdefault(name, hold)
        if hold.reason:
            stops[name] = hold.model_copy(update={"since": known.since})
    head = head.model_copy(update={"stops": stops, "resumed": head.resumed if addons else ()})
    return head.with_writer(stopped=hold) if head.active_writer else head


def resumed(head: Head, addons: Collection[str]) -> Head:
    """A stop of all add-ons goes on holding the others, also those that the fleet adds later."""

    def left(holds: dict[str, CommandHold]) -> dict[str, CommandHold]:
        return {name: hold for name, hold in holds.items() if addons and name not in addons}

    stops = left(head.stops)
    excepted = tuple(sorted({*head.resumed, *addons})) if EVERY_ADDON in stops else ()
    return head.model_copy(
        update={"stops": stops, "resumed": excepted, "rollbacks": left(head.rollbacks)}
    )
