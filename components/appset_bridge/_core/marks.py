"""The value model: JSON data whose leaves may be sensitive or unknown.

Sources mark leaves, so the keys and the length of a collection stay plain. A whole collection is
``Sensitive`` only when its shape was computed from something sensitive.

``revealed`` returns sensitive content in clear, and ``transformed`` and ``measured`` pass it to a
function. A test lists the callers of all three. Prefer ``same``, ``has_type`` and ``as_unknown``.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from types import UnionType
from typing import Any, NoReturn, TypeAlias

from appset_bridge._core.helm_text import padded
from appset_bridge._core.problems import Step

# None, bool, int, float, str, list, dict with text keys, Sensitive, Unknown or JsonText.
# Values are shared freely and never changed in place.
Value: TypeAlias = Any
Manifest: TypeAlias = dict[str, Any]

SENSITIVE_TEXT = "(sensitive)"
UNKNOWN_TEXT = "(known after apply)"
NOT_COMPARED_TEXT = "(not compared)"


class Sensitive:
    """A value that no output may show. Its content may be ``Unknown``, but holds no other mark."""

    __slots__ = ("_content", "origin")

    def __init__(self, content: Value, origin: str) -> None:
        self._content = content
        self.origin = origin  # how a user would name it: sources.eks.outputs.token

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sensitive) and bool(self._content == other._content)

    def __hash__(self) -> int:
        return hash(Sensitive)

    def __repr__(self) -> str:
        return SENSITIVE_TEXT

    def __str__(self) -> NoReturn:
        raise TypeError("a sensitive value cannot be used as plain text")

    def __bool__(self) -> NoReturn:
        raise TypeError("a sensitive value cannot be used as a plain condition")


@dataclass(frozen=True, slots=True)
class Unknown:
    """A value that this run cannot have. It may stand for a leaf or for a whole collection."""

    origin: str
    # True: it is about to change (a Terraform plan, a Pulumi preview).
    # False: it is only out of reach (no passphrase, no hub), which is no reason to show a change.
    pending: bool = True

    @property
    def text(self) -> str:
        return UNKNOWN_TEXT if self.pending else NOT_COMPARED_TEXT

    def __str__(self) -> NoReturn:
        raise TypeError("an unknown value cannot be used as plain text")

    def __bool__(self) -> NoReturn:
        raise TypeError("an unknown value cannot be used as a plain condition")


@dataclass(frozen=True, slots=True)
class JsonText:
    """Text that is the JSON of ``value``. It is written last, so its leaves keep their marks."""

    value: Value
    for_helm: bool = False  # the text is padded at the lengths that Helm would lose


_PLAIN = frozenset({str, int, float, bool, type(None)})
# JSON allows these bare, but a YAML parser rejects or folds them, and Helm reads our JSON as YAML.
_UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_encode = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), allow_nan=False, check_circular=False
).encode


def to_json(data: Value) -> str:
    """Compact JSON of unmarked data, which a YAML parser reads as the same data."""
    text = _encode(data)
    if text.isascii() and "\x7f" not in text:
        return text
    return _UNSAFE_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def marks_in(
    value: Value, path: tuple[Step, ...] = ()
) -> Iterator[tuple[tuple[Step, ...], Sensitive | Unknown]]:
    """Each outermost mark in a value, with its path."""
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            if type(item) not in _PLAIN:
                yield from marks_in(item, (*path, step))
    elif isinstance(value, JsonText):
        yield from marks_in(value.value, path)
    elif isinstance(value, Sensitive | Unknown):
        yield path, value


def first_sensitive(value: Value) -> Sensitive | None:
    return next((mark for _, mark in marks_in(value) if isinstance(mark, Sensitive)), None)


def first_unknown(value: Value) -> Unknown | None:
    """An unknown anywhere in the value, also under a sensitive mark."""
    for _, mark in marks_in(value):
        found = mark if isinstance(mark, Unknown) else first_unknown(mark._content)
        if found is not None:
            return found
    return None


def map_leaves(value: Value, change: Callable[[Value], Value]) -> Value:
    """Rebuild a value with each leaf changed. A mark or a ``JsonText`` counts as one leaf."""
    if isinstance(value, dict):
        return {key: map_leaves(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_leaves(item, change) for item in value]
    return change(value)


def _flattened(value: Value, unmark: Callable[[Sensitive | Unknown], Value]) -> Value:
    kind = type(value)
    if kind is JsonText:
        try:
            text = to_json(value.value)
        except TypeError:  # it holds a mark, which is rare
            text = to_json(_flattened(value.value, unmark))
        return padded(text) if value.for_helm else text
    if kind is Sensitive or kind is Unknown:
        return unmark(value)
    if isinstance(value, dict):
        return {k: v if type(v) in _PLAIN else _flattened(v, unmark) for k, v in value.items()}
    if isinstance(value, list):
        return [v if type(v) in _PLAIN else _flattened(v, unmark) for v in value]
    return value


def masked(value: Value) -> Value:
    """Plain data that is safe to print: each mark becomes its placeholder."""
    return _flattened(value, lambda m: SENSITIVE_TEXT if isinstance(m, Sensitive) else m.text)


def revealed(value: Value, *, keep_unknown: bool = False) -> Value:
    """The value with its sensitive content in clear.

    The result is plain data, in which an unknown is its placeholder and a ``JsonText`` is text.
    With ``keep_unknown`` both stay as they are, and so do the marks inside a ``JsonText``.
    """
    if keep_unknown:
        return map_leaves(value, _content_of)
    return _flattened(value, lambda m: revealed(m._content) if isinstance(m, Sensitive) else m.text)


def _content_of(leaf: Value) -> Value:
    return leaf._content if isinstance(leaf, Sensitive) else leaf


def transformed(
    value: Value,
    change: Callable[[Value], Value],
    *,
    keep_unknown: bool = False,
    origin: str | None = None,
) -> Value:
    """What ``change`` makes of the value. It is sensitive as a whole if any part of the value is.

    ``change`` gets the value as ``revealed`` gives it, so it must not store it or quote it in an
    error. With an ``origin`` the result is always sensitive, and has that origin.
    """
    if origin is None and (mark := first_sensitive(value)) is not None:
        origin = mark.origin
    result = change(revealed(value, keep_unknown=keep_unknown))
    return result if origin is None else Sensitive(result, origin)


def measured(value: Value, measure: Callable[[Value], int]) -> int:
    """A size, or a yes or no, that ``measure`` finds in the value as ``revealed`` gives it."""
    result: object = measure(revealed(value))
    if not isinstance(result, int):
        raise TypeError("a measure must give a whole number or a boolean")
    return result


def content_type(value: Value) -> type:
    """The type of a value, or of its content if it is sensitive."""
    return content_type(value._content) if isinstance(value, Sensitive) else type(value)


def has_type(value: Value, kind: type | UnionType) -> bool:
    """Like ``isinstance``, but a sensitive value counts as its content."""
    return issubclass(content_type(value), kind)


def as_unknown(value: Value) -> Unknown | None:
    """The unknown that stands for the whole value, also under a sensitive mark."""
    content = _content_of(value)
    return content if isinstance(content, Unknown) else None


def same(one: Value, other: Value, *, exact: bool = False) -> bool:
    """Whether two values say the same. As in JSON, and unlike in Python, true is not 1.

    Sensitive marks and the order of keys do not count, and 1.0 is 1. With ``exact`` they all count.
    """
    if one is other:
        return True
    kind = type(one)
    if kind is not type(other):
        return not exact and _same_across_types(one, other)
    if kind in _PLAIN:
        return bool(one == other)
    if kind is list:
        pairs = zip(one, other, strict=True)
        return len(one) == len(other) and all(same(a, b, exact=exact) for a, b in pairs)
    if isinstance(one, Mapping):
        keys = list(one) == list(other) if exact else one.keys() == other.keys()
        return keys and all(same(item, other[key], exact=exact) for key, item in one.items())
    if kind is Sensitive:
        origins = not exact or one.origin == other.origin
        return origins and same(one._content, other._content, exact=exact)
    if kind is JsonText:
        return same(one.value, other.value, exact=True) if exact else _same_across_types(one, other)
    return bool(one.text == other.text if kind is Unknown and not exact else one == other)


def _same_across_types(one: Value, other: Value) -> bool:
    kinds = {type(one), type(other)}
    if kinds & {Sensitive, JsonText}:
        return same(revealed(one), revealed(other))
    return kinds == {int, float} and bool(one == other)


def mark_sensitive(value: Value, origin: str) -> Value:
    """Mark every leaf. One that is marked already keeps its origin."""
    return map_leaves(
        value, lambda leaf: leaf if isinstance(leaf, Sensitive) else Sensitive(leaf, origin)
    )


def kind_of(value: Value) -> str:
    """Name a value's type for an error, which must not show its content."""
    match value:
        case Sensitive():
            return "a sensitive value"
        case Unknown():
            return "an unknown value"
        case None:
            return "null"
        case bool():
            return "a boolean"
        case int() | float():
            return "a number"
        case str() | JsonText():
            return "text"
        case list():
            return "a list"
        case dict():
            return "a map"
    return f"a {type(value).__name__}"


def as_text(value: Value) -> str:
    """An unmarked value as it reads inside text: text as it is, anything else as JSON."""
    return value if isinstance(value, str) else to_json(value)


def without_nulls(value: Value) -> Value:
    """The value without its maps' null entries, which Pulumi drops on the way to a resource."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value
