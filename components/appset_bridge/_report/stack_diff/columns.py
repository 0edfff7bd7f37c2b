"""Compare one field of all an add-on's Applications in one stack with all those in another."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from appset_bridge._core.literal_secrets import with_data_marked
from appset_bridge._core.marks import Value, first_sensitive, masked, same, to_json
from appset_bridge._fleet.explain import ABSENT, Path

# A field's value in each Application of a stack, or only one value if all have the very same.
Column: TypeAlias = Sequence[Value]
Columns: TypeAlias = tuple[Column, Column]


@dataclass(frozen=True, slots=True)
class Group:
    """The Applications of one stack that have the same value."""

    value: Value
    members: Sequence[int]


def leaf_columns(columns: Columns, path: Path = ()) -> Iterator[tuple[Path, Columns]]:
    """Each field that is no map, with its columns. A list counts as one value."""
    one, other = (column[:1] if len(set(map(id, column))) == 1 else column for column in columns)
    present = {id(value): value for value in (*one, *other) if value is not ABSENT}.values()
    if not all(type(value) is dict for value in present):
        yield path, (one, other)
        return
    keys = set[str]().union(*present)
    if "kind" in keys:
        one, other = ([with_data_marked(value) for value in column] for column in (one, other))
    if not keys and path[:1] in (("values",), ("manifests",)) and len(path) > 1:
        yield path, (one, other)
    for key in sorted(keys):
        yield from leaf_columns((_below(one, key), _below(other, key)), (*path, key))


def _below(column: Column, key: str) -> Column:
    return [ABSENT if value is ABSENT else value.get(key, ABSENT) for value in column]


def grouped(column: Column, size: int) -> list[Group]:
    """A column's distinct values, the most common first. Sensitive ones are not merged."""
    if len(column) == 1:
        return [Group(column[0], range(size))]
    members: dict[Hashable, list[int]] = {}
    for index, value in enumerate(column):
        members.setdefault(value if type(value) is str else _key(value), []).append(index)
    return [
        Group(column[each[0]], each) for each in sorted(members.values(), key=len, reverse=True)
    ]


def _key(value: Value) -> Hashable:
    if value is ABSENT or first_sensitive(value) is not None:
        return id(value)
    return (to_json(masked(value)),)


def only_in(groups: Sequence[Group], others: Sequence[Group]) -> Iterator[Group]:
    """The groups whose value none of the others has."""
    texts = {each.value for each in others if type(each.value) is str}
    rest = [each.value for each in others if type(each.value) is not str]
    for index, group in enumerate(groups):
        if type(group.value) is str:
            is_shared = group.value in texts or any(same(group.value, each) for each in rest)
        else:  # two stacks with the same values mostly have them in the same order
            likely_first = (*others[index : index + 1], *others)
            is_shared = any(same(group.value, each.value) for each in likely_first)
        if not is_shared:
            yield group


def value_at(column: Column, index: int) -> Value:
    return column[index if len(column) > 1 else 0]
