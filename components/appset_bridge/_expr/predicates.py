"""The tests that an expression can apply with `is`, such as `is defined`."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from jinja2.tests import TESTS as JINJA_TESTS

from appset_bridge._core.marks import Value
from appset_bridge._expr.operators import OPERATORS, negate
from appset_bridge._expr.paths import existence
from appset_bridge._expr.runtime import EvaluationState, Marks, apply, text_of

_OF_TYPE = "boolean false float integer iterable mapping none number sequence string true"
_COMPARISONS = {
    "==": "== eq equalto",
    "!=": "!= ne",
    "<": "< lt lessthan",
    "<=": "<= le",
    ">": "> gt greaterthan",
    ">=": ">= ge",
    "in": "in",
}
_LIBRARY: Mapping[str, Value] = JINJA_TESTS
_OF_CONTENT: dict[str, Callable[..., Value]] = {
    "odd": lambda number: divmod(number, 2)[1] == 1,
    "even": lambda number: divmod(number, 2)[1] == 0,
    "divisibleby": lambda number, num: divmod(number, num)[1] == 0,
    "lower": lambda text: text_of(text).islower(),
    "upper": lambda text: text_of(text).isupper(),
    "sameas": lambda value, other: type(value) is type(other) and value == other,
}


def _of_type(name: str) -> Callable[..., Value]:
    def test(run: EvaluationState, value: Value, /) -> Value:
        marks = Marks()
        return marks.over(run, _LIBRARY[name](marks.lift(run, value)))

    return test


def _of_content(name: str) -> Callable[..., Value]:
    return lambda run, value, /, *args, **kwargs: apply(
        run, f'the test "{name}"', _OF_CONTENT[name], value, *args, **kwargs
    )


TESTS: dict[str, Callable[..., Value]] = {
    **{name: _of_type(name) for name in _OF_TYPE.split()},
    **{name: _of_content(name) for name in _OF_CONTENT},
    **{name: OPERATORS[symbol] for symbol, names in _COMPARISONS.items() for name in names.split()},
    "defined": lambda run, value, /: existence(run, value),
    "undefined": lambda run, value, /: negate(run, existence(run, value)),
}
