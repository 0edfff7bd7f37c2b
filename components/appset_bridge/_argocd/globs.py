"""Globs, matched as Argo CD matches them."""

from __future__ import annotations

import re
from functools import lru_cache

_GLOB_PIECE = re.compile(r"\*\*+|\[!?[^\]]+\]|\\.|.", re.DOTALL)
_PATTERN = re.compile(r"^!|[*?[{\\]")


def is_pattern(text: str) -> bool:
    return bool(_PATTERN.search(text))


def glob_matches(pattern: str, text: str, any_character: str = ".") -> bool:
    """Match a glob, where * and ? use ``any_character``, ** is any text and {a,b} is a choice."""
    if not is_pattern(pattern):
        return pattern == text
    return bool(_compiled(pattern, any_character).fullmatch(text))


@lru_cache(maxsize=4096)
def _compiled(pattern: str, any_character: str) -> re.Pattern[str]:
    """Turn a glob into a regular expression. A malformed glob matches nothing."""
    parts, depth = [], 0
    for piece in _GLOB_PIECE.findall(pattern):
        if piece in ("*", "?") or piece.startswith("**"):
            parts.append({"*": f"{any_character}*", "?": any_character}.get(piece, ".*"))
        elif piece.startswith("[") and piece != "[":
            members = re.escape(piece[1:-1].removeprefix("!")).replace(r"\-", "-")
            parts.append(f"[{'^' * piece.startswith('[!')}{members}]")
        elif piece == "{" or (depth and piece in ",}"):
            parts.append({"{": "(?:", ",": "|", "}": ")"}[piece])
            depth += (piece == "{") - (piece == "}")
        else:
            parts.append(re.escape(piece[-1]))
    try:
        return re.compile("".join(parts), re.DOTALL)
    except re.error:
        return re.compile("(?!)")
