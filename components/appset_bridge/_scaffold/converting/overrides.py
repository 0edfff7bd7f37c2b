"""Express the settings for every kind of cluster as one add-on and its overrides."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from appset_bridge._core.marks import Value, same
from appset_bridge._fleet.kinds.sources import KINDS
from appset_bridge._scaffold.converting.conditions import cluster_names, written_selector
from appset_bridge._selectors.selector import Node, all_of, negation

_Path = tuple[str, ...]
_Leaves = dict[_Path, Value]

_MERGED_BY_KEY = (*KINDS, "helm", "labels", "annotations")
_VALUES_KEYS = ("valuesFiles", "values")
_WHOLE_VALUES = "all values"


@dataclass(frozen=True)
class Case:
    """A kind of cluster: the conditions that it meets, and the settings that it gets."""

    holding: frozenset[Node]  # the conditions that it meets
    labels: Mapping[str, str]  # of one such cluster
    settings: dict[str, Value]
    merged_texts: Collection[Value] = ()  # the parameters that a merge gives it


def layered(cases: Sequence[Case], order: Sequence[Node]) -> dict[str, Value]:
    """An add-on's settings and overrides for these cases. An override never removes a key."""
    ranks = {condition: rank for rank, condition in enumerate(order)}
    cases = sorted(
        cases, key=lambda case: (len(case.holding), sorted(ranks[c] for c in case.holding))
    )
    # Values files add up from layer to layer, so lists that differ must never meet.
    apart = any(
        c.settings.get("valuesFiles") != cases[0].settings.get("valuesFiles") for c in cases
    )
    wanted = [_leaves(case.settings, apart) for case in cases]
    is_general = not cases[0].holding
    base = {
        path: value
        for path, value in wanted[0].items()
        if all(path in each and (is_general or same(each[path], value)) for each in wanted)
    }
    overrides: dict[Node, _Leaves] = {}
    for case, leaves in zip(cases, wanted, strict=True):
        given = dict(base)
        for condition, changes in overrides.items():
            given |= changes if condition.matches(case.labels) else {}
        narrower = [
            pair for pair in zip(cases, wanted, strict=True) if pair[0].holding > case.holding
        ]
        for path, value in leaves.items():
            if path not in given or not same(given[path], value) or _is_pinned(case, path, value):
                lacking = [other.holding for other, theirs in narrower if path not in theirs]
                overrides.setdefault(_condition(case.holding, lacking, ranks), {})[path] = value
    written = [_override(condition, changes) for condition, changes in overrides.items()]
    return _tree(base) | ({"overrides": written} if written else {})


def _is_pinned(case: Case, path: _Path, value: Value) -> bool:
    """Whether a case sets its own version, which it then keeps even if the others have it too."""
    is_version = path[0] in KINDS and path[1:] == ("version",)
    return is_version and len(case.holding) == 1 and value in case.merged_texts


def _condition(
    holding: frozenset[Node], lacking: Sequence[frozenset[Node]], ranks: Mapping[Node, int]
) -> Node:
    """A condition that holds for this case, and for none of the cases that lack the key."""
    barred: set[Node] = set()
    for other in lacking:
        if barred.isdisjoint(other):
            barred |= other - holding
    return all_of(
        condition if condition in holding else negation(condition)
        for condition in sorted(holding | barred, key=ranks.__getitem__)
    )


def _override(condition: Node, changes: _Leaves) -> dict[str, Value]:
    names = cluster_names(condition)
    where = {"clusters": names} if names else {"select": written_selector(condition)}
    tree = _tree(changes)
    for key in KINDS:
        if tree.get(key, {}).keys() == {"version"}:
            where |= tree.pop(key)
    return where | tree


def _leaves(settings: dict[str, Value], values_apart: bool) -> _Leaves:
    """The smallest parts that an override can set."""
    found: _Leaves = {}
    for key, value in settings.items():
        if values_apart and key in _VALUES_KEYS:
            whole = {each: settings[each] for each in _VALUES_KEYS if each in settings}
            found[_WHOLE_VALUES, json.dumps(whole)] = whole
        elif key == "values":
            found.update(_nested(value, (key,)))
        elif key in _MERGED_BY_KEY and value:
            found.update(((key, inner), item) for inner, item in value.items())
        else:
            found[key,] = value
    return found


def _nested(value: Value, path: _Path) -> Iterator[tuple[_Path, Value]]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _nested(item, (*path, key))
    else:
        yield path, value


def _tree(leaves: _Leaves) -> dict[str, Value]:
    tree: dict[str, Value] = {}
    for (*parents, last), value in leaves.items():
        if parents == [_WHOLE_VALUES]:
            tree |= value
            continue
        holder = tree
        for key in parents:
            holder = holder.setdefault(key, {})
        holder[last] = value
    return tree
