"""Turn selectors into what stock Argo CD accepts.

A selector becomes branches that no row matches twice, and each branch a generator of its own.
Rules on labels go to the cluster generator, and rules on parameters to its post-selector.
"""

from collections.abc import Iterable
from dataclasses import replace

from appset_bridge._appsets.context import Place, SetContext, Variant, refuse
from appset_bridge._appsets.go_text import escaped, row_filter
from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.names import CLUSTER_NAME_LABEL, SECRET_TYPE_LABEL, name_in_labels
from appset_bridge._selectors.branches import Branch, branches
from appset_bridge._selectors.selector import (
    ALWAYS,
    NEVER,
    Comparison,
    Node,
    Rule,
    Selector,
    TemplatedList,
    Test,
    rewritten,
)

LABEL_PARAMETERS = "metadata.labels."
NAME_KEYS = frozenset({CLUSTER_NAME_LABEL, LABEL_PARAMETERS + CLUSTER_NAME_LABEL})

_NO_CLUSTER = (Rule(SECRET_TYPE_LABEL, None, negated=True),)
_NO_ROW = (Rule("name"), Rule("name", None, negated=True))
_UNNESTED = "move it out of the inner matrix or merge"


def cluster_variants(
    selector: Selector, body: Manifest, place: Place, context: SetContext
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
        isinstance(test, Rule) and test.templated for each in variants for test in each.tests
    ):
        cause = "a templated cluster name needs one more level of nesting, and none is left"
        refuse("nesting", selector.at, cause, _UNNESTED)
    return variants


def row_branches(selector: Selector, context: SetContext) -> list[Branch]:
    """The branches of a post-selector. A row's ``name`` must be its cluster's, if that is read."""
    return _branches(_by_name(selector, NAME_KEYS, "name", context)) or [_NO_ROW]


def finished(variant: Variant, place: Place) -> Manifest:
    """The generator, with its tests applied."""
    rules = [test for test in variant.tests if isinstance(test, Rule)]
    lists = [test for test in variant.tests if isinstance(test, TemplatedList)]
    body = variant.body
    if not isinstance(body, dict):
        return {variant.kind: body}
    if not lists and (place.rendered_whole or not any(rule.templated for rule in rules)):
        return _entry(variant.kind, body, rules)
    # Only a nested generator has its post-selector filled in, and only a matrix can filter.
    if lists:
        _check_filter(lists[0], variant, place)
    outer = {"template": body["template"]} if "template" in body and not place.depth else {}
    body = {key: value for key, value in body.items() if key != "template"}
    if place.second and place.go_template:
        rules = [_kept_rule(rule) for rule in rules]
    rows = row_filter(lists, two_passes=place.second) if lists else "[{}]"
    children = [_entry(variant.kind, body, rules), {"list": {"elements": [], "elementsYaml": rows}}]
    return {"matrix": {"generators": children, **outer}}


def children_of(body: Value) -> list[Manifest]:
    children = body.get("generators") if isinstance(body, dict) else None
    return [each for each in children if isinstance(each, dict)] if type(children) is list else []


def _branches(selector: Selector) -> list[Branch]:
    for test in selector.tests:
        if isinstance(test, Comparison):
            cause = f'Argo CD has no "{test.sign}" in selectors'
            refuse("selector-operator", test.at, cause, f"list the values: {test.key} in (2,3)")
    return branches(selector)


def _by_name(selector: Selector, keys: Iterable[str], to: str, context: SetContext) -> Selector:
    """Make each rule on one of these keys a rule on real names, which every cluster has."""

    def change(test: Test) -> Node:
        if test.key not in keys:
            return test
        if not isinstance(test, Rule):
            return replace(test, key=to)
        if test.values is None:
            return NEVER if test.negated else ALWAYS
        forms = set(map(name_in_labels, test.values))
        known = (name for name, its in context.labels.items() if its[CLUSTER_NAME_LABEL] in forms)
        return replace(test, key=to, values=test.values.union(known))

    return rewritten(selector, change)


def _cluster_variant(branch: Branch, body: Manifest) -> Variant:
    on_labels: list[Rule] = []
    on_rows: list[Test] = []
    for test in branch:
        if test.key == CLUSTER_NAME_LABEL:
            on_rows.append(replace(test, key="name"))
        elif isinstance(test, Rule):
            on_labels.append(test)
        else:
            on_rows.append(replace(test, key=LABEL_PARAMETERS + test.key))
    # An empty selector would add in-cluster, which has no Secret.
    selector = _stock(on_labels) if on_labels else {"matchLabels": {SECRET_TYPE_LABEL: "cluster"}}
    return Variant("clusters", {**body, "selector": selector}, tuple(on_rows))


def _stock(rules: Iterable[Rule]) -> Manifest:
    return {"matchExpressions": [_expression(rule) for rule in rules]}


def _expression(rule: Rule) -> Manifest:
    if rule.values is None:
        return {"key": rule.key, "operator": "DoesNotExist" if rule.negated else "Exists"}
    operator = "NotIn" if rule.negated else "In"
    return {"key": rule.key, "operator": operator, "values": sorted(rule.values)}


def _entry(kind: str, body: Manifest, rules: list[Rule]) -> Manifest:
    return {kind: body, "selector": _stock(rules)} if rules else {kind: body}


def _kept_rule(rule: Rule) -> Rule:
    if rule.templated or rule.values is None:
        return rule
    return replace(rule, values=frozenset(map(escaped, rule.values)))


def _check_filter(test: TemplatedList, variant: Variant, place: Place) -> None:
    if not place.go_template:
        cause = "a templated valuesString needs Go templates, and this set uses legacy tags"
        fix = "set goTemplate: true, or give the first child one row a value and use matchLabels"
        refuse("selector-template", test.at, cause, fix)
    children = children_of(variant.body)
    levels = bool(children) + any("matrix" in child or "merge" in child for child in children)
    if place.depth + levels >= 2:
        cause = "a templated valuesString needs one more level of nesting, and none is left"
        fix = "put it on a plain second child of the outermost matrix, or use ${{ }}"
        refuse("nesting", test.at, cause, fix)
