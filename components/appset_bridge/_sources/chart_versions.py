"""List a chart's versions: from a Helm repository's index, an OCI registry's tags, or Git's."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode, urljoin, urlsplit

import yaml

from appset_bridge._sources.git import git
from appset_bridge._sources.place import refused
from appset_bridge._sources.remote import retried
from appset_bridge._sources.web import Answer, Site
from appset_bridge._terraform.faults import Unreadable

Login = Mapping[str, str]  # an Authorization header, or nothing

_ACCESS_FIX = "give its username and password under `repositories`"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_MOST_PAGES = 200
_PAGE_SIZE = 1000
# How a registry refuses a `last` that is a tag, if it pages with tokens of its own.
_LAST_REFUSED = (400, 404, 405)


def helm_index(repo: str, login: Login) -> dict[str, list[str]]:
    """The versions of every chart in a repository."""
    content = retried(lambda: Site(_ACCESS_FIX, login).request(f"{repo.rstrip('/')}/index.yaml"))
    versions: dict[str, list[str]] = {}
    try:
        for path, text in _scalars(content):
            if len(path) == 4 and (path[0], path[3]) == ("entries", "version"):
                versions.setdefault(path[1], []).append(text)
    except yaml.YAMLError:
        versions = {}
    if not versions:
        raise _unexpected("a Helm repository")
    return versions


def _scalars(content: bytes) -> Iterator[tuple[list[str], str]]:
    """Each scalar's path and text. An index may have tens of megabytes, so no tree is built."""
    path: list[str] = []
    expects_key: list[bool | None] = []  # for each open map; None for a list
    for event in yaml.parse(content, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            path.append("")
            expects_key.append(isinstance(event, yaml.MappingStartEvent) or None)
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            del path[-1], expects_key[-1]
        elif isinstance(event, yaml.ScalarEvent) and path:
            if expects_key[-1]:
                path[-1] = event.value
            else:
                yield path, event.value
        if expects_key and expects_key[-1] is not None:
            expects_key[-1] = not expects_key[-1]


def oci_tags(address: str, login: Login) -> list[str]:
    """A chart's versions in the registry at HOST/PATH, with each "_" of a tag read as "+"."""
    host, _, name = address.partition("/")
    scheme = "http" if _is_loopback(f"//{host}") else "https"
    first = f"{scheme}://{registry_host(host)}/v2/{name}/tags/list?n={_PAGE_SIZE}"
    return [tag.replace("_", "+") for tag in _all_tags(first, login)]


def registry_host(host: str) -> str:
    """The host that serves a registry's API. Docker Hub has several names."""
    return "registry-1.docker.io" if host in ("docker.io", "index.docker.io") else host


def _all_tags(first: str, login: Login) -> list[str]:
    """The tags of every page.

    A registry need not link to its next page, and its pages may be shorter than was asked. So
    without a link, ask for the tags after the last one until no new one comes.
    """
    site, answer = _logged_in_answer(Site(_ACCESS_FIX), first, login)
    url, tags = first, dict.fromkeys(_tags_in(answer))
    has_links = _next_link(answer) is not None
    for _ in range(_MOST_PAGES):
        if link := _next_link(answer):
            url = urljoin(url, link)
            if urlsplit(url)[:2] != urlsplit(first)[:2]:  # the login must not go there
                break
        elif has_links or not tags:
            return list(tags)
        else:
            url = f"{first}&{urlencode({'last': next(reversed(tags))})}"
        site, answer = _logged_in_answer(site, url, login, () if link else _LAST_REFUSED)
        page = [] if answer.status in _LAST_REFUSED else _tags_in(answer)
        if not link and tags.keys() >= set(page):
            if len(tags) == _PAGE_SIZE and (page or answer.status in _LAST_REFUSED):
                break  # the one page is full, and there is no way to the next
            return list(tags)
        tags |= dict.fromkeys(page)
    raise _unexpected("an OCI registry")


def _tags_in(answer: Answer) -> list[str]:
    with suppress(ValueError, LookupError, TypeError):
        tags = json.loads(answer.body)["tags"] or []
        if isinstance(tags, list) and all(isinstance(tag, str) for tag in tags):
            return tags
    raise _unexpected("an OCI registry")


def _next_link(answer: Answer) -> str | None:
    found = re.search(r'<([^>]+)>\s*;\s*rel="?next', answer.headers.get("link", ""))
    return found[1] if found else None


def _logged_in_answer(
    site: Site, url: str, login: Login, also: Collection[int] = ()
) -> tuple[Site, Answer]:
    """Request a URL, and after a 401 log in as the registry asks and request it again."""
    answer = retried(lambda: site.answer(url, also=[401, *also]))
    if answer.status != 401:
        return site, answer
    kind, _, rest = answer.headers.get("www-authenticate", "").partition(" ")
    if kind.lower() == "bearer":
        login = _token(dict(re.findall(r'(\w+)="([^"]*)"', rest)), login, _is_loopback(url))
    known = Site(_ACCESS_FIX, login)
    return known, retried(lambda: known.answer(url, also=also))


def _token(challenge: dict[str, str], login: Login, may_be_plain: bool) -> Login:
    realm = challenge.get("realm", "")
    if not (realm.startswith("https://") or (may_be_plain and _is_loopback(realm))):
        raise refused(401, "use a registry whose token service has https")
    query = urlencode({key: text for key, text in challenge.items() if key in ("service", "scope")})
    url = f"{realm}{'&' if '?' in realm else '?'}{query}"
    body = retried(lambda: Site(_ACCESS_FIX, login).request(url))
    try:
        granted = json.loads(body)
        return {"Authorization": f"Bearer {granted.get('token') or granted['access_token']}"}
    except (ValueError, LookupError, AttributeError):
        raise _unexpected("an OCI registry") from None


def git_tags(repo: str, directory: Path) -> list[str]:
    """The tags of a Git repository, read with Git's own credentials."""
    protocols = ("-c", "protocol.ext.allow=never")
    listing = git(directory, *protocols, "ls-remote", "--tags", "--refs", "--", repo, offline=False)
    if listing is None:
        fix = "check that `git ls-remote` works on it without asking for a password"
        raise Unreadable("git", "cannot be read by Git", fix)
    lines = listing.decode(errors="replace").splitlines()
    return [line.partition("\trefs/tags/")[2] for line in lines]


def _is_loopback(url: str) -> bool:
    try:
        return urlsplit(url).hostname in _LOOPBACK
    except ValueError:
        return False


def _unexpected(kind: str) -> Unreadable:
    return Unreadable("repository", f"does not answer as {kind} does", "check the address")
