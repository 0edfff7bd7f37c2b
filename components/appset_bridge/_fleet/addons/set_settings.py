"""The add-on keys that become fields of its ApplicationSet, and so cannot vary by cluster."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from appset_bridge._core.marks import Value
from appset_bridge._core.problems import Location, Problem, Problems
from appset_bridge._fleet.evaluation import given_fields, resolved
from appset_bridge._fleet.inputs import Fragment, Scope
from appset_bridge._fleet.spec.addon import Defaults

_KEYS = ("ignoreApplicationDifferences", "preservedFields")


def set_settings(layers: Iterable[Fragment], scope: Scope, problems: Problems) -> dict[str, Value]:
    """The set's extra fields. A later layer replaces a whole key, and an empty value removes it."""
    settings: dict[str, Value] = {}
    for fragment in layers:
        for key in _KEYS:
            if key in fragment.data and (
                spec := resolved(Defaults, fragment.only(key), scope, problems)
            ):
                settings[key] = given = given_fields(spec).get(key)
                if isinstance(given, list):
                    problems.extend(_rule_problems(given, fragment.at.child(key)))
    return {key: settings[key] for key in _KEYS if settings.get(key)}


def _rule_problems(rules: list[Value], at: Location) -> Iterator[Problem]:
    """Report `ignoreApplicationDifferences` rules that would silently ignore nothing."""
    fix = "to allow pausing automatic sync, write jsonPointers: [/spec/syncPolicy]"
    for number, rule in enumerate(rules):
        if not (rule.get("jsonPointers") or rule.get("jqPathExpressions")):
            yield Problem("ignored-field", at.child(number), "this names no field", fix)
        for index, pointer in enumerate(rule.get("jsonPointers") or ()):
            if not pointer.startswith(("/spec/", "/metadata/")) and pointer != "/spec":
                cause = "a field of an Application starts with /spec/ or /metadata/"
                yield Problem("ignored-field", at.child(number, "jsonPointers", index), cause, fix)
