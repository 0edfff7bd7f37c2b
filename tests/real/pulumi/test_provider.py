"""Our provider under the real Pulumi engine, through both of its adapters."""

import base64
import json

import pytest

from appset_bridge._kube.kubeconfigs import from_argocd
from appset_bridge._sandbox.processes import free_port
from support.hub import cluster_secret, decoded

DECLARE = """
import json, pathlib, pulumi
from appset_bridge._pulumi.provider import resources

def declare(parent=None):
    made = {}
    for name, (kind, inputs) in json.loads(pathlib.Path(WANTED).read_text()).items():
        # The id of a resource that is still to be made is unknown in a preview.
        inputs = {k: made[v[3:]].id if str(v).startswith("id:") else v for k, v in inputs.items()}
        opts = pulumi.ResourceOptions(parent=parent)
        made[name] = getattr(resources, kind)(name, **inputs, opts=opts)
"""
PLUGIN = """
import sys
from pulumi.provider import ConstructResult, Provider
from appset_bridge._pulumi.provider.plugin import serve

class Host(Provider):
    def construct(self, name, resource_type, inputs, options=None):
        component = pulumi.ComponentResource(resource_type, name, None, options)
        declare(component)
        return ConstructResult(component.urn, {})

token = "appset-bridge:index:All"
schema = {"name": "appset-bridge", "resources": {token: {"isComponent": True}}}
serve(Host("0.1.0", json.dumps(schema)), sys.argv[1:])
"""
YAML_PROGRAM = """
name: demo
runtime: yaml
plugins: {providers: [{name: appset-bridge, path: plugin}]}
resources: {all: {type: "appset-bridge:index:All"}}
"""
CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "things.example.test"},
    "spec": {
        "group": "example.test",
        "scope": "Namespaced",
        "names": {"kind": "Thing", "plural": "things"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {"openAPIV3Schema": {"type": "object", "maxProperties": 9}},
            }
        ],
    },
}


def b64(text):
    return base64.b64encode(text.encode()).decode()


def secret(cluster, password="canary-one", server=None, **changes):
    config = {"bearerToken": cluster.token, "tlsClientConfig": {"caData": cluster.ca_data}}
    inputs = {
        "cluster": "edge",
        "kubeconfig": from_argocd(server or cluster.server, config),
        "namespace": "shop",
        "secret_name": "db",
        "data": {"password": b64(password)},
        "owner": "demo/dev",
    }
    return "DestinationSecret", inputs | changes


LABELS = (
    "SecretLabels",
    {"namespace": "argocd", "secret_name": "cluster-a", "labels": {"ours": "x"}, "manager": "dev"},
)
SHARED = "SharedObject", {"manifest": CRD, "plural": "customresourcedefinitions"}


@pytest.fixture
def make_stack(make_project, hub, tmp_path):
    def make(adapter):
        wanted = tmp_path / "wanted.json"
        code = f"WANTED = {str(wanted)!r}\n{DECLARE}"
        files = {
            "dynamic": {"__main__.py": code + "declare()"},
            "plugin": {
                "Pulumi.yaml": YAML_PROGRAM,
                "plugin/PulumiPlugin.yaml": "runtime: python\n",
                "plugin/__main__.py": code + PLUGIN,
            },
        }
        stack = make_project(files[adapter], hub).stack()
        return stack, lambda **declared: wanted.write_text(json.dumps(declared))

    return make


@pytest.mark.parametrize(
    ("adapter", "token"),
    [
        pytest.param("dynamic", "pulumi-python:dynamic/appset-bridge:", id="Python program"),
        pytest.param("plugin", "appset-bridge:index:", id="YAML program"),
    ],
)
def test_life_of_the_three_resources(make_stack, hub, destination, adapter, token):
    stack, declare = make_stack(adapter)
    hub.apply(cluster_secret("a", labels={"theirs": "y"}))
    hub.delete("CustomResourceDefinition", "things.example.test")

    def labels():
        return hub.get("Secret", "cluster-a")["metadata"]["labels"].keys() & {"ours", "theirs"}

    declare(db=secret(destination), labels=LABELS, crd=SHARED)
    shown = stack.up().output
    made = destination.get("Secret", "db", "shop")
    assert decoded(made) == {"password": "canary-one"}
    assert labels() == {"ours", "theirs"}
    assert hub.get("CustomResourceDefinition", "things.example.test")
    assert "warning" not in shown

    # What is unknown replaces nothing, and what is unchanged is left alone.
    later = secret(destination, secret_name="other")
    declare(later=later, db=secret(destination, namespace="id:later"), labels=LABELS, crd=SHARED)
    preview = stack.preview().output
    assert "1 to create" in preview and "1 to update" in preview and "replace" not in preview

    # Drift is repaired: a Secret's by a refresh, the others by any run.
    destination.patch("Secret", "db", {"data": {"password": b64("canary-drift")}}, "shop")
    hub.patch("Secret", "cluster-a", {"metadata": {"labels": {"ours": None}}})
    hub.delete("CustomResourceDefinition", "things.example.test")
    declare(db=secret(destination), labels=LABELS, crd=SHARED)
    shown += stack.pulumi("refresh", "--yes", "--skip-preview", "--diff").output
    state = stack.export()
    shown += stack.up().output
    assert decoded(destination.get("Secret", "db", "shop")) == {"password": "canary-one"}
    assert labels() == {"ours", "theirs"}
    assert hub.get("CustomResourceDefinition", "things.example.test")

    # New Pulumi names, a new address and a new password, all at once, delete nothing.
    moved = destination.server.replace("127.0.0.1", "localhost")
    declare(db2=secret(destination, "canary-two", moved), labels2=LABELS, crd2=SHARED)
    shown += stack.up().output
    rotated = destination.get("Secret", "db", "shop")
    assert decoded(rotated) == {"password": "canary-two"}
    assert rotated["metadata"]["uid"] == made["metadata"]["uid"]
    assert labels() == {"ours", "theirs"}

    nowhere = f"https://127.0.0.1:{free_port()}"
    declare(db2=secret(destination, "canary-three", nowhere), labels2=LABELS, crd2=SHARED)
    failed = stack.up(check=False)
    assert failed.code != 0
    assert f"Secret shop/db on cluster edge: cannot reach {nowhere}" in failed.output
    assert "Traceback" not in failed.output

    shown += stack.destroy().output
    assert destination.get("Secret", "db", "shop") is None
    assert destination.get("Namespace", "shop")["status"]["phase"] == "Active"
    assert labels() == {"theirs"}
    assert hub.get("CustomResourceDefinition", "things.example.test")

    assert f"{token}DestinationSecret" in {it["type"] for it in state["deployment"]["resources"]}
    everything = shown + preview + failed.output + json.dumps(state)
    for hidden in ("canary", b64("canary"), destination.token):
        assert hidden not in everything


def test_a_stack_stored_by_version_0_1_is_still_served(make_stack, destination):
    """Never change this state: users have ones like it."""
    stack, declare = make_stack("dynamic")
    annotations = {"appset-bridge/owner": "demo/dev", "appset-bridge/claim": "claim-edge"}
    metadata = {"name": "db", "namespace": "shop", "annotations": annotations}
    destination.apply({"kind": "Secret", "metadata": metadata})

    def stored(cluster, server):
        properties = {
            "__provider": "Y2FwcHNldF9icmlkZ2UuX3B1bHVtaS5vd24uZHluYW1pYwpQcm92aWRlcgoodFIu",
            "kind": "DestinationSecret",
            "cluster": cluster,
            "kubeconfig": secret(destination, server=server)[1]["kubeconfig"],
            "namespace": "shop",
            "secretName": "db",
            "type": "Opaque",
            "data": {},
            "owner": "demo/dev",
        }
        token = "pulumi-python:dynamic/appset-bridge:DestinationSecret"
        return {
            "urn": f"urn:pulumi:dev::demo::{token}::{cluster}",
            "custom": True,
            "id": f"claim-{cluster}",
            "type": token,
            "inputs": properties,
            "outputs": properties,
        }

    gone = f"https://127.0.0.1:{free_port()}"
    resources = [stored("edge", destination.server), stored("old", gone)]
    stack.project.write({"state.json": {"version": 3, "deployment": {"resources": resources}}})
    stack.pulumi("stack", "import", "--file", "state.json")
    declare()
    shown = stack.up().output
    assert destination.get("Secret", "db", "shop") is None
    assert "warning: Secret shop/db on cluster old was dropped from the stack" in shown
    assert "2 deleted" in shown
