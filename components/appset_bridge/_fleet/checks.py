"""Read a fleet's `rules` and allowances, and apply `ignoreWarnings` and strict mode."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from appset_bridge._core.codes import ERROR_ONLY_CODES, WARNING_CODES
from appset_bridge._core.patterns import NamePatterns
from appset_bridge._core.problems import Location, Problem, Problems, counted, suggestion, warning
from appset_bridge._expr.template import Template, has_expression
from appset_bridge._fleet.evaluation import compiled, resolved, wrong_type
from appset_bridge._fleet.includes import Parts
from appset_bridge._fleet.inputs import Fragment, Scope
from appset_bridge._fleet.spec.checks import Allowances, RuleSpec
from appset_bridge._fleet.spec.fleet import FleetSettings
from appset_bridge._selectors.parse import parse_selector
from appset_bridge._selectors.selector import Selector

RULE_NAMES = ("application", "cluster", "addon", "values", "previous")
_PER_APPLICATION = ("require", "message")


@dataclass(frozen=True, slots=True)
class FleetRule:
    spec: RuleSpec
    selector: Selector | None
    require: Template
    message: Template | None
    at: Location


@dataclass(frozen=True)
class Checks:
    allow_empty: Mapping[str, Location] = field(default_factory=dict)
    rules: Sequence[FleetRule] = ()
    source_places: Mapping[str, Location] = field(default_factory=dict)
    allow_replace: Mapping[str, Location] = field(default_factory=dict)

    @cached_property
    def replaceable(self) -> NamePatterns:
        """The clusters whose Applications may follow them to a new address."""
        return NamePatterns(self.allow_replace)


def without_ignored(problems: Iterable[Problem], settings: FleetSettings) -> list[Problem]:
    """Drop the warnings that `ignoreWarnings` lists. An error is kept whatever its code."""
    ignored = settings.ignore_warnings
    return [each for each in problems if each.severity == "error" or each.code not in ignored]


def unknown_warnings(settings: FleetSettings, at: Location) -> Iterator[Problem]:
    """Warn about each entry of `ignoreWarnings`, which is at ``at``, that can silence nothing."""
    for index, code in enumerate(settings.ignore_warnings):
        if code in WARNING_CODES:
            continue
        if code in ERROR_ONLY_CODES:
            cause = f'"{code}" is only ever an error, and ignoreWarnings never silences an error'
            fix = "remove it; the error's own message says how to repair or allow what it finds"
        else:
            cause = f'no warning has the code "{code}"'
            near = difflib.get_close_matches(code.lower(), WARNING_CODES, n=1)
            guess = f'did you mean "{near[0]}"? ' if near else ""
            fix = f"{guess}Write the whole code, as it stands in warning[CODE]"
        yield warning("unknown-warning", at.child(index), cause, fix)


def strict_failure(warnings: int, incomplete: int, at: Location) -> list[Problem]:
    """The error of strict mode, if the run has warnings or an incomplete prediction.

    ``at`` is the flag or the key that turned strict mode on.
    """
    found = [counted(warnings, "warning")] * bool(warnings)
    found += [f"{counted(incomplete, 'part')} of the prediction left out"] * bool(incomplete)
    fix = "mend what is listed above, or put a warning's code under ignoreWarnings"
    cause = f"strict mode accepts no doubt, and this run has {' and '.join(found)}"
    return [Problem("strict", at, cause, fix)] if found else []


def read_checks(parts: Parts, scope: Scope, problems: Problems) -> Checks:
    allow_empty: dict[str, Location] = {}
    allow_replace: dict[str, Location] = {}
    rules: dict[str, FleetRule] = {}
    for section in parts.checks:
        if "rules" in section.data:
            for rule in _rules(section.child("rules"), scope, problems):
                if (first := rules.setdefault(rule.spec.name, rule)) is not rule:
                    cause = f'the rule "{rule.spec.name}" is defined here and at {first.at}'
                    problems.add(Problem("duplicate", rule.at, cause, "rename one of the two"))
        elif given := resolved(Allowances, section, scope, problems):
            for index, pattern in enumerate(given.allow_empty):
                allow_empty[pattern] = section.at.child("allowEmpty", index)
            for index, pattern in enumerate(given.allow_replace):
                allow_replace[pattern] = section.at.child("allowReplace", index)
    places = {name: fragment.at for name, fragment in parts.named["sources"].items()}
    return Checks(allow_empty, list(rules.values()), places, allow_replace)


def _rules(section: Fragment, scope: Scope, problems: Problems) -> Iterator[FleetRule]:
    if not isinstance(section.data, list):
        problems.add(wrong_type(section.data, section.at, "a list of rules"))
        return
    for fragment in map(section.child, range(len(section.data))):
        if not isinstance(fragment.data, dict):
            problems.add(wrong_type(fragment.data, fragment.at, "a map"))
            continue
        later = {
            key: _template(fragment.child(key), scope, problems)
            for key in _PER_APPLICATION
            if key in fragment.data
        }
        now = Fragment(fragment.data | dict.fromkeys(later, ""), fragment.at)
        spec = resolved(RuleSpec, now, scope, problems)
        require = fragment.data.get("require", True)
        if not (
            isinstance(require, bool) or (isinstance(require, str) and has_expression(require))
        ):
            cause = "this is no expression, so it would be the same for every Application"
            fix = "write it as ${{ CONDITION }}"
            problems.add(Problem("type", fragment.at.child("require"), cause, fix))
        elif spec:
            with problems.caught():
                at = fragment.at.child("select")
                selector = None if spec.select is None else parse_selector(spec.select, at)
                yield FleetRule(spec, selector, later["require"], later.get("message"), fragment.at)


def _template(fragment: Fragment, scope: Scope, problems: Problems) -> Template:
    """Compile a rule's expression and report unknown names, even if it applies to nothing yet."""
    template = compiled(fragment, problems)
    known = [*RULE_NAMES, *scope]
    for name in sorted(template.names.difference(known)):
        fix = "write none" if name in ("null", "nil") else suggestion(name, known, "The names here")
        problems.add(Problem("unknown-name", fragment.at, f'there is no name "{name}" here', fix))
    return template
