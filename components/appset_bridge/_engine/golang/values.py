"""Go's types as Python values.

``str``, ``bool``, ``int``, ``float``, ``list`` and ``dict`` stand for string, bool, int, float64,
[]any and map[string]any, and ``None`` for nil. The classes here are the other types that a
template can meet. A byte of a string that is not UTF-8 is held as a surrogate escape.
"""

from __future__ import annotations

import re
from typing import Any, ClassVar

_STRAY_BYTE = re.compile("[\ud800-\udfff]")


class Int64(int):
    __slots__ = ()


class Uint8(int):
    __slots__ = ()


class Uint64(int):
    __slots__ = ()


class StringMap(dict[str, str]):
    """map[string]string: labels, annotations and a generator's ``values``."""

    __slots__ = ()


class Strings(list[str]):
    __slots__ = ()


class Ints(list[int]):
    __slots__ = ()


class Lists(list[list[Any]]):
    __slots__ = ()


class Maps(list[dict[str, Any]]):
    __slots__ = ()


class Nil:
    """A nil map or slice: empty in every way, but ``null`` in JSON."""

    __slots__ = ()


class NilMap(Nil, dict[str, Any]):
    __slots__ = ()


class NilList(Nil, list[Any]):
    __slots__ = ()


class NilStrings(Nil, Strings):
    __slots__ = ()


class NilMaps(Nil, Maps):
    __slots__ = ()


class Object:
    """A value with methods. Those whose names start with a capital are open to templates."""

    type_name: ClassVar[str]
    kind: ClassVar[str]

    def json_text(self) -> str:
        return str(self)


_TYPE_NAMES: dict[type, str] = {
    type(None): "<nil>",
    str: "string",
    bool: "bool",
    int: "int",
    float: "float64",
    Int64: "int64",
    Uint8: "uint8",
    Uint64: "uint64",
    Ints: "[]int",
    Lists: "[][]interface {}",
    StringMap: "map[string]string",
    **dict.fromkeys([dict, NilMap], "map[string]interface {}"),
    **dict.fromkeys([list, NilList], "[]interface {}"),
    **dict.fromkeys([Strings, NilStrings], "[]string"),
    **dict.fromkeys([Maps, NilMaps], "[]map[string]interface {}"),
}


def type_name(value: Any) -> str:
    return value.type_name if isinstance(value, Object) else _TYPE_NAMES[type(value)]


def is_integer(value: Any) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def wrapped(number: int) -> int:
    """The number as 64 bits hold it."""
    return (number + 2**63) % 2**64 - 2**63


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def from_bytes(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def valid_text(text: str, replacement: str = "\ufffd") -> str:
    """The text as JSON carries it, with each stray byte replaced."""
    if text.isascii() or not _STRAY_BYTE.search(text):
        return text
    try:
        text = from_bytes(to_bytes(text))  # two halves may have met again
    except UnicodeEncodeError:
        replacement = "\ufffd"  # not a byte, but half of a UTF-16 pair
    return _STRAY_BYTE.sub(lambda _: replacement, text)


def from_json_data(data: Any) -> Any:
    """A copy of plain data as Go decodes it, where every number is a float."""
    if isinstance(data, dict):
        return {k: v if type(v) is str else from_json_data(v) for k, v in data.items()}
    if isinstance(data, list):
        return [from_json_data(item) for item in data]
    return float(data) if type(data) is int else data


def deep_copy(value: Any) -> Any:
    if isinstance(value, dict):
        return type(value)({key: deep_copy(item) for key, item in value.items()})
    if isinstance(value, list):
        return type(value)(map(deep_copy, value))
    return value


def deep_equal(left: Any, right: Any) -> bool:
    if type(left) is not type(right):
        return False
    if isinstance(left, dict):
        return left.keys() == right.keys() and all(deep_equal(left[k], right[k]) for k in left)
    if isinstance(left, list):
        return len(left) == len(right) and all(map(deep_equal, left, right))
    return bool(vars(left) == vars(right) if isinstance(left, Object) else left == right)
