"""The login for a chart repository: the fleet's own, or else the one that Helm has stored."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, first_unknown, revealed
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.objects.manifests import Role
from appset_bridge._sources.chart_versions import Login
from appset_bridge._sources.web import basic_login


def without_login(repo: str) -> str:
    scheme, separator, rest = repo.partition("://")
    host, slash, path = rest.partition("/")
    return f"{scheme}{separator}{host.rpartition('@')[2]}{slash}{path}"


def login_for(repo: str, bundle: Bundle, *, is_registry: bool) -> Login:
    """As in Argo CD, a repository's own entry comes first, and then the longest template."""
    if repo != without_login(repo):
        parts = urlsplit(repo)
        return basic_login(unquote(parts.username or ""), unquote(parts.password or ""))
    address = _address(repo)
    secrets = (item.manifest for item in bundle.others if item.role is Role.REPOSITORY)
    fitting = [data for each in secrets if (data := _login_data(each, address))]
    if fitting:
        data = max(fitting, key=lambda each: len(each["url"]))
        return basic_login(data.get("username", ""), data["password"])
    return _stored_by_helm(address.partition("/")[0]) if is_registry else {}


def _address(url: str) -> str:
    return url.removeprefix("oci://").rstrip("/") + "/"


def _login_data(secret: Manifest, address: str) -> dict[str, str] | None:
    given = secret["stringData"]
    marked = {key: given[key] for key in ("url", "username", "password") if key in given}
    if "password" not in marked or first_unknown(marked) is not None:
        return None
    data: dict[str, str] = revealed(marked)
    is_template = secret["metadata"]["labels"][names.SECRET_TYPE_LABEL] == "repo-creds"
    own = _address(data["url"])
    return data if address == own or (is_template and address.startswith(own)) else None


def _stored_by_helm(host: str) -> Login:
    """What `helm registry login` or `docker login` wrote, unless a credential helper has it."""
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
