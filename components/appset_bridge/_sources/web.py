"""One HTTP request, trusting what Terraform trusts and keeping credentials to their host."""

import base64
import http.client
import io
import json
import socket
import ssl
import tempfile
import urllib.error
import urllib.request
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote, urljoin, urlsplit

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
                with self._open(url, method, headers) as response:
                    if response.status not in _REDIRECTS:
                        body = b"" if response.status in also else self._body(response)
                        said = {key.lower(): text for key, text in response.headers.items()}
                        return Answer(response.status, said, body)
                    target = urljoin(url, response.headers.get("Location", ""))
                before, after = urlsplit(url), urlsplit(target)
            except (OSError, http.client.HTTPException, ValueError) as error:
                raise self._fault(error) from None
            if after.scheme not in ("https", before.scheme):
                raise _bad_redirect("redirects to an address that is not https")
            if after[:2] != before[:2]:
                headers = {}
            url = target
        raise _bad_redirect("redirects without end")

    def json(self, url: str, *path: str | int, method: str = "GET") -> Any:
        """One field of a JSON answer."""
        try:
            found = json.loads(self.request(url, method))
            for step in path:
                found = found[step]
        except (LookupError, TypeError, ValueError, RecursionError):
            cause = "cannot be read: the server does not answer as this backend's API does"
            raise Unreadable("state-refused", cause, "check the host") from None
        return found

    def _open(self, url: str, method: str, headers: dict[str, str]) -> http.client.HTTPResponse:
        opener = urllib.request.OpenerDirector()  # with no handler for file:, redirects or errors
        if urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1"):
            opener.add_handler(urllib.request.ProxyHandler())
        opener.add_handler(urllib.request.HTTPHandler())
        opener.add_handler(urllib.request.UnknownHandler())
        if self.tls or url.startswith("https:"):
            opener.add_handler(urllib.request.HTTPSHandler(context=self.tls or tls_context()))
        request = urllib.request.Request(
            quote(url, safe="%/:=&?~#+!$,;'@()*[]"),
            headers={"User-Agent": "appset-bridge", **headers},
            method=method,
        )
        response: http.client.HTTPResponse = opener.open(request, timeout=remote.READ_SECONDS)
        return response

    def _body(self, response: http.client.HTTPResponse) -> bytes:
        if response.status not in (200, 204):
            fault = refused(response.status, self.access_fix)
            asked = response.headers.get("Retry-After", "")
            if isinstance(fault, Passing) and asked.isdecimal():
                fault.wait = float(asked)
            raise fault
        if (response.length or 0) > faults.MAX_BYTES:
            raise faults.too_large()
        body = Download()
        while piece := response.read(_PIECE):
            body.write(piece)
        if response.length:
            raise unreachable("the connection broke")
        return body.getvalue()

    def _fault(self, error: BaseException) -> Unreadable:
        match error.reason if isinstance(error, urllib.error.URLError) else error:
            case TimeoutError():
                return unreachable("it did not answer in time")
            case socket.gaierror():
                return unreachable("its host name is not known")
            case ConnectionRefusedError():
                return unreachable("the server does not accept connections")
            case ssl.SSLError() as failure if not isinstance(failure, ssl.SSLEOFError):
                return untrusted(self.ca_setting)
            case ValueError() | http.client.InvalidURL() | str():
                fix = "percent-encode special characters, and take line breaks out of credentials"
                return bad_settings("has a malformed URL or header", fix)
        return unreachable("the connection broke")


def basic_login(user: str, password: str) -> dict[str, str]:
    pair = f"{user}:{password}".encode(errors="surrogateescape")
    return {"Authorization": f"Basic {base64.b64encode(pair).decode()}"}


def tls_context(
    authority: str = "", certificate: str = "", key: str = "", *, verify: bool = True
) -> ssl.SSLContext:
    """From PEM texts. With no authority of its own, the system's are trusted."""
    try:
        context = ssl.create_default_context(cadata=authority or None)
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Go is not strict either
        if certificate:
            with tempfile.NamedTemporaryFile("w") as file:  # ssl reads a key only from a file
                file.write(f"{certificate}\n{key}")
                file.flush()
                context.load_cert_chain(file.name, password="")
    except (ssl.SSLError, TypeError, ValueError):
        raise bad_settings("has a certificate or key that is not PEM", "give PEM text") from None
    if not verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _bad_redirect(cause: str) -> Unreadable:
    return Unreadable("state-refused", cause, "name the final address, or repair the server")
