"""Run every check: on a change for the guard, or on a fleet alone for the offline commands."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from appset_bridge._applications.application import sources_of
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Problem
from appset_bridge._engine.missing_parameters import gap_warnings
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.clusters.logins import login_problems
from appset_bridge._guard.checks.dollars import dropped_dollars
from appset_bridge._guard.checks.emptied_values import EmptyAllowance, emptied
from appset_bridge._guard.checks.helm_length import cut_values
from appset_bridge._guard.checks.missing_parameters import unfilled_parameters
from appset_bridge._guard.checks.needs import ApplicationGroup, grouped
from appset_bridge._guard.checks.refusals import refusals
from appset_bridge._guard.checks.rules import judge_rules
from appset_bridge._guard.objects.ignored_values import has_ignored_values, ignored_values
from appset_bridge._guard.objects.inline import findings_of_fleet
from appset_bridge._guard.objects.verdicts import ObjectVerdicts
from appset_bridge._guard.prerequisites import missing_projects
from appset_bridge._plan.comparison import Comparison
from appset_bridge._plan.prediction import Outcome, place_of, shared_names


@dataclass(frozen=True, slots=True)
class Findings:
    problems: list[Problem]
    undecided: list[str]  # a sentence for each check that rests on something unknown


def check_change(comparison: Comparison) -> Findings:
    """Run the checks that need both the deployed state and the new one."""
    transition, bundle = comparison.transition, comparison.bundle
    outcomes = comparison.forecast.outcomes
    own = {
        name: each
        for name, each in outcomes.items()
        if ObjectKey.of("ApplicationSet", name) in bundle.objects
    }
    groups = grouped(outcomes)
    external = {item.name for item in bundle.external_sets or ()}
    allowance = EmptyAllowance(bundle.checks.allow_empty)
    breaches, undecided = judge_rules(comparison, own)
    problems = [
        *emptied(transition, allowance),
        *cut_values(bundle, outcomes),
        *dropped_dollars(bundle, outcomes),
        *unfilled_parameters(comparison, allowance),
        *login_problems(bundle.clusters.values()),
        *missing_projects(transition, [g for g in groups if g.set_name in own]),
        *refusals(
            bundle, [g for g in groups if g.set_name in own.keys() | external], transition.after
        ),
        *_ignored_values(bundle, [g for g in groups if g.set_name in own]),
        *breaches,
    ]
    problems += () if bundle.undecided_parts else allowance.unused()
    return Findings(problems, undecided)


def check_prediction(bundle: Bundle, outcomes: Mapping[str, Outcome]) -> Iterator[Problem]:
    """Run the checks that need neither a hub nor an earlier revision."""
    yield from login_problems(bundle.clusters.values())
    yield from cut_values(bundle, outcomes)
    yield from dropped_dollars(bundle, outcomes)
    yield from shared_names(bundle, outcomes)
    for name, outcome in outcomes.items():
        yield from (*outcome.errors, *outcome.warnings)
        yield from gap_warnings(outcome.gaps, place_of(bundle, name)) if outcome.gaps else ()
    groups = grouped(outcomes)
    yield from refusals(bundle, groups)
    yield from _ignored_values(bundle, groups)
    objects = ObjectVerdicts(bundle)
    objects.add(findings_of_fleet(bundle, outcomes))
    yield from objects.problems()


def _ignored_values(bundle: Bundle, groups: Iterable[ApplicationGroup]) -> Iterator[Problem]:
    for group in groups:
        if has_ignored_values(sources_of(group.apps[0].manifest)):
            yield ignored_values(place_of(bundle, group.set_name))
