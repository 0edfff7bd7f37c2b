"""Check the `dependsOn` of a fleet's add-ons."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from appset_bridge._core.problems import Location, Problem, Problems, suggestion
from appset_bridge._fleet.addons.selection import Selection

_MOST_CYCLES = 5  # that one run reports


def checked_dependencies(
    given: Mapping[str, tuple[Sequence[str], Location]],
    selections: Mapping[str, Selection],
    problems: Problems,
) -> dict[str, Sequence[str]]:
    """Validate `dependsOn`, and return each add-on's dependencies in topological order."""
    graph: dict[str, list[str]] = {}
    for addon, (names, at) in given.items():
        graph[addon] = [name for name in dict.fromkeys(names) if name in selections]
        for name in names:
            if name not in selections:
                fix = suggestion(name, selections.keys() - {addon}, "The other add-ons")
                problems.add(Problem("unknown-addon", at, f'there is no add-on "{name}"', fix))
            elif lacking := _lacking(selections[addon], selections[name]):
                cause = f'"{addon}" depends on "{name}", which does not go to all of its clusters'
                fix = f'make "{name}" select them too, or exclude them from "{addon}"'
                problems.add(Problem("missing-dependency", at, cause, fix, clusters=lacking))
    for _ in range(_MOST_CYCLES):
        try:
            order = TopologicalSorter(graph).static_order()
            return {addon: graph[addon] for addon in order if graph.get(addon)}
        except CycleError as error:
            cycle = error.args[1][::-1]
            cause = f"these add-ons would wait for each other for ever: {' -> '.join(cycle)}"
            fix = "remove one of these dependencies"
            problems.add(Problem("cycle", given[cycle[0]][1], cause, fix))
            graph |= {name: [] for name in cycle}  # to find any other cycle in the same run
    return {}


def _lacking(dependent: Selection, dependency: Selection) -> tuple[str, ...]:
    if dependent.keys() <= dependency.keys():
        return ()
    return tuple(name for name, known in dependent.items() if known and name not in dependency)
