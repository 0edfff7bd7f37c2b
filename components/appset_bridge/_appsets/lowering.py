"""Turn selectors into what stock Argo CD accepts.

A selector becomes branches that no row matches twice. In a single branch, rules on labels go to the
cluster generator and rules on parameters to its post-selector.

Several branches could each be a generator. But the controller reads the clusters anew for each
generator, and deletes the Application of one that is relabelled from a later branch to an earlier
one in between. So wherever a nesting level is left, the clusters are read once and then filtered.
"""

from collections.abc import Iterable
from dataclasses import replace

from appset_bridge._appsets.context import GeneratorPosition, SetContext, Variant, refuse
from appset_bridge._appsets.go_filter import escaped, go_filter, has_one_path
from appset_bridge._appsets.legacy_filter import legacy_filter
from appset_bridge._appsets.stock import stock_generator, stock_selector
from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.names import CLUSTER_NAME_LABEL, SECRET_TYPE_LABEL, name_in_labels
from appset_bridge._selectors.branches import Branch, branches
from appset_bridge._selectors.selector import (
    ALWAYS,
    NEVER,
    LabelRule,
    Node,
    NumberRule,
    Selector,
    TemplatedList,
    Test,
    rewritten,
)

LABEL_PARAMETERS = "metadata.labels."
NAME_KEYS = frozenset({CLUSTER_NAME_LABEL, LABEL_PARAMETERS + CLUSTER_NAME_LABEL})

_NO_CLUSTER = (LabelRule(SECRET_TYPE_LABEL, None, negated=True),)
_NO_ROW = (LabelRule("name"), LabelRule("name", None, negated=True))


def cluster_variants(
    selector: Selector, body: Manifest, place: GeneratorPosition, context: SetContext
) -> list[Variant]:
    """Cluster generators that together yield each matching cluster once."""
    split = _branches(_by_name(selector, [CLUSTER_NAME_LABEL], CLUSTER_NAME_LABEL, context))
    variants = [_cluster_variant(branch, body) for branch in split or [_NO_CLUSTER]]
    if body.get("flatList") is True and (len(variants) > 1 or variants[0].tests):
        cause = (
            "flatList needs one plain selector: it cannot hold alternatives (anyOf, or not around "
            "several rules), a rule on the cluster's name or a templated valuesString"
        )
        fix = "give the clusters one label and select that, or filter .clusters in the template"
        refuse("selector-flat-list", selector.at, cause, fix)
    if not (place.can_nest or place.rendered_whole) and any(
        isinstance(test, LabelRule) and test.templated for each in variants for test in each.tests
    ):
        cause = "a templated cluster name needs one more level of nesting, and none is left"
        refuse("nesting", selector.at, cause, "move it out of the inner matrix or merge")
    if len(split) < 2:
        return variants
    shared = set(split[0]).intersection(*split[1:])
    common = tuple(test for test in split[0] if test in shared)
    rest = tuple(tuple(_on_row(test) for test in each if test not in shared) for each in split)
    whole = replace(_cluster_variant(common, body), alternatives=rest)
    return [whole] if can_filter(whole, place) else variants


def row_branches(selector: Selector, context: SetContext) -> list[Branch]:
    """The branches of a post-selector.

    If it reads a cluster's name, rows must have that ``name``.
    """
    return _branches(_by_name(selector, NAME_KEYS, "name", context)) or [_NO_ROW]


def can_filter(variant: Variant, place: GeneratorPosition) -> bool:
    """Whether a filter can choose between its alternatives."""
    keys = [test.key for each in variant.alternatives for test in each]
    readable = all(has_one_path(key) if place.go_template else "{{" not in key for key in keys)
    return readable and not place.level_is_taken and _has_room(variant, place)


def finished(variant: Variant, place: GeneratorPosition) -> Manifest:
    """The generator, with its tests applied."""
    body = variant.body
    if not isinstance(body, dict):
        return {variant.kind: body}
    rules = [test for test in variant.tests if isinstance(test, LabelRule)]
    lists = tuple(test for test in variant.tests if isinstance(test, TemplatedList))
    alternatives = [lists + each for each in variant.alternatives if lists + each]
    if not alternatives and (place.rendered_whole or not any(rule.templated for rule in rules)):
        return stock_generator(variant.kind, body, rules)
    # Only a nested generator has its post-selector filled in, and only a matrix can filter.
    outer = {"template": body["template"]} if "template" in body and not place.depth else {}
    body = {key: value for key, value in body.items() if key != "template"}
    if place.second and place.go_template:
        rules = [_kept_rule(rule) for rule in rules]
    children = [stock_generator(variant.kind, body, rules), _filter(alternatives, variant, place)]
    return {"matrix": {"generators": children, **outer}}


def children_of(body: Value) -> list[Manifest]:
    children = body.get("generators") if isinstance(body, dict) else None
    return [each for each in children if isinstance(each, dict)] if type(children) is list else []


def _branches(selector: Selector) -> list[Branch]:
    for test in selector.tests:
        if isinstance(test, NumberRule):
            cause = f'Argo CD has no "{test.sign}" in selectors'
            refuse("selector-operator", test.at, cause, f"list the values: {test.key} in (2,3)")
    return branches(selector)


def _by_name(selector: Selector, keys: Iterable[str], to: str, context: SetContext) -> Selector:
    """Make each rule on one of these keys a rule on real names, which every cluster has."""

    def change(test: Test) -> Node:
        if test.key not in keys:
            return test
        if not isinstance(test, LabelRule):
            return replace(test, key=to)
        if test.values is None:
            return NEVER if test.negated else ALWAYS
        forms = set(map(name_in_labels, test.values))
        known = (name for name, its in context.labels.items() if its[CLUSTER_NAME_LABEL] in forms)
        return replace(test, key=to, values=test.values.union(known))

    return rewritten(selector, change)


def _cluster_variant(branch: Branch, body: Manifest) -> Variant:
    rules = [
        test for test in branch if isinstance(test, LabelRule) and test.key != CLUSTER_NAME_LABEL
    ]
    # An empty selector would add in-cluster, which has no Secret.
    selector = stock_selector(rules) if rules else {"matchLabels": {SECRET_TYPE_LABEL: "cluster"}}
    placed = set(rules)
    others = tuple(_on_row(test) for test in branch if test not in placed)
    return Variant("clusters", {**body, "selector": selector}, others)


def _on_row(test: Test) -> Test:
    key = "name" if test.key == CLUSTER_NAME_LABEL else LABEL_PARAMETERS + test.key
    return replace(test, key=key)


def _kept_rule(rule: LabelRule) -> LabelRule:
    if rule.templated or rule.values is None:
        return rule
    return replace(rule, values=frozenset(map(escaped, rule.values)))


def _has_room(variant: Variant, place: GeneratorPosition) -> bool:
    children = children_of(variant.body)
    levels = bool(children) + any("matrix" in child or "merge" in child for child in children)
    return place.depth + levels < 2


def _filter(alternatives: list[Branch], variant: Variant, place: GeneratorPosition) -> Manifest:
    if not alternatives:
        return {"list": {"elements": [], "elementsYaml": "[{}]"}}
    for test in (t for each in alternatives for t in each if isinstance(t, TemplatedList)):
        if not place.go_template:
            cause = "a templated valuesString needs Go templates, and this set uses legacy tags"
            fix = "set goTemplate: true, or give the first child a row for each value"
            refuse("selector-template", test.at, cause, fix)
        if not _has_room(variant, place):
            cause = "a templated valuesString needs one more level of nesting, and none is left"
            fix = "put it on a plain second child of the outermost matrix, or use ${{ }}"
            refuse("nesting", test.at, cause, fix)
    if place.go_template:
        return go_filter(alternatives, two_passes=place.second)
    return legacy_filter(alternatives)
