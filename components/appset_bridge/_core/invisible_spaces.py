"""Find characters that look like a space, or like nothing, where YAML takes them for text."""

from __future__ import annotations

import re
import unicodedata

_BLANK = "\xa0\u1680\u2000-\u200a\u202f\u205f\u2800\u3000\u3164\uffa0"
_EMPTY = "\xad\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
_JOINERS = "\u200c\u200d"  # which some scripts need inside a word
_ANY = f"[{_BLANK}{_EMPTY}{_JOINERS}]"

INVISIBLE = re.compile(_ANY)
# At an end of a line, or where a space would have started a value, an item or a comment.
_AS_SYNTAX = rf"(?:^[ \t]*-?|:){_ANY}|{_ANY}(?=[ \t]*$|#)"
_IN_VALUE = re.compile(_AS_SYNTAX, re.MULTILINE)
_IN_KEY = re.compile(f"{_AS_SYNTAX}|[{_BLANK}{_EMPTY}]", re.MULTILINE)


def misleading_character(bare: str, *, is_key: bool) -> int | None:
    """The index of the first such character that misleads the reader of an unquoted scalar."""
    found = (_IN_KEY if is_key else _IN_VALUE).search(bare)
    return found.end() - 1 if found else None


def character_name(character: str) -> str:
    return f"U+{ord(character):04X} ({unicodedata.name(character).lower()})"
