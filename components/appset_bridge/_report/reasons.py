"""List why Applications are not ready, and state a reason that many share only once."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from appset_bridge._applications.readiness import State
from appset_bridge._core.problems import counted, listed, printable
from appset_bridge._report.lines import Block
from appset_bridge._status.applications import Row

WORST_FIRST = [
    *(State.FAILED, State.UNREACHABLE, State.MISSING),
    *(State.PROGRESSING, State.HELD, State.READY),
]
SEE_JSON = "`-o json` prints everything"
_NAMED = 4
_MOST_IN_STATUS = 30
_MOST_IN_PLAN = 5


class _Shared(NamedTuple):
    state: State
    applications: list[str]
    reason: str


def reason_blocks(rows: Iterable[Row]) -> list[Block]:
    shared = _shared(rows)
    blocks = [
        Block(printable(f"{state}: {listed(names, _NAMED)}"), [printable(f"    {reason}")])
        for state, names, reason in shared[:_MOST_IN_STATUS]
    ]
    if more := _count(shared[_MOST_IN_STATUS:]):
        blocks.append(Block(f"… and the reasons of {more}: {SEE_JSON}"))
    return blocks


def failure_blocks(rows: Iterable[Row]) -> list[Block]:
    """A short list of failing Applications, for the top of a plan."""
    shared = _shared(rows)
    blocks = [
        Block(printable(f"Failing: {listed(names, _NAMED)}: {reason}"))
        for _, names, reason in shared[:_MOST_IN_PLAN]
    ]
    if more := _count(shared[_MOST_IN_PLAN:]):
        blocks.append(Block(f"Failing: {more}, which `appset-bridge status` shows."))
    return blocks


def _count(shared: Iterable[_Shared]) -> str:
    number = sum(len(each.applications) for each in shared)
    return counted(number, "more Application") if number else ""


def _shared(rows: Iterable[Row]) -> list[_Shared]:
    """Group rows by reason, with the worst state first and then the largest group."""
    groups: dict[tuple[State, str], list[Row]] = {}
    for row in rows:
        if row.reason:
            groups.setdefault((row.state, _general(row)), []).append(row)
    shared = [
        _Shared(
            state,
            [row.application for row in members],
            members[0].reason if len({row.reason for row in members}) == 1 else general,
        )
        for (state, general), members in groups.items()
    ]
    return sorted(shared, key=lambda each: (WORST_FIRST.index(each.state), -len(each.applications)))


def _general(row: Row) -> str:
    """A reason without the names of its own Application and cluster."""
    if row.cluster not in row.reason and row.application not in row.reason:
        return row.reason
    placeholders = {row.cluster: "<cluster>", row.application: "<application>"}
    return re.sub(r"[\w.-]+", lambda word: placeholders.get(word[0], word[0]), row.reason)
