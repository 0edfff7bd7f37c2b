"""The table of all filters, and those that only pick or move values, so leaves keep their marks."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache, partial, reduce

from jinja2.filters import do_batch, sync_do_slice

from appset_bridge._core.copies import plain_texts
from appset_bridge._core.marks import Unknown, Value, kind_of, revealed
from appset_bridge._core.problems import suggestion
from appset_bridge._expr.data_filters import DATA_FILTERS, ENVIRONMENT, LIBRARY
from appset_bridge._expr.failures import Failure, check_items, wrong_type
from appset_bridge._expr.merge import merge_values
from appset_bridge._expr.operators import OPERATORS, call_method, join, negate
from appset_bridge._expr.paths import Path, attribute, existence
from appset_bridge._expr.predicates import TESTS
from appset_bridge._expr.runtime import (
    EvaluationState,
    Marks,
    Missing,
    apply,
    choose,
    rearrange,
    settle,
    storable,
    text_of,
)
from appset_bridge._expr.truth import as_condition
from appset_bridge._expr.usage import sources_in


@lru_cache(maxsize=1024)
def find(kind: str, name: str, count: int, keywords: tuple[str, ...]) -> Callable[..., Value]:
    """The "filter" or "test" of that name, if it takes such arguments."""
    table = FILTERS if kind == "filter" else TESTS
    if name not in table:
        fix = suggestion(name, filter(str.isidentifier, table), f"The {kind}s")
        raise Failure(f"unknown-{kind}", f'there is no {kind} "{name}"', fix, f"no such {kind}")
    try:
        inspect.signature(table[name]).bind(*range(count + 2), **dict.fromkeys(keywords))
    except TypeError as error:
        cause = f'the {kind} "{name}" does not take these arguments: {error}'
        quiet = f"a {kind} does not take these arguments"
        raise Failure("expression-syntax", cause, "correct its arguments", quiet) from None
    return table[name]


def elements(run: EvaluationState, collection: Value) -> list[Value]:
    """The items that a loop over an unmarked value visits."""
    if not isinstance(collection, list | str | Mapping):
        cause = f"{kind_of(collection)} has no items to go through"
        raise wrong_type(cause, "give a list or a map; | default([], true) covers null")
    run.charge(len(collection))
    return list(collection)


def default(
    run: EvaluationState, value: Value, /, default_value: Value = "", boolean: Value = False
) -> Value:
    if type(value) is Missing:
        return (
            default_value if value.origin is None else _secretly(run, value.origin, default_value)
        )

    def if_true(run: EvaluationState) -> Value:
        return choose(run, value, lambda _: value, lambda _: default_value)

    if type(value) is Unknown:
        return if_true(run)
    return choose(run, boolean, if_true, lambda _: value)


def _secretly(run: EvaluationState, origin: str, value: Value) -> Value:
    marks = Marks()
    marks.origin = origin
    return marks.over(run, value)


def _required(run: EvaluationState, value: Value, /, message: Value = None) -> Value:
    """Helm's `required`, which refuses null and empty text, but not 0, false, [] or {}."""
    told = message if type(message) is str else None
    if type(value) is Missing and told is None:
        raise value.failure()
    marks = Marks()
    if type(value) is Missing or (marks.lift(run, value) in (None, "") and marks.unknown is None):
        quiet = "a required value is missing, null or empty"
        raise Failure("required", told or quiet, "give it a value", quiet)
    return value


def _nonsensitive(run: EvaluationState, value: Value, /) -> Value:
    if type(value) is Missing:
        return replace(value, explain=value.failure, origin=None)
    content = revealed(settle(run, value), keep_unknown=True)
    if (sources := sources_in(run.scope)) is not None:
        sources.public |= plain_texts(content)
    return content


def _merge(run: EvaluationState, base: Value, /, *layers: Value) -> Value:
    maps = [settle(run, layer) for layer in (base, *layers)]
    for layer in maps:
        marks = Marks()
        if not isinstance(marks.lift(run, layer), dict) and marks.unknown is None:
            cause = f"merge takes maps, but one is {kind_of(layer)}"
            raise wrong_type(cause, "give it maps; | default({}, true) covers null")
    return reduce(merge_values, maps)


def _end(index: int, run: EvaluationState, collection: Value) -> Value:
    items = collection if type(collection) is list else elements(run, collection)
    return items[index] if items else Missing(_empty)


def _empty() -> Failure:
    return Failure("unknown-key", "the list is empty, so no item can be picked", "add | default(…)")


def _reverse(run: EvaluationState, collection: Value) -> Value:
    items = elements(run, collection)[::-1]
    return "".join(items) if isinstance(collection, str) else items


def _chunks(
    name: str, run: EvaluationState, collection: Value, count: int, fill_with: Value = None
) -> Value:
    check_items(count)
    run.charge(max(count, 0))
    function = do_batch if name == "batch" else sync_do_slice
    return list(function(elements(run, collection), count, fill_with))


def _plucked(
    run: EvaluationState, collection: Value, name: Value, fallback: Value = None
) -> list[Value]:
    path = attribute(name)
    if fallback is None:
        return [storable(path.pluck(run, item)[0]) for item in elements(run, collection)]
    return [default(run, _reach(run, path, item), fallback) for item in elements(run, collection)]


def _reach(run: EvaluationState, path: Path, item: Value) -> Value:
    """Follow a path, where any step may be missing."""
    for step in path.steps:
        if type(item) is not Missing:
            item = Path("", (step,)).pluck(run, item)[0]
    return item


def _map(run: EvaluationState, collection: Value, /, *args: Value, **kwargs: Value) -> Value:
    if not args:
        if "attribute" not in kwargs or set(kwargs) - {"attribute", "default"}:
            raise TypeError("it takes a filter's name, or attribute= and default=")
        return _plucked(run, collection, kwargs["attribute"], kwargs.get("default"))
    function = find("filter", text_of(args[0]), len(args) - 1, tuple(kwargs))
    return [
        storable(function(run, item, *args[1:], **kwargs)) for item in elements(run, collection)
    ]


def _select(
    wanted: bool,
    run: EvaluationState,
    collection: Value,
    name: Value,
    /,
    *args: Value,
    **kwargs: Value,
) -> Value:
    path, marks, kept = attribute(name), Marks(), []
    test = find("test", text_of(args[0]), len(args) - 1, tuple(kwargs)) if args else None
    for item in elements(run, collection):
        verdict, certain = path.pluck(run, item)
        if test is TESTS["defined"]:
            verdict = existence(run, verdict, certain)
        elif test is TESTS["undefined"]:
            verdict = negate(run, existence(run, verdict, certain))
        elif test is not None:
            verdict = test(run, verdict, *args[1:], **kwargs)
        holds = marks.lift(run, as_condition(verdict))
        if bool(holds) is wanted or (holds is None and marks.unknown is not None):
            kept.append(item)
    return marks.over(run, kept)


def _select_items(
    wanted: bool, run: EvaluationState, collection: Value, /, *args: Value, **kwargs: Value
) -> Value:
    return _select(wanted, run, collection, None, *args, **kwargs)


def _by_keys(
    run: EvaluationState,
    items: list[Value],
    keys: list[Value],
    arrange: Callable[[list[dict[str, Value]]], Value],
) -> Value:
    """Sort or group items with ``arrange``, which compares only the keys, without their marks."""
    marks = Marks()
    rows = [
        {"key": key, "item": item} for key, item in zip(marks.strip(run, keys), items, strict=True)
    ]
    if marks.unknown is not None:
        return marks.over(run, items)
    return marks.operate(run, "comparing items", lambda: arrange(rows))


def _items(rows: Iterable[dict[str, Value]]) -> list[Value]:
    return [row["item"] for row in rows]


def _sort(
    run: EvaluationState,
    collection: Value,
    reverse: bool = False,
    case_sensitive: bool = False,
    attribute: Value = None,
) -> Value:
    names = attribute.split(",") if isinstance(attribute, str) else [attribute]
    keys = [
        list(key) for key in zip(*(_plucked(run, collection, name) for name in names), strict=True)
    ]
    columns = ",".join(f"key.{column}" for column in range(len(names)))
    order = partial(LIBRARY["sort"], ENVIRONMENT, reverse=reverse, case_sensitive=case_sensitive)
    return _by_keys(
        run, elements(run, collection), keys, lambda rows: _items(order(rows, attribute=columns))
    )


def _dictsort(
    run: EvaluationState,
    entries: Value,
    case_sensitive: bool = False,
    by: str = "key",
    reverse: bool = False,
) -> Value:
    if by not in ("key", "value"):
        raise ValueError('it sorts by "key" or by "value"')
    return _sort(
        run, call_method(run, "items", entries), reverse, case_sensitive, int(by == "value")
    )


def _unique(
    run: EvaluationState, collection: Value, case_sensitive: bool = False, attribute: Value = None
) -> Value:
    def first_of_each(rows: list[dict[str, Value]]) -> Value:
        for row in rows:
            if isinstance(row["key"], list | dict):
                row["key"] = (DATA_FILTERS["tojson"](row["key"]),)
        return _items(LIBRARY["unique"](ENVIRONMENT, rows, case_sensitive, "key"))

    keys = _plucked(run, collection, attribute)
    return _by_keys(run, elements(run, collection), keys, first_of_each)


def _extreme(
    name: str,
    run: EvaluationState,
    collection: Value,
    case_sensitive: bool = False,
    attribute: Value = None,
) -> Value:
    if not (items := elements(run, collection)):
        return Missing(_empty)
    pick = partial(LIBRARY[name], ENVIRONMENT, case_sensitive=case_sensitive, attribute="key")
    return _by_keys(run, items, _plucked(run, items, attribute), lambda rows: pick(rows)["item"])


def _groupby(
    run: EvaluationState,
    collection: Value,
    attribute: Value,
    default: Value = None,
    case_sensitive: bool = False,
) -> Value:
    def group(rows: list[dict[str, Value]]) -> Value:
        groups = LIBRARY["groupby"](ENVIRONMENT, rows, "key", None, case_sensitive)
        return [[key, _items(members)] for key, members in groups]

    keys = _plucked(run, collection, attribute, default)
    return _by_keys(run, elements(run, collection), keys, group)


def _join(run: EvaluationState, collection: Value, d: Value = "", attribute: Value = None) -> Value:
    items = elements(run, collection) if attribute is None else _plucked(run, collection, attribute)
    return apply(run, 'the filter "join"', join, text_of(d), items)


def _sum(
    run: EvaluationState, collection: Value, attribute: Value = None, start: Value = 0
) -> Value:
    return reduce(partial(OPERATORS["+"], run), _plucked(run, collection, attribute), start)


def _length(run: EvaluationState, collection: Value) -> int:
    if not isinstance(collection, list | str | Mapping):
        raise wrong_type(f"{kind_of(collection)} has no length", "give text, a list or a map")
    return len(collection)


def _rearranging(name: str, function: Callable[..., Value]) -> Callable[..., Value]:
    what = f'the filter "{name}"'
    return lambda run, value, /, *args, **kwargs: rearrange(
        run, what, partial(function, run), value, *args, **kwargs
    )


def _computing(name: str, function: Callable[..., Value]) -> Callable[..., Value]:
    what = f'the filter "{name}"'
    return lambda run, value, /, *args, **kwargs: apply(run, what, function, value, *args, **kwargs)


_COLLECTION_FILTERS: dict[str, Callable[..., Value]] = {
    "attr": lambda run, holder, name: Path("", (text_of(name),)).pluck(run, holder)[0],
    "batch": partial(_chunks, "batch"),
    "count": _length,
    "dictsort": _dictsort,
    "first": partial(_end, 0),
    "groupby": _groupby,
    "items": lambda run, entries: call_method(run, "items", entries),
    "join": _join,
    "last": partial(_end, -1),
    "length": _length,
    "list": elements,
    "map": _map,
    "max": partial(_extreme, "max"),
    "min": partial(_extreme, "min"),
    "reject": partial(_select_items, False),
    "rejectattr": partial(_select, False),
    "reverse": _reverse,
    "select": partial(_select_items, True),
    "selectattr": partial(_select, True),
    "slice": partial(_chunks, "slice"),
    "sort": _sort,
    "sum": _sum,
    "unique": _unique,
}
FILTERS: dict[str, Callable[..., Value]] = {
    **{name: _computing(name, function) for name, function in DATA_FILTERS.items()},
    **{name: _rearranging(name, function) for name, function in _COLLECTION_FILTERS.items()},
    "d": default,
    "default": default,
    "merge": _merge,
    "nonsensitive": _nonsensitive,
    "required": _required,
}
