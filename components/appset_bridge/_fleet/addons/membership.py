"""Say why an add-on selects a cluster, or does not."""

from __future__ import annotations

from dataclasses import dataclass

from appset_bridge._core.problems import Location, Problems
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.addons.layers import named_by
from appset_bridge._fleet.evaluation import evaluated, resolved
from appset_bridge._fleet.inputs import Fragment
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._fleet.spec.addon import Defaults
from appset_bridge._selectors.parse import parse_selector
from appset_bridge._selectors.selector import (
    LabelRule,
    Labels,
    Node,
    NumberRule,
    Selector,
    SelectorGroup,
    leaves,
)


@dataclass(frozen=True, slots=True)
class Exclusion:
    key: str  # select or exclude
    fragment: Fragment
    rule: str  # the part of the selector that the cluster fails, or the pattern that names it
    labels: tuple[str, ...] = ()  # those that the rule reads


class Membership:
    def __init__(self, addon: Addon) -> None:
        problems = Problems()  # the fleet is built, so there are none
        context = addon.context
        fragments = [context.defaults, addon.fragment] if context.defaults else [addon.fragment]
        self.select = next((e.child("select") for e in fragments[::-1] if "select" in e.data), None)
        self._selector = Selector()
        if self.select:
            data = evaluated(self.select, addon.scope, problems)
            self._selector = parse_selector(data, self.select.at)
        self._excluded = [
            (pattern, fragment.child("exclude"))
            for fragment in fragments
            if (spec := resolved(Defaults, fragment.only("exclude"), addon.scope, problems))
            for pattern in spec.exclude or ()
        ]

    @property
    def at(self) -> Location | None:
        return self.select.at if self.select else None

    def refusal(self, cluster: FleetCluster) -> Exclusion | None:
        """Why the add-on does not select the cluster. None if it does, or may."""
        for pattern, fragment in self._excluded:
            if named_by(cluster.name, [pattern]):
                return Exclusion("exclude", fragment, pattern)
        if not self.select or self._selector.matches(cluster.labels) is not False:
            return None
        failed = _failed(self._selector.root, cluster.labels)
        keys = (test.key for test in leaves(failed) if isinstance(test, LabelRule | NumberRule))
        return Exclusion("select", self.select, _spoken(failed), tuple(dict.fromkeys(keys)))


def _failed(node: Node, labels: Labels) -> Node:
    if not isinstance(node, SelectorGroup) or node.any_of:
        return node
    return _failed(next(part for part in node.parts if part.matches(labels) is False), labels)


def _spoken(node: Node) -> str:
    """A selector as text, in kubectl's syntax where that can express it."""
    if isinstance(node, SelectorGroup):
        parts = (
            f"({_spoken(p)})" if isinstance(p, SelectorGroup) else _spoken(p) for p in node.parts
        )
        return (" or " if node.any_of else ",").join(parts) or "an empty anyOf"
    if isinstance(node, NumberRule):
        return f"{'not ' * node.negated}{node.key}{node.sign}{node.bound}"
    if not isinstance(node, LabelRule):
        return "an unknown rule"
    if node.values is None:
        return "!" * node.negated + node.key
    values = ",".join(sorted(node.values))
    if len(node.values) == 1:
        return f"{node.key}{'!' * node.negated}={values}"
    return f"{node.key} {'not' * node.negated}in ({values})"
