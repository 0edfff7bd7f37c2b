"""Send requests to one API server, and renew the login when it expires."""

import threading
import time
from collections.abc import Mapping

import urllib3

from appset_bridge._kube.connection import Entry, KubeError, pem
from appset_bridge._kube.login import Login, log_in
from appset_bridge._net import http
from appset_bridge._net.retries import Transient, is_transient, retried
from appset_bridge._net.tls import NotPem, tls_context

READ_SECONDS = 70  # the server gives up after 60 s by itself


class _Busy(Transient):
    def __init__(self, response: urllib3.BaseHTTPResponse) -> None:
        self.response, self.wait = response, http.retry_after(response)


class Session:
    def __init__(self, cluster: Entry, user: Entry) -> None:
        if not (url := http.parse_url(cluster["server"], "https", "http")):
            raise KubeError("the kubeconfig's server is not a URL such as https://host:port")
        self._cluster, self._user, self._url = cluster, user, url
        self.server = url._replace(auth=None, query=None).url.rstrip("/")
        self._lock = threading.Lock()
        self._current: tuple[Login, urllib3.PoolManager] | None = None

    def send(
        self, method: str, target: str, headers: Mapping[str, str], body: bytes | None, stream: bool
    ) -> urllib3.BaseHTTPResponse:
        """The server's answer, whatever its status, once retrying no longer helps."""

        def attempt() -> urllib3.BaseHTTPResponse:
            login, pool = self._logged_in()
            with http.failures_explained():
                response = pool.request(
                    method,
                    self.server + target,
                    body=body,
                    headers=urllib3.HTTPHeaderDict([*login.headers, *headers.items()]),
                    preload_content=not stream,
                    redirect=False,
                )
            if is_transient(response.status):
                raise _Busy(response)
            return response

        try:
            response = retried(attempt)
            if response.status == 401 and self._user.get("exec"):  # its token may be revoked
                self._current = None
                response = retried(attempt)
        except _Busy as busy:
            return busy.response
        except (http.RequestFailed, NotPem) as failure:
            raise KubeError(f"cannot reach {self.server}: {failure}") from None
        return response

    def _logged_in(self) -> tuple[Login, urllib3.PoolManager]:
        with self._lock:
            current = self._current
            if current is None or current[0].expires < time.time():
                login = log_in(self._cluster, self._user)
                current = self._current = login, self._connections(login)
            return current

    def _connections(self, login: Login) -> urllib3.PoolManager:
        cluster, tls = self._cluster, None
        if self._url.scheme == "https":
            authority = pem(cluster, "certificate-authority").decode("ascii", "ignore")
            verify = not cluster.get("insecure-skip-tls-verify")
            tls = tls_context(authority, login.certificate.decode(errors="replace"), verify=verify)
        name, proxy = (str(cluster.get(key) or "") for key in ("tls-server-name", "proxy-url"))
        return http.connections(self._url, READ_SECONDS, tls, server_name=name or None, proxy=proxy)
