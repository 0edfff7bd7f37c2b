"""The selector type: a tree of rules, in which only a rule can be negated."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from appset_bridge._core.marks import Unknown
from appset_bridge._core.names import CLUSTER_NAME_LABEL, name_in_labels
from appset_bridge._core.problems import Location

Labels: TypeAlias = Mapping[str, str | Unknown]

NOWHERE = Location("selector")
_WHOLE_NUMBER = re.compile(r"[+-]?0*[0-9]{1,19}")


@dataclass(frozen=True, slots=True)
class LabelRule:
    """A rule on one label: In, or Exists if ``values`` is None. Negated, NotIn or DoesNotExist."""

    key: str
    values: frozenset[str] | None = None
    negated: bool = False
    templated: bool = False  # Argo CD fills in a {{ }} in the key or the values
    at: Location = field(default=NOWHERE, compare=False)
    written_not_in: bool = field(default=False, compare=False)
    exact: bool = False  # a cluster's real name does not stand for its label form
    label_values: frozenset[str] = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        values = self.values or frozenset()
        if self.key == CLUSTER_NAME_LABEL and not self.exact:
            values = frozenset(map(name_in_labels, values))
        object.__setattr__(self, "label_values", values)

    def matches(self, labels: Labels) -> bool | None:
        if self.templated:
            return None
        value = labels.get(self.key)
        if value is None:  # as in Kubernetes, NotIn matches when the key is absent
            return self.negated
        if self.values is None:
            return not self.negated
        if isinstance(value, Unknown):
            return None
        return (value in self.label_values or value in self.values) is not self.negated


@dataclass(frozen=True, slots=True)
class NumberRule:
    """kubectl's ``key>1`` and ``key<1``, which no LabelSelector can say."""

    key: str
    sign: str
    bound: int
    negated: bool = False
    at: Location = field(default=NOWHERE, compare=False)

    def matches(self, labels: Labels) -> bool | None:
        value = labels.get(self.key, "")
        if isinstance(value, Unknown):
            return None
        number = whole_number(value)
        if number is None:
            return self.negated
        holds = number > self.bound if self.sign == ">" else number < self.bound
        return holds is not self.negated


@dataclass(frozen=True, slots=True)
class TemplatedList:
    """A ``valuesString`` that Argo CD fills in from a matrix's first child."""

    key: str
    template: str
    negated: bool = False
    at: Location = field(default=NOWHERE, compare=False)

    def matches(self, labels: Labels) -> None:
        return None


@dataclass(frozen=True, slots=True)
class Undecided:
    """A part of a selector that is not known yet."""

    unknown: Unknown

    def matches(self, labels: Labels) -> None:
        return None


@dataclass(frozen=True, slots=True)
class SelectorGroup:
    """``anyOf`` or ``allOf``."""

    any_of: bool
    parts: tuple[Node, ...]

    def matches(self, labels: Labels) -> bool | None:
        decisive = self.any_of
        result: bool | None = not decisive
        for part in self.parts:
            answer = part.matches(labels)
            if answer is decisive:
                return decisive
            if answer is None:
                result = None
        return result


Test: TypeAlias = LabelRule | NumberRule | TemplatedList
Node: TypeAlias = Test | Undecided | SelectorGroup

ALWAYS = SelectorGroup(False, ())
NEVER = SelectorGroup(True, ())


@dataclass(frozen=True, slots=True)
class Selector:
    """A label selector. ``Selector()`` matches any labels."""

    root: Node = ALWAYS
    at: Location = field(default=NOWHERE, compare=False)

    def matches(self, labels: Labels) -> bool | None:
        """Whether the labels match. None if the answer depends on something unknown."""
        return self.root.matches(labels)

    @property
    def tests(self) -> list[Test]:
        return [leaf for leaf in leaves(self.root) if not isinstance(leaf, Undecided)]

    @property
    def keys(self) -> frozenset[str]:
        """The label keys that it reads."""
        return frozenset(test.key for test in self.tests)

    @property
    def unknown(self) -> Unknown | None:
        parts = (leaf.unknown for leaf in leaves(self.root) if isinstance(leaf, Undecided))
        return next(parts, None)


def group(any_of: bool, parts: Iterable[Node]) -> Node:
    """A group with nothing redundant: no group of its own kind inside, and no constant."""
    kept: list[Node] = []
    for part in parts:
        if not isinstance(part, SelectorGroup):
            kept.append(part)
        elif part.any_of is any_of:
            kept += part.parts
        elif part.parts:
            kept.append(part)
        else:
            return part
    return kept[0] if len(kept) == 1 else SelectorGroup(any_of, tuple(kept))


def all_of(parts: Iterable[Node]) -> Node:
    return group(False, parts)


def opposite(test: Test) -> Test:
    return replace(test, negated=not test.negated)


def negation(node: Node) -> Node:
    if isinstance(node, SelectorGroup):
        return SelectorGroup(not node.any_of, tuple(map(negation, node.parts)))
    return node if isinstance(node, Undecided) else opposite(node)


def leaves(node: Node) -> Iterator[Test | Undecided]:
    if isinstance(node, SelectorGroup):
        for part in node.parts:
            yield from leaves(part)
    else:
        yield node


def rewritten(selector: Selector, change: Callable[[Test], Node]) -> Selector:
    def visit(node: Node) -> Node:
        if isinstance(node, SelectorGroup):
            return group(node.any_of, map(visit, node.parts))
        return node if isinstance(node, Undecided) else change(node)

    return Selector(visit(selector.root), selector.at)


def whole_number(text: str) -> int | None:
    """The number that Go reads as an int64."""
    if len(text) <= 63 and _WHOLE_NUMBER.fullmatch(text) and -(2**63) <= int(text) < 2**63:
        return int(text)
    return None
