"""Drop the lines that a CI wrapper prints around Terraform's output."""

import re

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
