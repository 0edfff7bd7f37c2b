"""POST to a server that the fleet names, whose URL and headers are sensitive."""

from __future__ import annotations

from collections.abc import Mapping
from urllib.parse import unquote

from urllib3 import BaseHTTPResponse

from appset_bridge._core.marks import Sensitive, revealed
from appset_bridge._net.http import (
    USER_AGENT,
    Malformed,
    basic_login,
    connections,
    failures_explained,
    parse_url,
)


def post(
    url: Sensitive,
    headers: Mapping[str, Sensitive],
    content_type: str,
    body: str,
    *,
    path: str = "",
    seconds: float,
) -> BaseHTTPResponse:
    """Raises ``RequestFailed``. It follows no redirect, which would pass the headers on."""
    address, given = revealed([url, dict(headers)])
    if not (target := parse_url(address.strip(), "https", "http")):
        raise Malformed("its address is not a URL")
    user, _, password = (target.auth or "").partition(":")
    login = basic_login(unquote(user), unquote(password)) if target.auth else {}
    every = {"User-Agent": USER_AGENT, "Content-Type": content_type, **login, **given}
    whole = (target.path or "").rstrip("/") + path if path else target.path
    target = target._replace(auth=None, path=whole)
    with failures_explained(), connections(target, seconds) as pool:
        sent = {name.lower(): value.strip() for name, value in every.items()}
        return pool.request("POST", target.url, body=body.encode(), headers=sent, redirect=False)
