"""Lay the table out as cells, and as aligned text."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from appset_bridge._core.problems import counted, listed, printable
from appset_bridge._report.lines import Block
from appset_bridge._report.model import Plan
from appset_bridge._report.table.columns import NO_VALUE, column_order
from appset_bridge._report.table.rows import Row, rows_of
from appset_bridge._report.table.wording import shortened

_MOST_NAMED = 3  # clusters for one reason, and reasons in one row
_MOST_WITH_EMPTY = 6  # with more columns than these, the empty ones are left out
_WIDEST = 72  # of a line in a cell, unless it is one word

Cell = Sequence[str]  # its lines


@dataclass(frozen=True, slots=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    counts: range  # the columns that count clusters


def table_of(plan: Plan) -> Table:
    rows, columns = rows_of(plan), plan.columns
    default = NO_VALUE if columns else "clusters"

    def tally(clusters: Iterable[str]) -> Counter[str]:
        return Counter(columns.get(name, default) for name in clusters)

    tallies = [(tally(row.reached), tally(row.not_reached.keys() - row.reached)) for row in rows]
    used, every = {name for pair in tallies for side in pair for name in side}, {*columns.values()}
    names = sorted(
        used | every if used and len(every) <= _MOST_WITH_EMPTY else used, key=column_order
    )
    notes = any(row.not_reached for row in rows)
    cells = [
        [
            [row.subject],
            row.change,
            *([_count(row, reached[name], kept[name])] for name in names),
            *([_not_reached(row.not_reached)] if notes else []),
        ]
        for row, (reached, kept) in zip(rows, tallies, strict=True)
    ]
    header = ["add-on", "change", *names, *(["not reached"] if notes else [])]
    return Table(header, cells, range(2, 2 + len(names)))


def _count(row: Row, reached: int, kept: int) -> str:
    if kept:
        return f"{reached:,}/{reached + kept:,}"
    return f"{reached:,}" if reached else "-" * bool(row.reached or row.not_reached)


def _not_reached(reasons: Mapping[str, str]) -> list[str]:
    groups: dict[str, list[str]] = {}
    for cluster, reason in sorted(reasons.items()):
        groups.setdefault(reason, []).append(cluster)
    lines = [f"{listed(names, _MOST_NAMED)} ({shortened(why)})" for why, names in groups.items()]
    if more := sum(map(len, list(groups.values())[_MOST_NAMED:])):
        lines[_MOST_NAMED:] = [f"and {counted(more, 'more cluster')}"]
    return lines


def _wrapped(cell: Cell) -> list[str]:
    wrapper = textwrap.TextWrapper(
        _WIDEST, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return [part for line in cell for part in wrapper.wrap(printable(line))] or [""]


def table_blocks(plan: Plan) -> list[Block]:
    """The header and then each row. There is none if the table has no rows."""
    table = table_of(plan)
    rows = [
        [*zip_longest(*map(_wrapped, row), fillvalue="")]
        for row in ([[name] for name in table.header], *table.rows)
    ]
    columns = zip(*(line for row in rows for line in row), strict=True)
    widths = [max(map(len, texts)) for texts in columns]
    aligned = (["  ".join(map(str.ljust, line, widths)).rstrip() for line in row] for row in rows)
    return [Block(head, body) for head, *body in aligned] if table.rows else []
