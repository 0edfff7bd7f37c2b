"""The plan as lines of plain text, which the terminal, Markdown and Pulumi's log all show."""

from __future__ import annotations

import difflib
import json
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from appset_bridge._core.marks import UNKNOWN_TEXT
from appset_bridge._core.problems import Problem, counted, dotted, listed, printable, summarized
from appset_bridge._plan.comparison import Workloads
from appset_bridge._report.folding import Fold, folded
from appset_bridge._report.groups import ChangeGroup, grouped
from appset_bridge._report.model import Action, Category, Field, Plan, PlannedChange

SIGNS = {Action.DELETE: "-", Action.REPLACE: "!", Action.CHANGE: "~", Action.CREATE: "+"}
_TITLES = {
    Category.APPLICATION: "Applications",
    Category.CLUSTER: "Cluster Secrets",
    Category.SET: "ApplicationSets",
    Category.PROJECT: "Projects",
    Category.REPOSITORY: "Repositories",
    Category.DESTINATION_SECRET: "Destination Secrets",
    Category.OTHER: "Other objects",
    Category.RENDERED: "Objects in charts",
}
_FATES = {
    Workloads.DELETED: "with {its} workloads",
    Workloads.STAY: "while {its} workloads stay, unmanaged",
    Workloads.CLUSTER_GONE: "with {its} workloads, if Argo CD still reaches them",
    Workloads.ORPHANED: "and {its} old workloads are pruned or left behind",
    Workloads.PRUNED: "some of {its} objects",
}
_DONE = {Action.DELETE: "removed", Action.CHANGE: "changed", Action.CREATE: "added"}
_INDENT = "    "
_NAMES_IN_HEAD = 4
_LONGEST_VALUE = 160
_MOST_TEXT_LINES = 40  # of the difference between two texts
_SEE_ALL = "--full lists them"
_LEAD = 30  # characters of a long value that are kept before its first difference


@dataclass(frozen=True, slots=True)
class Block:
    head: str
    body: Sequence[str] = ()
    members: Sequence[PlannedChange] = ()


def headline(plan: Plan) -> str:
    """The plan's totals. It contains no text from the user, so it needs no escaping."""
    unchanged = f"{plan.unchanged:,} unchanged"
    if plan.order.holds:
        unchanged += f", {len(plan.order.holds):,} held"
    if not (plan.has_changes or plan.incomplete or plan.stops):
        scope = " in what was compared" if plan.not_compared else ""
        return f"No changes{scope}. Applications: {unchanged}."
    sentences = []
    for category, counts in plan.totals().items():
        parts = [f"{number:,} to {action}" for action, number in counts.items() if number]
        if category is Category.APPLICATION:
            parts.append(unchanged)
        if parts:
            sentences.append(f"{_TITLES[category]}: {', '.join(parts)}.")
    if number := sum(map(len, plan.safety.values())):
        sentences.append(f"Safety rules: {number:,} to change.")
    return " ".join(sentences)


def caveats(plan: Plan) -> list[Block]:
    lines = [f"Incomplete: {sentence}." for sentence in (*plan.broken_base, *plan.incomplete)]
    if plan.not_compared:
        lines.append(f"Not compared: {listed(plan.not_compared)}.")
    return [Block(printable(line)) for line in lines]


def problem_blocks(problems: Iterable[Problem], *, full: bool = False) -> list[Block]:
    problems = problems if full else summarized(problems)
    lines = ([printable(line) for line in str(each).split("\n")] for each in problems)
    return [Block(head, body) for head, *body in lines]


def change_blocks(plan: Plan, *, full: bool = False) -> list[Block]:
    """A block for each group of changes. Unless ``full``, large parts are only counted."""
    explained = any(change.category is Category.APPLICATION for change in plan.changes)
    shown = [change for change in plan.changes if not (change.implied and explained)]
    return [_block(group, full) for group in grouped(shown, full=full)]


def _block(group: ChangeGroup, full: bool) -> Block:
    first, many = group.members[0], len(group.members) > 1
    names = [change.application or change.name for change in group.members]
    is_removal = first.action in (Action.DELETE, Action.REPLACE)
    noun = "Application" if first.application else first.kind
    subject, body = f"{noun} {names[0]}", []
    if many and is_removal and len(names) > _NAMES_IN_HEAD and not first.application:
        subject = counted(len(names), noun)  # every name that goes is spelt out
        body = textwrap.wrap(", ".join(names), 96, break_on_hyphens=False, break_long_words=False)
    elif many:
        subject = f"{counted(len(names), noun)} ({listed(names, _NAMES_IN_HEAD)})"
    if first.application:
        subject = f"{first.kind} {first.name} in {subject}"

    causes = {field.cause for field in group.fields}
    shared = causes.pop() if len(causes) == 1 and not group.cause else ""
    remarks = [fate(first, many=many), group.cause or shared, allowance(first)]
    head = ": ".join(filter(None, (subject, "; ".join(filter(None, remarks)))))
    for part in group.fields if full else folded(group.fields):
        if isinstance(part, Fold):
            line, more, cause = _fold_line(part), list[str](), part.fields[0].cause
        else:
            (line, *more), cause = _field_lines(part), part.cause
        if not full and (extra := len(more) - _MOST_TEXT_LINES) > 0:
            more[_MOST_TEXT_LINES:] = [f"  … and {counted(extra, 'more line')} ({_SEE_ALL})"]
        body += [f"{line}  # {cause}" if cause and not shared else line, *more]
    lines = [printable(_INDENT + line) for line in body]
    return Block(printable(f"{SIGNS[first.action]} {head}"), lines, group.members)


def fate(change: PlannedChange, *, many: bool) -> str:
    if change.workloads is None:
        return "DELETED" if change.action is Action.DELETE and not change.application else ""
    verb = "DELETED" if change.action is Action.DELETE else "REPLACED"
    if change.workloads is Workloads.PRUNED:
        verb = "PRUNES"
    elif change.action is Action.REPLACE and change.workloads is not Workloads.ORPHANED:
        verb = "DELETED and made again"
    return f"{verb} {_FATES[change.workloads].format(its='their' if many else 'its')}"


def allowance(change: PlannedChange) -> str:
    if change.allowed is None:
        return ""
    return "allowed by allowDelete" if change.allowed else "NOT in allowDelete"


def _fold_line(fold: Fold) -> str:
    counts = Counter(field.action for field in fold.fields)
    parts = (
        f"{counted(counts[key], 'field')} {word}" for key, word in _DONE.items() if counts[key]
    )
    return f"{dotted(fold.path)}…: {', '.join(parts)} ({_SEE_ALL})"


def sensitive_text(field: Field) -> str:
    return f"(sensitive, {UNKNOWN_TEXT[1:-1] if field.unknown else _DONE[field.action]})"


def sides_of(field: Field) -> tuple[str, str]:
    absent = "(absent)"
    return field.before or absent, field.after or (UNKNOWN_TEXT if field.unknown else absent)


def safety_blocks(plan: Plan) -> list[Block]:
    return [
        Block(
            printable(f"~ Safety rules of {subject}"),
            [printable(f"{_INDENT}{safety_line(each)}  # {each.cause}") for each in fields],
        )
        for subject, fields in plan.safety.items()
    ]


def safety_line(field: Field) -> str:
    path = dotted(field.path)
    if field.sensitive:
        return f"{path}: {sensitive_text(field)}"
    if field.action is Action.CHANGE:
        return f"{path}: {field.before} -> {field.after}"
    return f"{path}: {_DONE[field.action]} {field.before or field.after}"


def _field_lines(field: Field) -> Iterator[str]:
    path = dotted(field.path)
    if field.sensitive:
        yield f"{path}: {sensitive_text(field)}"
        return
    texts = [json.loads(side) for side in (field.before, field.after) if side and side[0] == '"']
    if len(texts) == 2 and any("\n" in text.strip() for text in texts):
        yield f"{path}:"
        sides = (text.split("\n") for text in texts)
        for line in [*difflib.unified_diff(next(sides), next(sides), n=1, lineterm="")][3:]:
            yield "  …" if line.startswith("@@") else f"  {line[0]} {line[1:]}"
        return
    before, after = sides_of(field)
    pairs = enumerate(zip(before, after, strict=False))
    parting = next((n for n, (a, b) in pairs if a != b), min(len(before), len(after)))
    start = max(0, parting - _LEAD)
    yield f"{path}: {_cut(before, start)} -> {_cut(after, start)}"


def _cut(text: str, start: int) -> str:
    if len(text) <= _LONGEST_VALUE:
        return text
    end = start + _LONGEST_VALUE
    return f"{'…' * (start > 0)}{text[start:end]}{'…' * (end < len(text))}"
