"""The items of a cluster's `forEach`, and its `where`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from appset_bridge._core.marks import Value, as_unknown
from appset_bridge._core.problems import Problem, Problems, listed, suggestion, warning
from appset_bridge._core.validation import NotKnown
from appset_bridge._expr.template import Template, compile_tree
from appset_bridge._expr.usage import sources_in
from appset_bridge._fleet.evaluation import wrong_type
from appset_bridge._fleet.inputs import Fragment, Scope

MAX_CLUSTERS = 10_000


def items_of(fragment: Fragment, scope: Scope, problems: Problems) -> list[Value]:
    """Each item as ${{ each }}, or one None without `forEach`. Raises ``NotKnown``."""
    if "forEach" not in fragment.data:
        return [None]
    source = fragment.child("forEach")
    # Lazy, so that the resources of a state stay unread.
    template = compile_tree(source.data, source.at, lazy=True)
    problems.extend(template.problems)
    items = template.evaluate(scope, problems.errors)
    if (unknown := as_unknown(items)) is not None:
        raise NotKnown(unknown, source.at)
    if not isinstance(items, Mapping | list):
        problems.add(wrong_type(items, source.at, "a map or a list"))
    elif len(items) > MAX_CLUSTERS:
        cause = f"this gives {len(items):,} clusters, and the limit is {MAX_CLUSTERS:,}"
        problems.add(Problem("too-large", source.at, cause, "split them over stacks"))
    else:
        if not items:
            fix = "check the source, if it should give some"
            problems.add(warning("empty", source.at, "this gives no clusters", fix))
        pairs = items.items() if isinstance(items, Mapping) else enumerate(items)
        return [{"key": key, "value": value} for key, value in pairs]
    return []


def is_wanted(where: Template, fragment: Fragment, scope: Scope, errors: list[Problem]) -> bool:
    """Evaluate `where`. Nothing counts as in use for an item that it drops. Raises ``NotKnown``."""
    sources = sources_in(scope)
    untracked = {**scope, "sources": dict(sources)} if sources else scope
    if where.evaluate(untracked, []) is False:
        return False
    if sources and "each" in scope:
        sources.note(scope["each"], ["value"], whole=False)
    verdict, at = where.evaluate(scope, errors), fragment.at.child("where")
    if (unknown := as_unknown(verdict)) is not None:
        raise NotKnown(unknown, at)
    if verdict is not True:
        errors.append(wrong_type(verdict, at, "true or false"))
    return verdict is True


class LackingOutputs(NamedTuple):
    """The outputs that a cluster's entry reads and its member does not have."""

    names: tuple[str, ...]
    source: str
    member: str
    present: Sequence[str]

    @classmethod
    def of(
        cls, templates: Sequence[Template], scope: Scope, errors: Sequence[Problem]
    ) -> LackingOutputs | None:
        sources, each = sources_in(scope), scope.get("each")
        if not (sources and each and (found := sources.member_key(each["value"]))):
            return None
        outputs = each["value"].get("outputs")
        failing = [error for error in errors if error.code == "unknown-key"]
        names = (
            {
                str(path[3]): None
                for template in templates
                for path in template.references(scope)
                if path[:3] == ("each", "value", "outputs") and path[3:] and path[3] not in outputs
                if any(f'"{path[3]}"' in error.cause for error in failing)
            }
            if isinstance(outputs, dict)
            else {}
        )
        return cls(tuple(names), *found, list(outputs)) if names else None


def half_applied(found: Sequence[LackingOutputs], fragment: Fragment) -> Iterator[Problem]:
    """One error for all the members that lack the same outputs."""
    groups: dict[tuple[str, ...], list[LackingOutputs]] = {}
    for each in found:
        groups.setdefault(each.names, []).append(each)
    for names, members in groups.items():
        states = listed(f'"{each.source}/{each.member}"' for each in members)
        subject = f"state {states} has" if len(members) == 1 else f"states {states} have"
        fix = f"if it is half applied, leave it out: give the source requires: [{', '.join(names)}]"
        if present := members[0].present:
            fix += f"\nOr: {suggestion(names[0], present, 'Its outputs')}"
        cause = f"{subject} no output {listed(names)}"
        yield Problem("unknown-output", fragment.at.child("forEach"), cause, fix)
