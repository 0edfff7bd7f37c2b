"""A small, thread-safe Kubernetes client that deals in plain JSON.

docs/architecture.md says why no client library is used.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from appset_bridge._core.marks import Manifest
from appset_bridge._kube.api_errors import causes, explain
from appset_bridge._kube.connection import Connection, KubeError, resolve

if TYPE_CHECKING:
    from urllib3 import BaseHTTPResponse

__all__ = ["Client", "Connection", "KubeError"]

PAGE_SIZE = 250
MANAGER = "appset-bridge"
_SECRETS = re.compile(r"/api/v1/namespaces/[^/]+/secrets\b")
_JSON = "application/json"
_METADATA = f"{_JSON};as=PartialObjectMetadata{{}};g=meta.k8s.io;v=v1"


class Client:
    """A connection to one cluster. It reads the kubeconfig at once, and logs in when first used.

    A ``namespace`` of None means a cluster-wide kind or, in a list, every namespace.
    """

    def __init__(self, connection: Connection) -> None:
        from appset_bridge._kube.session import Session

        self._session = Session(*resolve(connection))
        self.server = self._session.server

    def get(
        self, api_version: str, plural: str, namespace: str | None, name: str
    ) -> Manifest | None:
        """Read one object. The result is None if the object or its kind does not exist."""
        return self._unless_absent("GET", _path(api_version, plural, namespace, name))

    def list(
        self,
        api_version: str,
        plural: str,
        namespace: str | None,
        *,
        selector: str = "",
        metadata_only: bool = False,
    ) -> Iterator[Manifest]:
        """Every match, a page at a time. A kind that does not exist is an error with status 404."""
        for page in self.pages(
            api_version, plural, namespace, selector=selector, metadata_only=metadata_only
        ):
            kind = {"apiVersion": api_version, "kind": page["kind"].removesuffix("List")}
            yield from (kind | item for item in page.pop("items", None) or ())

    def pages(
        self,
        api_version: str,
        plural: str,
        namespace: str | None,
        *,
        selector: str = "",
        metadata_only: bool = False,
    ) -> Iterator[Manifest]:
        """The raw pages of a list, each with the resourceVersion from which a watch can start."""
        path = _path(api_version, plural, namespace)
        query = {"limit": str(PAGE_SIZE)} | ({"labelSelector": selector} if selector else {})
        accept = _METADATA.format("List") if metadata_only else _JSON
        while True:
            yield (page := self._request("GET", path, query, accept=accept))
            if not (token := page["metadata"].get("continue")):
                return
            query["continue"] = token

    def watch(self, api_version: str, plural: str, namespace: str | None) -> Iterator[Manifest]:
        """The metadata of every object, and again whenever it changes, for up to a minute."""
        for event in self.events(api_version, plural, namespace, metadata_only=True):
            if event["type"] in ("ADDED", "MODIFIED"):
                yield event["object"]["metadata"]

    def events(
        self,
        api_version: str,
        plural: str,
        namespace: str | None,
        *,
        since: str = "",
        selector: str = "",
        metadata_only: bool = False,
    ) -> Iterator[Manifest]:
        """Open a watch that lasts up to a minute, and return its events.

        ``since`` is a resourceVersion. One that the server has forgotten is an error with
        status 410.
        """
        query = {"watch": "1", "timeoutSeconds": "60"}
        query |= {"labelSelector": selector} if selector else {}
        if since:  # bookmarks without it ask for a streamed list, which an old etcd cannot serve
            query |= {"resourceVersion": since, "allowWatchBookmarks": "true"}
        accept = _METADATA.format("") if metadata_only else _JSON
        path = _path(api_version, plural, namespace)
        return self._read_events(self._send("GET", path, query, accept=accept, stream=True))

    def _read_events(self, response: "BaseHTTPResponse") -> Iterator[Manifest]:
        from urllib3.exceptions import HTTPError

        try:
            for event in map(json.loads, response):
                if event["type"] == "ERROR":
                    code = event["object"].get("code")
                    raise KubeError(f"{self.server} ended a watch with {code}", code)
                yield event
        except (HTTPError, ValueError):
            raise KubeError(f"the connection to {self.server} broke") from None
        finally:
            response.close()

    def create(
        self, manifest: Manifest, plural: str, *, manager: str = MANAGER, dry_run: bool = False
    ) -> Manifest:
        """Create an object. One that already exists is an error with status 409."""
        path = _path(manifest["apiVersion"], plural, manifest["metadata"].get("namespace"))
        query = {"fieldManager": manager} | ({"dryRun": "All"} if dry_run else {})
        return self._request("POST", path, query, manifest)

    def apply(
        self, manifest: Manifest, plural: str, *, manager: str, force: bool = False
    ) -> Manifest:
        """Server-side apply. A conflict with another manager is an error with status 409."""
        metadata = manifest["metadata"]
        path = _path(manifest["apiVersion"], plural, metadata.get("namespace"), metadata["name"])
        query = {"fieldManager": manager, "force": json.dumps(force)}
        return self._request("PATCH", path, query, manifest, "application/apply-patch+yaml")

    def patch(
        self,
        api_version: str,
        plural: str,
        namespace: str | None,
        name: str,
        changes: Manifest,
        *,
        manager: str = MANAGER,
        subresource: str = "",
    ) -> Manifest:
        """JSON merge patch: None removes a key, and ``metadata.resourceVersion`` must match."""
        path = f"{_path(api_version, plural, namespace, name)}/{subresource}".removesuffix("/")
        query = {"fieldManager": manager}
        return self._request("PATCH", path, query, changes, "application/merge-patch+json")

    def delete(
        self,
        api_version: str,
        plural: str,
        namespace: str | None,
        name: str,
        *,
        preconditions: Mapping[str, str] | None = None,
        propagation: str | None = None,
    ) -> bool:
        """Delete an object, and return whether it existed.

        ``preconditions`` may hold its uid and resourceVersion.
        """
        options = {"preconditions": dict(preconditions or {}), "propagationPolicy": propagation}
        path = _path(api_version, plural, namespace, name)
        return self._unless_absent("DELETE", path, options) is not None

    def may(self, verb: str, api_version: str, plural: str, namespace: str, name: str = "") -> bool:
        """Whether this login has a right."""
        group = api_version.rpartition("/")[0]
        asked = {
            "verb": verb,
            "group": group,
            "resource": plural,
            "namespace": namespace,
            "name": name,
        }
        path = _path("authorization.k8s.io/v1", "selfsubjectaccessreviews", None)
        answer = self._request("POST", path, {}, {"spec": {"resourceAttributes": asked}})
        return bool(answer["status"]["allowed"])

    def request_token(self, namespace: str, account: str, *, seconds: int) -> str:
        """A token that logs in as a ServiceAccount."""
        path = f"{_path('v1', 'serviceaccounts', namespace, account)}/token"
        granted = self._request("POST", path, {}, {"spec": {"expirationSeconds": seconds}})
        return str(granted["status"]["token"])

    def _unless_absent(
        self, method: str, path: str, body: Manifest | None = None
    ) -> Manifest | None:
        try:
            return self._request(method, path, {}, body)
        except KubeError as error:
            if error.status == 404:
                return None
            raise

    def _request(
        self,
        method: str,
        path: str,
        query: Mapping[str, str],
        body: Manifest | None = None,
        content_type: str = _JSON,
        accept: str = _JSON,
    ) -> Manifest:
        answer = _object(self._send(method, path, query, body, content_type, accept).data)
        if "kind" not in answer or "metadata" not in answer:
            raise KubeError(f"{self.server} did not answer as a Kubernetes API server does")
        return answer

    def _send(
        self,
        method: str,
        path: str,
        query: Mapping[str, str],
        body: Manifest | None = None,
        content_type: str = _JSON,
        accept: str = _JSON,
        stream: bool = False,
    ) -> "BaseHTTPResponse":
        headers = {"Accept": accept, "Content-Type": content_type, "User-Agent": MANAGER}
        if not stream:
            headers["Accept-Encoding"] = "gzip"
        content = None if body is None else json.dumps(body, ensure_ascii=False).encode()
        target = f"{path}?{urlencode(query)}" if query else path
        response = self._session.send(method, target, headers, content, stream)
        if response.status < 300:
            return response
        status = _object(response.data)
        if response.status == 404 and not status and not response.data.startswith(b"404 page not"):
            # Some proxy's 404 page must not be read as "there is no such object".
            raise KubeError(f"{self.server} did not answer as a Kubernetes API server does")
        why = explain(response.status, status, method, lambda: self._secrets(method, path, body))
        message = f"{self.server} answered {response.status} to {method} {path}"
        fields = [cause.get("field", "") for cause in causes(status)]
        raise KubeError(f"{message}: {why}" if why else message, response.status, fields)

    def _secrets(self, method: str, path: str, body: Manifest | None) -> Iterator[Manifest]:
        """If the request writes a Secret, yield the one that was sent and the one on the server."""
        if _SECRETS.match(path):
            yield body or {}
            if method != "POST":
                with suppress(KubeError):
                    yield self._request("GET", path, {})


def _path(api_version: str, plural: str, namespace: str | None, name: str | None = None) -> str:
    if "" in (namespace, name):  # the path would name the whole collection
        raise KubeError(f"one of the {plural} has an empty name or namespace", 400)
    path = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
    path += f"/namespaces/{quote(namespace, safe='')}/{plural}" if namespace else f"/{plural}"
    return f"{path}/{quote(name, safe='')}" if name else path


def _object(content: bytes) -> dict[str, Any]:
    try:
        answer = json.loads(content)
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}
