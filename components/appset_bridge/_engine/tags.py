"""Legacy {{ }} tags, for sets without Go templates, and Argo CD's rule for normalizing names."""

from __future__ import annotations

import re
from collections.abc import Callable

from appset_bridge._engine.run import BYTES_PER_STEP, Rejected, Row, SetEvaluation

# What Go trims as white space. Python would also take the control characters 1C to 1F.
SPACE = (
    " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000"
    "\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
)
_NOT_IN_NAMES = re.compile(r"[^-a-z0-9.]")


def normalize(name: str) -> str:
    """Argo CD's ``normalize``, which also makes ``nameNormalized`` and its like."""
    lower = name.replace("\u0130", "i").lower()  # the one letter that Python lowers to two
    return _NOT_IN_NAMES.sub("-", lower)[:253].strip("-.")


def has_tags(text: str) -> bool:
    return any("}}" in line.partition("{{")[2] for line in text.split("\n"))


def compile_tags(source: str, run: SetEvaluation) -> Callable[[Row], str]:
    """Compile a text with legacy tags. A tag that names no text parameter stays as written."""
    texts, holes, position = [], [], 0
    while (start := source.find("{{", position)) >= 0:
        end = source.find("}}", start + 2)
        if end < 0:
            raise Rejected("a {{ is not closed", "close it with }}")
        texts += [source[position:start], source[start : end + 2]]
        if name := source[start + 2 : end].strip(SPACE):
            holes.append((len(texts) - 1, name))
        position = end + 2
    texts.append(source[position:])

    def render(row: Row) -> str:
        output = texts.copy()
        for place, name in holes:
            if type(value := row.get(name)) is str:
                output[place] = value
        return run.joined(output)

    def render_one(row: Row) -> str:
        value = row.get(only)
        text = before + value + after if type(value) is str else source
        if len(text) > BYTES_PER_STEP and text is not value:
            run.spend(len(text) // BYTES_PER_STEP)
        return text

    if len(texts) != 3 or not holes:
        return render
    (before, _, after), only = texts, holes[0][1]
    return render_one
