"""Warnings for a selector that is valid, but may not mean what its author thinks."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from posixpath import commonprefix

from appset_bridge._core.names import CLUSTER_NAME_LABEL, name_in_labels
from appset_bridge._core.problems import Location, Problem, listed, suggestion, warning
from appset_bridge._selectors.selector import (
    ALWAYS,
    LabelRule,
    Labels,
    Selector,
    all_of,
    rewritten,
)

_SEPARATORS = re.compile(r"[-_.]")


def surprises(
    selector: Selector, clusters: Mapping[str, Labels], at: Location, *, has_others: bool = False
) -> Iterator[Problem]:
    """Warn about the parts of a selector that look unintended on these clusters.

    ``clusters`` holds each known cluster's labels, by its name. With ``has_others`` the selector
    may be meant for another stack's clusters, so a rule that matches nothing here is reported only
    if it looks misspelt.
    """
    if selector.root == ALWAYS:
        cause = "the selector is empty, so it matches every cluster"
        yield warning("empty-selector", at, cause, "add a rule, or remove it if you mean them all")
        return
    if not clusters:
        return
    answers = {name: selector.matches(labels) for name, labels in clusters.items()}
    if all(answer is False for answer in answers.values()):
        if not has_others or any(_is_misspelt(rule, clusters) for rule in _rules(selector)):
            cause = "the selector matches none of this fleet's clusters"
            yield warning("matches-nothing", at, cause, _near_miss(selector, clusters))
        return
    selected = {name: clusters[name] for name, answer in answers.items() if answer}
    for rule in _rules(selector):
        if rule.key == CLUSTER_NAME_LABEL:
            if not has_others or _is_misspelt(rule, clusters):
                yield from _unknown_names(rule, clusters, at)
        elif rule.negated and rule.written_not_in and _sorts_clusters(rule, clusters):
            yield from _unlabelled(selector, rule, selected, at)


def likely_meant(typed: str, choices: Iterable[str]) -> str | None:
    """The choice for which ``typed`` is a likely typo.

    Names that differ as lab-1 and lab-2 do, or as us and eu do, are taken to be distinct.
    """
    wanted = _SEPARATORS.sub("", typed.lower())
    for choice in choices:
        found = _SEPARATORS.sub("", choice.lower())
        start = len(commonprefix([wanted, found]))
        end = len(commonprefix([wanted[start:][::-1], found[start:][::-1]]))
        one, other = (text[start : len(text) - end] for text in (wanted, found))
        is_swapped = len(one) == 2 and one == other[::-1]
        is_one_off = len(one + other) == 1 or (len(one) == len(other) == 1 and end > 1)
        if not (one + other) or ((is_swapped or is_one_off) and (one + other).isalpha()):
            return choice
    return None


def _rules(selector: Selector) -> list[LabelRule]:
    return [test for test in selector.tests if isinstance(test, LabelRule) and not test.templated]


def _is_misspelt(rule: LabelRule, clusters: Mapping[str, Labels]) -> bool:
    values = {each[rule.key] for each in clusters.values() if rule.key in each}
    if not values:
        return bool(likely_meant(rule.key, {key for each in clusters.values() for key in each}))
    texts = [value for value in values if isinstance(value, str)]
    return any(likely_meant(each, texts) for each in rule.label_values - values)


def _sorts_clusters(rule: LabelRule, clusters: Mapping[str, Labels]) -> bool:
    """Whether the rule's label classifies clusters, rather than being an opt-out.

    An opt-out is a label that only the excluded clusters have, so the others rightly lack it.
    """
    labelled = [each for each in clusters.values() if rule.key in each]
    return any(map(rule.matches, labelled)) if labelled else _is_misspelt(rule, clusters)


def _near_miss(selector: Selector, clusters: Mapping[str, Labels]) -> str:
    for rule in _rules(selector):
        if rule.negated or any(rule.matches(each) is not False for each in clusters.values()):
            continue
        values = {each[rule.key] for each in clusters.values() if rule.key in each}
        if not values:
            keys = {key for each in clusters.values() for key in each}
            choices = f" {suggestion(rule.key, keys, 'Their labels')}" if keys else ""
            return f'no cluster has the label "{rule.key}".{choices}'
        texts = [value for value in values if isinstance(value, str)]
        return suggestion(min(rule.label_values), texts, f'The values of "{rule.key}"')
    return "check that its rules can hold together, or label the clusters that it is meant for"


def _unknown_names(
    rule: LabelRule, clusters: Mapping[str, Labels], at: Location
) -> Iterator[Problem]:
    known = set(map(name_in_labels, clusters))
    for name in sorted(rule.values or ()):
        if name_in_labels(name) not in known:
            cause = f'this fleet has no cluster "{name}"'
            yield warning("matches-nothing", at, cause, suggestion(name, clusters, "Its clusters"))


def _unlabelled(
    selector: Selector, rule: LabelRule, selected: Mapping[str, Labels], at: Location
) -> Iterator[Problem]:
    """The clusters that are selected only because NotIn accepts a missing label."""
    strict = rewritten(
        selector, lambda test: all_of([test, LabelRule(rule.key)]) if test is rule else test
    )
    names = sorted(name for name, labels in selected.items() if strict.matches(labels) is False)
    if names:
        values = listed(sorted(rule.values or ()))
        cause = f'"{rule.key}" not in ({values}) also matches clusters that lack the label'
        fix = f'require "{rule.key}" to exist as well, or use notMatchLabels if you mean this'
        yield replace(warning("not-in-unlabelled", at, cause, fix), clusters=tuple(names))
