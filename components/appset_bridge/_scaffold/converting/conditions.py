"""Conditions on a cluster's labels: the cases that they tell apart, and how a fleet writes them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence

from appset_bridge._core.marks import Value
from appset_bridge._core.names import CLUSTER_NAME_LABEL
from appset_bridge._scaffold.converting.symbols import CannotConvert
from appset_bridge._selectors.selector import LabelRule, Node, SelectorGroup, leaves

MAX_CASES = 20_000


def label_cases(conditions: Iterable[Node]) -> list[dict[str, str]]:
    """Labels for every way in which the conditions can come out.

    Each key takes each value that a rule names, a value that none names, and no value.
    """
    named: dict[str, dict[str | None, None]] = {}
    for rule in (leaf for condition in conditions for leaf in leaves(condition)):
        assert isinstance(rule, LabelRule)
        named.setdefault(rule.key, {}).update(dict.fromkeys(sorted(rule.label_values)))
    for key, values in named.items():
        others = (f"other{number or ''}" for number in itertools.count())
        values[next(other for other in others if other not in values)] = None
        if key != CLUSTER_NAME_LABEL:  # every cluster of a fleet has that one
            values[None] = None
    if math.prod(map(len, named.values())) > MAX_CASES:
        cause = f"its selectors and conditions tell more than {MAX_CASES:,} kinds of cluster apart"
        raise CannotConvert(cause, "write the add-on by hand, with overrides or ${{ }}")
    return [
        {key: value for key, value in zip(named, choice, strict=True) if value is not None}
        for choice in itertools.product(*named.values())
    ]


def distinct_cases(
    cases: Iterable[Mapping[str, str]], conditions: Sequence[Node]
) -> dict[frozenset[Node], Mapping[str, str]]:
    """The first case for each set of conditions that hold together."""
    found: dict[frozenset[Node], Mapping[str, str]] = {}
    for labels in cases:
        found.setdefault(frozenset(each for each in conditions if each.matches(labels)), labels)
    return found


def cluster_names(node: Node) -> list[str] | None:
    """The clusters that a condition lists by name, or None if it tests anything else."""
    rules = node.parts if isinstance(node, SelectorGroup) and node.any_of else (node,)
    names: list[str] = []
    for rule in rules:
        if not isinstance(rule, LabelRule) or rule.key != CLUSTER_NAME_LABEL or rule.negated:
            return None
        if rule.values is None:
            return None
        names += sorted(rule.values)
    return list(dict.fromkeys(names)) or None


def written_selector(node: Node) -> Value:
    """A kubectl string where one will do. An exclusion is written so that it gets no warning."""
    if isinstance(node, SelectorGroup) and node.any_of:
        if names := cluster_names(node):
            return written_selector(LabelRule(CLUSTER_NAME_LABEL, frozenset(names)))
        return {"anyOf": [written_selector(part) for part in node.parts]}
    parts = list(dict.fromkeys(node.parts if isinstance(node, SelectorGroup) else (node,)))
    words: list[str] = []
    excluded: dict[str, list[str]] = {}
    others: list[Value] = []
    for part in parts:
        if not isinstance(part, LabelRule):
            others.append(written_selector(part))
        elif part.values is None:
            words.append("!" * part.negated + part.key)
        elif part.negated:
            excluded.setdefault(part.key, []).extend(sorted(part.values))
        elif len(values := sorted(part.values)) == 1:
            words.append(f"{part.key}={values[0]}")
        else:
            words.append(f"{part.key} in ({','.join(values)})")
    every: list[Value] = [",".join(words)] * bool(words) + others
    if not excluded and len(every) == 1:
        return every[0]
    exclusions = {key: values if values[1:] else values[0] for key, values in excluded.items()}
    selector = {"allOf": every, "notMatchLabels": exclusions}
    return {key: value for key, value in selector.items() if value}
