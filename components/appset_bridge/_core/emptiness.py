"""What counts as empty, and where one value has lost content that an earlier one had."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from appset_bridge._core.marks import JsonText, Sensitive, Value, content_type, measured, same
from appset_bridge._core.problems import Step

Path: TypeAlias = tuple[Step, ...]


class Loss(Enum):
    EMPTY = auto()  # the value is empty
    PART_EMPTY = auto()  # a part of JSON text, or of a sensitive collection, is empty
    SHORTER = auto()  # the text is the earlier one with pieces cut out
    GONE = auto()  # the map no longer has this key


class Lost(NamedTuple):
    path: Path  # in the new value
    loss: Loss
    before: Value
    after: Value


def is_empty(value: Value) -> bool:
    """Whether a value is null, blank text, or a collection or JSON text that holds only those.

    Zero, false and an unknown value are not empty.
    """
    kind = type(value)
    if kind is str:
        text = value.strip()
        return text in ("", '""', "null") or (
            (data := _json_in(text)) is not text and is_empty(data)
        )
    if kind is dict or kind is list:
        return all(map(is_empty, value.values() if kind is dict else value))
    if kind is JsonText:
        return is_empty(value.value)
    return bool(measured(value, is_empty)) if kind is Sensitive else value is None


def empty_form(value: Value) -> str | None:
    """The value as text if it is exactly null, "", [] or {}. No other content is ever shown."""
    kind = content_type(value)
    if kind is type(None):
        return "null"
    return json.dumps(kind()) if kind in (str, list, dict) and same(value, kind()) else None


def losses(old: Value, new: Value, path: Path = ()) -> Iterator[Lost]:
    """Each place where ``new`` lacks content that ``old`` has. Shared parts are not entered."""
    if old is new or old == new:
        return
    if type(old) is JsonText or type(new) is JsonText:
        yield from losses(_opened(old), _opened(new), path)
    elif type(old) is dict and type(new) is dict and new:
        for key, item in old.items():
            if key in new:
                yield from losses(item, new[key], (*path, key))
            elif not is_empty(item):
                yield Lost((*path, key), Loss.GONE, item, None)
    elif type(old) is list and type(new) is list and not is_empty(new):
        for index, item in _counterparts(old, new):
            yield from losses(item, new[index], (*path, index))
    elif not same(old, new) and (loss := _loss_of_leaf(old, new)):
        yield Lost(path, loss, old, new)


def _loss_of_leaf(old: Value, new: Value) -> Loss | None:
    if is_empty(new):
        return None if is_empty(old) else Loss.EMPTY
    if Sensitive in (type(old), type(new)):  # a path into it would show its keys
        found = measured([old, new], lambda pair: _inner_loss(*pair))
    elif type(old) is str and type(new) is str:
        found = _inner_loss(old, new)
    else:
        return None
    return Loss(found) if found else None


def _inner_loss(old: Value, new: Value) -> int:
    """The number of the ``Loss`` inside two unmarked values, or 0."""
    old, new = _opened(old), _opened(new)
    if type(old) is str and type(new) is str:
        rest = iter(old)
        is_cut = len(new) < len(old) and all(character in rest for character in new)
        return Loss.SHORTER.value if is_cut else 0
    found = {each.loss for each in losses(old, new)} - {Loss.GONE}
    if not found:
        return 0
    return int((Loss.SHORTER if found == {Loss.SHORTER} else Loss.PART_EMPTY).value)


def _opened(value: Value) -> Value:
    if type(value) is JsonText:
        return value.value
    return _json_in(value) if type(value) is str else value


def _json_in(text: str) -> Value:
    """The list or map that the text is the JSON of, or else the text itself."""
    if text.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text


def _counterparts(old: Sequence[Value], new: Sequence[Value]) -> Iterator[tuple[int, Value]]:
    """The index of each new item that continues an old one, with that old item.

    Items are matched by their `name`. The others are matched by position while the list keeps its
    length, unless they have only moved.
    """
    named = {name: item for item in old if (name := name_of(item))}
    is_unique = len(named) == sum(1 for item in old if name_of(item))
    for index, item in enumerate(new):
        if is_unique and (name := name_of(item)):
            if name in named:
                yield index, named[name]
        elif len(old) == len(new):
            is_lossy = next(losses(old[index], item), None) is not None
            if is_lossy and not any(same(item, other) for other in old):
                yield index, old[index]
        elif len(new) < len(old) and is_empty(item) and not any(map(is_empty, old)):
            yield index, old[index]


def name_of(item: Value) -> str | None:
    """The plain `name` that identifies a list's item, if it has one."""
    name = item.get("name") if isinstance(item, dict) else None
    return name if isinstance(name, str) and name else None
