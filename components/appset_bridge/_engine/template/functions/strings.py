"""Sprig's common string and path functions. Go counts and cuts strings in bytes."""

from __future__ import annotations

import posixpath
from typing import Any

from appset_bridge._engine.golang.fmt import show
from appset_bridge._engine.golang.strconv import quote
from appset_bridge._engine.golang.values import StringMap, Strings, from_bytes, to_bytes
from appset_bridge._engine.run import Rejected, check_text_size
from appset_bridge._engine.tags import SPACE
from appset_bridge._engine.template.functions.table import Deep, Table

table = Table()


@table.add("hello")
def _hello() -> str:
    return "Hello!"


@table.add("toString")
def _to_string(value: Deep) -> str:
    return show(value)


@table.add("trim")
def _trim(text: str) -> str:
    return text.strip(SPACE)


@table.add("trimAll", "trimall")
def _trim_all(characters: str, text: str) -> str:
    return text.strip(characters)


@table.add("trimPrefix")
def _trim_prefix(prefix: str, text: str) -> str:
    return text.removeprefix(prefix)


@table.add("trimSuffix")
def _trim_suffix(suffix: str, text: str) -> str:
    return text.removesuffix(suffix)


@table.add("contains")
def _contains(part: str, text: str) -> bool:
    return part in text


@table.add("hasPrefix")
def _has_prefix(prefix: str, text: str) -> bool:
    return text.startswith(prefix)


@table.add("hasSuffix")
def _has_suffix(suffix: str, text: str) -> bool:
    return text.endswith(suffix)


@table.add("replace")
def _replace(old: str, new: str, text: str) -> str:
    if len(new) > len(old):
        check_text_size(text.count(old) * len(new))
    return text.replace(old, new)


@table.add("repeat")
def _repeat(count: int, text: str) -> str:
    if count < 0:
        raise Rejected("the count is negative")
    check_text_size(count * len(text))
    return text * count


@table.add("indent")
def _indent(spaces: int, text: str) -> str:
    margin = _repeat(spaces, " ")
    return margin + _replace("\n", "\n" + margin, text)


@table.add("nindent")
def _nindent(spaces: int, text: str) -> str:
    return "\n" + _indent(spaces, text)


@table.add("trunc")
def _trunc(count: int, text: str) -> str:
    data = to_bytes(text)
    return from_bytes(data[count:] if count < 0 else data[:count])


@table.add("substr")
def _substring(start: int, end: int, text: str) -> str:
    data = to_bytes(text)
    if start >= 0 and not 0 <= end <= len(data):
        end = len(data)
    if not max(start, 0) <= end <= len(data):
        raise Rejected("the range is outside the text")
    return from_bytes(data[max(start, 0) : end])


@table.add("quote")
def _quote(*values: Deep) -> str:
    return " ".join([quote(show(value)) for value in values if value is not None])


@table.add("squote")
def _single_quote(*values: Deep) -> str:
    return " ".join([f"'{show(value)}'" for value in values if value is not None])


@table.add("cat")
def _cat(*values: Deep) -> str:
    return " ".join([show(value) for value in values if value is not None])


@table.add("plural")
def _plural(one: str, many: str, count: int) -> str:
    return one if count == 1 else many


@table.add("splitList")
def _split_list(separator: str, text: str) -> Strings:
    return Strings(text.split(separator) if separator else text)


@table.add("split")
def _split(separator: str, text: str) -> StringMap:
    return _split_n(separator, -1, text)


@table.add("splitn")
def _split_n(separator: str, count: int, text: str) -> StringMap:
    parts: list[str] = _split_list(separator, text) if count else []
    if 0 < count < len(parts):
        parts[count - 1 :] = [separator.join(parts[count - 1 :])]
    return StringMap({f"_{position}": part for position, part in enumerate(parts)})


@table.add("toStrings")
def _to_strings(value: Deep) -> Strings:
    if isinstance(value, Strings):
        return value
    items = value if isinstance(value, list) else [value]
    return Strings(show(item) for item in items if item is not None)


@table.add("join")
def _join(separator: str, value: Deep) -> str:
    parts = _to_strings(value)
    check_text_size(len(separator) * len(parts))
    return separator.join(parts)


@table.add("sortAlpha")
def _sort_alpha(value: Deep) -> Any:
    texts = _to_strings(value) if isinstance(value, list) else Strings([show(value)])
    texts.sort()  # in place: a []string that was passed in is sorted too
    return texts


@table.add("clean", "osClean")
def _clean(path: str) -> str:
    cleaned = posixpath.normpath(path.replace("\0", "\ud800")).replace("\ud800", "\0")
    return cleaned[1:] if cleaned.startswith("//") else cleaned


@table.add("base", "osBase")
def _base(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2] or ("/" if path else ".")


@table.add("dir", "osDir")
def _directory(path: str) -> str:
    return _clean(path[: path.rfind("/") + 1])


@table.add("ext", "osExt")
def _extension(path: str) -> str:
    _, dot, extension = path.rpartition("/")[2].rpartition(".")
    return dot + extension if dot else ""


@table.add("isAbs", "osIsAbs")
def _is_absolute(path: str) -> bool:
    return path.startswith("/")
