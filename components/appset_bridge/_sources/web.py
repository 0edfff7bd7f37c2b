"""Download a source over HTTP. Credentials never follow a redirect to another origin."""

import io
import json
import ssl
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from appset_bridge._net import http, tls
from appset_bridge._sources import remote
from appset_bridge._sources.place import (
    Passing,
    bad_settings,
    refused,
    unreachable,
    untrusted,
)
from appset_bridge._terraform import faults
from appset_bridge._terraform.faults import Unreadable

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer
    from urllib3 import BaseHTTPResponse

_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 10
_PIECE = 1 << 20


class Download(io.BytesIO):
    """A buffer that refuses to grow past the limit on a state's size."""

    def write(self, piece: "ReadableBuffer", /) -> int:
        written = super().write(piece)
        if self.tell() > faults.MAX_BYTES:
            raise faults.too_large()
        return written


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]  # by their names in lower case
    body: bytes


@dataclass(frozen=True, slots=True)
class Site:
    """How to talk to one server."""

    access_fix: str  # how a user gains access to it
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    tls: ssl.SSLContext | None = None
    ca_setting: str = "SSL_CERT_FILE"

    def request(self, url: str, method: str = "GET") -> bytes:
        """The body of a successful answer."""
        return self.answer(url, method).body

    def answer(self, url: str, method: str = "GET", *, also: Container[int] = ()) -> Answer:
        """A successful answer, or one whose status is in ``also``.

        No header follows a redirect to another origin.
        """
        headers = dict(self.headers)
        for _ in range(_MOST_REDIRECTS):
            try:
                answer = self._exchange(url, method, headers, also)
                if answer.status not in _REDIRECTS:
                    return answer
                target = urljoin(url, answer.headers.get("location", ""))
                before, after = urlsplit(url), urlsplit(target)
            except http.Untrusted:
                raise untrusted(self.ca_setting) from None
            except http.Unreachable as failure:
                raise unreachable(str(failure)) from None
            except http.Malformed as failure:
                raise bad_settings(f"cannot be reached: {failure}", "correct that") from None
            except ValueError:
                fix = "percent-encode special characters, and take line breaks out of credentials"
                raise bad_settings("has a malformed URL or header", fix) from None
            if after.scheme not in ("https", before.scheme):
                raise _bad_redirect("redirects to an address that is not https")
            if after[:2] != before[:2]:
                headers = {}
            url = target
        raise _bad_redirect("redirects without end")

    def json(self, url: str, *path: str | int, method: str = "GET") -> Any:
        """One field of a JSON answer."""
        return self.parsed(self.request(url, method), *path)

    @staticmethod
    def parsed(body: bytes, *path: str | int) -> Any:
        try:
            found = json.loads(body)
            for step in path:
                found = found[step]
        except (LookupError, TypeError, ValueError, RecursionError):
            cause = "cannot be read: the server does not answer as this backend's API does"
            raise Unreadable("state-refused", cause, "check the host") from None
        return found

    def _exchange(
        self, address: str, method: str, headers: dict[str, str], also: Container[int]
    ) -> Answer:
        url = http.parse_url(address, "https", "http")
        if not url or url.auth:
            raise ValueError("this is no address of a server")
        headers = {"User-Agent": http.USER_AGENT, **headers}
        with (
            http.connections(url, remote.READ_SECONDS, self.tls) as pool,
            http.failures_explained(),
            pool.urlopen(
                method, url.url, False, headers=headers, preload_content=False
            ) as response,
        ):
            is_wanted = response.status not in _REDIRECTS and response.status not in also
            said = {key.lower(): text for key, text in response.headers.items()}
            return Answer(response.status, said, self._body(response) if is_wanted else b"")

    def _body(self, response: "BaseHTTPResponse") -> bytes:
        if response.status not in (200, 204):
            fault = refused(response.status, self.access_fix)
            if isinstance(fault, Passing):
                fault.wait = http.retry_after(response)
            raise fault
        if (response.length_remaining or 0) > faults.MAX_BYTES:
            raise faults.too_large()
        body = Download()
        for piece in response.stream(_PIECE):
            body.write(piece)
        return body.getvalue()


def tls_context(
    authority: str = "", certificate: str = "", key: str = "", *, verify: bool = True
) -> ssl.SSLContext:
    """A TLS context from PEM texts. With no ``authority``, those of the system are trusted."""
    try:
        return tls.tls_context(authority, certificate and f"{certificate}\n{key}", verify=verify)
    except tls.NotPem:
        raise bad_settings("has a certificate or key that is not PEM", "give PEM text") from None


def _bad_redirect(cause: str) -> Unreadable:
    return Unreadable("state-refused", cause, "name the final address, or repair the server")
