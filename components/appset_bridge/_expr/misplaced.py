"""Find expressions in a values file that are written in the syntax of another kind of file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from appset_bridge._core.problems import Location, Problem, warning
from appset_bridge._expr.data_filters import ENVIRONMENT

# Helm's and Prometheus's own templates start with a dot or a $, and never with one of our names.
_READS_OUR_NAMES = re.compile(
    r"^[^#\n]*?\{\{-?\s*(?:(?:cluster|addon|sources|vars|inputs)[.\[]|stack\s*\}\})", re.MULTILINE
)


def dollars_in_j2(text: str, file: str) -> Iterator[Problem]:
    """Warn about each ${{ }} in a `.j2` template that compiles, outside comments and raw blocks."""
    tokens = ENVIRONMENT.lex(text) if "${{" in text else ()
    for (_, kind, before), (line, next_kind, _) in pairwise(tokens):
        is_comment = before.rpartition("\n")[2].lstrip().startswith("#")
        if (kind, next_kind) == ("data", "variable_begin") and before[-1] == "$" and not is_comment:
            cause = "a .j2 file takes {{ }}, so the $ of this ${{ }} stays in front of the value"
            fix = "remove the $; if it is meant, write {{ '$' }}{{ … }}"
            yield warning("dollar-in-j2", Location(file, line), cause, fix)


def expressions_in_plain_file(text: str, file: str) -> Iterator[Problem]:
    if "{{" in text and (found := _READS_OUR_NAMES.search(text)):
        at = Location(file, text.count("\n", 0, found.end()) + 1)
        cause = "a plain values file is not evaluated, so Helm would get this expression as text"
        fix = f"rename the file to {file}.j2 and write {{{{ }}}}, or move the key under values:"
        yield warning("not-evaluated", at, cause, fix)
