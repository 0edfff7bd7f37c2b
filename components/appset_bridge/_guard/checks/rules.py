"""Check predicted Applications against the fleet's `rules`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache

from appset_bridge._applications.application import App, sources_of
from appset_bridge._core.marks import (
    JsonText,
    Manifest,
    Unknown,
    Value,
    as_text,
    kind_of,
    masked,
    revealed,
)
from appset_bridge._core.problems import BadInput, Problem, listed
from appset_bridge._expr.values_file import read_values
from appset_bridge._fleet.addons.parameters import with_parameters
from appset_bridge._fleet.checks import FleetRule
from appset_bridge._fleet.clusters.common import cluster_scope
from appset_bridge._guard.checks.needs import Destination, destination_of
from appset_bridge._plan.comparison import Comparison
from appset_bridge._plan.prediction import Outcome


def judge_rules(
    comparison: Comparison, outcomes: Mapping[str, Outcome]
) -> tuple[list[Problem], list[str]]:
    """Return the broken rules, and a sentence for each rule that depends on an unknown value."""
    breaches, undecided = [], []
    rules, scopes = comparison.bundle.checks.rules, _Scopes(comparison)
    apps = [app for outcome in outcomes.values() for app in outcome.apps.values()] if rules else []
    for rule in rules:
        findings: dict[Problem | None, list[str]] = {}  # None: it cannot be decided here
        for app in apps:
            for finding in _findings(rule, app, scopes):
                findings.setdefault(finding, []).append(app.name)
        for finding, names in findings.items():
            subject = f"Application{'s' * (len(names) > 1)} {listed(sorted(names))}"
            if finding is None:
                sentence = f'whether the rule "{rule.spec.name}" holds for {subject} is not known'
                undecided.append(sentence)
            else:
                cause, severity = f"{subject}: {finding.cause}", rule.spec.severity
                breaches.append(replace(finding, cause=cause, severity=severity))
    return breaches, undecided


def _findings(rule: FleetRule, app: App, scopes: _Scopes) -> Iterator[Problem | None]:
    """Check one rule on one Application, and yield None if that cannot be decided.

    A rule whose expression fails counts as broken.
    """
    is_selected = scopes.is_selected(rule, app)
    if is_selected is False:
        return
    name = f'the rule "{rule.spec.name}"'
    errors: list[Problem] = []
    result = rule.require.evaluate(scopes.of(app, rule.require.names), errors)
    holds = revealed(result, keep_unknown=True)
    if holds is True:
        return
    if is_selected is None or (isinstance(holds, Unknown) and not errors):
        yield None
    elif errors:
        for each in errors:
            yield Problem("rule", each.at, f"{name} cannot be evaluated: {each.cause}", each.fix)
    elif holds is False:
        fix = "change the Application, or the rule"
        if rule.message:
            text = rule.message.evaluate(scopes.of(app, rule.message.names), errors)
            fix = f"its message fails: {errors[0].cause}" if errors else as_text(masked(text))
        yield Problem("rule", rule.at, f"{name} is broken", fix)
    else:
        cause = f"{name} gives {kind_of(holds)}, and not true or false"
        yield Problem("rule", rule.at.child("require"), cause, "compare it with == or !=")


class _Scopes:
    """Builds the variables of a rule's expression, and only those that it reads."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._bundle = comparison.bundle
        self._selected: dict[tuple[str, str], bool | None] = {}

    def of(self, app: App, names: frozenset[str]) -> dict[str, Value]:
        scope = dict(self._bundle.scope)
        if "application" in names:
            scope["application"] = _with_both_spellings(app.manifest)
        if "cluster" in names:
            scope["cluster"] = self._cluster(app)
        if "addon" in names:
            addon_set = self._bundle.addon_sets.get(app.set_name or "")
            scope["addon"] = {"name": addon_set.addon if addon_set else app.set_name}
        if "values" in names:
            scope["values"] = _values(app)
        if "previous" in names:
            before = self._before.get(app.name, app)
            scope["previous"] = before and _with_both_spellings(before.manifest)
        return scope

    def is_selected(self, rule: FleetRule, app: App) -> bool | None:
        if rule.selector is None:
            return True
        cluster = self._cluster(app)
        key = (rule.spec.name, cluster["name"])
        if key not in self._selected:
            self._selected[key] = rule.selector.matches(cluster["labels"])
        return self._selected[key]

    @cached_property
    def _before(self) -> dict[str, App | None]:
        return {change.name: change.before for change in self._comparison.changes}

    @cached_property
    def _clusters(self) -> dict[Destination, Mapping[str, Value]]:
        """The `cluster` variable for each destination, including clusters outside the fleet."""
        scopes: list[Mapping[str, Value]] = []
        for secret in self._comparison.transition.new.secrets:
            keys = ("name", "server", "project")
            name, server, project = (masked(secret["stringData"].get(key, "")) for key in keys)
            labels, notes = (secret["metadata"].get(k) or {} for k in ("labels", "annotations"))
            own = self._bundle.clusters.get(name)
            scopes.append(own.scope if own else cluster_scope(name, server, project, labels, notes))
        by_server = {Destination(masked(each["server"]).rstrip("/"), ""): each for each in scopes}
        return by_server | {Destination("", each["name"]): each for each in scopes}

    def _cluster(self, app: App) -> Mapping[str, Value]:
        destination = Destination("", app.entry.cluster) if app.entry else destination_of(app)
        known = self._clusters.get(destination)
        return known or cluster_scope(max(destination), destination.server, "", {}, {})


def _with_both_spellings(application: Manifest) -> Manifest:
    """The Application with both `source` and `sources` set, so that a rule may read either."""
    sources = sources_of(application)
    both = {"source": sources[0], "sources": sources} if sources else {}
    return application | {"spec": application["spec"] | both}


def _values(app: App) -> Value:
    """An add-on's merged values, or the inline ones of a hand-written set, with parameters."""
    if app.release and app.release.values is not None:
        return with_parameters(app.release.values, app.release.options.source)
    helm: Manifest = next(
        (each["helm"] for each in sources_of(app.manifest) if each.get("helm")), {}
    )
    text = helm.get("values", "")
    given = text.value if isinstance(text, JsonText) else _parsed(text)
    inline = helm.get("valuesObject") or given  # Argo CD takes only one of them
    return with_parameters(inline, {"helm": helm})


@lru_cache(maxsize=256)
def _parsed(text: str) -> Value:
    try:
        return read_values(text, "helm.values").data
    except BadInput:
        return Unknown("helm.values, which is no map in YAML", pending=False)
