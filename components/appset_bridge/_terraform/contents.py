"""The common form into which every state and plan format is read before it becomes a ``State``."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from appset_bridge._core.marks import Value
from appset_bridge._terraform.history import Stamp
from appset_bridge._terraform.masks import Mask
from appset_bridge._terraform.planned import PlannedResources
from appset_bridge._terraform.resources import Instance


class Output(NamedTuple):
    value: Value
    type: Any  # as Terraform writes it in JSON; None where a plan does not know it
    sensitive: Mask
    unknown: Mask = False


@dataclass(frozen=True, slots=True)
class Contents:
    outputs: dict[str, Output]
    instances: Callable[[], Iterable[Instance]] = tuple
    # Each marked text in a resource, with the address of that resource.
    secrets: dict[str, str] = field(default_factory=dict)
    tainted: list[str] = field(default_factory=list)
    stamp: Stamp | None = None
    plan: PlannedResources | None = None


def read_outputs(entries: dict[str, Any] | None) -> dict[str, Output]:
    return {
        name: Output(entry["value"], entry.get("type"), bool(entry.get("sensitive")))
        for name, entry in (entries or {}).items()
    }
