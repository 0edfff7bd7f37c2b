"""Turn a state's URL into the settings that Terraform's backend would have."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from appset_bridge._sources.place import DEFAULT_WORKSPACE, Place
from appset_bridge._terraform.faults import Unreadable

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://(.*)", re.DOTALL)
_HOST = r"[\w.-]+(?::\d+)?|\[[\da-fA-F:]+\](?::\d+)?"
# For each scheme: the backend, the form as users read it, and the form with a group per setting.
_FORMS = {
    "s3": ("s3", "BUCKET/KEY", r"(?P<bucket>[\w.-]+)/(?P<key>.*[^/])"),
    "gs": ("gcs", "BUCKET/OBJECT or gs://BUCKET/PREFIX", r"(?P<bucket>[\w.-]+)/?(?P<key>.*)"),
    "az": (
        "azurerm",
        "ACCOUNT/CONTAINER/KEY",
        r"(?P<storage_account_name>\w+)/(?P<container_name>[\w$-]+)/(?P<key>.*[^/])",
    ),
    "hcp": (
        "cloud",
        "[HOST/]ORGANIZATION/WORKSPACE",
        rf"(?:(?P<hostname>{_HOST})/)?(?P<organization>[\w-]+)/(?P<name>[\w.*-]+)",
    ),
    "kubernetes": (
        "kubernetes",
        "NAMESPACE/SECRET_SUFFIX",
        r"(?P<namespace>[a-z0-9*-]+)/(?P<secret_suffix>[a-z0-9.*-]+)",
    ),
    "consul": ("consul", "[HOST:PORT]/PATH", rf"(?P<address>{_HOST})?/(?P<path>.+)"),
}
_HCP_PAGE = re.compile(r"https://(app(?:\.eu)?\.terraform\.io)/app/([\w-]+)/workspaces/([\w.-]+)/?")
_POSTGRES = ("postgres", "postgresql", "pg")


def is_url(address: str) -> bool:
    return _URL.match(address) is not None


def is_garbled_login(address: str) -> bool:
    """Whether an address that is no URL may hold credentials, as a connection string does."""
    return not is_url(address) and re.search(r"[:@?=]", address) is not None


def place_of_url(url: str, workspace: str | None, overrides: Mapping[str, Any]) -> Place:
    if page := _HCP_PAGE.fullmatch(url):
        url = "hcp://" + "/".join(page.groups())
    scheme, _, rest = url.partition("://")
    backend, settings = _settings(scheme.lower(), rest)
    if backend == "gcs":
        settings = _object_or_prefix(settings, workspace)
    return Place(backend, {**settings, **overrides}, workspace or DEFAULT_WORKSPACE)


def _settings(scheme: str, rest: str) -> tuple[str, dict[str, Any]]:
    if scheme in _POSTGRES:
        return "pg", {"conn_str": f"postgres://{rest}"} if rest else {}
    if scheme in ("http", "https"):
        return "http", {"address": f"{scheme}://{rest}"}
    if scheme not in _FORMS:
        schemes = ", ".join(f"{each}://" for each in (*_FORMS, "http", "https", "postgres"))
        raise Unreadable("address", f"has the unknown scheme {scheme}://", f"use one of {schemes}")
    backend, spelt, form = _FORMS[scheme]
    if "?" in rest or not (found := re.fullmatch(form, rest)):
        fix = f"write {scheme}://{spelt}; other settings and credentials go under backend:"
        raise Unreadable("address", f"has a malformed {scheme}:// address", fix)
    settings: dict[str, Any] = {name: text for name, text in found.groupdict().items() if text}
    if backend == "cloud":
        settings["workspaces"] = {"name": settings.pop("name")}
    return backend, settings


def _object_or_prefix(settings: dict[str, Any], workspace: str | None) -> dict[str, Any]:
    """Read a gcs path as an object's name, or as the prefix of each WORKSPACE.tfstate."""
    path = settings.pop("key", "")
    folder, _, name = path.rpartition("/")
    if workspace and name.endswith(".tfstate"):
        return settings | {"prefix": folder}
    return settings | {"key" if "." in name and not workspace else "prefix": path}


def without_credentials(url: str) -> str:
    """A URL for messages, without its login and query, which may both hold secrets."""
    scheme, _, rest = url.partition("://")
    rest = re.split("[?#]", rest, maxsplit=1)[0] if is_well_formed(url) else "…"
    return f"{scheme}://{rest.rpartition('@')[2]}"


def is_well_formed(url: str) -> bool:
    """Whether a URL parses cleanly.

    If not, as with a "/" or "#" in a password, no part of it is known to be safe to show.
    """
    try:
        parts = urlsplit(url)
        return parts.port != 0 and "@" not in parts.query + parts.fragment
    except ValueError:
        return False
