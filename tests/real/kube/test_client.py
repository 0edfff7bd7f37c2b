"""The Kubernetes client against a real API server."""

import base64
import json
import select
import socket
import socketserver
import sys
import threading
from urllib.parse import parse_qs, urlsplit

import pytest

from appset_bridge._kube import client as client_module
from appset_bridge._kube import connection
from appset_bridge._kube.client import Client, Connection, KubeError
from appset_bridge._kube.kubeconfigs import from_argocd
from appset_bridge._sandbox.pki import Authority

ARGOCD_CM = ("v1", "configmaps", "argocd", "argocd-cm")


def b64(text):
    return base64.b64encode(text.encode()).decode()


def connect(hub, **config):
    config["tlsClientConfig"] = {"caData": hub.ca_data} | config.get("tlsClientConfig", {})
    return Client(Connection(from_argocd(hub.server, config)))


def printing(status):
    script = "import os; print(os.environ['ANSWER'])"
    answer = json.dumps({"kind": "ExecCredential", "status": status})
    return {"command": sys.executable, "args": ["-c", script], "env": {"ANSWER": answer}}


def test_a_list_is_filtered_and_paged_by_the_server(hub, monkeypatch):
    monkeypatch.setattr(client_module, "PAGE_SIZE", 2)
    for n in range(10):
        metadata = {"name": f"s{n}", "labels": {"odd": str(n % 2)}}
        hub.apply({"kind": "Secret", "metadata": metadata, "stringData": {"k": "v"}})
    found = hub.list("Secret", selector="odd in (1)")
    assert [it["metadata"]["name"] for it in found] == ["s1", "s3", "s5", "s7", "s9"]
    assert {(it["apiVersion"], it["kind"]) for it in found} == {("v1", "Secret")}

    queries = []

    def has_three_pages():
        asked = (parse_qs(urlsplit(it["requestURI"]).query) for it in hub.requests())
        queries.extend(it for it in asked if it.get("labelSelector") == ["odd in (1)"])
        return len(queries) == 3

    hub.wait_for(has_three_pages)
    assert ["continue" in query for query in queries] == [False, True, True]
    bare = list(hub.client.list("v1", "secrets", "argocd", selector="odd", metadata_only=True))
    assert len(bare) == 10 and not any("data" in it for it in bare)


def test_what_is_absent(hub):
    assert hub.client.get("v1", "secrets", "argocd", "absent") is None
    assert hub.client.get("absent.test/v1", "things", "argocd", "absent") is None
    assert hub.client.delete("v1", "secrets", "argocd", "absent") is False
    with pytest.raises(KubeError) as error:
        list(hub.client.list("absent.test/v1", "things", "argocd"))
    assert error.value.status == 404


@pytest.mark.parametrize(
    "content",
    [
        pytest.param({"metadata": {"labels": {"k": "canary !"}}}, id="bad label"),
        pytest.param({"data": {"k": "canary !"}}, id="bad base64"),
        pytest.param({"data": "canary"}, id="bad type"),
    ],
)
def test_an_error_does_not_quote_what_was_sent(hub, content):
    with pytest.raises(KubeError) as error:
        hub.patch("Secret", "argocd-secret", content)
    assert error.value.status in (400, 422)
    assert "canary" not in str(error.value)


@pytest.mark.parametrize(
    "way", ["token", "certificate", "plugin's token", "plugin's certificate", "insecure", "name"]
)
def test_ways_to_log_in(hub, way, recwarn):
    pair = hub.api.authority.issue("O=system:masters,CN=tester")
    tls = {
        "certificate": {"certData": b64(pair.certificate), "keyData": b64(pair.key)},
        "insecure": {"insecure": True, "caData": None},
        "name": {"serverName": "localhost"},
    }
    statuses = {
        "plugin's token": {"token": hub.token},
        "plugin's certificate": {
            "clientCertificateData": pair.certificate,
            "clientKeyData": pair.key,
        },
    }
    config = {"tlsClientConfig": tls.get(way, {})}
    if way in statuses:
        config["execProviderConfig"] = printing(statuses[way])
    elif way != "certificate":
        config["bearerToken"] = hub.token
    assert connect(hub, **config).get(*ARGOCD_CM)
    assert not [each for each in recwarn if each.category is not ResourceWarning]


def test_aws_is_asked_for_a_token(hub, tmp_path, monkeypatch):
    answer = json.dumps({"status": {"token": hub.token}})
    (tmp_path / "aws").write_text(f"#!/bin/sh\necho \"$@\" > {tmp_path}/asked\necho '{answer}'\n")
    (tmp_path / "aws").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert connect(hub, awsAuthConfig={"clusterName": "eu", "roleARN": "r"}).get(*ARGOCD_CM)
    asked = (tmp_path / "asked").read_text()
    assert asked == "eks get-token --cluster-name eu --role-arn r --output json\n"


def test_a_pod_uses_its_service_account(hub, tmp_path, monkeypatch):
    (tmp_path / "token").write_text(f"{hub.token}\n")
    (tmp_path / "ca.crt").write_text(hub.ca)
    monkeypatch.setattr(connection, "_SERVICE_ACCOUNT", tmp_path)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "absent"))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", hub.server.rpartition(":")[2])
    assert Client(Connection()).get(*ARGOCD_CM)


@pytest.mark.parametrize(
    ("config", "status", "cause"),
    [
        pytest.param({"bearerToken": "canary"}, 401, "not accepted", id="wrong token"),
        pytest.param({}, 403, "system:anonymous", id="no token"),
        pytest.param(
            {"tlsClientConfig": {"caData": b64(Authority().certificate)}},
            None,
            "certificate is not trusted",
            id="another authority",
        ),
        pytest.param(
            {"tlsClientConfig": {"serverName": "other.test"}}, None, "mismatch", id="another name"
        ),
    ],
)
def test_refusals(hub, config, status, cause):
    with pytest.raises(KubeError, match=cause) as error:
        connect(hub, **config).get(*ARGOCD_CM)
    assert error.value.status == status
    assert "canary" not in str(error.value)


def test_a_proxy_carries_the_connection(hub):
    heads = []

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            heads.append(self.request.recv(4096).decode())
            with socket.create_connection(("127.0.0.1", urlsplit(hub.server).port)) as server:
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                other = {server: self.request, self.request: server}
                while ready := select.select(list(other), [], [], 30)[0]:
                    if not (chunk := ready[0].recv(65536)):
                        return
                    other[ready[0]].sendall(chunk)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        url = f"http://user:word@127.0.0.1:{proxy.server_address[1]}"
        assert connect(hub, bearerToken=hub.token, proxyUrl=url).get(*ARGOCD_CM)
    assert heads[0].startswith(f"CONNECT {urlsplit(hub.server).netloc}")
    assert b64("user:word") in heads[0]


def test_a_policys_refusal_gives_its_reason_and_no_secret(hub):
    group = "admissionregistration.k8s.io/v1"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["secrets"], "operations": ["*"]}
    quoting = (
        "'name an owner, not ' + (object == null ? '' : object.data.k)"
        " + (oldObject == null ? '' : ' or ' + oldObject.data.k)"
    )
    specs = {
        "ValidatingAdmissionPolicy": {
            "matchConstraints": {"resourceRules": [rule]},
            "matchConditions": [{"name": "it", "expression": "request.name.startsWith('ruled')"}],
            "validations": [{"expression": "false", "messageExpression": quoting}],
        },
        "ValidatingAdmissionPolicyBinding": {"policyName": "owned", "validationActions": ["Deny"]},
    }
    plurals = ("validatingadmissionpolicies", "validatingadmissionpolicybindings")
    address = ("v1", "secrets", "argocd", "ruled")

    def secret(name, content):
        metadata = {"name": name, "namespace": "argocd"}
        return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": content}

    def refusal(call, *arguments, **options):
        try:
            call(*arguments, **options)
        except KubeError as error:
            return str(error)

    new = secret("ruled-new", {"k": "canary-new"})
    hub.client.create(secret("ruled", {"k": "canary-old"}), "secrets")
    for (kind, spec), plural in zip(specs.items(), plurals, strict=True):
        manifest = {"apiVersion": group, "kind": kind, "metadata": {"name": "owned"}, "spec": spec}
        hub.client.create(manifest, plural)
    try:
        hub.wait_for(lambda: refusal(hub.client.create, new, "secrets", dry_run=True))
        reasons = [
            refusal(hub.client.create, new, "secrets"),
            refusal(hub.client.patch, *address, {"stringData": {"k": "pin"}}),
            refusal(hub.client.patch, *address, {"metadata": {"labels": {"a": "b"}}}),
            refusal(hub.client.delete, *address),
        ]
    finally:
        for plural in plurals:
            hub.client.delete(group, plural, None, "owned")
        hub.wait_for(lambda: not refusal(hub.client.delete, *address))
    assert [reason.partition("denied request: ")[2] for reason in reasons] == [
        "name an owner, not (sensitive)",
        "name an owner, not (sensitive) or (sensitive)",
        "name an owner, not (sensitive) or (sensitive)",
        "name an owner, not or (sensitive)",
    ]
