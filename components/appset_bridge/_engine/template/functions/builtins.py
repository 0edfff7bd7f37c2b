"""The functions of text/template itself. ``and`` and ``or`` are in the compiler."""

from __future__ import annotations

import re
from typing import Any

from appset_bridge._engine.golang.fmt import show, sprint
from appset_bridge._engine.golang.printf import sprintf
from appset_bridge._engine.golang.values import (
    Nil,
    Object,
    StringMap,
    Uint8,
    is_integer,
    to_bytes,
    type_name,
)
from appset_bridge._engine.run import Rejected
from appset_bridge._engine.template.functions.table import Deep, Table

table = Table()

_HTML = str.maketrans(
    {"\0": "\ufffd", '"': "&#34;", "'": "&#39;", "&": "&amp;", "<": "&lt;", ">": "&gt;"}
)
_NUMBER_FIX = "a number in a parameter is a float: compare it with 3.0, or pass it through int"


@table.add("index")
def index(item: Any, *steps: Any) -> Any:
    if item is None:
        raise Rejected("there is nothing to index: the value is missing or null")
    for step in steps:
        if isinstance(item, dict) and type(step) is str:
            item = item.get(step, "" if type(item) is StringMap else None)
        elif isinstance(item, (str, list)) and is_integer(step):
            items = to_bytes(item) if isinstance(item, str) else item
            if not 0 <= step < len(items):
                raise Rejected("the index is out of range")
            item = Uint8(items[step]) if isinstance(item, str) else items[step]
        else:
            raise Rejected(f"a {type_name(item)} cannot be indexed by a {type_name(step)}")
    return item


@table.add("len")
def _length(item: Any) -> int:
    if not isinstance(item, (str, list, dict)):
        raise Rejected(f"a {type_name(item)} has no length")
    return len(to_bytes(item) if isinstance(item, str) and not item.isascii() else item)


@table.add("not")
def _not(value: Any) -> bool:
    return not value


@table.add("call")
def _call(function: Any, *arguments: Any) -> Any:
    raise Rejected(f"a {type_name(function)} is not a function")


def _basic_kind(value: Any) -> type | None:
    kind = type(value)
    return kind if kind in (str, bool, float) else int if isinstance(value, int) else None


def _incomparable(left: Any, right: Any) -> Rejected:
    fix = _NUMBER_FIX if {_basic_kind(left), _basic_kind(right)} == {int, float} else ""
    return Rejected(f"a {type_name(left)} cannot be compared with a {type_name(right)}", fix)


def _equal(left: Any, right: Any) -> bool:
    if left is None or right is None:
        return all(side is None or isinstance(side, Nil) for side in (left, right))
    kind = _basic_kind(left)
    if kind is not _basic_kind(right):
        raise _incomparable(left, right)
    if kind:
        return bool(left == right)
    if isinstance(left, Object) and type(left) is type(right):
        return left is right if left.kind == "ptr" else vars(left) == vars(right)
    same_kind = any(isinstance(left, k) and isinstance(right, k) for k in (list, dict))
    if same_kind and (isinstance(left, Nil) or isinstance(right, Nil)):
        return isinstance(left, Nil) == isinstance(right, Nil)
    raise _incomparable(left, right)


@table.add("eq")
def _eq(left: Any, *others: Any) -> bool:
    if not others:
        raise Rejected("there is nothing to compare with")
    if type(left) is str and len(others) == 1 and type(others[0]) is str:
        return left == others[0]
    return any(_equal(left, other) for other in others)


@table.add("ne")
def _ne(left: Any, right: Any) -> bool:
    return not _eq(left, right)


@table.add("lt")
def _lt(left: Any, right: Any) -> bool:
    kind = _basic_kind(left)
    if kind in (None, bool) or kind is not _basic_kind(right):
        raise _incomparable(left, right)
    return bool(left < right)


@table.add("le")
def _le(left: Any, right: Any) -> bool:
    return _lt(left, right) or _equal(left, right)


@table.add("gt")
def _gt(left: Any, right: Any) -> bool:
    return not _le(left, right)


@table.add("ge")
def _ge(left: Any, right: Any) -> bool:
    return not _lt(left, right)


@table.add("print")
def _print(*values: Deep) -> str:
    return sprint(values)


@table.add("println")
def _println(*values: Deep) -> str:
    return " ".join(map(show, values)) + "\n"


@table.add("printf")
def _printf(layout: str, *values: Deep) -> str:
    plain = layout.count("%") == layout.count("%s") == len(values)
    if plain and all(type(value) is str for value in values):
        return layout % values
    return sprintf(layout, values)


def _text_to_escape(values: tuple[Any, ...]) -> str:
    return sprint(["<no value>" if value is None else value for value in values])


@table.add("html")
def _html(*values: Deep) -> str:
    return _text_to_escape(values).translate(_HTML)


@table.add("js")
def _js(*values: Deep) -> str:
    def escaped(found: re.Match[str]) -> str:
        character = found[0]
        if character in "\\'\"":
            return "\\" + character
        kept = character > "\x7f" and (character.isprintable() or "\udc80" <= character <= "\udcff")
        return character if kept else f"\\u{ord(character):04X}"

    return re.sub(r"""[\\'"<>&=]|[^ -\x7f]""", escaped, _text_to_escape(values))


@table.add("urlquery")
def _urlquery(*values: Deep) -> str:
    from urllib.parse import quote_plus

    return quote_plus(to_bytes(_text_to_escape(values)))
