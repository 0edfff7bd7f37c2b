"""The login for a chart repository: the fleet's own, or else the one that Helm has stored."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from appset_bridge._core.marks import first_unknown, revealed
from appset_bridge._core.repository_urls import OCI_SCHEME
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._guard.checks.repositories import logins_in
from appset_bridge._net.http import basic_login
from appset_bridge._sources.chart_versions import Login


def without_login(repo: str) -> str:
    scheme, separator, rest = repo.partition("://")
    host, slash, path = rest.partition("/")
    return f"{scheme}{separator}{host.rpartition('@')[2]}{slash}{path}"


def login_for(repo: str, bundle: Bundle, *, is_registry: bool) -> Login:
    """Choose a login as Argo CD does: the repository's own entry, then the longest template."""
    if repo != without_login(repo):
        parts = urlsplit(repo)
        return basic_login(unquote(parts.username or ""), unquote(parts.password or ""))
    secrets = {item.key: item.manifest for item in bundle.others}
    fitting = [
        (not login.is_template, len(login.url), key)
        for key, login in logins_in(secrets).items()
        if login.serves(repo, login.project) and "password" in secrets[key]["stringData"]
    ]
    for *_, key in sorted(fitting, reverse=True):
        given = [secrets[key]["stringData"].get(field, "") for field in ("username", "password")]
        if first_unknown(given) is None:
            return basic_login(*revealed(given))
    host = repo.removeprefix(OCI_SCHEME).partition("/")[0]
    return _stored_by_helm(host) if is_registry else {}


def _stored_by_helm(host: str) -> Login:
    """The login from `helm registry login` or `docker login`. Credential helpers are not run."""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    for path in (
        Path(os.environ.get("HELM_REGISTRY_CONFIG") or config / "helm/registry/config.json"),
        Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker") / "config.json",
    ):
        with suppress(OSError, ValueError, LookupError, TypeError):
            return {
                "Authorization": f"Basic {json.loads(path.read_bytes())['auths'][host]['auth']}"
            }
    return {}
