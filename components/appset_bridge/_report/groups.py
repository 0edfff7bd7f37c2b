"""Group the changes that many objects share, so that each is printed once."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from appset_bridge._report.model import Action, Category, Field, PlannedChange

CLUSTER = "<cluster>"
_MOST_VARIANTS = 8


@dataclass(slots=True)
class ChangeGroup:
    """Objects that share a cause or changed fields. An object may be in several groups."""

    members: Sequence[PlannedChange]
    cause: str = ""
    fields: list[Field] = field(default_factory=list)


# What a change is made of: its own cause, as a field with no path, and its fields.
_Part = tuple[Hashable, Field]


def grouped(changes: Sequence[PlannedChange], *, full: bool = False) -> list[ChangeGroup]:
    """Group and sort changes: removals first, and Applications before other objects."""
    holders: dict[_Part, list[int]] = {}
    for index, change in enumerate(changes):
        kind = _kind(change)
        if change.cause or not change.fields or change.action is not Action.CHANGE:
            whole = Field((), change.action, cause=change.cause)
            holders.setdefault((kind, whole), []).append(index)
        for each in change.fields:
            holders.setdefault((kind, each), []).append(index)

    groups: dict[tuple[int, ...], ChangeGroup] = {}
    merged = _merged(holders, changes)
    for part, indexes in merged if full else _by_example(merged, changes):
        members = tuple(sorted(indexes))
        if members not in groups:
            groups[members] = ChangeGroup([changes[index] for index in members])
        if part.path:
            groups[members].fields.append(part)
        else:
            groups[members].cause = part.cause
    for group in groups.values():
        group.fields.sort(key=lambda each: [(isinstance(s, str), s) for s in each.path])
    return sorted(groups.values(), key=_order)


def _kind(change: PlannedChange) -> Hashable:
    subject = general_text(change.name, change.cluster) if change.application else None
    return change.category, change.kind, subject, change.action, change.workloads, change.allowed


def _merged(
    holders: dict[_Part, list[int]], changes: Sequence[PlannedChange]
) -> Iterable[tuple[Field, list[int]]]:
    """Merge the changes that are the same except for their cluster's name."""
    alike: dict[_Part, list[tuple[Field, list[int]]]] = {}
    for (kind, part), indexes in holders.items():
        cluster = changes[indexes[0]].cluster
        if all(changes[index].cluster == cluster for index in indexes):
            alike.setdefault((kind, without_cluster(part, cluster)), []).append((part, indexes))
        else:
            yield part, indexes
    for (_, general), found in alike.items():
        yield found[0] if len(found) == 1 else (general, [n for _, each in found for n in each])


def _by_example(
    parts: Iterable[tuple[Field, list[int]]], changes: Sequence[PlannedChange]
) -> Iterable[tuple[Field, list[int]]]:
    """Let one cluster stand for all, where one cause gives a field many different values."""
    variants: dict[Hashable, list[tuple[Field, list[int]]]] = {}
    for part, indexes in parts:
        first = changes[indexes[0]]
        cause = general_text(part.cause, first.cluster)
        key = (_kind(first), first.addon, part.path, part.action, cause)
        variants.setdefault(key, []).append((part, indexes))
    for found in variants.values():
        part, cluster = found[0][0], changes[found[0][1][0]].cluster
        if len(found) > _MOST_VARIANTS and part.path and cluster:
            note = f"as on {cluster}, and --full lists the others"
            cause = "; ".join(filter(None, (general_text(part.cause, cluster), note)))
            yield part._replace(cause=cause), [n for _, each in found for n in each]
        else:
            yield from found


def without_cluster(part: Field, cluster: str | None) -> Field:
    return part._replace(
        path=tuple(general_text(s, cluster) if isinstance(s, str) else s for s in part.path),
        before=part.before and general_text(part.before, cluster),
        after=part.after and general_text(part.after, cluster),
        cause=general_text(part.cause, cluster),
    )


def general_text(text: str, cluster: str | None) -> str:
    return _word(cluster).sub(CLUSTER, text) if cluster and cluster in text else text


@lru_cache(maxsize=16_384)
def _word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])")


def _order(group: ChangeGroup) -> tuple[object, ...]:
    first = group.members[0]
    is_removal = first.action in (Action.DELETE, Action.REPLACE)
    return (
        first.category is Category.RENDERED,
        not is_removal,
        list(Category).index(first.category),
        list(Action).index(first.action),
        first.application or "",
        first.name,
        first.kind,
        not group.cause,
        -len(group.members),
    )
