"""The plan as a pull-request comment.

Text from users appears only in code spans and blocks, where HTML, links and mentions are inert.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from appset_bridge._core.problems import Problem, arranged, counted, printable
from appset_bridge._report.lines import (
    Block,
    caveats,
    change_blocks,
    headline,
    problem_blocks,
    safety_blocks,
)
from appset_bridge._report.model import Plan
from appset_bridge._report.reasons import failure_blocks
from appset_bridge._report.rollout.diagram import flowchart
from appset_bridge._report.rollout.order import order_blocks
from appset_bridge._report.table.layout import Table, table_of
from appset_bridge._report.text import PENDING, STOPS
from appset_bridge._report.truncation import LONGEST_LINE, fitted, size_of

LIMIT = 65_536  # of a GitHub comment
_SPARE = 1_500  # for a workflow's marker, and for the note on what is left out
_FRAME = 2 * (LONGEST_LINE + 2) + 200  # a section's title and the longest fences
_MOST_FOR_NOTES = 10_000  # in each section beside the changes


class _Room:
    """Hands out a comment's size to its sections, which ask in the order of their importance."""

    def __init__(self, top: Sequence[str]) -> None:
        self._left = LIMIT - _SPARE - size_of(top)
        self._missing: list[str] = []

    def take(self, lines: list[str]) -> list[str]:
        """The lines if they fit, and else none."""
        if size_of(lines) > self._left:
            return []
        self._left -= size_of(lines)
        return lines

    def section(
        self,
        title: str,
        blocks: Sequence[Block],
        language: str = "text",
        most: int = _MOST_FOR_NOTES,
    ) -> list[str]:
        lines, left_out = fitted(blocks, min(most, self._left - _FRAME))
        self._missing.append(left_out)
        return (
            self.take([*(["", title] if title else []), *fenced(lines, language)]) if lines else []
        )

    def fold(
        self,
        title: str,
        blocks: Sequence[Block],
        language: str = "text",
        most: int = _MOST_FOR_NOTES,
    ) -> list[str]:
        lines = self.section("", blocks, language, most)
        frame = ["", f"<details><summary>{title}</summary>", "", "</details>"]
        return [*frame[:2], *lines, *frame[2:]] if lines and self.take(frame) else lines

    def table(self, table: Table) -> list[str]:
        if not table.rows:
            return []
        names = (_cell([n]) if i in table.counts else n for i, n in enumerate(table.header))
        rule = ("--:" if i in table.counts else "---" for i in range(len(table.header)))
        lines, shown = self.take(["", _line(names), _line(rule)]), 0
        for row in table.rows if lines else ():
            cells = (cell[0] if i in table.counts else _cell(cell) for i, cell in enumerate(row))
            if not (own := self.take([_line(cells)])):
                break
            lines, shown = lines + own, shown + 1
        if shown < len(table.rows):
            self._missing.append(f"{counted(len(table.rows) - shown, 'row')} of the table")
        return lines

    def note(self) -> list[str]:
        phrase = ", ".join(filter(None, self._missing))
        advice = "`appset-bridge plan --full` prints everything."
        return ["", f"**Left out to fit:** {phrase}. {advice}"] if phrase else []


def as_markdown(plan: Plan, *, full: bool = False, errors: Sequence[Problem] = ()) -> str:
    """The comment. ``errors`` fail the command although the plan was made."""
    top = [f"### Plan for stack {code(plan.stack)}, against {code(plan.against)}", ""]
    top.append(f"**{headline(plan)}**")
    pending = plan.pending
    second = ["", f"#### {PENDING}", "", f"**{headline(pending)}**"] if pending else []
    room, blocks = _Room([*top, *second]), change_blocks(plan, full=full)
    removed = [each for each in blocks if each.head[0] in "-!" and not each.members[0].application]
    rest = [each for each in blocks if each.head[0] not in "-!" or each.members[0].application]

    stops = room.section(f"**{STOPS}**", problem_blocks(plan.stops, full=full))
    stops += room.section("**The plan fails.**", problem_blocks(errors))
    incomplete = room.section("This plan does not cover everything:", caveats(plan))
    removals = room.section("", removed, "diff", LIMIT // 4)
    table = room.table(table_of(plan))
    second += room.table(table_of(pending)) if pending else []
    failing = room.section("On the hub now:", failure_blocks(plan.failing))
    warned = problem_blocks(plan.warnings, full=full)
    warnings = room.fold(f"Warnings: {len(warned):,}", warned)
    order = room.fold(
        "How <code>pulumi up</code> goes about it", order_blocks(plan.order, full=full)
    )
    if order and (chart := flowchart(plan.order)) and size_of(chart) <= _MOST_FOR_NOTES:
        order[-2:-2] = room.take(fenced(chart, "mermaid"))
    changes = room.fold("The changes in full", [*safety_blocks(plan), *rest], "diff", LIMIT)
    if pending:
        second += room.section("This part does not cover everything:", caveats(pending))
        second += room.fold(
            "What is pending, in full", change_blocks(pending, full=full), "diff", LIMIT
        )
    seen = [*table, *removals, *stops, *incomplete, *failing]
    return "\n".join([*top, *seen, *changes, *order, *warnings, *second, *room.note()]) + "\n"


def errors_as_markdown(stack: str | None, problems: Iterable[Problem]) -> str:
    """The comment for input so wrong that there is no plan."""
    top = [f"### Plan for stack {code(stack)}" if stack else "### Plan"]
    every = sorted(arranged(problems), key=lambda each: each.severity != "error")
    room = _Room(top)
    errors = room.section(
        "**There is no plan, because of this:**", problem_blocks(every), most=LIMIT
    )
    return "\n".join([*top, *errors, *room.note()]) + "\n"


def _line(cells: Iterable[str]) -> str:
    return f"|{'|'.join(cells)}|"


def _cell(lines: Sequence[str]) -> str:
    return "<br>".join(code(line).replace("|", "\\|") for line in lines)


def fenced(lines: Sequence[str], language: str) -> list[str]:
    runs = re.findall("`+", "\n".join(lines))
    fence = "`" * max(3, max(map(len, runs), default=0) + 1)
    return ["", fence + language, *lines, fence]


def code(text: str) -> str:
    text = printable(text)[:300] or " "
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"
