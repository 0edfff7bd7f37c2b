"""The operators and methods of expressions. A result's size is checked before it is built."""

from __future__ import annotations

import operator
import re
import string
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from appset_bridge._core.marks import Value, as_text, kind_of
from appset_bridge._core.problems import suggestion
from appset_bridge._expr.failures import Failure, check_bits, check_items, check_text, wrong_type
from appset_bridge._expr.runtime import (
    CHARACTERS_A_STEP,
    EvaluationState,
    Marks,
    apply,
    rearrange,
    text_of,
)

_PERCENT_FIELD = re.compile(r"%(?:\([^()]*\))?([-#0 +\d.*(]*)[hlL]?.", re.DOTALL)
_NUMBER = re.compile(r"\d+")


def _multiply(left: Value, right: Value) -> Value:
    for sequence, times in ((left, right), (right, left)):
        if isinstance(sequence, str | list) and isinstance(times, int):
            (check_text if isinstance(sequence, str) else check_items)(len(sequence) * times)
    return left * right


def _power(base: Value, exponent: Value) -> Value:
    if isinstance(base, int) and isinstance(exponent, int):
        check_bits((abs(base).bit_length() - 1) * exponent if base else 0)
    return base**exponent


def _printable(value: Value) -> Value:
    return value if type(value) is int or type(value) is float else text_of(value)


def percent(template: Value, values: Value) -> Value:
    """The remainder of numbers, or `printf` on text."""
    if not isinstance(template, str):
        return template % values
    fields = _PERCENT_FIELD.findall(template)
    if any("*" in field or "(" in field for field in fields):
        raise wrong_type("a format takes no * and no nested ()", "write the width in the format")
    check_text(sum(int(width) for field in fields for width in _NUMBER.findall(field)))
    if isinstance(values, dict):
        named = {key: _printable(item) for key, item in values.items() if f"%({key})" in template}
        check_text(sum(template.count(f"%({key})") * len(str(item)) for key, item in named.items()))
        return template % (named or text_of(values))
    return template % tuple(map(_printable, values if isinstance(values, list) else [values]))


class _Formatter(string.Formatter):
    """`str.format`, without access to the attributes of Python objects."""

    length = 0

    def get_field(self, name: str, args: Sequence[Value], kwargs: Mapping[str, Value]) -> Value:
        if "." in name or "[" in name:
            raise wrong_type("a format field cannot look anything up", "pass the value itself")
        value, key = super().get_field(name, args, kwargs)
        return _printable(value), key

    def format_field(self, value: Value, spec: str) -> Value:
        self.length += len(str(value)) + sum(map(int, _NUMBER.findall(spec)))
        check_text(self.length)
        return format(value, spec)


def replace(text: str, old: str, new: str, count: int = -1) -> str:
    check_text(len(text) + (text.count(old) if count < 0 else count) * (len(new) - len(old)))
    return text.replace(old, new, count)


def join(separator: str, items: Value) -> str:
    check_text(len(separator) * len(items))
    return separator.join(map(text_of, items))


def _padding(method: Callable[..., str]) -> Callable[..., str]:
    def pad(text: str, width: int, *fill: str) -> str:
        check_text(width)
        return method(text, width, *fill)

    return pad


def _affix(method: Callable[..., bool]) -> Callable[..., bool]:
    return lambda text, affix, *span: method(
        text, tuple(affix) if type(affix) is list else affix, *span
    )


_PLAIN_TEXT_METHODS = """
    capitalize casefold count find index isalnum isalpha isascii isdecimal isdigit islower isnumeric
    isspace istitle isupper lower lstrip partition removeprefix removesuffix rfind rindex rpartition
    rsplit rstrip split splitlines strip swapcase title upper
"""
TEXT_METHODS: dict[str, Callable[..., Value]] = {
    **{name: getattr(str, name) for name in _PLAIN_TEXT_METHODS.split()},
    **{name: _padding(getattr(str, name)) for name in ("center", "ljust", "rjust", "zfill")},
    **{name: _affix(getattr(str, name)) for name in ("startswith", "endswith")},
    "format": lambda text, /, *args, **kwargs: _Formatter().vformat(text, args, kwargs),
    "join": join,
    "replace": replace,
}
_LIST_METHODS: dict[str, Callable[..., Value]] = {"count": list.count, "index": list.index}
_MAP_METHODS: dict[str, Callable[[Mapping[str, Value]], list[Value]]] = {
    "items": lambda entries: [[key, item] for key, item in entries.items()],
    "keys": list,
    "values": lambda entries: list(entries.values()),
}
METHODS = frozenset({*TEXT_METHODS, *_LIST_METHODS, *_MAP_METHODS, "get"})


def unknown_method(name: str) -> Failure:
    fix = suggestion(name, METHODS, "The methods")
    if name in ("append", "extend", "insert", "pop", "remove", "setdefault", "sort", "update"):
        fix = "values never change in place: build a new one with +, | merge or | sort"
    return Failure("unknown-method", f'there is no method "{name}"', fix)


def call_method(
    run: EvaluationState, name: str, subject: Value, /, *args: Value, **kwargs: Value
) -> Value:
    def lacking(value: Value) -> Failure:
        return wrong_type(f"{kind_of(value)} has no method {name}()", "check what stands before it")

    def of_map(entries: Value) -> Value:
        if not isinstance(entries, Mapping):
            raise lacking(entries)
        run.charge(len(entries))
        return _MAP_METHODS[name](entries)

    def of_data(value: Value, /, *args: Value, **kwargs: Value) -> Value:
        methods = (
            TEXT_METHODS if type(value) is str else _LIST_METHODS if type(value) is list else {}
        )
        if name not in methods:
            raise lacking(value)
        return methods[name](value, *args, **kwargs)

    if name in _MAP_METHODS:
        return rearrange(run, f"{name}()", of_map, subject, *args, **kwargs)
    return apply(run, f"{name}()", of_data, subject, *args, **kwargs)


def _add(run: EvaluationState, left: Value, right: Value) -> Value:
    if type(left) is list and type(right) is list:
        run.charge(len(left) + len(right))
        return left + right
    return apply(run, "+", operator.add, left, right)


def _is_in(run: EvaluationState, item: Value, holder: Value) -> Value:
    if isinstance(holder, Mapping):
        return apply(
            run, "in", lambda key: isinstance(key, str | int) and as_text(key) in holder, item
        )
    return apply(run, "in", lambda item, holder: _as_key(item, holder) in holder, item, holder)


def _as_key(item: Value, holder: Value) -> Value:
    return as_text(item) if isinstance(holder, dict) and isinstance(item, int) else item


def negate(run: EvaluationState, value: Value) -> Value:
    if type(value) is bool:
        return not value
    marks = Marks()
    return marks.over(run, not marks.lift(run, value))


def _binary(
    symbol: str, function: Callable[..., Value], run: EvaluationState, left: Value, right: Value
) -> Value:
    return apply(run, symbol, function, left, right)


def _equal(run: EvaluationState, left: Value, right: Value) -> Value:
    if type(left) is str and type(right) is str:
        run.steps -= len(left) // CHARACTERS_A_STEP
        return left == right
    return apply(run, "==", operator.eq, left, right)


_PLAIN_OPERATORS: dict[str, Callable[..., Value]] = {
    "-": operator.sub,
    "*": _multiply,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": percent,
    "**": _power,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPERATORS: dict[str, Callable[[EvaluationState, Value, Value], Value]] = {
    **{symbol: partial(_binary, symbol, function) for symbol, function in _PLAIN_OPERATORS.items()},
    "+": _add,
    "==": _equal,
    "in": _is_in,
    "not in": lambda run, item, holder: negate(run, _is_in(run, item, holder)),
}
