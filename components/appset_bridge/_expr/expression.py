"""Find each `${{ }}` in a text, and compile it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from appset_bridge._expr.failures import Failure
from appset_bridge._expr.paths import Path
from appset_bridge._expr.runtime import Code

OPEN = "${{"

_OPENING = re.compile(r"\$?\$\{\{")
_TOKEN = re.compile(r"""[{}]|"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?""", re.DOTALL)
_DOTTED = re.compile(
    r"(?!(?:[Tt]rue|[Ff]alse|[Nn]one|not)\b)[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*", re.ASCII
)


@dataclass(frozen=True, slots=True)
class Expression:
    code: Code
    reads: tuple[Path, ...]


def split(text: str) -> list[str | Expression | Failure]:
    """The literal parts of a text and its expressions, or why one cannot be compiled."""
    parts: list[str | Expression | Failure] = []
    done = 0
    while opening := _OPENING.search(text, done):
        parts.append(text[done : opening.start()])
        done = opening.end()
        if opening[0] != OPEN:
            parts.append(OPEN)
        elif (end := _closing(text, done)) is not None:
            parts.append(_compile(text[done:end].strip()))
            done = end + 2
        else:
            fix = "close it with }}, or write $${{ for a literal ${{"
            return [
                *parts,
                Failure("expression-syntax", "a ${{, or a quote inside it, is never closed", fix),
            ]
    return [part for part in (*parts, text[done:]) if part != ""]


def _closing(text: str, start: int) -> int | None:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token[0] == "{":
            depth += 1
        elif token[0] == "}" and depth:
            depth -= 1
        elif text.startswith("}}", token.start()):
            return token.start()
    return None


@lru_cache(maxsize=4096)
def _compile(source: str) -> Expression | Failure:
    if _DOTTED.fullmatch(source):
        root, *steps = source.split(".")
        path = Path(root, tuple(steps))
        return Expression(path.compile(), (path,))
    # Most expressions are dotted paths, and Jinja2 is slow to import.
    from appset_bridge._expr.compiler import compile_expression

    try:
        return Expression(*compile_expression(source))
    except Failure as failure:
        return failure
