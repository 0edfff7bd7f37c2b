"""The order in which add-ons are removed: dependents before what they depend on."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

SetName = TypeVar("SetName", bound=str)


def removal_stages(
    going: Collection[SetName], dependencies: Mapping[SetName, Iterable[SetName]]
) -> list[list[SetName]]:
    """Sort the sets in ``going`` into groups, each removed after the previous one is gone.

    ``dependencies`` is keyed by set name. A chain of dependencies may pass through sets that stay.
    """
    dependents: dict[SetName, set[SetName]] = {name: set() for name in going}
    for name, needed in dependencies.items():
        for each in needed:
            dependents.setdefault(each, set()).add(name)
    while True:
        sorter = TopologicalSorter(dependents)
        try:
            sorter.prepare()
            break
        except CycleError as error:  # the hub and the fleet disagree on the direction
            first, second = error.args[1][:2]
            dependents[second].discard(first)
    stages = []
    while ready := sorter.get_ready():
        stages.append(sorted(name for name in ready if name in going))
        sorter.done(*ready)
    return [stage for stage in stages if stage]
