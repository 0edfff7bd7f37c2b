"""Say in one short line how a field changes, even where its values differ by cluster."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from posixpath import commonprefix

from appset_bridge._core.problems import dotted
from appset_bridge._fleet.explain import Path
from appset_bridge._report.addon_causes import NO_EFFECT, in_values
from appset_bridge._report.groups import without_cluster
from appset_bridge._report.lines import sensitive_text, sides_of
from appset_bridge._report.model import Field

VERSIONS = (("spec", "source", "targetRevision"), ("spec", "sources", 0, "targetRevision"))
_TOKEN = re.compile(r"<cluster>|\w+|.", re.DOTALL)
_LONGEST = 44  # characters of a name or a value
_LEAD = 12  # of those, before the first difference


def field_name(path: Path) -> str:
    name = dotted(in_values(path) or path[path[:1] in (("spec",), ("metadata",)) :] or path)
    return name if len(name) <= _LONGEST else f"…{name[-_LONGEST:]}"


def field_line(found: Collection[tuple[Field, str | None]]) -> str:
    """Describe one path, given its field on each cluster."""
    fields = dict.fromkeys(field for field, _ in found)
    first = next(iter(fields))
    name = "" if first.path in VERSIONS else f"{field_name(first.path)}: "
    if all(NO_EFFECT in each.cause for each in fields):
        name = f"{NO_EFFECT}: {name}"
    if hidden := next((each for each in fields if each.sensitive), None):
        return name + sensitive_text(hidden)
    pairs = [*dict.fromkeys(map(_bare, fields))]
    if len(pairs) > 1:
        general = dict.fromkeys(_bare(without_cluster(*each)) for each in found)
        pairs = min(pairs, [*general], key=len)
    if len(pairs) <= 3 and len(line := ", ".join(_arrow(*pair) for pair in pairs)) <= _LONGEST:
        return name + line
    before, after = (_pattern([*dict.fromkeys(side)]) for side in zip(*pairs, strict=True))
    if before == after or after == "…":
        return f"{name}{_arrow(*pairs[0])}, and others by cluster"
    shared, gap, _ = commonprefix([before, after]).partition("…")
    start = len(shared) if gap and len(shared) > _LEAD // 2 else 0
    return name + _arrow(before[start:], after[start:])


def _bare(field: Field) -> tuple[str, str]:
    """Both sides, without the quotes of texts unless they tell a text from another type."""
    before, after = sides_of(field)
    given = [side for side in (field.before, field.after) if side]
    if all(side[0] == '"' and side[1:-1].strip() == side[1:-1] != "" for side in given):
        return before[1:-1] if field.before else before, after[1:-1] if field.after else after
    return before, after


def _pattern(texts: Sequence[str]) -> str:
    """A few short texts as a list, and others as what they all start and end with."""
    if len(texts) == 1 or (len(texts) <= 3 and sum(map(len, texts)) <= _LONGEST // 2):
        return " or ".join(sorted(texts))
    words = [_TOKEN.findall(text) for text in texts]
    start = commonprefix(words)
    end = commonprefix([each[len(start) :][::-1] for each in words])
    return f"{''.join(start)}…{''.join(reversed(end))}"


def _arrow(before: str, after: str) -> str:
    start = 0
    if max(len(before), len(after)) > _LONGEST:
        start = max(0, len(commonprefix([before, after])) - _LEAD)
    return f"{_cut(before, start)} -> {_cut(after, start)}"


def _cut(text: str, start: int) -> str:
    end = start + _LONGEST
    return f"{'…' * (start > 0)}{text[start:end]}{'…' * (end < len(text))}"


def shortened(text: str) -> str:
    return text if len(text) <= 2 * _LONGEST else f"{text[: 2 * _LONGEST]}…"
