"""Mask sensitive values in text that another program wrote, such as Argo CD's messages."""

from __future__ import annotations

import base64
import json
import re
import string
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote, quote_plus

from appset_bridge._core.literal_secrets import literal_secrets, unmarked_secret_objects
from appset_bridge._core.marks import (
    SENSITIVE_TEXT,
    Sensitive,
    Unknown,
    Value,
    as_text,
    marks_in,
    revealed,
)
from appset_bridge._core.url_logins import without_logins

# Messages are cut short, wrapped and indented, so any run of this many characters is masked.
_RUN = 8
# A shorter value, such as 1 or "no", is masked only where it stands as a word.
_WORD = 4
_LOWER_CASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_GO_ESCAPES = str.maketrans({"<": "\\u003c", ">": "\\u003e", "&": "\\u0026"})


def redacted(text: str, secrets: Value) -> str:
    """The text with a placeholder wherever it quotes a sensitive leaf of ``secrets``.

    It finds a value in any case, whole or in part, and plain, escaped, URL-encoded or in base64.
    A literal secret of ``secrets`` counts too, and so does a login in any URL of the text.
    """
    text = without_logins(text)
    lowered = text.translate(_LOWER_CASE)
    contents = {
        content
        for _, mark in marks_in([secrets, unmarked_secret_objects(secrets)])
        if isinstance(mark, Sensitive)
        for content in _texts(revealed(mark, keep_unknown=True))
    } | {secret for secret, _ in literal_secrets(secrets)}
    pieces, shown_from = list[str](), 0
    for start, end in sorted(_quotations(lowered, list(map(_needles, contents)))):
        if start > shown_from or not pieces:
            pieces += [text[shown_from:start], SENSITIVE_TEXT]
        shown_from = max(shown_from, end)
    return "".join([*pieces, text[shown_from:]])


def _quotations(text: str, needles: list[tuple[str, list[str]]]) -> Iterator[tuple[int, int]]:
    if long := "\0".join(joined for joined, _ in needles if joined):
        starts = range(len(text) - _RUN + 1)
        yield from ((i, i + _RUN) for i in starts if text[i : i + _RUN] in long)
    for spelling in {each for _, short in needles for each in short if each in text}:
        pattern = re.escape(spelling)
        if len(spelling) < _WORD:
            pattern = rf"(?<![a-z0-9]){pattern}(?![a-z0-9])"
        yield from (found.span(1) for found in re.finditer(f"(?=({pattern}))", text))


@lru_cache(maxsize=4096)  # a cluster's token is looked for in the reasons of all its Applications
def _needles(content: str) -> tuple[str, list[str]]:
    """The long spellings of a text, joined, and the short ones."""
    spellings = {each.translate(_LOWER_CASE) for each in _spellings(content) if each.strip()}
    long = "\0".join(each for each in spellings if len(each) >= _RUN)
    return long, [each for each in spellings if len(each) < _RUN]


def _texts(content: Value) -> Iterator[str]:
    """Each text in a sensitive value. The keys of a map that is sensitive as a whole count too."""
    if isinstance(content, dict):
        content = [*content, *content.values()]
    if isinstance(content, list):
        for item in content:
            yield from _texts(item)
    elif content is not None and not isinstance(content, Unknown):
        yield (text := as_text(content))
        yield from filter(None, (line.strip() for line in text.splitlines()))
        if type(content) is int and len(text) > 6:
            yield f"{text[0]}.{text[1:].rstrip('0')}e+"  # Helm prints 1234567 as 1.234567e+06
        with suppress(ValueError):  # a Secret's data is kept in base64
            decoded = base64.b64decode(text, validate=True).decode()
            if decoded and "".join(decoded.split()).isprintable():
                yield from _texts(decoded)


def _spellings(text: str) -> Iterator[str]:
    escaped = {json.dumps(text, ensure_ascii=ascii_only)[1:-1] for ascii_only in (False, True)}
    escaped |= {each.translate(_GO_ESCAPES) for each in escaped}
    yield from (json.dumps(each, ensure_ascii=False)[1:-1] for each in escaped)
    for form in {text, text.replace("'", "''"), *escaped}:
        data = form.encode(errors="replace")
        yield from (form, quote(data), quote(data, safe=""), quote_plus(data), *_in_base64(data))


def _in_base64(data: bytes) -> Iterator[str]:
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(data).decode()
        # Inside longer encoded data it may start at any of three offsets. These are the
        # characters that depend on nothing else.
        for offset, first in enumerate((0, 2, 3)):
            own = encode(bytes(offset) + data)[first : (offset + len(data)) * 4 // 3]
            if len(own) >= _WORD:
                yield own.decode()
