"""Sprig's functions that change the case of letters, or the style of a name."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from unicodedata import category

from appset_bridge._engine.golang.values import to_bytes, valid_text
from appset_bridge._engine.run import SetEvaluation
from appset_bridge._engine.tags import SPACE
from appset_bridge._engine.template.functions.table import Table

table = Table()

_CONNECTORS = f"-_{SPACE}"
_IDEOGRAPH = re.compile("[\u4e00-\u9fcc\u3400-\u4d85\U00020000-\U0002b81d]")
# The words of a name, in terms of the letters that `_kind` gives. HTTPServer is two words.
_WORD = re.compile(r"[-s]+|p[-p]*|U+(?=Ua)|UU+|Ua*|a+|n[an]*|o+")


@table.add("upper")
def _upper(text: str) -> str:
    if text.isascii():
        return text.upper()
    # Go maps one letter to one letter, so ß stays.
    return "".join(next(u for u in (c.upper(), c.title(), c) if len(u) == 1) for c in text)


@table.add("lower")
def _lower(text: str) -> str:
    return text.lower() if text.isascii() else "".join(c.lower()[0] for c in text)


def _title_case(letter: str) -> str:
    return letter.title() if len(letter.title()) == 1 else letter


def _after_each(run: SetEvaluation, text: str) -> Iterator[tuple[str, str]]:
    """Each character with the one before it. A space stands before the first."""
    run.spend(len(text) // 4)
    return pairwise(f" {valid_text(text)}")


@table.add("title")
def _title(run: SetEvaluation, text: str) -> str:
    def ends_word(c: str) -> bool:
        return not (c.isalnum() or c == "_") if c.isascii() else c in SPACE

    return "".join(_title_case(c) if ends_word(last) else c for last, c in _after_each(run, text))


@table.add("untitle")
def _untitle(run: SetEvaluation, text: str) -> str:
    return "".join(_lower(c) if last in SPACE else c for last, c in _after_each(run, text))


@table.add("swapcase")
def _swap_case(run: SetEvaluation, text: str) -> str:
    def swapped(last: str, c: str) -> str:
        if category(c) == "Ll":
            return _title_case(c) if last in SPACE else _upper(c)
        return _lower(c) if category(c) in ("Lu", "Lt") else c

    return "".join(swapped(last, c) for last, c in _after_each(run, text))


@table.add("initials")
def _initials(run: SetEvaluation, text: str) -> str:
    """Sprig takes each byte for a character here."""
    pairs = _after_each(run, to_bytes(text).decode("latin-1"))
    return "".join(c for last, c in pairs if last in SPACE and c not in SPACE)


@table.add("camelcase")
def _camel_case(run: SetEvaluation, text: str) -> str:
    run.spend(len(text) // 4)
    text = valid_text(text)
    name = text.lstrip(_CONNECTORS)
    if not name:
        return text + text[-1:]  # Sprig repeats the last connector

    def capitalised(found: re.Match[str]) -> str:
        word = found[1]
        capitals = next((n for n, c in enumerate(word) if category(c) != "Lu"), len(word))
        return _upper(word[0]) + _lower(word[1:capitals]) + word[max(capitals, 1) :]

    words = re.sub(f"[{_CONNECTORS}]?([^{_CONNECTORS}]+)", capitalised, name)
    return text.removesuffix(name) + words


def _kind(character: str) -> str:
    if character in _CONNECTORS:
        return "s" if character in SPACE else "-"
    group = category(character)
    if group[0] == "L" and not _IDEOGRAPH.match(character):
        return "U" if group == "Lu" else "a"
    return {"P": "p", "N": "n"}.get(group[0], "o")


def _lower_words(run: SetEvaluation, text: str, connector: str) -> str:
    run.spend(len(text) // 4)
    parts, last = [], "s"
    for found in _WORD.finditer("".join(map(_kind, text))):
        word, kind = text[found.start() : found.end()], found[0][0]
        # A number stays on the word before it, unless small letters follow: http2, but http_2xx.
        if last not in "-sp" and kind not in "-sp" and (kind != "n" or "a" in found[0]):
            parts.append(connector)
        if kind == "U":
            word = "".join(_lower(c) if category(c) == "Lu" else c for c in word)
        parts.append(connector * len(word) if kind in "-s" else word)
        last = kind
    return "".join(parts)


@table.add("snakecase")
def _snake_case(run: SetEvaluation, text: str) -> str:
    return _lower_words(run, text, "_")


@table.add("kebabcase")
def _kebab_case(run: SetEvaluation, text: str) -> str:
    return _lower_words(run, text, "-")
