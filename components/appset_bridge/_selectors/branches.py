"""Split a selector into plain Kubernetes selectors, of which no two match the same labels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeGuard

from appset_bridge._core.problems import BadInput, Problem
from appset_bridge._selectors.selector import (
    ALWAYS,
    NEVER,
    LabelRule,
    Node,
    Selector,
    SelectorGroup,
    Test,
    Undecided,
    group,
    leaves,
    opposite,
)

MAX_BRANCHES = 64
_MAX_SPLITS = 4 * MAX_BRANCHES  # a split may lead to no branch, so the search has a bound too

Branch: TypeAlias = tuple[Test, ...]  # all of which must hold


def branches(selector: Selector) -> list[Branch]:
    """The disjoint branches of a selector that has no unknown part. With none, nothing matches."""
    found: list[Branch] = []
    pending = [(selector.root, _Facts({}, {}))]
    splits = 0
    while pending:
        node, facts = pending.pop()
        node = facts.absorb(node)
        if node == ALWAYS:
            found.append(facts.branch())
        elif node != NEVER:
            test = next(leaves(node))
            assert not isinstance(test, Undecided)
            pending += [(node, facts.given(opposite(test))), (node, facts.given(test))]
            splits += 1
        if len(found) > MAX_BRANCHES or splits > _MAX_SPLITS:
            cause = f"the selector expands past the limit of {MAX_BRANCHES} plain selectors"
            fix = "use fewer anyOf and not, or give these clusters one label and select that"
            raise BadInput(Problem("selector-too-large", selector.at, cause, fix))
    return found


@dataclass(frozen=True, slots=True)
class _Range:
    """The values that one label may have, and whether it may be absent."""

    absent: bool = True
    all_but: bool = True
    values: frozenset[str] = frozenset()

    @staticmethod
    def of(rule: LabelRule) -> _Range:
        if rule.values is None:
            return _Range(rule.negated, not rule.negated)
        return _Range(rule.negated, rule.negated, rule.values)

    def __and__(self, other: _Range) -> _Range:
        if self.all_but:
            values = self.values | other.values if other.all_but else other.values - self.values
        else:
            values = self.values - other.values if other.all_but else self.values & other.values
        return _Range(self.absent and other.absent, self.all_but and other.all_but, values)

    def __bool__(self) -> bool:
        return self.absent or self.all_but or bool(self.values)

    def rules(self, key: str) -> Iterator[LabelRule]:
        if self.all_but and not self.absent:
            yield LabelRule(key)
        if self.values:
            yield LabelRule(key, self.values, self.all_but)
        elif not self.all_but:
            yield LabelRule(key, None, True)


def _is_literal(node: Node) -> TypeGuard[LabelRule]:
    return isinstance(node, LabelRule) and not node.templated


@dataclass(slots=True)
class _Facts:
    """What is known to hold on one branch. An opaque test decides only identical tests."""

    ranges: dict[str, _Range]
    opaque: dict[Test, None]

    def given(self, test: Test) -> _Facts:
        facts = _Facts(dict(self.ranges), dict(self.opaque))
        facts._learn(test)
        return facts

    def branch(self) -> Branch:
        rules = (rule for key in sorted(self.ranges) for rule in self.ranges[key].rules(key))
        return (*rules, *self.opaque)

    def absorb(self, node: Node) -> Node:
        """Record every test that the node requires, and return what is left to decide."""
        while True:
            node = self._reduced(node)
            parts = node.parts if isinstance(node, SelectorGroup) and not node.any_of else (node,)
            needed = [part for part in parts if not isinstance(part, SelectorGroup | Undecided)]
            if not needed:
                return node
            for test in needed:
                if self._reduced(test) == NEVER:
                    return NEVER
                self._learn(test)

    def _learn(self, test: Test) -> None:
        if _is_literal(test):
            self.ranges[test.key] = self.ranges.get(test.key, _Range()) & _Range.of(test)
        else:
            self.opaque[test] = None

    def _reduced(self, node: Node) -> Node:
        assert not isinstance(node, Undecided)
        if isinstance(node, SelectorGroup):
            parts = [self._reduced(part) for part in node.parts]
            return group(node.any_of, _joined(parts) if node.any_of else parts)
        if not _is_literal(node):
            return (
                ALWAYS if node in self.opaque else NEVER if opposite(node) in self.opaque else node
            )
        known = self.ranges.get(node.key)
        if known is None:
            return node
        narrowed = known & _Range.of(node)
        return ALWAYS if narrowed == known else node if narrowed else NEVER


def _joined(alternatives: list[Node]) -> list[Node]:
    """``k=a`` or ``k=b`` is ``k in (a,b)``, which needs no second branch."""
    joined: list[Node] = []
    lists: dict[str, tuple[int, LabelRule, set[str]]] = {}
    for node in alternatives:
        if _is_literal(node) and node.values and not node.negated:
            place, _, values = lists.setdefault(node.key, (len(joined), node, set()))
            values |= node.values
            if place < len(joined):
                continue
        joined.append(node)
    for place, rule, values in lists.values():
        joined[place] = replace(rule, values=frozenset(values))
    return joined
