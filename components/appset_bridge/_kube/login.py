"""Turns a kubeconfig's user into the headers and the certificate of a request."""

import base64
import math
import time
from dataclasses import dataclass
from datetime import datetime

from appset_bridge._kube.auth_provider import provider_token
from appset_bridge._kube.connection import Entry, KubeError, pem, read_file
from appset_bridge._kube.exec_plugin import run_plugin
from appset_bridge._net.http import basic_login

_REREAD_SECONDS = 60  # a mounted token is rotated under us


@dataclass(frozen=True, slots=True, repr=False)
class Login:
    headers: list[tuple[str, str]]
    certificate: bytes  # a client certificate and its key, as PEM
    expires: float


def log_in(cluster: Entry, user: Entry) -> Login:
    try:
        return _log_in(cluster, user)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise KubeError("the kubeconfig's user has a field of the wrong form") from None


def _log_in(cluster: Entry, user: Entry) -> Login:
    pair = [pem(user, "client-certificate"), pem(user, "client-key")]
    token, expires = user.get("token"), math.inf
    if user.get("tokenFile"):
        token, expires = read_file(user, "tokenFile").decode(), time.time() + _REREAD_SECONDS
    elif user.get("auth-provider") and not token:
        token, expires = provider_token(user["auth-provider"])
    elif user.get("exec") and not token and not any(pair):
        plugin = user["exec"]
        info = _cluster_info(cluster) if plugin.get("provideClusterInfo") else None
        status = run_plugin(plugin, info)
        token = status.get("token")
        pair = [status.get(key, "").encode() for key in ("clientCertificateData", "clientKeyData")]
        if stamp := status.get("expirationTimestamp"):
            expires = datetime.fromisoformat(stamp).timestamp() - 10

    headers = [("Impersonate-User", str(user["as"]))] if user.get("as") else []
    headers += [("Impersonate-Group", str(group)) for group in user.get("as-groups") or []]
    if token:
        headers.append(("Authorization", f"Bearer {str(token).strip()}"))
    elif user.get("username"):
        headers += basic_login(user["username"], user.get("password", "")).items()
    if not all(value.isascii() and value.isprintable() for _, value in headers):
        raise KubeError("the token holds a line break or another character that no token has")
    return Login(headers, b"\n".join(filter(None, pair)), expires)


def _cluster_info(cluster: Entry) -> Entry:
    shared = ("server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url")
    info = {key: cluster[key] for key in shared if key in cluster}
    if authority := pem(cluster, "certificate-authority"):
        info["certificate-authority-data"] = base64.b64encode(authority).decode()
    for extension in cluster.get("extensions") or []:
        if extension["name"] == "client.authentication.k8s.io/exec":
            info["config"] = extension["extension"]
    return info
