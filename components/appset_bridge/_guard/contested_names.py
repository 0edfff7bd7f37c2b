"""Stop a set from generating an Application whose name is already in use on the hub."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Problem, listed
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._guard.allow_delete import fleet_line
from appset_bridge._plan.comparison import Comparison
from appset_bridge._plan.prediction import place_of, shared_name


def contested_names(comparison: Comparison) -> dict[tuple[str | None, str], list[str]]:
    """The generated names that another owner's Application already has on the hub.

    They are keyed by the owning set (None if there is none) and the set that now generates them.
    """
    bundle, forecast = comparison.bundle, comparison.forecast
    found: dict[tuple[str | None, str], list[str]] = {}
    for set_name, outcome in forecast.outcomes.items():
        ours = ObjectKey.of("ApplicationSet", set_name) in bundle.objects
        for name in outcome.apps:
            metadata = comparison.deployed.applications_metadata.get(name)
            if metadata is None or metadata.set_name == set_name or name in forecast.gone:
                continue
            if metadata.set_name is None:
                handed_over = not ours or ObjectKey.of("Application", name) in bundle.adoptable
            else:
                handed_over = metadata.set_name in forecast.released
            if not handed_over:
                found.setdefault((metadata.set_name, set_name), []).append(name)
    return found


def contested_name_problems(
    bundle: Bundle, contested: dict[tuple[str | None, str], list[str]]
) -> Iterator[Problem]:
    for (maker, set_name), names in contested.items():
        if maker:
            yield shared_name(bundle, names, maker, set_name)
        else:
            cause = (
                f"the hub already holds Application {listed(names)}, which no ApplicationSet owns"
            )
            line = fleet_line("adopt", (ObjectKey.of("Application", name) for name in names))
            fix = f"choose another name; or, to take it over, put this line in the fleet:\n{line}"
            yield Problem("shared-name", place_of(bundle, set_name), cause, fix)
