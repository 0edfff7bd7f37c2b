"""Ask again, as each batch starts, whether its windows are still open."""

from __future__ import annotations

from appset_bridge._deploy.clock import Clock
from appset_bridge._plan.delivery import Delivery
from appset_bridge._plan.windows import WindowCheck


class WindowChecks:
    def __init__(self, delivery: Delivery, clock: Clock) -> None:
        self._orders, self._clock = delivery.orders, clock
        self._checks = {
            addon: WindowCheck(gate.windows)
            for addon, gate in delivery.gates.items()
            if gate.windows and addon in delivery.staged  # any other is written by now
        }

    def why_held(self, addon: str, cluster: str) -> str | None:
        if (check := self._checks.get(addon)) is None:
            return None
        why = check.closed(cluster, self._clock.now() // 1)  # a batch shares one answer
        if not (why or self._orders[addon].may_be_unproven):
            why = check.behind(cluster)
        return why.reason if why else None
