"""Reduce a plan to rows: one for each add-on and cause, with the clusters that it reaches."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from appset_bridge._core.problems import counted, listed
from appset_bridge._fleet.explain import Path
from appset_bridge._report.folding import Fold, folded
from appset_bridge._report.groups import general_text
from appset_bridge._report.lines import allowance, fate, safety_line
from appset_bridge._report.model import Action, Category, Edit, Field, Plan, PlannedChange
from appset_bridge._report.table.wording import VERSIONS, field_line, field_name, shortened

_MOST_CAUSES = 3  # of one field. More than these differ only by cluster, and share a row
_MOST_ROWS = 10  # for the fields of one add-on
_MOST_LINES = 8  # of one row
# A row's rank. A removal's is lower by _REMOVAL.
_SAFETY, _APPLICATION, _OTHER, _REMOVAL = range(4)

_Found = list[tuple[Field, PlannedChange]]


@dataclass(slots=True)
class Row:
    subject: str
    change: Sequence[str]  # lines
    rank: int
    reached: set[str] = field(default_factory=set)  # clusters
    not_reached: dict[str, str] = field(default_factory=dict)  # why, by cluster


def rows_of(plan: Plan) -> list[Row]:
    """The rows, with removals first and changes to the safety rules next."""
    subjects: dict[tuple[str, bool], list[PlannedChange]] = {}
    addons = {c.name: c.addon for c in plan.changes if c.category is Category.APPLICATION}
    for change in (*_shown(plan, set(addons.values())), *plan.held):
        is_own = change.category is Category.APPLICATION
        subject = addons.get(change.application or "") or _subject(change)
        subjects.setdefault((subject, is_own), []).append(change)
    rows = [
        Row(subject, [shortened(f"safety: {safety_line(each)}")], _SAFETY)
        for subject, fields in plan.safety.items()
        for each in fields[:_MOST_ROWS]
    ]
    rows += (
        Row(subject, [f"safety: {counted(more, 'more change')}"], _SAFETY)
        for subject, fields in plan.safety.items()
        if (more := len(fields[_MOST_ROWS:]))
    )
    for (subject, is_own), changes in subjects.items():
        rank = _APPLICATION if is_own or changes[0].application else _OTHER
        rows += _whole_rows(subject, rank, [c for c in changes if not _by_field(c)])
        rows += _field_rows(plan, subject, rank, filter(_by_field, changes))
    return sorted(_distinct(rows), key=lambda row: (row.rank, row.subject))


def _distinct(rows: Iterable[Row]) -> Iterable[Row]:
    """Join the rows that would read the same, as when two causes make one change."""
    found: dict[Hashable, Row] = {}
    for row in rows:
        first = found.setdefault((row.subject, row.rank, *row.change), row)
        first.reached |= row.reached
        first.not_reached |= row.not_reached
    return found.values()


def _shown(plan: Plan, addons: set[str | None]) -> Iterator[PlannedChange]:
    """The changes, without the sets that only come or go with their Applications."""
    for change in plan.changes:
        if not (change.implied and addons) and not (
            change.category is Category.SET
            and change.action is not Action.CHANGE
            and (change.addon or change.name) in addons
        ):
            yield change


def _subject(change: PlannedChange) -> str:
    if change.category is Category.CLUSTER:
        return "cluster Secrets"
    if change.category is Category.DESTINATION_SECRET:
        return f"Secret {change.name.removeprefix(f'{change.cluster}/')}"
    return change.addon or f"{change.kind} {change.name}"


def _by_field(change: PlannedChange) -> bool:
    return change.action is Action.CHANGE and bool(change.fields) and not change.application


def _row(subject: str, lines: Sequence[str], rank: int, changes: Iterable[PlannedChange]) -> Row:
    row = Row(subject, lines, rank)
    for change in changes:
        if change.held_by is not None:
            row.not_reached[change.cluster or change.name] = change.held_by
        elif change.cluster or change.category is Category.APPLICATION:
            row.reached.add(change.cluster or change.name)
    return row


def _whole_rows(subject: str, rank: int, changes: Iterable[PlannedChange]) -> Iterator[Row]:
    """Rows for what is deleted, replaced or created, and for the objects in charts."""
    groups: dict[Hashable, list[PlannedChange]] = {}
    for each in changes:
        key = (each.category, each.action, each.workloads, each.allowed)
        groups.setdefault(key, []).append(each)
    for group in groups.values():
        first = group[0]
        if first.application:
            names = dict.fromkeys(f"{c.kind} {general_text(c.name, c.cluster)}" for c in group)
            line = f"objects to {first.action}: {listed(names, 2)}"
            is_removal = first.allowed is not None
        elif is_removal := first.action in (Action.DELETE, Action.REPLACE):
            line = fate(first, many=len(group) > 1)
        else:
            causes = {general_text(each.cause, each.cluster) for each in group}
            line = "created" if first.action is Action.CREATE else "changed"
            if first.action is Action.CHANGE and len(causes) == 1:
                line = first.cause if len(group) == 1 else causes.pop()
        line = "; ".join(filter(None, (shortened(line or "changed"), allowance(first))))
        yield _row(subject, [line], rank - _REMOVAL * is_removal, group)


def _field_rows(
    plan: Plan, subject: str, rank: int, changes: Iterable[PlannedChange]
) -> Iterator[Row]:
    by_path: dict[Path, dict[str, _Found]] = {}
    for change in changes:
        for each in change.fields:
            cause = general_text(each.cause, change.cluster)
            by_path.setdefault(each.path, {}).setdefault(cause, []).append((each, change))
    groups: dict[Hashable, list[_Found]] = {}
    for _, causes in sorted(by_path.items(), key=lambda item: item[0] not in VERSIONS):
        if len(causes) > _MOST_CAUSES:
            causes = {"": [pair for found in causes.values() for pair in found]}
        for cause, found in causes.items():
            groups.setdefault((cause, _members(found)), []).append(found)
    for group in _few(list(groups.values())):
        pairs = [pair for found in group for pair in found]
        row = _row(subject, _lines(group), rank, (change for _, change in pairs))
        if plan.overridden:
            for edit in dict.fromkeys(Edit(subject, f.path, f.cause) for f, _ in pairs):
                row.not_reached = {**plan.overridden.get(edit, {}), **row.not_reached}
        yield row


def _members(found: _Found) -> frozenset[str]:
    return frozenset(change.name for _, change in found)


def _few(groups: list[list[_Found]]) -> list[list[_Found]]:
    """Join the rows of the same Applications, and then the smallest, until there are few."""
    if len(groups) <= _MOST_ROWS:
        return groups
    joined: dict[Hashable, list[_Found]] = {}
    for group in groups:
        joined.setdefault(_members(group[0]), []).extend(group)
    largest = sorted(joined.values(), key=lambda group: -len(group[0]))
    rest = [found for group in largest[_MOST_ROWS:] for found in group]
    return [*largest[:_MOST_ROWS], *([rest] if rest else [])]


def _lines(group: Sequence[_Found]) -> list[str]:
    by_path: dict[Path, _Found] = {}
    for found in group:
        by_path.setdefault(found[0][0].path, []).extend(found)
    return [
        f"{field_name(part.path)}…: {counted(len(part.fields), 'field')}"
        if isinstance(part, Fold)
        else field_line([(each, change.cluster) for each, change in by_path[part.path]])
        for part in folded([found[0][0] for found in by_path.values()], _MOST_LINES)
    ]
