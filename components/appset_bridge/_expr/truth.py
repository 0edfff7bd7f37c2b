"""Text that spells true or false, as a label must, and the filter `bool` that reads it."""

from __future__ import annotations

from appset_bridge._core.marks import Value, kind_of
from appset_bridge._expr.failures import wrong_type

_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0")

FALSE_TEXTS = frozenset(form for word in _FALSE for form in (word, word.title(), word.upper()))


def to_bool(value: Value) -> bool:
    word = str(value).strip().lower() if isinstance(value, str | int) else None
    if word not in (*_TRUE, *_FALSE):
        cause = f"bool was given {kind_of(value)} that says neither true nor false"
        raise wrong_type(cause, f"give one of {', '.join((*_TRUE, *_FALSE))}")
    return word in _TRUE


def as_condition(value: Value) -> Value:
    """Refuse the text "false" as a condition, where it would count as true."""
    if type(value) is str and value in ("false", "False", "FALSE"):
        cause = 'the condition is the text "false", which would count as true'
        raise wrong_type(cause, "add | bool, or compare it with ==")
    return value
