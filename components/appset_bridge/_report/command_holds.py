"""The holds of `stop` and `rollback` that stand, whether or not they hold a change back now."""

from __future__ import annotations

from appset_bridge._core.problems import listed
from appset_bridge._ledger.head import EVERY_ADDON, Head
from appset_bridge._plan.hold_reasons import rolled_back_by, stopped_by
from appset_bridge._report.rollout.order import hold_text


def hold_lines(head: Head) -> list[str]:
    every = "every add-on" + (f" but {listed(head.resumed, 30)}" if head.resumed else "")
    holds = [
        *((every if n == EVERY_ADDON else n, stopped_by(hold)) for n, hold in head.stops.items()),
        *((name, rolled_back_by(hold)) for name, hold in head.rollbacks.items()),
    ]
    return [f"Held: {what} ({hold_text(why)})" for what, why in holds]


def lifted_lines(before: Head, after: Head) -> list[str]:
    stops = {name: hold for name, hold in before.stops.items() if name not in after.stops}
    stops |= {n: before.stops[EVERY_ADDON] for n in after.resumed if n not in before.resumed}
    rollbacks = {n: hold for n, hold in before.rollbacks.items() if n not in after.rollbacks}
    holds = [
        *((name, stopped_by(hold)) for name, hold in stops.items()),
        *((name, rolled_back_by(hold)) for name, hold in rollbacks.items()),
    ]
    return [f"Lifted: {'every add-on' if n == EVERY_ADDON else n} ({w.reason})" for n, w in holds]
