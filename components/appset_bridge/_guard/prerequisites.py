"""Check that the hub still has the projects and repository logins that Applications use."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from appset_bridge._core.problems import Problem, listed, warning
from appset_bridge._guard.checks.needs import ApplicationGroup
from appset_bridge._guard.checks.repositories import logins_in, without_login
from appset_bridge._plan.prediction import place_of
from appset_bridge._plan.transition import Transition


def missing_projects(
    transition: Transition, groups: Sequence[ApplicationGroup]
) -> Iterator[Problem]:
    projects, bundle = transition.new.projects, transition.bundle
    fix = "declare it under projects:, or choose another"
    for set_name, project in sorted({(each.set_name, each.needs.project) for each in groups}):
        key = f"AppProject/{project}"
        if key in transition.before and key not in transition.after:
            user = "add-on" if set_name in bundle.addon_sets else "ApplicationSet"
            cause = f"{key} is removed, but the {user} still uses it"
            yield Problem("project", place_of(bundle, set_name), cause, fix)
        elif projects is not None and project not in projects:
            cause = f"the hub has no {key}, so Argo CD will not make or update these Applications"
            yield warning("project", place_of(bundle, set_name), cause, fix)


def lost_repositories(
    transition: Transition, groups: Sequence[ApplicationGroup]
) -> Iterator[Problem]:
    """Warn when a repository that is still in use loses its login.

    This is not an error, because the repository may be public and nothing is deleted.
    """
    before, after = logins_in(transition.before), logins_in(transition.after)
    lost = {key: login for key, login in before.items() if after.get(key) != login}
    users: dict[str, set[str]] = {}
    for (source, project), names in (without_login(groups, after) if lost else {}).items():
        for key, login in lost.items():
            if login.serves(source.url, project):
                users.setdefault(key, set()).update(names)
    for key, found in users.items():
        cause = f"{key} no longer gives a login to the repository of {listed(sorted(found))}"
        fix = "keep it under repositories:, unless that repository needs no login"
        yield warning("repository", transition.bundle.at, cause, fix)
