"""Warnings for an ApplicationSet that Argo CD accepts, but may not treat as its author expects."""

from collections.abc import Iterator
from dataclasses import replace

from appset_bridge._appsets.context import GeneratorPosition, SetContext
from appset_bridge._appsets.lowering import LABEL_PARAMETERS, NAME_KEYS
from appset_bridge._core.marks import Manifest, Unknown
from appset_bridge._core.names import CLUSTER_NAME_LABEL
from appset_bridge._core.problems import Location, Problem, warning
from appset_bridge._selectors.selector import ALWAYS, LabelRule, Labels, Selector, Test, rewritten
from appset_bridge._selectors.surprises import surprises

_FLATTENS_TYPED_MAPS = (3, 4)
_TYPED_MAPS = (LABEL_PARAMETERS, "metadata.annotations.")
_NOT_KNOWN_HERE = ("nameNormalized", "project", "values.", "metadata.annotations.")


def empty_selector(at: Location) -> Problem:
    cause = "the selector is empty, so it matches every cluster, and the hub itself as in-cluster"
    fix = "to leave out a hub that has no Secret, select argocd.argoproj.io/secret-type=cluster"
    return warning("empty-selector", at, cause, fix)


def name_by_label(at: Location) -> Problem:
    cause = "here the rule can read only the cluster-name label, which Argo CD itself never sets"
    fix = "make sure that every cluster Secret on the hub has it, as those of this fleet do"
    return warning("name-by-label", at, cause, fix)


def several_reads(at: Location) -> Problem:
    cause = (
        "here each alternative is a generator of its own, so a cluster that is relabelled from one "
        "to another can lose its Application for a moment, and with it its workloads"
    )
    fix = "move it out of the inner matrix or merge, or give the clusters one label and select that"
    return warning("several-reads", at, cause, fix)


def decision_by_name(at: Location) -> Problem:
    cause = "in a matrix's second child, the controller fails on a resource that is given by name"
    return warning("decision-by-name", at, cause, "find the resource with labelSelector")


def ignored_policy(spec: Manifest, at: Location, context: SetContext) -> Iterator[Problem]:
    policy = spec.get("syncPolicy")
    chosen = policy.get("applicationsSync") if isinstance(policy, dict) else None
    if isinstance(chosen, str) and chosen != "sync" and not context.policy_override:
        cause = f'the controller ignores "{chosen}" unless policy override is on'
        fix = (
            "set applicationsetcontroller.enable.policy.override in argocd-cmd-params-cm, "
            "then argocd.policyOverride: true in the fleet file"
        )
        yield warning("policy-ignored", at.child("syncPolicy", "applicationsSync"), cause, fix)


def post_selector_surprises(
    selector: Selector, kind: str, place: GeneratorPosition, context: SetContext
) -> Iterator[Problem]:
    for test in selector.tests:
        if _holds_idle_template(test):
            cause = "Argo CD does not fill in {{ }} in a post-selector, and compares it as text"
            yield warning("selector-template", test.at, cause, "use valuesString")
    hidden = _TYPED_MAPS if kind == "list" else (*_TYPED_MAPS, "values.")
    keys = sorted(key for key in selector.keys - NAME_KEYS if key.startswith(hidden))
    if keys and place.go_template and (context.argocd_version or (0, 0)) < _FLATTENS_TYPED_MAPS:
        cause = f'before Argo CD 3.4, a post-selector cannot see "{keys[0]}" with goTemplate'
        fix = "select labels in the cluster generator; on 3.4 or later, state it in argocd.version"
        yield warning("post-selector-version", selector.at, cause, fix)
    known = not any(key.startswith(_NOT_KNOWN_HERE) for key in selector.keys)
    if kind == "clusters" and known and selector.root != ALWAYS:
        yield from surprises(rewritten(selector, _on_name_label), _rows(context), selector.at)


def _holds_idle_template(test: Test) -> bool:
    literal = test.values if isinstance(test, LabelRule) and not test.templated else None
    return any("{{" in value for value in literal or ())


def _on_name_label(test: Test) -> Test:
    return replace(test, key=CLUSTER_NAME_LABEL) if test.key in NAME_KEYS else test


def _rows(context: SetContext) -> dict[str, Labels]:
    rows: dict[str, Labels] = {}
    for cluster in context.clusters:
        labels = context.labels[cluster.name]
        row: dict[str, str | Unknown] = {LABEL_PARAMETERS + key: labels[key] for key in labels}
        row |= {"name": cluster.name, "server": cluster.server}
        rows[cluster.name] = row | {CLUSTER_NAME_LABEL: labels[CLUSTER_NAME_LABEL]}
    return rows
