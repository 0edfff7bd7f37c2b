"""Decode a file's bytes, whichever Unicode encoding and line endings it was saved with."""

import json
import re

from appset_bridge._core.problems import BadInput, Location, Problem

# GitHub Actions and Azure Pipelines: an echoed command, or a workflow command.
_CI_LINE = re.compile(
    r"\[command\]\S|##(?:vso)?\[[\w. -]+[ \]]"
    r"|::(?:debug|notice|warning|error|group|endgroup|echo|(?:set|add|save)-[a-z]+)(?:::| )"
)
_BLANK = re.compile(r"\s*")


def without_ci_lines(text: str) -> str:
    """Drop the lines that CI wrappers print before and after content. Line numbers are kept."""
    start = 0
    while (blank := _BLANK.match(text, start)) and _is_ci_line(text, blank.end()):
        start = text.find("\n", blank.end()) + 1 or len(text)
    end = cursor = len(text)
    while cursor > start:
        line = text.rfind("\n", 0, cursor - 1) + 1
        if _is_ci_line(text, line):
            end = line
        elif not _BLANK.fullmatch(text, line, cursor):
            break
        cursor = line
    return "\n" * text.count("\n", 0, start) + text[start:end]


def _is_ci_line(text: str, start: int) -> bool:
    return (start == 0 or text[start - 1] == "\n") and bool(_CI_LINE.match(text, start))


def decode(content: bytes, file: str) -> str:
    """Read UTF-8, UTF-16 or UTF-32, with or without a BOM, CRLF, and CI lines around it."""
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        at = Location(file, content.count(b"\n", 0, error.start) + 1)
        cause = "the file is not UTF-8 or UTF-16 text"
        raise BadInput(Problem("encoding", at, cause, "save it as UTF-8")) from None
    return without_ci_lines(text.replace("\r\n", "\n"))
