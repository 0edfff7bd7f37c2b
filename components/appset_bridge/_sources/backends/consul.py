"""Read a state from the consul backend."""

import json
import re
from collections.abc import Callable
from urllib.parse import quote, urlencode

from appset_bridge._net.http import basic_login
from appset_bridge._sources.access import Access
from appset_bridge._sources.place import DEFAULT_WORKSPACE, Passing, Place
from appset_bridge._sources.urls import without_credentials
from appset_bridge._sources.web import Download, Site, tls_context
from appset_bridge._terraform.faults import Unreadable

SETTINGS = (
    "address",
    "scheme",
    "datacenter",
    "access_token",
    "http_auth",
    "ca_file",
    "cert_file",
    "key_file",
)

_NO_STATE = re.compile(r"/$|/tfstate\.[0-9a-f]{32}/\d+$")  # a folder, or a chunk
_ACCESS = "set CONSUL_HTTP_TOKEN to a token that may read the key and the keys below it"


def describe(place: Place) -> str:
    return without_credentials(
        f"consul://{_server(place).partition('://')[2]}/{object_name(place)}"
    )


def read(place: Place, access: Access) -> bytes:
    server, site = _server(place), _site(place)
    query = urlencode({"raw": "", "dc": place.text("datacenter")})

    def get(key: str) -> bytes:
        return site.request(f"{server}/v1/kv/{quote(key.lstrip('/'))}?{query}")

    content = get(object_name(place))
    chunks = _chunks(content)
    return _joined(chunks, get) if chunks else content


def names(place: Place, prefix: str, access: Access) -> list[str]:
    query = urlencode({"keys": "", "dc": place.text("datacenter")})
    answer = _site(place).answer(f"{_server(place)}/v1/kv/{quote(prefix)}?{query}", also=(404,))
    if answer.headers.get("x-consul-results-filtered-by-acls") == "true":
        raise Unreadable("state-forbidden", "has keys that the token may not see", _ACCESS)
    keys = [] if answer.status == 404 else Site.parsed(answer.body)
    in_default = place.workspace == DEFAULT_WORKSPACE and "-env:" not in place.required("path")
    return [k for k in keys if not (_NO_STATE.search(k) or (in_default and "-env:" in k))]


def place_named(place: Place, name: str) -> Place:
    return place.at(path=name)


def object_name(place: Place) -> str:
    suffix = "" if place.workspace == DEFAULT_WORKSPACE else f"-env:{place.workspace}"
    return place.required("path").lstrip("/") + suffix


def _server(place: Place) -> str:
    address = place.text("address", "CONSUL_HTTP_ADDR").rstrip("/") or "127.0.0.1:8500"
    secure = place.flag("ssl", "CONSUL_HTTP_SSL")
    scheme = place.text("scheme") or ("https" if secure else "http")
    return address if "://" in address else f"{scheme}://{address}"


def _site(place: Place) -> Site:
    headers = {}
    token = place.text("access_token") or place.file("token_file", "CONSUL_HTTP_TOKEN_FILE")
    if token := token or place.text("access_token", "CONSUL_HTTP_TOKEN"):
        headers["X-Consul-Token"] = token
    if login := place.text("http_auth", "CONSUL_HTTP_AUTH"):
        user, _, password = login.partition(":")
        headers |= basic_login(user, password)
    if not _server(place).startswith("https:"):
        return Site(_ACCESS, headers)
    tls = tls_context(
        place.file("ca_file", "CONSUL_CACERT"),
        place.file("cert_file", "CONSUL_CLIENT_CERT"),
        place.file("key_file", "CONSUL_CLIENT_KEY"),
    )
    return Site(_ACCESS, headers, tls, "CONSUL_CACERT")


def _chunks(content: bytes) -> list[str]:
    """The keys of a state's chunks, if it was too large for Consul to store as one value."""
    try:
        index = json.loads(content) if b'"current-hash"' in content else {}
        return [str(key) for key in index["chunks"]] if "current-hash" in index else []
    except (LookupError, TypeError, ValueError, RecursionError):
        return []


def _joined(chunks: list[str], get: Callable[[str], bytes]) -> bytes:
    whole = Download()
    for key in chunks:
        try:
            whole.write(get(key))
        except Unreadable as fault:
            if fault.code != "state-missing":
                raise
            fix = "wait for a running apply to end; otherwise restore the state"
            raise Passing("state-truncated", "lacks one of its chunks", fix) from None
    return whole.getvalue()
