"""Mask sensitive values in text that another program wrote, such as Argo CD's messages."""

from __future__ import annotations

import base64
import json
import re
import string
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote, quote_plus

from appset_bridge._core.marks import SENSITIVE_TEXT, Sensitive, Unknown, Value, as_text, marks_in

# Messages are cut short, wrapped and indented, so any run of this many characters is masked.
_RUN = 8
# A shorter value, such as 1 or "no", is masked only where it stands as a word.
_WORD = 4
_LOWER_CASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_GO_ESCAPES = str.maketrans({"<": "\\u003c", ">": "\\u003e", "&": "\\u0026"})


def redacted(text: str, secrets: Value) -> str:
    """The text with a placeholder wherever it quotes a sensitive leaf of ``secrets``.

    It finds a value in any case, whole or in part, and plain, escaped, URL-encoded or in base64.
    """
    spellings = {
        spelling.translate(_LOWER_CASE)
        for _, mark in marks_in(secrets)
        if isinstance(mark, Sensitive)
        for content in _texts(mark.reveal())
        for spelling in _spellings(content)
        if spelling.strip()
    }
    if not spellings:
        return text
    pieces, shown_from = list[str](), 0
    for start, end in sorted(_quotations(text.translate(_LOWER_CASE), spellings)):
        if start > shown_from or not pieces:
            pieces += [text[shown_from:start], SENSITIVE_TEXT]
        shown_from = max(shown_from, end)
    return "".join([*pieces, text[shown_from:]])


def _quotations(text: str, spellings: set[str]) -> Iterator[tuple[int, int]]:
    runs = {each[i : i + _RUN] for each in spellings for i in range(len(each) - _RUN + 1)}
    yield from ((i, i + _RUN) for i in range(len(text)) if text[i : i + _RUN] in runs)
    for spelling in spellings:
        if len(spelling) < _RUN:
            pattern = re.escape(spelling)
            if len(spelling) < _WORD:
                pattern = rf"(?<![a-z0-9]){pattern}(?![a-z0-9])"
            yield from (found.span(1) for found in re.finditer(f"(?=({pattern}))", text))


def _texts(content: Value) -> Iterator[str]:
    """Each text in a sensitive value. The keys of a map that is sensitive as a whole count too."""
    if isinstance(content, dict):
        content = [*content, *content.values()]
    if isinstance(content, list):
        for item in content:
            yield from _texts(item)
    elif content is not None and not isinstance(content, Unknown):
        yield (text := as_text(content))
        yield from (line.strip() for line in text.splitlines())
        if type(content) is int and len(text) > 6:
            yield f"{text[0]}.{text[1:].rstrip('0')}e+"  # Helm prints 1234567 as 1.234567e+06
        with suppress(ValueError):  # a Secret's data is kept in base64
            if (decoded := base64.b64decode(text, validate=True).decode()).isprintable():
                yield decoded


def _spellings(text: str) -> Iterator[str]:
    data = text.encode(errors="replace")
    yield from (text, text.replace("'", "''"), quote(data, safe=""), quote_plus(data))
    for ascii_only in (False, True):
        escaped = json.dumps(text, ensure_ascii=ascii_only)[1:-1]
        for once in (escaped, escaped.translate(_GO_ESCAPES)):
            yield from (once, json.dumps(once, ensure_ascii=False)[1:-1])
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(data).decode()
        # Inside longer encoded data it may start at any of three offsets. These are the
        # characters that depend on nothing else.
        for offset, first in enumerate((0, 2, 3)):
            own = encode(bytes(offset) + data)[first : (offset + len(data)) * 4 // 3]
            if len(own) >= _WORD:
                yield own.decode()
