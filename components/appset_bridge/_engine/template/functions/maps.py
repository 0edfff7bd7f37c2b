"""Sprig's dictionaries. They take only map[string]any, so not labels or annotations."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from appset_bridge._engine.golang.fmt import show
from appset_bridge._engine.golang.mergo import merge_into
from appset_bridge._engine.golang.values import NilMap, StringMap, Strings, type_name
from appset_bridge._engine.run import Panic, Rejected, SetEvaluation
from appset_bridge._engine.template.functions.table import Map, Table

table = Table()

STRING_MAP_FIX = (
    "labels, annotations and a generator's values are maps of strings: "
    "use index, or convert the map with toJson | fromJson"
)


@table.add("dict")
def _dict(run: SetEvaluation, *pairs: Any) -> Map:
    run.weigh(list(pairs[::2]))
    return dict(zip(map(show, pairs[::2]), (*pairs[1::2], ""), strict=False))


@table.add("get")
def _get(entries: Map, key: str) -> Any:
    return entries.get(key, "")


@table.add("set")
def _set(entries: Map, key: str, value: Any) -> Map:
    if isinstance(entries, NilMap):
        raise Rejected("the map is missing or null")
    entries[key] = value
    return entries


@table.add("unset")
def _unset(entries: Map, key: str) -> Map:
    entries.pop(key, None)
    return entries


@table.add("hasKey")
def _has_key(entries: Map, key: str) -> bool:
    return key in entries


@table.add("pluck")
def _pluck(key: str, *maps: Map) -> list[Any]:
    return [entries[key] for entries in maps if key in entries]


@table.add("pick")
def _pick(entries: Map, *keys: str) -> Map:
    return {key: entries[key] for key in keys if key in entries}


@table.add("omit")
def _omit(entries: Map, *keys: str) -> Map:
    return {key: value for key, value in entries.items() if key not in keys}


def _some_order(run: SetEvaluation, entries: Map) -> list[str]:
    fix = "pipe the list into sortAlpha, or range over the map itself"
    return run.arbitrary(sorted(entries), "the order of keys or values", fix)


@table.add("keys")
def _keys(run: SetEvaluation, *maps: Map) -> Strings:
    return Strings(key for entries in maps for key in _some_order(run, entries))


@table.add("values")
def _values(run: SetEvaluation, entries: Map) -> list[Any]:
    return [entries[key] for key in _some_order(run, entries)]


def _merged(run: SetEvaluation, target: Map, sources: Iterable[Map], *, overwrite: bool) -> Map:
    for source in sources:
        run.weigh(source)
        if isinstance(target, NilMap) and not isinstance(source, NilMap):
            target = {}
        try:
            merge_into(target, source, overwrite=overwrite)
        except Panic as panic:  # inside a template, Go turns it into an error
            raise Rejected(panic.cause, STRING_MAP_FIX) from None
    return target


@table.add("merge", "mustMerge")
def _merge(run: SetEvaluation, target: Map, *sources: Map) -> Map:
    return _merged(run, target, sources, overwrite=False)


@table.add("mergeOverwrite", "mustMergeOverwrite")
def _merge_overwrite(run: SetEvaluation, target: Map, *sources: Map) -> Map:
    return _merged(run, target, sources, overwrite=True)


@table.add("dig")
def _dig(*arguments: Any) -> Any:
    if len(arguments) < 3 or not all(isinstance(key, str) for key in arguments[:-2]):
        raise Rejected("it takes one or more keys as text, a default, and a map")
    *keys, fallback, value = arguments
    for key in keys:
        if type(value) not in (dict, NilMap):
            fix = STRING_MAP_FIX if isinstance(value, StringMap) else ""
            raise Rejected(f'it cannot look for "{key}" in a {type_name(value)}', fix)
        if key not in value:
            return fallback
        value = value[key]
    return value
