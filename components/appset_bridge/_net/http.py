"""Send HTTP requests, and say why one failed without quoting a credential."""

import base64
import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any
from urllib.parse import unquote

import urllib3
from urllib3 import exceptions
from urllib3.util import Url

from appset_bridge._net.retries import CONNECT_SECONDS, Transient
from appset_bridge._net.tls import tls_context

USER_AGENT = "appset-bridge"

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_REASONS: dict[type[Exception], str] = {  # the first that fits
    exceptions.NameResolutionError: "its host name is not known",
    exceptions.ProxyError: "the proxy did not connect to it",
    exceptions.NewConnectionError: "it does not accept connections",
    exceptions.TimeoutError: "it did not answer in time",
}


class RequestFailed(Exception):
    """No whole answer came. The message gives the reason."""


class Unreachable(RequestFailed, Transient):
    """The server or the network failed, and may work at the next try."""


class Untrusted(RequestFailed):
    """The TLS handshake failed."""


class Malformed(RequestFailed):
    """An address or a header cannot be sent."""


def parse_url(address: str, *schemes: str) -> Url | None:
    """Parse a URL, or give None unless it has a host and one of the schemes.

    An address with no scheme gets the first of them.
    """
    try:
        url = urllib3.util.parse_url(address if "://" in address else f"{schemes[0]}://{address}")
    except ValueError:
        return None
    return url if url.host and url.scheme in schemes else None


def connections(
    url: Url,
    read_seconds: float,
    tls: ssl.SSLContext | None = None,
    *,
    server_name: str | None = None,
    proxy: str | None = None,
) -> urllib3.PoolManager:
    """A pool for one server, through ``proxy`` or the environment's. It never retries by itself."""
    options: dict[str, Any] = {
        "timeout": urllib3.Timeout(connect=CONNECT_SECONDS, read=read_seconds),
        "retries": False,
        "maxsize": 8,
    }
    if url.scheme == "https":
        tls = tls or tls_context()
        options.update(ssl_context=tls, cert_reqs=tls.verify_mode, server_hostname=server_name)
        if tls.verify_mode == ssl.CERT_NONE:
            allow_unverified()
    if not (address := proxy or _proxy_in_environment(url)):
        return urllib3.PoolManager(**options)
    if not (through := parse_url(address, "http", "https", "socks5")):
        raise Malformed("the proxy's address is not a URL such as http://host:port")
    if through.scheme != "socks5":
        login = urllib3.make_headers(proxy_basic_auth=through.auth and unquote(through.auth))
        return urllib3.ProxyManager(through.url, proxy_headers=login, **options)
    if not find_spec("socks"):
        raise Malformed("a SOCKS proxy needs one more package: pip install pysocks")
    from urllib3.contrib.socks import SOCKSProxyManager

    return SOCKSProxyManager(through._replace(scheme="socks5h").url, **options)


def allow_unverified() -> None:
    """Silence urllib3's warning, for a user who has turned certificate checks off."""
    urllib3.disable_warnings(exceptions.InsecureRequestWarning)


def basic_login(user: str, password: str) -> dict[str, str]:
    """The header for HTTP's basic authentication, in UTF-8 as Go's programs send it."""
    pair = f"{user}:{password}".encode(errors="surrogateescape")
    return {"Authorization": f"Basic {base64.b64encode(pair).decode()}"}


def retry_after(response: urllib3.BaseHTTPResponse) -> float:
    """The seconds for which the server asks us to wait, or 0."""
    asked = response.headers.get("Retry-After", "")
    return float(asked) if asked.isdecimal() else 0.0


@contextmanager
def failures_explained() -> Iterator[None]:
    """Raise ``RequestFailed`` for urllib3's errors, whose own text may hold a password."""
    try:
        yield
    except exceptions.SSLError as error:
        match error.args:
            case [ssl.SSLCertVerificationError(verify_message=why)]:
                raise Untrusted(f"its certificate is not trusted ({why})") from None
            case [ssl.SSLEOFError()]:
                raise Unreachable("the connection broke") from None
        raise Untrusted("the TLS handshake failed") from None
    except exceptions.HTTPError as error:
        fitting = (reason for kind, reason in _REASONS.items() if isinstance(error, kind))
        raise Unreachable(next(fitting, "the connection broke")) from None


def _proxy_in_environment(url: Url) -> str | None:
    def setting(name: str) -> str:
        return os.environ.get(name.upper()) or os.environ.get(name, "")

    proxy = setting(f"{url.scheme}_proxy")
    if not proxy or url.host in _LOOPBACK:
        return None
    from requests.utils import should_bypass_proxies  # unlike urllib, it knows address ranges

    return None if should_bypass_proxies(url.url, setting("no_proxy")) else proxy
