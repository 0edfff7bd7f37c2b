"""Decide whether a change may be written."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from appset_bridge._core.problems import Problem, arranged
from appset_bridge._guard.addon_keys import addon_key_readers
from appset_bridge._guard.allow_delete import AllowDelete
from appset_bridge._guard.allow_replace import unused_replacements
from appset_bridge._guard.checks.findings import check_change
from appset_bridge._guard.contested_names import contested_name_problems, contested_names
from appset_bridge._guard.external_sets import aged_copies
from appset_bridge._guard.lost_ledger import lost_ledger
from appset_bridge._guard.objects.inline import findings_of_change
from appset_bridge._guard.objects.verdicts import ObjectVerdicts
from appset_bridge._guard.other_namespaces import unseen_namespaces
from appset_bridge._guard.ownership import drift, history_stops, ownership_stops
from appset_bridge._guard.renamed_fleet import changes_under_a_new_name
from appset_bridge._guard.takeover import takeover_problems
from appset_bridge._plan.comparison import Comparison
from appset_bridge._plan.freezes import warnings_that_stand
from appset_bridge._plan.hand_over import unused_hand_overs
from appset_bridge._plan.prediction import shared_names


@dataclass(frozen=True, slots=True)
class Verdict:
    """The errors that stop a change, and the warnings that do not."""

    stops: Sequence[Problem]
    warnings: Sequence[Problem]
    undecided: Sequence[str] = ()  # a sentence for each check that rests on something unknown


def guard(comparison: Comparison) -> Verdict:
    """Run every check on a comparison."""
    transition, bundle = comparison.transition, comparison.bundle
    outcomes = comparison.forecast.outcomes
    # Objects of another owner make every other finding meaningless.
    if foreign := list(ownership_stops(transition)):
        return Verdict(arranged(foreign), bundle.warnings)
    allow_delete = AllowDelete(comparison)
    contested = contested_names(comparison)
    findings = check_change(comparison)
    objects = ObjectVerdicts(bundle)
    objects.add(findings_of_change(comparison))
    found = [
        *warnings_that_stand(bundle, comparison.holding.ledger.fleet.freezes),
        *history_stops(transition),
        *lost_ledger(transition),
        *changes_under_a_new_name(comparison),
        *addon_key_readers(transition),
        *comparison.problems,
        *shared_names(bundle, outcomes),
        *contested_name_problems(bundle, contested),
        *findings.problems,
        *allow_delete.stops(but={name for names in contested.values() for name in names}),
        *objects.problems(),
        *objects.without_used(allow_delete.unused()),
        *unseen_namespaces(comparison),
        *unused_hand_overs(transition, comparison.hand_over),
        *unused_replacements(transition),
        *drift(transition),
        *aged_copies(transition),
        *takeover_problems(comparison),
    ]
    return Verdict(
        arranged(problem for problem in found if problem.severity == "error"),
        arranged(problem for problem in found if problem.severity == "warning"),
        findings.undecided,
    )
