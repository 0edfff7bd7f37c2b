"""HTTP to one API server: trust, login, proxies, time limits and retries."""

import os
import ssl
import tempfile
import threading
import time
from collections.abc import Mapping
from typing import Any

import urllib3
from urllib3 import exceptions

from appset_bridge._hub.connection import Entry, KubeError
from appset_bridge._hub.login import Login, log_in, pem

TIMEOUT = urllib3.Timeout(connect=8, read=70)  # the server gives up after 60 s by itself
PAUSES = (0.2, 0.5, 1.5)  # before each further attempt
_LONGEST_PAUSE = 20
_TRANSIENT = {429, 500, 502, 503, 504}


class Transport:
    def __init__(self, cluster: Entry, user: Entry) -> None:
        self._cluster, self._user = cluster, user
        self._url = _parse_url(cluster["server"], "server")
        self.server = self._url._replace(auth=None, query=None).url.rstrip("/")
        self._lock = threading.Lock()
        self._session: tuple[Login, urllib3.PoolManager] | None = None

    def send(
        self, method: str, target: str, headers: Mapping[str, str], body: bytes | None, stream: bool
    ) -> urllib3.BaseHTTPResponse:
        """The server's answer, whatever its status, once retrying no longer helps."""
        pauses, may_log_in_again = list(PAUSES), bool(self._user.get("exec"))
        while True:
            login, pool = self._logged_in()
            every_header = urllib3.HTTPHeaderDict([*login.headers, *headers.items()])
            asked = ""
            try:
                response = pool.request(
                    method,
                    self.server + target,
                    body=body,
                    headers=every_header,
                    preload_content=not stream,
                    redirect=False,
                )
            except exceptions.HTTPError as error:
                if not pauses or _is_untrusted(error):
                    raise KubeError(f"cannot reach {self.server}: {_reason(error)}") from None
            else:
                if response.status == 401 and may_log_in_again:
                    self._session, may_log_in_again = None, False
                    continue
                if response.status not in _TRANSIENT or not pauses:
                    return response
                asked = response.headers.get("Retry-After", "")
            pause = pauses.pop(0)
            time.sleep(min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause)

    def _logged_in(self) -> tuple[Login, urllib3.PoolManager]:
        with self._lock:
            session = self._session
            if session is None or session[0].expires < time.time():
                login = log_in(self._cluster, self._user)
                session = self._session = login, self._pool(login)
            return session

    def _pool(self, login: Login) -> urllib3.PoolManager:
        options: dict[str, Any] = {"timeout": TIMEOUT, "retries": False, "maxsize": 8}
        if self._url.scheme == "https":
            options["ssl_context"] = _tls(self._cluster, login.certificate)
            options["server_hostname"] = self._cluster.get("tls-server-name") or None
            if self._cluster.get("insecure-skip-tls-verify"):
                options["cert_reqs"] = ssl.CERT_NONE
                urllib3.disable_warnings(exceptions.InsecureRequestWarning)
        if not (address := self._cluster.get("proxy-url") or _ambient_proxy(self._url)):
            return urllib3.PoolManager(**options)
        proxy = _parse_url(address, "proxy-url")
        if str(proxy.scheme).startswith("socks"):
            return _socks(proxy, options)
        credentials = urllib3.make_headers(proxy_basic_auth=proxy.auth)
        return urllib3.ProxyManager(proxy.url, proxy_headers=credentials, **options)


def _parse_url(address: object, field: str) -> urllib3.util.Url:
    text, schemes = str(address), ("https", "http") if field == "server" else ("http", "https")
    try:
        url = urllib3.util.parse_url(text if "://" in text else f"{schemes[0]}://{text}")
        if url.host and (url.scheme in schemes or (field, url.scheme) == ("proxy-url", "socks5")):
            return url
    except ValueError:
        pass
    raise KubeError(f"the kubeconfig's {field} is not a URL such as https://host:port")


def _tls(cluster: Entry, certificate: bytes) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # as in Go, any given certificate anchors
    try:
        if cluster.get("insecure-skip-tls-verify"):
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        elif authority := pem(cluster, "certificate-authority"):
            context.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
        else:
            context.load_default_certs()
    except (ssl.SSLError, ValueError):
        raise KubeError("the cluster's certificate authority is not a PEM certificate") from None
    if certificate:
        with tempfile.NamedTemporaryFile() as file:  # ssl reads a key only from a file
            file.write(certificate)
            file.flush()
            try:
                context.load_cert_chain(file.name, password="")
            except ssl.SSLError:
                raise KubeError("the client certificate and key are not a PEM pair") from None
    return context


def _ambient_proxy(url: urllib3.util.Url) -> str | None:
    def setting(name: str) -> str:
        return os.environ.get(name.upper()) or os.environ.get(name, "")

    proxy = setting(f"{url.scheme}_proxy")
    if not proxy or url.host in ("localhost", "127.0.0.1", "[::1]"):
        return None
    from kubernetes.client.rest import should_bypass_proxies

    return None if should_bypass_proxies(url.url, setting("no_proxy")) else proxy


def _socks(proxy: urllib3.util.Url, options: dict[str, Any]) -> urllib3.PoolManager:
    try:
        from urllib3.contrib.socks import SOCKSProxyManager
    except ImportError:
        raise KubeError("a SOCKS proxy needs one more package: pip install pysocks") from None
    return SOCKSProxyManager(proxy._replace(scheme="socks5h").url, **options)


def _is_untrusted(error: Exception) -> bool:
    return any(isinstance(cause, ssl.SSLCertVerificationError) for cause in error.args)


def _reason(error: exceptions.HTTPError) -> str:
    # Never str(error), which may hold a proxy's password.
    if _is_untrusted(error):
        return f"its certificate is not trusted ({error.args[0].verify_message})"
    match error:
        case exceptions.NameResolutionError():
            return "its host name is not known"
        case exceptions.ProxyError():
            return "the proxy did not connect to it"
        case exceptions.NewConnectionError():
            return "it does not accept connections"
        case exceptions.TimeoutError():
            return "it did not answer in time"
        case exceptions.SSLError():
            return "the TLS handshake failed"
        case _:
            return "the connection broke"
