"""Get a token from a kubeconfig's ``auth-provider``, the older form of a credential plugin."""

import base64
import json
import math
import subprocess
import time
from datetime import datetime
from typing import Any

from appset_bridge._kube.connection import Entry, KubeError, pem
from appset_bridge._net import http
from appset_bridge._net.retries import retried
from appset_bridge._net.tls import tls_context

_SECONDS = 30
_MARGIN_SECONDS = 10


def provider_token(provider: Entry) -> tuple[str, float]:
    """The token and its expiry time. A renewed token is not written back to the kubeconfig."""
    settings = provider.get("config") or {}
    try:
        token, expires = _stored(settings)
        if expires < time.time():
            renew = _from_issuer if provider["name"] == "oidc" else _from_gcloud
            token, expires = _stored(renew(settings))
    except (
        LookupError,
        OSError,
        TypeError,
        ValueError,
        http.RequestFailed,
        subprocess.SubprocessError,
    ):
        token = ""  # the error may quote a token
    if not token:
        raise KubeError(
            "cannot log in: the kubeconfig's auth-provider gave no token; log in with kubectl first"
        )
    return token, expires


def _stored(settings: Entry) -> tuple[str, float]:
    if token := settings.get("id-token"):
        claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
        return token, claims.get("exp", math.inf) - _MARGIN_SECONDS
    if token := settings.get("access-token"):
        stamp = settings.get("expiry")
        expires = datetime.fromisoformat(stamp).timestamp() if stamp else math.inf
        return token, expires - _MARGIN_SECONDS
    return "", 0


def _from_issuer(settings: Entry) -> Entry:
    tls = tls_context(pem(settings, "idp-certificate-authority").decode("ascii", "ignore"))

    def ask(method: str, address: str, **options: Any) -> Any:
        if not (url := http.parse_url(address, "https")):
            raise ValueError("a refresh token travels only over https")
        with http.connections(url, _SECONDS, tls) as pool, http.failures_explained():
            return pool.request(method, url.url, redirect=False, **options).json()

    discovery = f"{settings['idp-issuer-url'].rstrip('/')}/.well-known/openid-configuration"
    endpoint = retried(lambda: ask("GET", discovery))["token_endpoint"]
    names = ("client-id", "client-secret", "refresh-token")
    form = {name.replace("-", "_"): settings[name] for name in names if settings.get(name)}
    form["grant_type"] = "refresh_token"
    return {"id-token": ask("POST", endpoint, fields=form, encode_multipart=False)["id_token"]}


def _from_gcloud(settings: Entry) -> Entry:
    command = [settings["cmd-path"], *settings.get("cmd-args", "").split()]
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=_SECONDS
    )
    granted = json.loads(done.stdout)["credential"]
    return {"access-token": granted["access_token"], "expiry": granted["token_expiry"]}
