"""Check that the hub still has the projects that the fleet's Applications use."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Problem, warning
from appset_bridge._guard.checks.needs import ApplicationGroup
from appset_bridge._plan.prediction import place_of
from appset_bridge._plan.transition import Transition


def missing_projects(
    transition: Transition, groups: Sequence[ApplicationGroup]
) -> Iterator[Problem]:
    projects, bundle = transition.new.projects, transition.bundle
    fix = "declare it under projects:, or choose another"
    for set_name, project in sorted({(each.set_name, each.needs.project) for each in groups}):
        key = ObjectKey.of("AppProject", project)
        if key in transition.before and key not in transition.after:
            user = "add-on" if set_name in bundle.addon_sets else "ApplicationSet"
            cause = f"{key} is removed, but the {user} still uses it"
            yield Problem("project", place_of(bundle, set_name), cause, fix)
        elif projects is not None and project not in projects:
            cause = f"the hub has no {key}, so Argo CD will not make or update these Applications"
            yield warning("project", place_of(bundle, set_name), cause, fix)
