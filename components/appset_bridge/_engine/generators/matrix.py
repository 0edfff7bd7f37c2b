"""The matrix generator."""

from __future__ import annotations

from appset_bridge._core.marks import Manifest
from appset_bridge._engine.generators.context import Context
from appset_bridge._engine.golang.fmt import show
from appset_bridge._engine.golang.mergo import merge_into
from appset_bridge._engine.run import Path, Rejected, Row, check_row_count


def rows(context: Context, settings: Manifest, path: Path) -> list[Row]:
    children = settings["generators"]
    if len(children) != 2:
        cause = f"a matrix takes exactly two generators, and this has {len(children)}"
        raise Rejected(cause, "for more, make one of the two a matrix itself")
    firsts = context.child(context, children[0], (*path, "generators", 0))({})
    if not firsts:
        return []  # the second child is never looked at, so it may even be wrong
    seconds_for = context.child(context, children[1], (*path, "generators", 1))
    combined = _deep if context.go else _flat
    found: list[Row] = []
    for first in firsts:
        context.run.spend(1)
        found += [combined(first, second) for second in seconds_for(first)]
        check_row_count(len(found))
    return found


def _deep(first: Row, second: Row) -> Row:
    """Deep-merge two rows, where the first wins. Its inner maps are shared, not copied."""
    row = dict(second)
    merge_into(row, first, overwrite=True)
    return row


def _flat(first: Row, second: Row) -> Row:
    for key in sorted(first.keys() & second.keys()):
        if show(first[key]) != show(second[key]):
            cause = f'both generators give the parameter "{key}", with different values'
            raise Rejected(cause, "rename one of them, or set goTemplate: true")
    return {k: v if type(v) is str else show(v) for k, v in (first | second).items()}
