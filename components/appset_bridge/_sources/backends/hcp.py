"""HCP Terraform and Terraform Enterprise: the cloud block and the remote backend."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, urlencode, urljoin

from appset_bridge._sources.access import Access
from appset_bridge._sources.hcl import Block
from appset_bridge._sources.place import (
    DEFAULT_WORKSPACE,
    Place,
    bad_settings,
    check_no_workspace,
    no_credentials,
)
from appset_bridge._sources.remote import retried
from appset_bridge._sources.web import Site, tls_context
from appset_bridge._terraform.faults import Unreadable

SETTINGS = ("hostname", "organization", "token")

_CLI_FILES = (
    "~/.terraform.d/credentials.tfrc.json",
    "~/.config/opentofu/credentials.tfrc.json",
    "~/.terraformrc",
    "~/.tofurc",
)


def describe(place: Place) -> str:
    return f"hcp://{_host(place)}/{_organization(place)}/{object_name(place)}"


def read(place: Place, access: Access) -> bytes:
    site, api, organization = _connect(place, access)
    name = quote(object_name(place), safe="")
    with _if_absent("does not exist, or the token may not see it", site):
        found = site.json(f"{organization}/workspaces/{name}", "data", "id")
    with _if_absent("has no state yet, or the token may not read it", site):
        current = f"{api}/workspaces/{quote(str(found))}/current-state-version"
        download = site.json(current, "data", "attributes", "hosted-state-download-url")
        if not download:
            raise no_credentials("the token may not download it", site.access_fix)
        # The API names this address, which may be on another host, and wants the token there too.
        return site.request(_secure(api, download))


def names(place: Place, prefix: str, access: Access) -> list[str]:
    site, _, organization = _connect(place, access)
    found: list[str] = []
    with _if_absent("has an organization or project that the token does not see", site):
        query = {"page[size]": "100", "search[name]": prefix, **_filters(place, site, organization)}
        page = 1
        while page:
            wanted = {key: text for key, text in query.items() if text} | {"page[number]": page}
            body = site.request(f"{organization}/workspaces?{urlencode(wanted)}")
            found += (each["attributes"]["name"] for each in site.parsed(body, "data"))
            page = site.parsed(body, "meta", "pagination", "next-page")
    return found


def place_named(place: Place, name: str) -> Place:
    return place.at(workspaces={"name": name})


def _filters(place: Place, site: Site, organization: str) -> dict[str, str]:
    """The query for the tags and the project by which a cloud block picks its workspaces."""
    block, query = place.block("workspaces"), {}
    tags = block.get("tags") or []
    tags = tags["value"] if isinstance(tags, dict) and tags.keys() == {"type", "value"} else tags
    if isinstance(tags, list):
        query["search[tags]"] = ",".join(tags)
    for index, pair in enumerate(tags.items() if isinstance(tags, dict) else ()):
        query |= {
            f"filter[tagged][{index}][{k}]": v for k, v in zip(("key", "value"), pair, strict=True)
        }
    if project := block.get("project"):
        url = f"{organization}/projects?{urlencode({'filter[names]': project})}"
        query["filter[project][id]"] = site.json(url, "data", 0, "id")
    return query


def _connect(place: Place, access: Access) -> tuple[Site, str, str]:
    """How to ask the server, and the URLs of its API and of the organization."""
    host = _host(place)
    variable = "TF_TOKEN_" + host.partition(":")[0].replace("-", "__").replace(".", "_")
    login = f"run `terraform login {host}`, or set {variable}"
    if not (token := place.text("token") or _token(place, host)):
        raise no_credentials(f"there is no token for {host}", login)
    tls = access.once("tls", tls_context)
    fix = f"{login}; the token must be allowed to read the workspace's state versions"
    site = Site(fix, {"Authorization": f"Bearer {token}"}, tls)
    discovery = f"https://{host}/.well-known/terraform.json"
    with _if_absent("is not a host of HCP Terraform or Terraform Enterprise", site):
        path = access.once(
            discovery, lambda: retried(lambda: Site(fix, tls=tls).json(discovery, "tfe.v2"))
        )
    api = _secure(discovery, path).rstrip("/")
    return site, api, f"{api}/organizations/{quote(_organization(place), safe='')}"


@contextmanager
def _if_absent(cause: str, site: Site) -> Iterator[None]:
    """Say what a 404 means at this step."""
    try:
        yield
    except Unreadable as fault:
        if fault.code != "state-missing":
            raise
        raise Unreadable(fault.code, cause, f"check the names; {site.access_fix}") from None


def _secure(base: str, reference: object) -> str:
    with suppress(ValueError):
        if (url := urljoin(base, str(reference))).startswith("https://"):
            return url
    cause = "cannot be read: the server names an address that is not https"
    raise Unreadable("state-refused", cause, "repair the server's configuration")


def _host(place: Place) -> str:
    return place.text("hostname", "TF_CLOUD_HOSTNAME").lower() or "app.terraform.io"


def _organization(place: Place) -> str:
    return place.required("organization", "TF_CLOUD_ORGANIZATION")


def object_name(place: Place) -> str:
    workspaces = place.block("workspaces")
    if name := str(workspaces.get("name") or ""):
        if place.workspace != name or "*" in place.workspace:
            check_no_workspace(place, f'remove it: the workspace is already named, as "{name}"')
        return name
    if place.workspace == DEFAULT_WORKSPACE:
        cause = "has several workspaces, and none is selected"
        raise bad_settings(cause, "give the source a workspace")
    return f"{workspaces.get('prefix') or ''}{place.workspace}"


def _token(place: Place, host: str) -> str:
    for name, value in {**os.environ, **place.environment}.items():
        spelt = name.removeprefix("TF_TOKEN_").replace("__", "-").replace("_", ".").lower()
        if name.startswith("TF_TOKEN_") and spelt == host.partition(":")[0] and value:
            return value.strip()
    for path in filter(None, (place.variable("TF_CLI_CONFIG_FILE"), *_CLI_FILES)):
        with suppress(OSError, RuntimeError, LookupError, TypeError, ValueError):
            return _token_in(Path(path).expanduser().read_text(encoding="utf-8-sig"), host)
    return ""


def _token_in(text: str, host: str) -> str:
    if text.lstrip().startswith("{"):
        return str(json.loads(text)["credentials"][host]["token"])
    logins = [each for each in Block.parse(text).blocks() if each.header == ["credentials", host]]
    return logins[0].attributes()["token"]
