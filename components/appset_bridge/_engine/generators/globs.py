"""The two kinds of pattern in a Git generator: Go's for directories, and Git's for files."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable

from appset_bridge._engine.run import Rejected, Unpredictable

_GO_PIECE = r"(?s)\*+|\[(\^?+)((?:(?:\\.|[^\]\\-])(?:-(?:\\.|[^\]\\-]))?)++)\]|\\.|."
_GIT_PIECE = r"(?s)\*+|\[([!^]?+)(\]?+(?:\[:[a-z]+:\]|\\.|[^\]\\])*+)\]|\\.|."
_CLASS_MEMBER = r"(?s)\[:([a-z]+):\]|\\?(.)(?:-\\?(.))?"
_NAMED_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "digit": "0-9",
    "lower": "a-z",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
    "blank": r" \t",
    "space": r" \t\n\r",
    "punct": r"!-/:-@\[-`{-~",
    "graph": "!-~",
    "print": " -~",
    "cntrl": r"\x00-\x1f\x7f",
}


def directory_matcher(pattern: str) -> Callable[[str], object]:
    """Compile a directory pattern. ``*`` stops at a slash, and a malformed one matches nothing."""
    return re.compile(_translated(pattern, _GO_PIECE, "[^/]")).fullmatch


def file_matcher(pathspec: str) -> Callable[[str], object]:
    """Compile a file pattern as ``git ls-files`` reads it.

    ``*`` crosses slashes, and a directory matches everything below it.
    """
    if pathspec.startswith(":"):
        raise Unpredictable("a Git pathspec that starts with a colon is not modelled")
    pattern = posixpath.normpath(pathspec)
    if pattern.startswith("/") or pattern.partition("/")[0] == "..":
        fix = "write it relative to the repository's root"
        raise Rejected(f'the path "{pathspec}" is outside the repository', fix)
    if pattern == ".":
        return lambda path: True
    below = pattern + "/"
    if pathspec.endswith(("/", "/.", "/..")):
        pattern = below
    matches = re.compile(_translated(pattern, _GIT_PIECE, "(?s:.)")).fullmatch
    return lambda path: path == pattern or path.startswith(below) or matches(path)


def _translated(pattern: str, piece_form: str, anything: str) -> str:
    runs = [""]  # what stands between the stars
    for piece in re.finditer(piece_form, pattern):
        text = piece[0]
        if text[0] == "*":
            runs.append("")
        elif text in ("[", "\\"):
            return "(?!)"
        elif text[0] == "[":
            members = "".join(map(_members, re.finditer(_CLASS_MEMBER, piece[2])))
            runs[-1] += f"[{'^' * bool(piece[1])}\\ud800{members}]"  # never an empty class
        else:
            runs[-1] += anything if text == "?" else re.escape(text[-1])
    if len(runs) == 1:
        return runs[0]
    # Each inner run takes its first place for good, so that many stars cannot backtrack.
    inner = "".join(f"(?>{anything}*?{run})" for run in runs[1:-1])
    return f"{runs[0]}{inner}{anything}*{runs[-1]}"


def _members(found: re.Match[str]) -> str:
    name, low, high = found.groups()
    if name:
        return _NAMED_CLASSES.get(name, "")
    return f"{re.escape(low)}-{re.escape(high or low)}" if low <= (high or low) else ""
