"""The plan for a terminal, and its summary for Pulumi's log."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from appset_bridge._report.lines import Block, caveats, change_blocks, headline, problem_blocks
from appset_bridge._report.model import Plan
from appset_bridge._report.reasons import failure_blocks
from appset_bridge._report.rollout.order import order_blocks
from appset_bridge._report.truncation import fitted

STOPS = "The guard would stop `pulumi up`."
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

    sections = [
        [
            painted(headline(plan), _BOLD),
            *lines(failure_blocks(plan.failing), _RED),
            *lines(caveats(plan), _YELLOW),
        ],
        [*lines(change_blocks(plan, full=full))],
        [*lines(order_blocks(plan.order, full=full), _BOLD)],
        [*lines(problem_blocks(plan.warnings), _YELLOW)],
        [*lines(problem_blocks(plan.stops), _RED), *([painted(STOPS, _RED)] if plan.stops else [])],
    ]
    return "\n\n".join("\n".join(section) for section in sections if section) + "\n"


def as_summary(plan: Plan) -> str:
    """The plan for Pulumi's log, without errors and warnings, which Pulumi shows separately."""
    lines, missing = fitted([*caveats(plan), *change_blocks(plan)], _SUMMARY_SIZE)
    order, cut = fitted(order_blocks(plan.order), _SUMMARY_SIZE // 4)
    lines += order
    if missing := ", ".join(filter(None, (missing, cut))):
        lines.append(f"Left out: {missing}. `appset-bridge plan --live --full` prints everything.")
    return "\n".join([headline(plan), *lines])
