"""Collapse the large parts of a change, such as a dashboard, so that small ones stay visible."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

from appset_bridge._core.problems import Step
from appset_bridge._report.model import Field

MOST_FIELDS = 60  # a change with no more than these is shown whole
_LONG_LIST = 20  # fields


@dataclass(frozen=True, slots=True)
class Fold:
    """The fields below one path, which are counted and not listed."""

    path: tuple[Step, ...]
    fields: Sequence[Field]


def folded(fields: Sequence[Field], most: int = MOST_FIELDS) -> list[Field | Fold]:
    """Expand the tree of paths, smallest parts first, while the result has ``most`` items."""
    if len(fields) <= most:
        return list(fields)
    position = {id(field): index for index, field in enumerate(fields)}
    shown: dict[int, Field | Fold] = {}
    waiting = [(len(fields), 0, _common(fields))]
    while waiting:
        size, start, fold = heapq.heappop(waiting)
        parts = _parts(fold)
        room = most - len(shown) - len(waiting)
        if size == 1:
            shown[start] = fold.fields[0]
        elif (size == len(fields) and len(parts) > 1) or (
            len(parts) <= room and _is_worth_opening(fold, parts)
        ):
            opened = parts if len(parts) <= room else parts[: room - 1]
            for part in opened:
                heapq.heappush(waiting, (len(part.fields), position[id(part.fields[0])], part))
            if rest := [field for part in parts[len(opened) :] for field in part.fields]:
                shown[position[id(rest[0])]] = Fold(fold.path, rest)
        else:
            shown[start] = fold
    return [shown[index] for index in sorted(shown)]


def _is_worth_opening(fold: Fold, parts: Sequence[Fold]) -> bool:
    """Whether to list a fold's parts.

    A long list, such as a dashboard's panels, is only counted.
    """
    step = fold.fields[-1].path[len(fold.path) :][:1]
    is_list = any(isinstance(each, int) for each in step)
    return len(parts) > 1 and not (is_list and len(fold.fields) > _LONG_LIST)


def _parts(fold: Fold) -> list[Fold]:
    depth = len(fold.path)
    groups: dict[tuple[Step, ...], list[Field]] = {}
    for field in fold.fields:
        groups.setdefault(field.path[depth : depth + 1], []).append(field)
    return [_common(group) for group in groups.values()]


def _common(fields: Sequence[Field]) -> Fold:
    path = fields[0].path
    for field in fields:
        while field.path[: len(path)] != path:
            path = path[:-1]
    return Fold(path, fields)
