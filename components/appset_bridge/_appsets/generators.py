"""Compile each of a set's generators into one or more stock generators.

Where one generator becomes several, they need no nesting: a matrix or merge is repeated for each,
and the later children of a merge are simply listed side by side.
"""

from __future__ import annotations

import itertools
import math
from dataclasses import replace

from appset_bridge._appsets import set_warnings
from appset_bridge._appsets.cluster_info import InfoCompiler
from appset_bridge._appsets.conform import as_typed
from appset_bridge._appsets.context import GeneratorPosition, SetContext, Variant, refuse
from appset_bridge._appsets.elements import list_body
from appset_bridge._appsets.lowering import (
    NAME_KEYS,
    can_filter,
    children_of,
    cluster_variants,
    finished,
    row_branches,
)
from appset_bridge._core.marks import Manifest, Unknown, Value, without_nulls
from appset_bridge._core.names import CLUSTER_NAME_LABEL
from appset_bridge._core.problems import BadInput, Location, Problems
from appset_bridge._selectors.dialect import Dialect
from appset_bridge._selectors.parse import is_stock, parse_selector
from appset_bridge._selectors.selector import ALWAYS, Selector, TemplatedList
from appset_bridge._selectors.surprises import surprises

MAX_GENERATORS = 256

_OF_CLUSTERS = ("clusters", "clusterInfo", "clusterDecisionResource")
_KINDS = (*_OF_CLUSTERS, "list", "git", "scmProvider", "pullRequest", "plugin", "matrix", "merge")


class GeneratorCompiler:
    def __init__(self, context: SetContext, info: InfoCompiler, problems: Problems) -> None:
        self._context = context
        self._info = info
        self._problems = problems

    def compiled(self, entry: Value, at: Location, place: GeneratorPosition) -> list[Value]:
        """The stock generators for an entry. After a problem, the entry itself is returned."""
        with self._problems.caught():
            if isinstance(entry, dict):
                return self._entry(entry, at, place)
        return [entry]

    def _entry(self, entry: Manifest, at: Location, place: GeneratorPosition) -> list[Manifest]:
        kinds = [key for key in entry if key != "selector"]
        if not kinds:
            if not place.depth:
                return [{}]  # Argo CD passes over it, and the engine warns of that
            fix = "name one, such as list or git; for every cluster, write clusters: {}"
            refuse("generator", at, "this entry has no generator", fix)
        known = [kind for kind in kinds if kind in _KINDS] or kinds[:1]
        if len(known) > 1 and place.depth:
            cause = f"a child of a matrix or merge is one generator, not {' and '.join(known)}"
            refuse("generator", at, cause, 'start each with "- "')
        newer = {key: entry[key] for key in kinds if key not in known}
        results = [self._filtered(kind, entry, at, place) for kind in known]
        if len(known) > 1 and not uses_our_forms(entry):
            results = [[{key: value for (each,) in results for key, value in each.items()}]]
        return [generator | newer for result in results for generator in result]

    def _filtered(
        self, kind: str, entry: Manifest, at: Location, place: GeneratorPosition
    ) -> list[Manifest]:
        """Compile one kind of generator, and apply the entry's post-selector to it."""
        selector = None
        with self._problems.caught():
            if "selector" in entry:
                dialect = Dialect(True, place.rendered_whole, place.rendered or kind == "matrix")
                selector = parse_selector(entry["selector"], at.child("selector"), dialect)
        variants = [Variant(kind, entry[kind])]
        if isinstance(entry[kind], dict):
            taken = selector and any(isinstance(test, TemplatedList) for test in selector.tests)
            inner = replace(place, level_is_taken=True) if taken and kind == "matrix" else place
            variants = self._variants(kind, entry[kind], at.child(kind), inner)
        if selector is None:
            return [finished(variant, place) for variant in variants]
        if selector.unknown is not None:
            return [{variants[0].kind: selector.unknown}]
        context = self._context
        self._problems.extend(set_warnings.post_selector_surprises(selector, kind, place, context))
        as_it_is = is_stock(entry["selector"]) and all(each.is_plain for each in variants)
        if not selector.keys.isdisjoint(NAME_KEYS):
            if _is_named_by_cluster(kind, entry[kind]):
                as_it_is = False
            elif as_it_is:
                self._problems.add(set_warnings.name_by_label(selector.at))
            else:
                cause = "the name of these rows may not be their cluster's, and this rule needs it"
                fix = "move the rule to a cluster generator's selector"
                refuse("selector-key", selector.at, cause, fix)
        if as_it_is:
            stock = _verbatim(entry["selector"], selector.at)
            return [{each.kind: each.body, "selector": stock} for each in variants]
        return [finished(each, place) for each in self._behind(selector, variants, place)]

    def _behind(
        self, selector: Selector, variants: list[Variant], place: GeneratorPosition
    ) -> list[Variant]:
        split = row_branches(selector, self._context)
        _check_expansion(sum(len(each.alternatives) for each in variants) * len(split), selector.at)
        if len(split) > 1 and any(key.startswith("metadata.") for key in selector.keys - NAME_KEYS):
            joined = [
                replace(each, alternatives=tuple(a + b for a in each.alternatives for b in split))
                for each in variants
            ]
            if all(can_filter(each, place) for each in joined):
                return joined
            self._problems.add(set_warnings.several_reads(selector.at))
        return [replace(each, tests=each.tests + branch) for each in variants for branch in split]

    def _variants(
        self, kind: str, body: Manifest, at: Location, place: GeneratorPosition
    ) -> list[Variant]:
        match kind:
            case "clusters":
                return self._clusters(body, at.child("selector"), place)
            case "clusterInfo":
                selector = Selector(at=at)
                if "select" in body:
                    selector = self._on_labels(body["select"], at.child("select"), place)
                    self._warn_about(selector, selector.at)
                return self._noted(self._info.variants(body, selector, at, place), selector)
            case "matrix" | "merge":
                return self._combined(kind, body, at, place)
            case "clusterDecisionResource" if place.rendered and "name" in body:
                self._problems.add(set_warnings.decision_by_name(at.child("name")))
            case "list":
                return [Variant(kind, list_body(body, at, place, self._problems))]
        return [Variant(kind, body)]

    def _warn_about(self, selector: Selector, at: Location) -> None:
        labels, vary = self._context.labels, self._context.clusters_vary
        self._problems.extend(surprises(selector, labels, at, has_others=vary))

    def _noted(self, variants: list[Variant], selector: Selector) -> list[Variant]:
        if len(variants) > 1:
            self._problems.add(set_warnings.several_reads(selector.at))
        return variants

    def _on_labels(self, data: Value, at: Location, place: GeneratorPosition) -> Selector:
        return parse_selector(data, at, Dialect(False, place.rendered, place.rendered))

    def _clusters(self, body: Manifest, at: Location, place: GeneratorPosition) -> list[Variant]:
        data = body.get("selector", {})
        selector = self._on_labels(data, at, place)
        if selector.unknown is not None:
            return [Variant("clusters", selector.unknown)]
        stock = is_stock(data)
        if stock and selector.root == ALWAYS:
            if (
                data
            ):  # `clusters: {}` is how Argo CD's manual says "all", but `matchLabels: {}` is not
                self._problems.add(set_warnings.empty_selector(at))
        else:
            self._warn_about(selector, at)
        if not stock or CLUSTER_NAME_LABEL in selector.keys:
            try:
                return self._noted(cluster_variants(selector, body, place, self._context), selector)
            except BadInput:
                if not stock:
                    raise
                self._problems.add(set_warnings.name_by_label(at))
        verbatim = {"selector": _verbatim(data, at)} if "selector" in body else {}
        return [Variant("clusters", body | verbatim)]

    def _combined(
        self, kind: str, body: Manifest, at: Location, place: GeneratorPosition
    ) -> list[Variant]:
        if not place.can_nest:
            cause = f"Argo CD allows a {kind} inside one other matrix or merge, but not inside two"
            refuse("nesting", at, cause, "move it up a level, or split the set")
        if isinstance(body["generators"], Unknown):
            return [Variant(kind, body)]
        at = at.child("generators")
        children = [
            self.compiled(child, at.child(i), place.child(second=kind == "matrix" and i == 1))
            for i, child in enumerate(body["generators"])
        ]
        if kind == "matrix" and len(children) != 2:
            cause = f"a matrix takes exactly two generators, and this has {len(children)}"
            refuse("generator", at, cause, "for three, nest a matrix as one of the two")
        if kind == "merge" and (len(children) < 2 or body["mergeKeys"] == []):
            cause = "a merge needs at least two generators and one merge key"
            refuse("generator", at, cause, "add what is missing")
        repeated = children if kind == "matrix" else children[:1]
        overrides = [each for child in children[len(repeated) :] for each in child]
        _check_expansion(math.prod(map(len, repeated)), at)
        _check_expansion(len(overrides) - len(children), at)
        return [
            Variant(kind, {**body, "generators": [*choice, *overrides]})
            for choice in itertools.product(*repeated)
        ]


def uses_our_forms(entry: Value) -> bool:
    """Whether a generator holds anything that stock Argo CD would not read as we do."""
    if not isinstance(entry, dict):
        return False
    clusters = entry.get("clusters")
    selectors = [entry.get("selector"), isinstance(clusters, dict) and clusters.get("selector")]
    children = [*children_of(entry.get("matrix")), *children_of(entry.get("merge"))]
    return (
        "clusterInfo" in entry
        or any(not is_stock(data) or _reads_names(data) for data in selectors)
        or any(map(uses_our_forms, children))
    )


def _reads_names(data: Value) -> bool:
    if isinstance(data, dict):
        return any(key in NAME_KEYS or _reads_names(item) for key, item in data.items())
    if isinstance(data, list):
        return any(map(_reads_names, data))
    return isinstance(data, str) and data in NAME_KEYS


def _is_named_by_cluster(kind: str, body: Value) -> bool:
    """Whether the ``name`` of each row is sure to be the name of its cluster."""
    if kind in _OF_CLUSTERS:
        return not (isinstance(body, dict) and body.get("flatList") is True)
    for child in children_of(body)[: 2 if kind == "matrix" else 1]:  # the first child wins
        if any(_is_named_by_cluster(*item) for item in child.items()):
            return True
        if not _is_nameless(child):
            break
    return False


def _is_nameless(entry: Manifest) -> bool:
    match entry:
        case {"git": {"directories": list()}}:
            return True
        case {"list": {"elements": list(rows)} as body} if "elementsYaml" not in body:
            return all(isinstance(row, dict) and "name" not in row for row in rows)
    return False


def _verbatim(selector: Value, at: Location) -> Value:
    # The only nulls that a valid selector holds are empty fields, so they need no warning.
    return without_nulls(as_typed(selector, at))


def _check_expansion(count: int, at: Location) -> None:
    if count > MAX_GENERATORS:
        cause = f"the selectors here expand to {count:,} generators; the limit is {MAX_GENERATORS}"
        fix = "use fewer anyOf and not, or give these clusters one label and select that"
        refuse("selector-too-large", at, cause, fix)
