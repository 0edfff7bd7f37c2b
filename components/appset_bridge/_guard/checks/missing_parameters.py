"""Stop a change that makes a hand-written ApplicationSet use a parameter that is missing."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Location, Problem
from appset_bridge._engine.missing_parameters import Gap, gap_warnings
from appset_bridge._fleet.entries.addon_set import addon_of
from appset_bridge._guard.checks.emptied_values import EmptyAllowance
from appset_bridge._plan.comparison import Comparison
from appset_bridge._plan.prediction import Outcome, place_of

_MOST_NAMED = 10  # Applications in one line, after which it names their set


def unfilled_parameters(comparison: Comparison, allowance: EmptyAllowance) -> Iterator[Problem]:
    """Report missing parameters: new ones as errors, and existing ones as warnings."""
    transition, bundle = comparison.transition, comparison.bundle
    for name, outcome in (comparison.forecast.outcomes | _untouched_sets(comparison)).items():
        if not outcome.gaps:
            continue
        key = ObjectKey.of("ApplicationSet", name)
        before = transition.old.run(transition.before[key]).gaps if key in transition.before else ()
        known = set(map(_identity, before))
        caused = [gap for gap in outcome.gaps if gap.is_certain and _identity(gap) not in known]
        refused = {
            gap
            for gap in caused
            if not (
                allowance.allows(key)
                | allowance.allows(ObjectKey.of("Application", gap.application))
            )
        }
        at = place_of(bundle, name)
        others = [gap for gap in outcome.gaps if gap not in refused]
        if at is bundle.at:  # the hub's set: of its old gaps, only those on our clusters matter
            at = Location(f"ApplicationSet {name} on the hub")
            others = [gap for gap in others if gap.cluster in bundle.clusters]
        yield from gap_warnings(others, at)
        names = sorted({ObjectKey.of("Application", gap.application) for gap in refused})
        line = allowance.line(names if len(names) <= _MOST_NAMED else [key])
        for problem in gap_warnings((gap for gap in caused if gap in refused), at):
            fix = f"{problem.fix}. If this is meant, put this line in the fleet:\n{line}"
            yield replace(problem, fix=fix, severity="error")


def _untouched_sets(comparison: Comparison) -> dict[str, Outcome]:
    """Predict the hub's sets that the change does not affect, if the comparison is thorough."""
    transition, forecast = comparison.transition, comparison.forecast
    sets = transition.sets(transition.after) if forecast.thorough else {}
    return {
        name: transition.new.run(manifest)
        for name, manifest in sets.items()
        if name not in forecast.outcomes and not addon_of(manifest)
    }


def _identity(gap: Gap) -> tuple[str, str]:
    """Identify a missing parameter without its field, so that it may move in a template."""
    return gap.application, gap.parameter
