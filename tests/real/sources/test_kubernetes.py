"""The kubernetes backend, Secrets and ConfigMaps, on a real API server."""

import base64

import pytest

from appset_bridge._core.marks import Sensitive, as_unknown, revealed
from appset_bridge._kube.client import Client, Connection
from support.states import applied, load, secret, small_outputs, workspaces_in


def encoded(content):
    return base64.b64encode(content).decode()


def put(hub, kind, name, **fields):
    hub.apply({"kind": kind, "metadata": {"name": name, "namespace": "default"}, **fields})


def test_state_in_secrets(hub, tmp_path, monkeypatch):
    env = {"KUBE_CONFIG_PATH": str(hub.kubeconfig)}
    applied(tmp_path, 'backend "kubernetes" { secret_suffix = "eks" }', "prod", env=env)
    hub.requests()
    url = "kubernetes://default/eks"
    assert load(url, hub=lambda: hub.client).outputs == small_outputs()
    assert load(f"{url}-typo", hub=lambda: hub.client).error.code == "state-missing"
    assert load(url).error.code == "state-unreachable"

    direct = {"host": hub.server, "cluster_ca_certificate": base64.b64decode(hub.ca_data).decode()}
    for token, codes in ((hub.token, []), ("CANARY-wrong", ["state-credentials"])):
        outcome = load({"terraform": url, "backend": direct | {"token": secret(token)}})
        assert [problem.code for problem in outcome.problems.errors] == codes

    monkeypatch.setenv("KUBE_CONFIG_PATH", str(hub.kubeconfig))
    assert load(tmp_path).outputs == small_outputs("prod")
    ours = [event for event in hub.requests() if event.get("userAgent") == "appset-bridge"]
    assert {event["verb"] for event in ours if "tfstate" in event["requestURI"]} == {"get"}

    assert workspaces_in(load("kubernetes://*/e*")) == {"default/ks": "default"}
    every = load({"terraform": str(tmp_path), "workspace": "*"})
    assert workspaces_in(every) == {"default": "default", "prod": "prod"}

    # Terraform, unlike OpenTofu, splits a large state.
    packed = base64.b64decode(hub.get("Secret", "tfstate-prod-eks", "default")["data"]["tfstate"])
    size = len(packed) // 11
    for number, start in enumerate(range(0, len(packed), size)):
        name = "tfstate-default-split" + (f"-part-{number}" if number else "")
        put(hub, "Secret", name, data={"tfstate": encoded(packed[start : start + size])})
    assert load("kubernetes://default/split").outputs == small_outputs("prod")
    hub.delete("Secret", "tfstate-default-split-part-10", "default")
    assert load("kubernetes://default/split").error.code == "state-truncated"


def test_secrets_and_config_maps(hub):
    binary = b"\xff\x00\xfe"
    data = {"ca.crt": encoded(b"public"), "key": encoded(b"CANARY"), "der": encoded(binary)}
    put(hub, "Secret", "ca", data=data)
    put(hub, "ConfigMap", "settings", data={"tier": "1.10"}, binaryData={"der": encoded(binary)})
    put(hub, "ConfigMap", "blank")

    def read(**spec):
        return load(spec, hub=lambda: hub.client)

    data = read(secret="default/ca", nonsensitive=["ca.crt"]).value["data"]
    assert (data["ca.crt"], data["key"]) == ("public", secret("CANARY"))
    assert data["key"].origin == "sources.s.data.key"
    assert revealed(data["der"]).encode(errors="surrogateescape") == binary
    assert read(configMap="default/settings", sensitive=["der"]).value == {
        "data": {"tier": "1.10", "der": data["der"]}
    }
    assert read(secret="default/typo").error.code == "source-missing"
    assert read(configMap="default/blank").error.code == "source-empty"
    assert read(configMap="default/settings", sensitive=["teir"]).error.code == "mark-unmatched"


@pytest.mark.parametrize("strict", [False, True])
def test_a_refusal_is_not_absence(hub, strict):
    stranger = Connection(hub.kubeconfig.read_text().replace(hub.token, "CANARY-wrong"))
    outcome = load({"secret": "default/typo"}, hub=lambda: Client(stranger), strict=strict)
    if strict:
        assert outcome.error.code == "source-unreachable"
    else:
        assert outcome.warnings == ["source-unknown"]
        assert isinstance(outcome.value["data"], Sensitive)
        assert as_unknown(outcome.value["data"]).pending is False
