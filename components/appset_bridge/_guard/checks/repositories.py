"""Find the repository login that Argo CD uses for a source, and logins that almost match one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from appset_bridge._applications.application import is_unknown
from appset_bridge._core.marks import Manifest, revealed
from appset_bridge._core.names import SECRET_TYPE_LABEL
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Location, Problem, listed, warning
from appset_bridge._core.repository_urls import OCI_SCHEME, host_and_path, normalized_url
from appset_bridge._guard.checks.needs import ApplicationGroup, NeededSource


class RepositoryLogin(NamedTuple):
    """A repository Secret. Its URL may hold a token, so no message shows it."""

    url: str
    is_template: bool  # its URL is a prefix of URLs
    project: str

    def serves(self, url: str, project: str) -> bool:
        own, wanted = normalized_url(self.url), normalized_url(url)
        if self.is_template:
            return wanted.startswith(own)
        return own == wanted and self.project in ("", project)


def logins_in(objects: Mapping[ObjectKey, Manifest]) -> dict[ObjectKey, RepositoryLogin]:
    found = {}
    for key, each in objects.items():
        kind = (each["metadata"].get("labels") or {}).get(SECRET_TYPE_LABEL)
        if each["kind"] == "Secret" and kind in ("repository", "repo-creds"):
            data = each.get("stringData") or {}
            url, project = revealed([data.get("url", ""), data.get("project", "")])
            found[key] = RepositoryLogin(url, kind == "repo-creds", project)
    return found


def without_login(
    groups: Iterable[ApplicationGroup], logins: Mapping[ObjectKey, RepositoryLogin]
) -> dict[tuple[NeededSource, str], list[str]]:
    """The names of the Applications that have no matching login, by source and project."""
    found: dict[tuple[NeededSource, str], list[str]] = {}
    if any(is_unknown(login.url) for login in logins.values()):
        return found
    for group in groups:
        project = group.needs.project
        for source in group.needs.sources:
            if not any(login.serves(source.url, project) for login in logins.values()):
                found.setdefault((source, project), []).extend(app.name for app in group.apps)
    return found


def near_misses(
    groups: Sequence[ApplicationGroup],
    logins: Mapping[ObjectKey, RepositoryLogin],
    places: Mapping[ObjectKey, Location],
) -> Iterator[Problem]:
    """Warn of a login in the fleet whose URL almost matches a source that has no login.

    ``places`` gives the location of each of the fleet's own logins. This is not an error, because
    the repository may be public.
    """
    used = {(source.url, group.needs.project) for group in groups for source in group.needs.sources}
    own = {key: login for key, login in logins.items() if key in places}
    missed: dict[tuple[ObjectKey, str, str], dict[str, None]] = {}
    for (source, project), names in (without_login(groups, logins) if own else {}).items():
        for key, login in own.items():
            if fix := _how_to_match(login, source, project, used):
                missed.setdefault((key, source.url, fix), {}).update(dict.fromkeys(names))
    for (key, url, fix), users in missed.items():
        cause = (
            f"Argo CD compares whole URLs, so it would not use this login for "
            f'"{url}", the repository of {listed(sorted(users))}'
        )
        yield warning("repository-mismatch", places[key].child("url"), cause, fix)


def _how_to_match(
    login: RepositoryLogin, source: NeededSource, project: str, used: Iterable[tuple[str, str]]
) -> str | None:
    own, wanted = host_and_path(login.url), host_and_path(source.url)
    if login.serves(source.url, login.project):
        return f'remove its project:, or add a login for the project "{project}"'
    is_above = wanted.startswith(own + "/")
    if own not in (wanted, f"{wanted}/{source.chart.lower()}") and not is_above:
        return None
    if own != wanted and any(login.serves(*each) for each in used):  # it is for another source
        return None
    if is_above and normalized_url(source.url).startswith(normalized_url(login.url)):
        return f"add template: true, or write url: {source.url}"
    if source.url.startswith(OCI_SCHEME):
        return f"write url: {source.url} and type: oci"
    if source.chart and "://" not in source.url:
        return f"write url: {OCI_SCHEME}{source.url}, without type: oci"
    return f"write url: {source.url}"
