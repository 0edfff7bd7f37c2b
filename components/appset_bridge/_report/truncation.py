"""Shorten a report's blocks to fit a size limit, and say what was left out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from appset_bridge._core.problems import counted
from appset_bridge._report.lines import Block
from appset_bridge._report.model import Action

LONGEST_LINE = 1_000
_BODY_LINES = (100_000, 200, 40, 10, 3)


def size_of(lines: Sequence[str]) -> int:
    """The size of the lines in bytes, which is never less than their count of characters."""
    return sum(len(line.encode()) + 1 for line in lines)


def fitted(blocks: Sequence[Block], size: int) -> tuple[list[str], str]:
    """The lines that fit in ``size``, and a phrase for what was left out, if anything.

    Long bodies are cut before any block is dropped, and the last blocks go first.
    """
    for most in _BODY_LINES:
        lines, room, kept = list[str](), size, 0
        for block in blocks:
            own = list(_shortened(block, most))
            if (room := room - size_of(own)) < 0:
                break
            lines += own
            kept += 1
        if kept == len(blocks):
            break
    cut = sum(
        max(0, len(block.body) - most)
        + sum(len(line) > LONGEST_LINE for line in (block.head, *block.body[:most]))
        for block in blocks[:kept]
    )
    parts = [*_dropped(blocks[kept:]), *([f"all or part of {counted(cut, 'line')}"] if cut else [])]
    return lines, ", ".join(parts)


def _shortened(block: Block, most: int) -> Iterator[str]:
    for line in (block.head, *block.body[:most]):
        yield line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]}…"
    if len(block.body) > most:
        yield f"    … and {counted(len(block.body) - most, 'more line')}"


def _dropped(blocks: Sequence[Block]) -> Iterator[str]:
    for action in Action:
        changes = {id(c) for block in blocks for c in block.members if c.action is action}
        if changes:
            yield f"{counted(len(changes), 'object')} to {action}"
    if notes := sum(not block.members for block in blocks):
        yield counted(notes, "message")
