"""The rights on the hub that a run's steps need, which it checks before its first write."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from appset_bridge._core.object_key import ObjectKey
from appset_bridge._plan.schedule.stages import (
    Adopt,
    Delete,
    Disown,
    Move,
    Orphan,
    Right,
    RollOut,
    Step,
    StepTarget,
    Write,
    WriteEntries,
)

LEDGER_RIGHTS = [
    *(Right(verb, "ConfigMap", "to keep the ledger") for verb in ("create", "patch")),
    *(Right(verb, "Secret", "to keep the ledger") for verb in ("create", "delete")),
]


def rights_needed(steps: Iterable[Step], *, keeps_ledger: bool = True) -> list[Right]:
    found: dict[tuple[str, str], Right] = {}
    for right in (*(r for step in steps for r in _rights(step)), *LEDGER_RIGHTS * keeps_ledger):
        found.setdefault((right.verb, right.kind), right)
    return list(found.values())


def _rights(step: Step) -> Iterator[Right]:
    match step:
        case Write(StepTarget.HUB, key, True):
            yield from _to_write(key)
        case Write(StepTarget.LABELS, key, True):
            yield Right("patch", "Secret", f"to label {key}")
        case Adopt(manifest):
            yield Right("patch", manifest["kind"], f"to adopt {manifest['metadata']['name']}")
        case WriteEntries(change):
            yield from _to_write(ObjectKey.of("ApplicationSet", change.name))
        case Move(change) if change.moved:
            yield Right("patch", "Application", f"to move those of {change.addon} to another set")
        case Orphan(clusters, applications) if applications:
            yield Right("patch", "Application", f"to hand cluster {clusters[0]} over")
        case RollOut(delivery) if any(order.is_due for order in delivery.orders.values()):
            yield Right("watch", "Application", "to wait until they are ready")
        case Delete(StepTarget.HUB, key):
            yield Right("delete", key.kind, f"to delete {key}")
        case Disown(key):
            yield Right("patch", key.kind, f"to hand {key} over")


def _to_write(key: ObjectKey) -> Iterator[Right]:
    return (Right(verb, key.kind, f"to write {key}") for verb in ("create", "patch"))
