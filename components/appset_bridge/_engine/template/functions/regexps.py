"""Sprig's regular expressions. RE2 has Go's syntax, and like Go it runs in linear time."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from appset_bridge._engine.golang.values import NilStrings, Strings, from_bytes, to_bytes
from appset_bridge._engine.run import BYTES_PER_STEP, Rejected, SetEvaluation, check_text_size
from appset_bridge._engine.template.functions.table import Table

table = Table()

_ESCAPE = r"(?s)\\Q.*?(?:\\E|\Z)|\\."
_REFERENCE = r"\$(?:\$|\{(\w+)\}|(\w+))"
_GROUP_NUMBER = r"0|[1-9][0-9]{0,8}"
_CHARACTER = rb"(?s).[\x80-\xbf]{0,3}|"


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Any:
    import re2

    if r"\C" in re.findall(_ESCAPE, pattern):  # the one escape that only RE2 has
        raise Rejected("the pattern is not one that Go accepts: invalid escape sequence")
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(to_bytes(pattern), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").partition(":")[0]
        raise Rejected(f"the pattern is not one that Go accepts: {reason}") from None


def _matches(run: SetEvaluation, pattern: str, data: bytes) -> Iterator[Any]:
    """As in Go, an empty match right after another match does not count."""
    search = _compiled(pattern).search
    position, last_end = 0, -1
    run.spend(len(data) // BYTES_PER_STEP)
    while position <= len(data) and (found := search(data, position)):
        run.spend(2)
        start, end = found.span()
        if end > last_end:
            yield found
        position = last_end = end
        if start == end:
            character = re.compile(_CHARACTER).match(data, end)
            position = max(end + 1, character.end() if character else 0)


def _first(run: SetEvaluation, pattern: str, data: bytes, count: int) -> list[Any]:
    _compiled(pattern)  # a bad one is an error even if no match is wanted
    return list(islice(_matches(run, pattern, data), count if count >= 0 else None))


@table.add("mustRegexMatch")
def _must_match(run: SetEvaluation, pattern: str, text: str) -> bool:
    return bool(_first(run, pattern, to_bytes(text), 1))


@table.add("regexMatch")
def _match(run: SetEvaluation, pattern: str, text: str) -> bool:
    try:
        return _must_match(run, pattern, text)
    except Rejected:
        return False


@table.add("regexFind", "mustRegexFind")
def _find(run: SetEvaluation, pattern: str, text: str) -> str:
    return "".join(_find_all(run, pattern, text, 1))


@table.add("regexFindAll", "mustRegexFindAll")
def _find_all(run: SetEvaluation, pattern: str, text: str, count: int) -> Strings:
    found = _first(run, pattern, to_bytes(text), count)
    return Strings(from_bytes(each[0]) for each in found) if found else NilStrings()


@table.add("regexSplit", "mustRegexSplit")
def _split(run: SetEvaluation, pattern: str, text: str, count: int) -> Strings:
    data = to_bytes(text)
    spans = [each.span() for each in _first(run, pattern, data, count)]
    if count == 0:
        return NilStrings()
    if pattern and not text:
        return Strings([""])
    parts, begin, start = Strings(), 0, 0
    for span in spans:
        if len(parts) == count - 1:
            break
        start, end = span
        if end:
            parts.append(from_bytes(data[begin:start]))
        begin = end
    if start != len(data):
        parts.append(from_bytes(data[begin:]))
    return parts


@table.add("regexReplaceAll", "mustRegexReplaceAll")
def _replace_all(run: SetEvaluation, pattern: str, text: str, template: str) -> str:
    def expanded(found: Any) -> str:
        check_text_size(template.count("$") * len(found[0]))
        return re.sub(_REFERENCE, lambda name: _group(found, name[1] or name[2]), template)

    return _replaced(run, pattern, text, expanded)


@table.add("regexReplaceAllLiteral", "mustRegexReplaceAllLiteral")
def _replace_all_literal(run: SetEvaluation, pattern: str, text: str, replacement: str) -> str:
    return _replaced(run, pattern, text, lambda _: replacement)


@table.add("regexQuoteMeta")
def _quote_meta(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def _replaced(
    run: SetEvaluation, pattern: str, text: str, replacement: Callable[[Any], str]
) -> str:
    parts: list[str] = []
    data, begin = to_bytes(text), 0
    for found in _matches(run, pattern, data):
        parts += from_bytes(data[begin : found.start()]), replacement(found)
        run.spend(len(parts[-1]) // BYTES_PER_STEP)
        begin = found.end()
    return run.joined([*parts, from_bytes(data[begin:])])


def _group(found: Any, name: str | None) -> str:
    """What $name stands for: nothing, if there is no such group. With no name, it is $$."""
    if name is None:
        return "$"
    is_number = re.fullmatch(_GROUP_NUMBER, name)
    number = int(name) if is_number else found.re.groupindex.get(to_bytes(name))
    known = number is not None and number <= found.re.groups
    return from_bytes(found[number] or b"") if known else ""
