"""Find cluster logins that Argo CD cannot use. No message shows a sensitive part of one."""

from __future__ import annotations

import base64
import posixpath
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

from appset_bridge._core.marks import Unknown, Value, revealed, to_json
from appset_bridge._core.names import IN_CLUSTER_SERVER
from appset_bridge._core.pem import whole_blocks
from appset_bridge._core.problems import Location, Problem, Step, warning
from appset_bridge._fleet.clusters import endpoints
from appset_bridge._fleet.model import FleetCluster

_V1BETA1 = "client.authentication.k8s.io/v1beta1"
_PLUGIN_VERSIONS = (_V1BETA1, "client.authentication.k8s.io/v1")
_PROXY_SCHEMES = ("http://", "https://", "socks5://")
_ARGO_PLUGIN = "argocd-k8s-auth"
_IN_THE_IMAGE = (_ARGO_PLUGIN, "argocd", "sh", "bash", "cat", "echo", "env", "printf")
# The programs that a laptop's kubeconfig names, by the cloud that each logs in to.
_CLOUD_OF_PLUGIN = {
    "aws": "aws",
    "aws-iam-authenticator": "aws",
    "aws-vault": "aws",
    "gke-gcloud-auth-plugin": "gcp",
    "gcloud": "gcp",
    "kubelogin": "azure",
    "az": "azure",
}
_OTHER_PLUGINS = ("kubectl", "kubectl-oidc_login", "doctl", "oci", "tsh", "rancher", "pinniped")
_CLOUD_OF_TOKEN = {"k8s-aws-v1.": "aws", "ya29.": "gcp"}  # these last an hour at most
_ENCODED_JWT = "ZXlK"  # base64 of the eyJ with which every service account's token starts
_ENCODED_PEM = b"LS0tLS1CRUdJTi"
_TLS = "tlsClientConfig"
_CREDENTIALS = (
    *((key,) for key in ("awsAuthConfig", "execProviderConfig", "bearerToken", "username")),
    *(("password",), (_TLS, "certData"), (_TLS, "keyData")),
)
_SANDBOX = b"appset-bridge sandbox"  # its authority's name. There, Argo CD runs in no pod
_PUBLIC_AUTHORITIES = (b"Google Trust Services", b"GlobalSign")
_SERVICE_ACCOUNT = "use a service account's token, as config: {bearerToken: TOKEN}"


@dataclass(frozen=True, slots=True)
class Login:
    """A cluster's ``config``, as it was written or as a kubeconfig gave it."""

    config: Mapping[str, Value]
    at: Location  # of `config` or `kubeconfig`
    from_kubeconfig: bool

    def content(self, *path: str) -> Value:
        return revealed(self._at(path), keep_unknown=True)

    def text(self, *path: str) -> str:
        """A field's text, or the empty text if the field is absent or unknown."""
        content = self.content(*path)
        return content if isinstance(content, str) else ""

    def has(self, *path: str) -> bool:
        content = self.content(*path)
        return content not in (None, "") and not isinstance(content, Unknown)

    def may_have(self, *path: str) -> bool:
        """Whether a field is set, or is unknown, alone or with the map that holds it."""
        along = (self._at(path[:depth]) for depth in range(len(path) + 1))
        is_unknown = any(isinstance(each, Unknown) for each in along)
        return is_unknown or self.content(*path) not in (None, "", False)

    def pem(self, key: str) -> bytes:
        return base64.b64decode(self.text(_TLS, key))

    def _at(self, path: tuple[str, ...]) -> Value:
        value: Value = self.config
        for key in path:
            value = value.get(key) if isinstance(value, Mapping) else None
        return value

    def place(self, *path: Step) -> Location:
        return self.at if self.from_kubeconfig else self.at.child(*path)


def login_problems(clusters: Iterable[FleetCluster]) -> Iterator[Problem]:
    for cluster in clusters:
        # On its own cluster, and on one that is named by an ARN, Argo CD uses its own identity.
        server = cluster.server if isinstance(cluster.server, str) else "https:"
        if cluster.discovered or server == IN_CLUSTER_SERVER or not server.startswith("http"):
            continue
        written = cluster.fragment.data
        key = "config" if written.get("kubeconfig") is None else "kubeconfig"
        login = Login(cluster.config, cluster.fragment.at.child(key), key == "kubeconfig")
        found = [*_problems(login), *_endpoint_problems(login, server, cluster.fragment.at)]
        if not _has_credentials(login):
            found += _without_login(written.get(key), login)
        yield from (replace(problem, clusters=(cluster.name,)) for problem in found)


def _has_credentials(login: Login) -> bool:
    """Whether the login says who logs in. A value that is not known yet may."""
    return any(login.may_have(*path) for path in _CREDENTIALS)


def _without_login(written: Value, login: Login) -> Iterator[Problem]:
    """Report a `config` that gives no credentials. Leaving `config` out is taken as deliberate."""
    if written is not None:
        cause = "this gives no credentials, so Argo CD would reach the cluster as nobody"
        fix = (
            "check where it comes from: Pulumi gives {} for a secret of another stack that it "
            "cannot decrypt. For a cluster that needs no login, leave config out"
        )
        if login.has(_TLS, "caData"):
            cause += ": a certificate authority only vouches for the server"
            fix = f"{_SERVICE_ACCOUNT}, or add awsAuthConfig or execProviderConfig"
        is_written = isinstance(written, Mapping) and login.at.line is not None
        is_meant = login.from_kubeconfig or is_written
        yield Problem("login-empty", login.at, cause, fix, "warning" if is_meant else "error")


def _endpoint_problems(login: Login, server: str, cluster: Location) -> Iterator[Problem]:
    """Warn of an address that is not the cluster's from a pod, or that its CA does not fit."""
    host = endpoints.host_of(server)
    authority = b"".join(whole_blocks(login.pem("caData"), "CERTIFICATE"))
    at = login.place(_TLS, "caData")
    if endpoints.is_loopback(host):
        may_be_the_sandbox = login.may_have(_TLS, "caData") and not login.has(_TLS, "caData")
        if not (may_be_the_sandbox or _SANDBOX in authority or login.may_have("proxyUrl")):
            cause = "the server is a loopback address, which in Argo CD's pod means that pod"
            fix = (
                "give an address that the hub's pods can reach, as `kind get kubeconfig "
                f"--internal` does. For the hub itself, write server: {IN_CLUSTER_SERVER}"
            )
            at = login.at if login.from_kubeconfig else cluster.child("server")
            yield warning("login-loopback", at, cause, fix)
    elif not server.startswith("https:") or login.may_have(_TLS, "serverName"):
        return
    elif endpoints.has_public_certificate(host):
        if authority and not any(name in authority for name in _PUBLIC_AUTHORITIES):
            cause = "this endpoint has a public certificate, which the cluster's CA did not sign"
            fix = "leave the certificate authority out, or use the cluster's IP endpoint"
            yield warning("login-ca", at, cause, fix)
    elif endpoints.has_own_certificate(host) and not (
        login.may_have(_TLS, "caData") or login.may_have(_TLS, "insecure")
    ):
        cause = "the cluster's own CA signs this endpoint's certificate, and the login lacks it"
        fix = "give the cluster's certificate authority, as config.tlsClientConfig.caData"
        yield warning("login-ca", login.at, cause, fix)


def _problems(login: Login) -> Iterator[Problem]:
    yield from _certificate_problems(login)
    proxy = login.text("proxyUrl").lower()
    if proxy and not proxy.startswith(_PROXY_SCHEMES):
        cause = "Argo CD refuses a proxy whose URL has another scheme than http, https or socks5"
        yield Problem("login", login.place("proxyUrl"), cause, "write it as http://HOST:PORT")
    # Argo CD takes the first of these that is there.
    ways = ("awsAuthConfig", "execProviderConfig", "bearerToken")
    given = [way for way in ways if login.has(way)]
    if len(given) > 1:
        cause = f"Argo CD logs in with {given[0]}, and ignores {' and '.join(given[1:])}"
        yield warning("login-ignored", login.place(given[1]), cause, "keep one of them")
    if given[:1] == ["execProviderConfig"]:
        yield from _plugin_problems(login)
    elif given[:1] != ["awsAuthConfig"]:
        yield from _token_problems(login)


def _certificate_problems(login: Login) -> Iterator[Problem]:
    if login.content(_TLS, "insecure") is True and login.has(_TLS, "caData"):
        flag = "insecure-skip-tls-verify" if login.from_kubeconfig else "insecure"
        cause = f"Argo CD refuses a certificate authority together with {flag}: true"
        fix = f"remove {flag}, so that the server's certificate is checked; or remove the authority"
        yield Problem("login", login.place(_TLS, "insecure"), cause, fix)
    for key, other in (("certData", "keyData"), ("keyData", "certData")):
        if login.has(_TLS, key) and login.content(_TLS, other) in (None, ""):
            cause = f"Argo CD cannot use {key} without {other}"
            yield warning("login-ignored", login.place(_TLS, key), cause, "give both, or neither")
    wanted = {"caData": "CERTIFICATE", "certData": "CERTIFICATE", "keyData": "PRIVATE KEY"}
    for key, block in wanted.items():
        pem = login.pem(key)
        if pem.startswith(_ENCODED_PEM):
            fix = "encode it once: remove | b64encode, or add | b64decode"
            yield Problem("login", login.place(_TLS, key), f"{key} is in base64 twice over", fix)
        elif b"-----BEGIN " in pem and f"{block}-----".encode() not in pem:
            cause = f"{key} holds no {block.lower()}, so Argo CD cannot load it"
            fix = f"give the PEM text that has a {block} block; check for fields that are swapped"
            yield Problem("login", login.place(_TLS, key), cause, fix)
        elif pem and not any(whole_blocks(pem, block)):
            cause = f"{key} is not a well-formed PEM {block.lower()}, so Argo CD cannot load it"
            fix = "give the whole PEM text, with its BEGIN and END lines, and no indentation"
            if rb"\n" in pem:
                fix = r"it has \n as two characters: give it real line breaks"
            yield Problem("login", login.place(_TLS, key), cause, fix)


def _token_problems(login: Login) -> Iterator[Problem]:
    token, at = login.text("bearerToken"), login.place("bearerToken")
    if login.has("bearerToken") and login.has("username"):
        cause = "Argo CD refuses a bearerToken together with a username"
        yield Problem("login", login.place("username"), cause, "remove username and password")
    elif login.has("password") and not (token or login.has(_TLS, "keyData")):
        cause = "Kubernetes takes no passwords, so this works only behind a proxy that does"
        yield warning("login-password", login.place("password"), cause, _SERVICE_ACCOUNT)
    if "\n" in token or "\r" in token:
        cause = "the token holds a line break, so Argo CD cannot send it"
        yield Problem("login", at, cause, "add | trim")
    elif token.lower().startswith("bearer "):
        cause = 'the token starts with "Bearer", which Argo CD adds itself'
        yield Problem("login", at, cause, "give only the token")
    elif token.startswith(_ENCODED_JWT):
        cause = "the token looks as if it is still in base64, which the cluster would refuse"
        yield warning("login-token", at, cause, "add | b64decode")
    for prefix, cloud in _CLOUD_OF_TOKEN.items():
        if token.startswith(prefix):
            cause = "this kind of token expires within an hour, and Argo CD cannot renew it"
            yield warning("login-token", at, cause, _working_form(cloud, []))


def _plugin_problems(login: Login) -> Iterator[Problem]:
    plugin = "execProviderConfig"
    command = login.text(plugin, "command")
    program = posixpath.basename(command.replace("\\", "/")).removesuffix(".exe")
    # A path in `config` was written for Argo CD's containers. One in a kubeconfig was not.
    is_missing = (
        program not in ("", *_IN_THE_IMAGE)
        if login.from_kubeconfig
        else command in (*_CLOUD_OF_PLUGIN, *_OTHER_PLUGINS)
    )
    fix = _working_form(_CLOUD_OF_PLUGIN.get(program), login.config[plugin].get("args") or [])
    if is_missing:
        is_shown = program in (*_CLOUD_OF_PLUGIN, *_OTHER_PLUGINS)
        name = f'"{program}"' if is_shown else "this plugin"
        cause = f"the login runs in Argo CD's containers, and its stock image does not have {name}"
        yield warning("login-plugin", login.place(plugin, "command"), cause, fix)
    version = login.content(plugin, "apiVersion")
    if isinstance(version, str | None) and version not in _PLUGIN_VERSIONS:
        cause = "Argo CD runs a credential plugin only if its apiVersion is v1beta1 or v1"
        fix = f"set the plugin's apiVersion: {_V1BETA1}"
        yield Problem("login", login.place(plugin, "apiVersion"), cause, fix)


def _working_form(cloud: str | None, arguments: list[Value]) -> str:
    if cloud is None:
        return f"{_SERVICE_ACCOUNT}; or add the program to Argo CD's image"
    if cloud == "aws":
        flags = {flag: text for flag, text in pairwise(arguments) if isinstance(text, str)}
        settings = {"clusterName": flags.get("--cluster-name", flags.get("--cluster-id", "NAME"))}
        settings |= {"roleARN": flags["--role-arn"]} if "--role-arn" in flags else {}
        form = f"awsAuthConfig: {to_json(settings)}"
    else:
        env = ", env: {AAD_LOGIN_METHOD: workloadidentity}" if cloud == "azure" else ""
        fields = f"command: {_ARGO_PLUGIN}, args: [{cloud}], apiVersion: {_V1BETA1}{env}"
        form = f"execProviderConfig: {{{fields}}}"
    return f"give the cluster a server: and a config:, and in that config log in with\n{form}"
