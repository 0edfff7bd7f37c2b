"""Convert Argo CD's credentials for a cluster into a kubeconfig."""

import json
from collections.abc import Mapping
from typing import Any

_V1BETA1 = "client.authentication.k8s.io/v1beta1"


def from_argocd(server: str, config: Mapping[str, Any]) -> str:
    """Build a kubeconfig from a cluster Secret's unmasked ``config``. The result is sensitive."""
    tls = config.get("tlsClientConfig") or {}
    cluster = {
        "server": server,
        "proxy-url": config.get("proxyUrl"),
        "tls-server-name": tls.get("serverName"),
        "insecure-skip-tls-verify": tls.get("insecure"),
        "certificate-authority-data": tls.get("caData"),
    }
    user = {"client-certificate-data": tls.get("certData"), "client-key-data": tls.get("keyData")}
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "cluster", "cluster": _given(cluster)}],
        "users": [{"name": "user", "user": _given(user | _login(server, config))}],
        "contexts": [{"name": "cluster", "context": {"cluster": "cluster", "user": "user"}}],
        "current-context": "cluster",
    }
    return json.dumps(kubeconfig, ensure_ascii=False)


def _login(server: str, config: Mapping[str, Any]) -> dict[str, Any]:
    """The user's login, chosen in Argo CD's order: AWS, a command, then a token or a password."""
    if aws := config.get("awsAuthConfig"):
        options = {
            "--cluster-name": aws.get("clusterName"),
            "--role-arn": aws.get("roleARN"),
            "--profile": aws.get("profile"),
            "--region": _eks_region(server),
            "--output": "json",
        }
        words = [word for option in _given(options).items() for word in option]
        return _command({"command": "aws", "args": ["eks", "get-token", *words]})
    if plugin := config.get("execProviderConfig"):
        return _command(plugin)
    return {
        "token": config.get("bearerToken"),
        "username": config.get("username"),
        "password": config.get("password"),
    }


def _command(plugin: Mapping[str, Any]) -> dict[str, Any]:
    settings = sorted((plugin.get("env") or {}).items())
    command = {
        "apiVersion": plugin.get("apiVersion") or _V1BETA1,
        "command": plugin.get("command"),
        "args": plugin.get("args"),
        "env": [{"name": name, "value": value} for name, value in settings],
        "installHint": plugin.get("installHint"),
        "interactiveMode": "Never",
    }
    return {"exec": _given(command)}


def _eks_region(server: str) -> str | None:
    """The region in an EKS server's address.

    Argo CD's pod has one set, but the deployer may not.
    """
    before, found, _ = server.partition(".eks.amazonaws.com")
    return before.rpartition(".")[2] if found else None


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}
