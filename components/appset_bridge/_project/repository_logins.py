"""The login for a chart repository: the fleet's own, or else the one that Helm has stored."""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from appset_bridge._core.marks import first_unknown, revealed
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._guard.checks.repositories import logins_in
from appset_bridge._net.http import basic_login
from appset_bridge._sources.chart_versions import Login, registry_host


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
    return _stored_by_helm(_registry(repo)) if is_registry else {}


def _registry(address: str) -> str:
    """The registry in a chart's address, or in a key such as https://index.docker.io/v1/."""
    return registry_host(address.rpartition("://")[2].partition("/")[0].lower())


def _stored_by_helm(registry: str) -> Login:
    """The login from `helm registry login` or `docker login`. Credential helpers are not run."""
    for path in _login_files():
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            for address, entry in json.loads(path.read_bytes())["auths"].items():
                # Docker Hub's browser login keeps its own tokens under keys below the registry's.
                is_login = not address.endswith(("/access-token", "/refresh-token"))
                if is_login and _registry(address) == registry and entry.get("auth"):
                    return {"Authorization": f"Basic {entry['auth']}"}
    return {}


def _login_files() -> list[Path]:
    """Helm's file of logins and then Docker's, which is the order in which Helm reads them."""
    setting, home = os.environ.get, Path.home()
    usual = home / ("Library/Preferences" if sys.platform == "darwin" else ".config")
    helm = Path(setting("HELM_CONFIG_HOME") or Path(setting("XDG_CONFIG_HOME") or usual) / "helm")
    return [
        Path(setting("HELM_REGISTRY_CONFIG") or helm / "registry/config.json"),
        Path(setting("DOCKER_CONFIG") or home / ".docker") / "config.json",
    ]
