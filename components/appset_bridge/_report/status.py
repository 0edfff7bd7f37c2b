"""A stack's status as a table and a list of reasons, for a terminal or as Markdown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from appset_bridge._applications.readiness import State
from appset_bridge._core.problems import listed
from appset_bridge._report.markdown import LIMIT, code, fenced
from appset_bridge._report.reasons import SEE_JSON, WORST_FIRST, reason_blocks
from appset_bridge._report.truncation import fitted, size_of
from appset_bridge._status.applications import Row

Key = TypeVar("Key", bound=Hashable)
Table = list[list[str]]  # the first row is the header

_NAMED = 4
_MARKDOWN_WIDTH = 160


def totals(rows: Iterable[Row]) -> str:
    counts = Counter(row.state for row in rows)
    parts = [f"{counts[state]:,} {state}" for state in WORST_FIRST if counts[state]]
    return f"Applications: {', '.join(parts) or 'none'}."


def table(rows: Sequence[Row], width: int) -> Table:
    """A grid of add-ons by clusters if that fits, or else a line for each version and state."""
    clusters = sorted({row.cluster for row in rows})
    if sum(len(name) + 2 for name in clusters) <= width:
        grid = [["ADDON", *clusters]]
        for addon, members in _grouped(rows, lambda row: row.addon).items():
            cells = _grouped(members, lambda row: row.cluster)
            grid.append([addon, *(_cell(cells.get(name, ())) for name in clusters)])
        if sum(max(map(len, column)) + 2 for column in zip(*grid, strict=True)) <= width:
            return grid
    groups = _grouped(rows, lambda row: (row.addon, row.state, row.running, row.wanted))
    return [
        ["ADDON", "RUNNING", "WANTED", "STATE", "CLUSTERS"],
        *(
            [addon, running or "-", wanted or "-", state, _clusters(members, len(clusters))]
            for (addon, state, running, wanted), members in sorted(
                groups.items(), key=lambda group: (group[0][0], _rank(group[1][0]))
            )
        ),
    ]


def _cell(members: Sequence[Row]) -> str:
    if not members:
        return "-"
    worst = min(members, key=_rank)
    if worst.state is State.READY:
        return ", ".join(sorted({row.running or "ready" for row in members}))
    versions = dict.fromkeys((worst.running or "none", worst.wanted or "none"))
    alike = sum(row.state is worst.state for row in members)
    share = f" ({alike} of {len(members)})" if len(members) > 1 else ""
    return f"{' -> '.join(versions)} {worst.state.upper()}{share}"


def _clusters(members: Iterable[Row], total: int) -> str:
    names = sorted({row.cluster for row in members})
    return f"all {total:,}" if len(names) == total > _NAMED else listed(names, _NAMED)


def as_markdown(rows: Sequence[Row], stack: str) -> str:
    """The status as a GitHub comment, cut to fit. Text from users appears only as code."""
    lines = [f"### Status of stack {code(stack)}", "", f"**{totals(rows)}**"]
    told, untold = fitted(reason_blocks(rows), LIMIT // 2)
    end = fenced(told, "text") if told else []
    room, is_cut = LIMIT - 1000 - size_of([*lines, *end]), bool(untold)
    header, *body = table(rows, _MARKDOWN_WIDTH)
    for line in ("", _line(header), "|---" * len(header) + "|", *map(_line, body)) if body else ():
        if (room := room - size_of([line])) < 0:
            is_cut = True
            break
        lines.append(line)
    note = ["", f"**Some of this is left out to fit:** {SEE_JSON}."] if is_cut else []
    return "\n".join([*lines, *end, *note]) + "\n"


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(code(cell).replace("|", "\\|") for cell in cells) + " |"


def _rank(row: Row) -> int:
    return WORST_FIRST.index(row.state)


def _grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    groups: dict[Key, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups
