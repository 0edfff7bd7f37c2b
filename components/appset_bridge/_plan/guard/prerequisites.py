"""What Applications need on the hub beside their cluster: a project, and repository logins."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from appset_bridge._core.marks import Manifest, revealed
from appset_bridge._core.names import SECRET_TYPE_LABEL
from appset_bridge._core.problems import Problem, listed, warning
from appset_bridge._plan.applications import is_unknown, sources_of
from appset_bridge._plan.comparison import Comparison
from appset_bridge._plan.transition import content


def missing_projects(comparison: Comparison) -> Iterator[Problem]:
    transition = comparison.transition
    projects = transition.new.projects
    for addon in comparison.bundle.addons.values():
        for project in sorted({release.options.project for release in addon.releases.values()}):
            key = f"AppProject/{project}"
            fix = "declare it under projects:, or choose another"
            if key in transition.before and key not in transition.after:
                cause = f"{key} is removed, but the add-on still uses it"
                yield Problem("project", addon.fragment.at, cause, fix)
            elif projects is not None and project not in projects:
                cause = (
                    f"the hub has no {key}, so Argo CD will not make or update these Applications"
                )
                yield warning("project", addon.fragment.at, cause, fix)


def lost_repositories(comparison: Comparison) -> Iterator[Problem]:
    """Only a warning: the repository may be public, and nothing is deleted."""
    transition = comparison.transition
    before, after = _logins(transition.before), _logins(transition.after)
    lost = {key: login for key, login in before.items() if after.get(key) != login}
    if not lost or any(is_unknown(url) for url, _ in after.values()):
        return
    users: dict[str, dict[str, None]] = {}
    for outcome in comparison.forecast.outcomes.values():
        for app in outcome.apps.values():
            for source in sources_of(app.manifest):
                url = _plain(revealed(source.get("repoURL", "")))
                for key in () if _covering(after, url) else _covering(lost, url):
                    users.setdefault(key, {})[app.name] = None
    for key, names in users.items():
        cause = f"{key} no longer gives a login to the repository of {listed(sorted(names))}"
        fix = "keep it under repositories:, unless that repository needs no login"
        yield warning("repository", comparison.bundle.at, cause, fix)


def _logins(objects: Mapping[str, Manifest]) -> dict[str, tuple[str, bool]]:
    """Each repository Secret's URL, and whether that is a prefix of URLs."""
    return {
        key: (_plain(revealed(each["stringData"].get("url", ""))), kind == "repo-creds")
        for key, each in objects.items()
        if each["kind"] == "Secret"
        if (kind := content(each)["labels"].get(SECRET_TYPE_LABEL)) in ("repository", "repo-creds")
    }


def _covering(logins: Mapping[str, tuple[str, bool]], url: str) -> list[str]:
    return [
        key
        for key, (own, is_prefix) in logins.items()
        if own == url or (is_prefix and url.startswith(own))
    ]


def _plain(url: str) -> str:
    return url.lower().rstrip("/").removesuffix(".git")
