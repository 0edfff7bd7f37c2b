"""Read a state from the kubernetes backend. If no setting names a cluster, the hub is used."""

import base64
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import Any

from appset_bridge._kube.client import Client, Connection, KubeError
from appset_bridge._kube.connection import in_cluster, resolve
from appset_bridge._sources.access import Access
from appset_bridge._sources.place import Place, missing, refused
from appset_bridge._sources.web import Download
from appset_bridge._terraform.faults import Unreadable

SETTINGS = (
    "config_path",
    "config_paths",
    "config_context",
    "in_cluster_config",
    "host",
    "insecure",
    "cluster_ca_certificate",
    "token",
    "username",
    "password",
    "client_certificate",
    "client_key",
    "exec",
)

_ACCESS = (
    "set KUBE_CONFIG_PATH and KUBE_CTX to a login that may get Secrets in that namespace, "
    "and list them for a *"
)


def describe(place: Place) -> str:
    return f"Secret {_namespace(place)}/{_name(place)}"


def read(place: Place, access: Access) -> bytes:
    whole = Download()
    with _connected(place, access) as client:
        # Terraform splits a large state over further Secrets. If one is lost, the gzip says so.
        for part in count():
            secret = _part(client, place, part)
            if not (encoded := ((secret or {}).get("data") or {}).get("tfstate")):
                break
            whole.write(base64.b64decode(encoded))
    if not whole.tell():
        raise missing()
    return whole.getvalue()


def object_name(place: Place) -> str:
    return f"{_namespace(place)}/{place.required('secret_suffix')}/{place.workspace}"


def names(place: Place, prefix: str, access: Access) -> list[str]:
    """The labels tell, since a Secret's name does not show where the workspace ends."""
    namespace = None if "*" in _namespace(place) else _namespace(place)
    selector = "tfstate=true,tfstateSecretSuffix,tfstateWorkspace"
    with _connected(place, access) as client:
        found = client.list("v1", "secrets", namespace, selector=selector, metadata_only=True)
        return [
            "{namespace}/{labels[tfstateSecretSuffix]}/{labels[tfstateWorkspace]}".format_map(each)
            for each in (secret["metadata"] for secret in found)
        ]


def place_named(place: Place, name: str) -> Place:
    namespace, suffix, workspace = name.split("/")
    return replace(place.at(namespace=namespace, secret_suffix=suffix), workspace=workspace)


@contextmanager
def _connected(place: Place, access: Access) -> Iterator[Client]:
    try:
        identity = place.identity("namespace", "secret_suffix")
        yield access.once(("client", identity), lambda: _client(place, access))
    except KubeError as error:
        if error.status in (401, 403):
            raise refused(error.status, _ACCESS) from None
        raise Unreadable("state-unreachable", f"cannot be read: {error}", _ACCESS) from None


def _part(client: Client, place: Place, number: int) -> dict[str, Any] | None:
    name = _name(place) + (f"-part-{number}" if number else "")
    try:
        return client.get("v1", "secrets", _namespace(place), name)
    except KubeError as error:
        if number and error.status == 403:  # a Role that names only the Secrets that exist
            return None
        raise


def _namespace(place: Place) -> str:
    return place.text("namespace", "KUBE_NAMESPACE") or "default"


def _name(place: Place) -> str:
    return f"tfstate-{place.workspace}-{place.required('secret_suffix')}"


def _client(place: Place, access: Access) -> Client:
    paths = place.text("config_path") or os.pathsep.join(place.texts("config_paths"))
    paths = paths or place.text("config_path", "KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS")
    context = place.text("config_context", "KUBE_CTX")
    own_cluster, own_user = _cluster(place), _user(place)
    if place.flag("in_cluster_config", "KUBE_IN_CLUSTER_CONFIG"):
        cluster, user = in_cluster(Connection())
    elif "server" in own_cluster and not paths:
        cluster, user = {}, {}
    elif paths or context or own_cluster or own_user:
        cluster, user = resolve(Connection(paths or None, context or None))
    else:
        return access.once("hub", access.hub)
    kubeconfig = {
        "clusters": [{"name": "state", "cluster": cluster | own_cluster}],
        "users": [{"name": "state", "user": own_user or user}],
        "contexts": [{"name": "state", "context": {"cluster": "state", "user": "state"}}],
    }
    return Client(Connection(json.dumps(kubeconfig, ensure_ascii=False), "state"))


def _cluster(place: Place) -> dict[str, Any]:
    authority = place.text("cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA")
    fields = {
        "server": place.text("host", "KUBE_HOST"),
        "insecure-skip-tls-verify": place.flag("insecure", "KUBE_INSECURE"),
        "certificate-authority-data": _encoded(authority),
    }
    return {name: value for name, value in fields.items() if value}


def _user(place: Place) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "token": place.text("token", "KUBE_TOKEN"),
        "username": place.text("username", "KUBE_USER"),
        "password": place.text("password", "KUBE_PASSWORD"),
        "client-certificate-data": _encoded(
            place.text("client_certificate", "KUBE_CLIENT_CERT_DATA")
        ),
        "client-key-data": _encoded(place.text("client_key", "KUBE_CLIENT_KEY_DATA")),
    }
    if block := place.block("exec"):
        plugin = Place(place.backend, block)
        fields["exec"] = {
            "apiVersion": plugin.required("api_version"),
            "command": plugin.required("command"),
            "args": plugin.texts("args"),
            "env": [{"name": name, "value": value} for name, value in plugin.block("env").items()],
        }
    return {name: value for name, value in fields.items() if value}


def _encoded(pem: str) -> str:
    return base64.b64encode(pem.encode()).decode()
