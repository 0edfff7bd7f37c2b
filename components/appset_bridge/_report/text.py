"""The plan for a terminal, and its summary for Pulumi's log."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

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
from appset_bridge._report.rollout.order import order_blocks
from appset_bridge._report.table.layout import table_blocks
from appset_bridge._report.truncation import fitted

STOPS = "The guard would stop `pulumi up`."
PENDING = "Pending already, without this change"
_SUMMARY_SIZE = 20_000
_BOLD, _RED, _GREEN, _YELLOW = "1", "1;31", "32", "33"
_COLOURS = {"-": _RED, "!": _RED, "~": _YELLOW, "+": _GREEN}


def as_text(plan: Plan, *, colour: bool = False, full: bool = False) -> str:
    def painted(line: str, code: str) -> str:
        return f"\x1b[{code}m{line}\x1b[0m" if colour else line

    def lines(blocks: Sequence[Block], code: str = "") -> Iterator[str]:
        for block in blocks:
            yield painted(block.head, code or _COLOURS[block.head[0]])
            yield from block.body

    def table(part: Plan) -> list[str]:
        own = [line for block in table_blocks(part) for line in (block.head, *block.body)]
        return [*(painted(line, _BOLD) for line in own[:1]), *own[1:]]

    sections = [
        [
            painted(headline(plan), _BOLD),
            *lines(failure_blocks(plan.failing), _RED),
            *lines(caveats(plan), _YELLOW),
        ],
        table(plan),
        [*lines(change_blocks(plan, full=full))],
        [*lines(safety_blocks(plan))],
    ]
    if pending := plan.pending:
        sections += [
            [painted(f"{PENDING}. {headline(pending)}", _BOLD), *lines(caveats(pending), _YELLOW)],
            table(pending),
            [*lines(change_blocks(pending, full=full))],
        ]
    sections += [
        [*lines(order_blocks(plan.order, full=full), _BOLD)],
        [*lines(problem_blocks(plan.warnings, full=full), _YELLOW)],
        [
            *lines(problem_blocks(plan.stops, full=full), _RED),
            *([painted(STOPS, _RED)] if plan.stops else []),
        ],
    ]
    return "\n\n".join("\n".join(section) for section in sections if section) + "\n"


def as_summary(plan: Plan) -> str:
    """The plan for Pulumi's log, without errors and warnings, which Pulumi shows separately."""
    rows, dropped = fitted([*caveats(plan), *table_blocks(plan)], _SUMMARY_SIZE)
    lines, missing = fitted(change_blocks(plan), _SUMMARY_SIZE)
    order, cut = fitted(order_blocks(plan.order), _SUMMARY_SIZE // 4)
    lines += order
    if missing := ", ".join(filter(None, (dropped, missing, cut))):
        lines.append(f"Left out: {missing}. `appset-bridge plan --live --full` prints everything.")
    return "\n".join([headline(plan), *rows, *lines])
