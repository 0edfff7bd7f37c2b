"""Cut a Go template into tokens."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from appset_bridge._engine.run import Rejected

_SPACE = " \t\r\n"
_ENDS_WORD = r"(?=[ \t\r\n.,|:()]|\}\}|\Z)"
_OPENING = re.compile(r"\{\{(-[ \t\r\n])?")
_CLOSING = re.compile(r"[ \t\r\n]-\}\}[ \t\r\n]*|\}\}")
_TOKEN = re.compile(
    rf"""(?P<close>[ \t\r\n]+-\}}\}}[ \t\r\n]*|\}}\}})
    |(?P<space>[ \t\r\n]+)
    |(?P<number>(?:[-+0-9]|\.[0-9])(?:(?<=[eEpP])[-+]|[\w.])*)
    |(?P<field>\.\w++){_ENDS_WORD}
    |(?P<dot>\.){_ENDS_WORD}
    |(?P<variable>\$\w*+){_ENDS_WORD}
    |(?P<word>\w++){_ENDS_WORD}
    |(?P<string>"(?:[^"\\\n]|\\.)*+"|`[^`]*`)
    |(?P<character>'(?:[^'\\\n]|\\.)*+')
    |(?P<sign>:=|[=|(),])""",
    re.VERBOSE,
)


class Token(NamedTuple):
    kind: str  # a group of _TOKEN, a sign itself, "text", "open" or "end"
    text: str
    position: int


def syntax_error(source: str, position: int, cause: str) -> Rejected:
    line = source.count("\n", 0, position) + 1
    where = f" on its line {line}" if "\n" in source.rstrip() else ""
    return Rejected(
        f"the Go template does not parse{where}: {cause}",
        'repair the template; to keep {{ as text, write {{ "{{" }}',
    )


def tokens(source: str) -> Iterator[Token]:
    position = 0
    while opening := _OPENING.search(source, position):
        text = source[position : opening.start()]
        if text := text.rstrip(_SPACE) if opening[1] else text:
            yield Token("text", text, position)
        position = opening.end()
        if source.startswith("/*", position):
            position = _after_comment(source, position)
            continue
        yield Token("open", "{{", position)
        kind = None
        while kind != "close":
            found = _TOKEN.match(source, position)
            if found is None:
                raise syntax_error(source, position, _fault(source[position:]))
            kind = found[0] if found.lastgroup == "sign" else str(found.lastgroup)
            yield Token(kind, found[0], position)
            position = found.end()
    if position < len(source):
        yield Token("text", source[position:], position)
    yield Token("end", "", len(source))


def _after_comment(source: str, start: int) -> int:
    end = source.find("*/", start + 2)
    closing = _CLOSING.match(source, end + 2) if end >= 0 else None
    if closing is None:
        raise syntax_error(source, start, "a comment must end with */}} or */ -}}")
    return closing.end()


def _fault(rest: str) -> str:
    if not rest:
        return "a {{ is not closed"
    if rest[0] in "\"'`":
        return "a quote is not closed"
    stray = re.sub(r"^[.$]?\w*", "", rest)[:1]
    hint = '; for a key that holds one, write index . "some-key"' if stray in "-/" else ""
    return f"the character {stray!r} is not allowed here{hint}"
