"""The plan as a pull-request comment.

Text from users appears only in code spans and blocks, where HTML, links and mentions are inert.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from appset_bridge._core.problems import printable
from appset_bridge._report.lines import caveats, change_blocks, headline, problem_blocks
from appset_bridge._report.model import Plan
from appset_bridge._report.reasons import failure_blocks
from appset_bridge._report.rollout.diagram import flowchart
from appset_bridge._report.rollout.order import order_blocks
from appset_bridge._report.text import STOPS
from appset_bridge._report.truncation import LONGEST_LINE, fitted, size_of

LIMIT = 65_536  # of a GitHub comment
_SPARE = 1_000  # for a workflow's marker, and for the note on what is left out
_FRAME = 2 * (LONGEST_LINE + 2) + 100  # a section's title and the longest fences
_MOST_FOR_NOTES = 10_000  # in each section beside the changes


def as_markdown(plan: Plan, *, full: bool = False) -> str:
    top = [f"### Plan for stack {code(plan.stack)}, against {code(plan.against)}", ""]
    top.append(f"**{headline(plan)}**")
    chart = flowchart(plan.order)
    diagram = fenced(chart, "mermaid") if chart and size_of(chart) <= _MOST_FOR_NOTES else []
    room = LIMIT - _SPARE - size_of([*top, *diagram])
    missing = []

    sections = {}
    for title, blocks in (
        (f"**{STOPS}**", problem_blocks(plan.stops)),
        ("This plan does not cover everything:", caveats(plan)),
        ("On the hub now:", failure_blocks(plan.failing)),
        ("How `pulumi up` goes about it:", order_blocks(plan.order, full=full)),
        ("Warnings:", problem_blocks(plan.warnings)),
    ):
        lines, left_out = fitted(blocks, _MOST_FOR_NOTES)
        sections[title] = ["", title, *fenced(lines, "text")] if lines else []
        room -= size_of(sections[title])
        missing.append(left_out)
    lines, left_out = fitted(change_blocks(plan, full=full), room - _FRAME)
    stops, incomplete, failing, order, warnings = sections.values()
    changes = fenced(lines, "diff") if lines else []
    whole = [*top, *failing, *incomplete, *changes, *order, *diagram, *stops, *warnings]
    if phrase := ", ".join(filter(None, (left_out, *missing))):
        advice = "`appset-bridge plan --full` prints everything."
        whole += ["", f"**Left out to fit:** {phrase}. {advice}"]
    return "\n".join(whole) + "\n"


def fenced(lines: Sequence[str], language: str) -> list[str]:
    runs = re.findall("`+", "\n".join(lines))
    fence = "`" * max(3, max(map(len, runs), default=0) + 1)
    return ["", fence + language, *lines, fence]


def code(text: str) -> str:
    return "`" + (printable(text)[:200].replace("`", "'") or " ") + "`"
