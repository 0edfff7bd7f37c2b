"""Answer the HTTP requests of the product's Kubernetes client from a server in memory."""

import json
import re
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from simulation.api_server import Refused

_PATH = re.compile(r"/(?:api|apis/[^/]+)/[^/]+(?:/namespaces/([^/]+)(?=/))?/([^/]+)(?:/([^/]+))?")
_KINDS = ("Secret", "ConfigMap", "Application", "ApplicationSet", "AppProject", "Deployment")
_KIND_OF = {f"{kind.lower()}s": kind for kind in _KINDS}


class Response(NamedTuple):
    status: int
    data: bytes
    headers: dict = {}  # noqa: RUF012


def refusal(status):
    return Response(status, json.dumps({"kind": "Status", "code": status}).encode())


def is_write(method, target):
    return method != "GET" and "selfsubjectaccessreviews" not in target


def answer(server, method, target, headers, body):
    try:
        found = _answer(server, method, target, headers, json.loads(body) if body else None)
    except Refused as error:
        return refusal(error.status)
    return Response(200, json.dumps(found).encode())


def _answer(server, method, target, headers, body):
    path, _, query = target.partition("?")
    if path == "/version":
        return {"major": "1", "minor": "33", "gitVersion": "v1.33.0"}
    namespace, plural, name = _PATH.fullmatch(path).groups()
    options = dict(parse_qsl(query))
    key, manager = (plural, namespace, unquote(name or "")), options.get("fieldManager")
    if plural == "selfsubjectaccessreviews":
        return {"kind": "SelfSubjectAccessReview", "metadata": {}, "status": {"allowed": True}}
    if method == "POST":
        return server.create((plural, namespace, body["metadata"]["name"]), body, manager)
    if method == "PATCH":
        write = server.apply if "apply" in headers["Content-Type"] else server.patch
        return write(key, body, manager)
    if method == "DELETE":
        return server.delete(key, body["preconditions"], body["propagationPolicy"])
    if name and key in server.objects:
        return server.objects[key]
    if name or plural not in _KIND_OF:
        raise Refused(404)
    items = server.list(plural, options.get("labelSelector", ""))
    if "PartialObjectMetadata" in headers["Accept"]:
        items = [{"metadata": each["metadata"]} for each in items]
    return {"kind": f"{_KIND_OF[plural]}List", "metadata": {}, "items": items}
