"""Sprig's lists. They take a slice of any type, and most give a []any."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from appset_bridge._engine.golang.values import Lists, NilList, deep_equal, type_name
from appset_bridge._engine.run import Rejected, SetEvaluation
from appset_bridge._engine.template.functions.numbers import to_int
from appset_bridge._engine.template.functions.table import Deep, Table

table = Table()


def _items(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise Rejected(f"it needs a list, and got a {type_name(value)}")
    return value


def _holds(items: Iterable[Any], wanted: Any) -> bool:
    if type(wanted) is str:
        return wanted in items
    return any(deep_equal(wanted, item) for item in items)


@table.add("list", "tuple")
def _list(*values: Any) -> list[Any]:
    return list(values)


@table.add("append", "push", "mustAppend", "mustPush")
def _append(items: Any, value: Any) -> list[Any]:
    return [*_items(items), value]


@table.add("prepend", "mustPrepend")
def _prepend(items: Any, value: Any) -> list[Any]:
    return [value, *_items(items)]


@table.add("concat")
def _concat(run: SetEvaluation, *lists: Any) -> list[Any]:
    run.spend(sum(len(_items(items)) for items in lists) // 16)
    return [item for items in lists for item in items] or NilList()


@table.add("first", "mustFirst")
def _first(items: Any) -> Any:
    return items[0] if _items(items) else None


@table.add("last", "mustLast")
def _last(items: Any) -> Any:
    return items[-1] if _items(items) else None


@table.add("rest", "mustRest")
def _rest(items: Any) -> Any:
    return items[1:] if _items(items) else NilList()


@table.add("initial", "mustInitial")
def _initial(items: Any) -> Any:
    return items[:-1] if _items(items) else NilList()


@table.add("reverse", "mustReverse")
def _reverse(items: Any) -> list[Any]:
    return _items(items)[::-1]


@table.add("compact", "mustCompact")
def _compact(items: Deep) -> list[Any]:
    return list(filter(None, _items(items)))


@table.add("uniq", "mustUniq")
def _unique(run: SetEvaluation, items: Deep) -> list[Any]:
    if all(type(item) is str for item in _items(items)):
        return list(dict.fromkeys(items))
    kept: list[Any] = []
    for item in items:
        run.spend(len(kept) // 4)
        if not _holds(kept, item):
            kept.append(item)
    return kept


@table.add("without", "mustWithout")
def _without(items: Deep, *unwanted: Deep) -> list[Any]:
    return [item for item in _items(items) if not _holds(unwanted, item)]


@table.add("has", "mustHas")
def _has(wanted: Deep, items: Deep) -> bool:
    return items is not None and _holds(_items(items), wanted)


@table.add("slice", "mustSlice")
def _slice(items: Any, *bounds: Any) -> Any:
    """This hides the built-in ``slice``, so text cannot be sliced."""
    if not _items(items):
        return None
    start = to_int(bounds[0]) if bounds else 0
    end = to_int(bounds[1]) if len(bounds) > 1 else len(items)
    if not 0 <= start <= end <= len(items):
        raise Rejected("the range is outside the list")
    return type(items)(items[start:end])


@table.add("chunk", "mustChunk")
def _chunk(size: int, items: Any) -> Lists:
    count = len(_items(items))
    if size < 0 and 1 < count <= 1 - size:
        return Lists()  # Sprig's arithmetic happens to give no chunks here
    if size <= 0:
        raise Rejected("the size is not positive")
    return Lists(items[start : start + size] for start in range(0, count, size))
