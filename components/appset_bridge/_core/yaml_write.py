"""Write YAML that Helm, Argo CD and PyYAML all read back as the same data."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import yaml

from appset_bridge._core.invisible_spaces import INVISIBLE
from appset_bridge._core.marks import Value, to_json
from appset_bridge._core.yaml_scalars import resolve

_Emit: TypeAlias = Callable[[yaml.Event], None]

_MAP_START, _MAP_END = yaml.MappingStartEvent(None, None, True), yaml.MappingEndEvent()
_LIST_START, _LIST_END = yaml.SequenceStartEvent(None, None, True), yaml.SequenceEndEvent()
_UNICODE_LINE_BREAK = re.compile("[\x85\u2028\u2029]")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


def scalar(text: str, quotes: str | None = None) -> yaml.ScalarEvent:
    """A YAML scalar event. The emitter picks other quotes if ``quotes`` cannot hold the text."""
    # The C emitter refuses a subclass of str.
    return yaml.ScalarEvent(None, None, (True, True), str(text), style=quotes)


def _portable_scalar(value: Value) -> yaml.ScalarEvent:
    # PyYAML takes 1e+30 for text unless it has a decimal point.
    return scalar(re.sub(r"^(-?[0-9]+)e", r"\1.0e", to_json(value)))


@lru_cache(maxsize=1 << 14)  # thousands of similar manifests share most of their texts
def portable_text(value: str) -> yaml.ScalarEvent:
    if not value.isascii():
        value = _HALF_A_CHARACTER.sub("\ufffd", value)
        if _UNICODE_LINE_BREAK.search(value):
            return scalar(value, '"')
    if "\n" in value:
        return scalar(value, "|")
    if value[:1] in "+-.0123456789" or resolve(value) is not value:
        return scalar(value, '"')
    return scalar(value, "'" if value in ("<<", "=") else None)


def _visible_text(value: str) -> yaml.ScalarEvent:
    """The same, in quotes if it holds a character that our reader may refuse in bare text."""
    event = portable_text(value)
    is_plain = value.isascii() or event.style or not INVISIBLE.search(value)
    return event if is_plain else scalar(event.value, '"')


class Style(NamedTuple):
    """The choices that YAML leaves open. The default keeps keys in order, and folds no line."""

    text: Callable[[str], yaml.ScalarEvent] = _visible_text
    other_scalar: Callable[[Any], yaml.ScalarEvent] = _portable_scalar
    keys: Callable[[dict[str, Any]], Iterable[str]] = iter
    width: int = 2**31 - 1


def write_yaml(*documents: Value, style: Style | None = None, separator: bool = False) -> str:
    """Unmarked data as YAML documents. With ``separator``, the first starts with --- too."""
    style, text = style or Style(), io.StringIO()
    emit: _Emit = yaml.CSafeDumper(text, allow_unicode=True, width=style.width).emit
    emit(yaml.StreamStartEvent())
    for document in documents:
        emit(yaml.DocumentStartEvent(explicit=separator))
        _write(document, emit, style)
        emit(yaml.DocumentEndEvent())
    emit(yaml.StreamEndEvent())
    return text.getvalue()


def _write(data: Value, emit: _Emit, style: Style) -> None:
    # As a closure it would be a cycle, which keeps each emitter's buffers until a collection.
    write_text = style.text
    if isinstance(data, dict):
        emit(_MAP_START)
        for key in style.keys(data):
            emit(write_text(key))
            if type(item := data[key]) is str:
                emit(write_text(item))
            else:
                _write(item, emit, style)
        emit(_MAP_END)
    elif isinstance(data, list | tuple):
        emit(_LIST_START)
        for item in data:
            _write(item, emit, style)
        emit(_LIST_END)
    else:
        emit(write_text(data) if isinstance(data, str) else style.other_scalar(data))
