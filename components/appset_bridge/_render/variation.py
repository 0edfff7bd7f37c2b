"""Tell which parts of a rendering are random or depend on the time, with few renderings.

Of the inputs that send a chart down the same branches, only one is rendered a second time.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable

from appset_bridge._core.marks import Value
from appset_bridge._render.objects import Objects

_ACTION = re.compile(r"\{\{(?!-?\s*/\*).*?\}\}", re.DOTALL)
_CLOCK = r"now|ago|date\w*|htmlDate\w*"
# `keys` and `values` give a map's items in any order.
_CHANCE = r"rand[A-Z]\w*|gen[A-Z]\w*|uuidv4|htpasswd|bcrypt|encryptAES|shuffle|keys|values"
_FUNCTION = re.compile(rf"(?<![\w.$/-])(?:({_CLOCK})|{_CHANCE})(?![\w./-])")
_LITERAL = re.compile(r'"([^"\n]*)"|`([^`]*)`|(?<![\w.])(\d+)\b')


class TemplateText:
    """What the actions in some text, between {{ and }}, can do."""

    def __init__(self, text: str) -> None:
        actions = "\n".join(_ACTION.findall(text))
        calls = _FUNCTION.findall(actions)
        self.may_vary = bool(calls)
        self.reads_clock = any(calls)
        self.literals = frozenset(map("".join, _LITERAL.findall(actions)))


def shape_of(value: Value, literals: Collection[str]) -> Hashable:
    """The value without the texts and numbers that a template with these literals only prints."""
    if isinstance(value, dict):
        return frozenset((key, shape_of(item, literals)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(shape_of(item, literals) for item in value)
    if not value or value is True or str(value) in literals or "{{" in str(value):
        return repr(value)
    return (type(value).__name__,)


class _Unlike(Exception):
    """A rendering is not laid out as the sample is."""


def second_like(own: Objects, first: Objects, second: Objects) -> Objects | None:
    """A stand-in for a second rendering of ``own``, which varies where a sample's two do.

    It is None if ``own`` has other objects or fields than the sample.
    """
    if first.keys() != second.keys():
        return None
    try:
        sides = list(own.values()), list(first.values()), [second[key] for key in first]
        return dict(zip(own, _varied(*sides), strict=True))
    except _Unlike:
        return None


def _varied(own: Value, first: Value, second: Value) -> Value:
    sides = own, first, second
    if own == first:
        return own if first == second else second
    if any(isinstance(each, dict) for each in sides):
        if not all(isinstance(each, dict) and each.keys() == own.keys() for each in sides):
            raise _Unlike
        items = {key: _varied(item, first[key], second[key]) for key, item in own.items()}
        return own if first == second else items
    if any(isinstance(each, list) for each in sides):
        if not all(isinstance(each, list) and len(each) == len(own) for each in sides):
            raise _Unlike
        return list(map(_varied, *sides))
    if first == second:
        return own
    if all(isinstance(each, str) and "\n" in each for each in sides):
        return "\n".join(_varied(*(each.split("\n") for each in sides)))
    return first if own == second else second
