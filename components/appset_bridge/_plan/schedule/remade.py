"""Wait for the Applications that an add-on can make only once another set has given them up."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from appset_bridge._plan.delivery import Delivery
from appset_bridge._rollout.order import AddonOrder, Installation


def wait_for_remade(delivery: Delivery, gone: Collection[str]) -> Delivery | None:
    """A delivery that writes nothing. ``gone`` are the Applications that the run deletes."""
    orders = {}
    for addon, order in delivery.orders.items() if gone else ():
        change = delivery.changes.get(addon)
        installations = {
            cluster: Installation(names, unconfirmed=True)
            for cluster, entries in (change.after.by_cluster.items() if change else ())
            if (names := tuple(each.name for each in entries if each.name in gone))
        }
        if installations:
            orders[addon] = AddonOrder(addon, installations, order.timeout, sorted(installations))
    return replace(delivery, orders=orders, staged=frozenset(), removals=()) if orders else None
