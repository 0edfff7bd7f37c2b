"""The Kubernetes objects that a fleet file is turned into."""

import base64
import json
import random
from collections import Counter

import pytest
import yaml

from appset_bridge._core.marks import revealed
from appset_bridge._core.names import (
    label_value_fault,
    name_in_labels,
    name_in_objects,
    object_name_fault,
)
from appset_bridge._fleet.clusters.shards import shard_of
from appset_bridge._project.project import Project
from support.fleets import FULL_FLEET, FULL_FLEET_FILES, addon, cluster, state, values_of
from support.project import write_files

PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
PEM_64 = base64.b64encode(PEM.encode()).decode()
KUBECONFIG = """\
current-context: one
contexts:
  - {name: one, context: {cluster: a, user: token}}
  - {name: two, context: {cluster: a, user: plugin}}
clusters:
  - {name: a, cluster: {server: "https://a.test", certificate-authority: ca.crt, proxy-url: "http://p"}}
users:
  - {name: token, user: {token: t}}
  - {name: plugin, user: {exec: {command: login, args: [-v], env: [{name: A, value: b}]}}}
"""
FROM_FILE = {
    "tlsClientConfig": {"caData": base64.b64encode(PEM.strip().encode()).decode()},
    "proxyUrl": "http://p",
}
SERVER = {"server": "https://a.test"}
AWS = {"awsAuthConfig": {"clusterName": "a", "roleARN": "r"}}


@pytest.mark.parametrize(
    ("fields", "config", "more"),
    [
        pytest.param(SERVER, {}, {}, id="none"),
        pytest.param(SERVER | {"config": AWS}, AWS, {}, id="aws"),
        pytest.param(
            SERVER
            | {"config": {"tlsClientConfig": {"caData": PEM, "certData": PEM_64, "keyData": PEM}}},
            {"tlsClientConfig": dict.fromkeys(("caData", "certData", "keyData"), PEM_64)},
            {},
            id="PEM or base64",
        ),
        pytest.param(
            SERVER | {"namespaces": ["a", "b"], "clusterResources": True, "project": "p"},
            {},
            {"namespaces": "a,b", "clusterResources": "true", "project": "p"},
            id="limits",
        ),
        pytest.param(
            {"kubeconfig": "kube/config"}, FROM_FILE | {"bearerToken": "t"}, {}, id="kubeconfig"
        ),
        pytest.param(
            {"kubeconfig": "kube/config", "context": "two"},
            FROM_FILE
            | {"execProviderConfig": {"command": "login", "args": ["-v"], "env": {"A": "b"}}},
            {},
            id="another context",
        ),
        pytest.param(
            {"kubeconfig": "${{ sources.s.outputs.kubeconfig }}"},
            {"bearerToken": "t", "proxyUrl": "http://p"},
            {},
            id="sensitive kubeconfig",
        ),
    ],
)
def test_credentials(tmp_path, fields, config, more):
    inline = KUBECONFIG.replace("certificate-authority: ca.crt, ", "")
    fleet = {"sources": {"s": {"terraform": "s.tfstate"}}, "clusters": [{"name": "a", **fields}]}
    files = {"kube/config": KUBECONFIG, "kube/ca.crt": PEM, "fleet.yaml": fleet}
    write_files(tmp_path, files | {"s.tfstate": state(kubeconfig=inline, sensitive=["kubeconfig"])})
    secret = Project.open(tmp_path, None).bundle().objects["Secret/cluster-a"].manifest
    data = revealed(secret["stringData"])
    assert json.loads(data.pop("config")) == config
    assert data == {"name": "a", **SERVER, **more}


def test_a_credential_is_masked_even_when_written_in_clear(cli):
    repositories = {
        "a": {"url": "https://u:CANARY@git.test/x"},
        "b": {"url": "oci://r.test/c", "password": "CANARY"},
    }
    output = (
        cli({"fleet.yaml": {"clusters": [cluster("eu")], "repositories": repositories}}, "render")
        .ok()
        .output
    )
    assert "CANARY" not in output
    assert list(yaml.safe_load_all(output))[-1]["stringData"] == {
        "url": "r.test/c",
        "password": "(sensitive)",
        "type": "helm",
        "enableOCI": "true",
        "name": "b",
    }


def test_text_fields_take_bare_scalars_as_typed_and_values_are_typed_as_helm_does(cli):
    fleet = """
clusters: [{name: 007, server: "https://a.test", labels: {k8s: 1.30, gpu: true, y: no}}]
addons:
  a: {chart: {repo: r, name: c, version: 1.10}, values: {v: 1.10, y: no, t: "1.10"}}
"""
    [app] = cli(fleet, "apps", "-o", "json").ok().json()
    assert app["metadata"]["name"] == "a-007"
    assert app["metadata"]["labels"].items() >= {"k8s": "1.30", "gpu": "true", "y": "no"}.items()
    assert app["spec"]["source"]["targetRevision"] == "1.10"
    assert values_of(app) == {"v": 1.1, "true": False, "t": "1.10"}


def test_layers_apply_in_order(cli):
    def layer(name):
        return {"last": name, "trail": f"${{{{ values.trail }}}} {name}"}

    spec = addon(
        valuesFiles=["../base.yaml", {"path": "${{ cluster.name }}.yaml.j2", "optional": True}],
        values=layer("values"),
        overrides=[
            {"select": "env=prod", "values": layer("first"), "version": "2"},
            {"clusters": ["e*"], "values": {"drop": None} | layer("second")},
        ],
    )
    files = {
        "fleet.yaml": {
            "include": ["addons/*.yaml"],
            "clusters": [cluster("eu", env="prod"), cluster("us")],
            "defaults": {"values": {"drop": 1, "last": "defaults"}},
        },
        "addons/a.yaml": {"addons": {"a": spec}},
        "base.yaml": "trail: file\nkept: ${{ not evaluated }}\n",
        "addons/eu.yaml.j2": "trail: {{ values.trail }} j2\n",
    }
    eu, us = cli(files, "apps", "-o", "json").ok().json()
    kept = {"kept": "${{ not evaluated }}"}
    assert values_of(eu) == kept | {
        "trail": "file j2 values first second",
        "last": "second",
        "drop": None,
    }
    assert values_of(us) == kept | {"trail": "file values", "last": "values", "drop": 1}
    assert [app["spec"]["source"]["targetRevision"] for app in (eu, us)] == ["2", "1.0.0"]


def test_a_file_leaves_git_when_a_later_layer_nulls_and_refills_its_map(cli):
    spec = addon(
        valuesRepo={"url": "u", "revision": "r"},
        valuesFiles=["v.yaml"],
        values={"m": None},
        overrides=[{"clusters": "us", "values": {"m": {"b": 2}}}],
    )
    fleet = {"clusters": [cluster("eu"), cluster("us")], "addons": {"a": spec}}
    eu, us = cli({"fleet.yaml": fleet, "v.yaml": {"m": {"a": 1}}}, "apps", "-o", "json").ok().json()
    assert (eu["spec"]["sources"][0]["helm"]["valueFiles"], values_of(eu)) == (
        ["$values/v.yaml"],
        {"m": None},
    )
    assert ("sources" not in us["spec"], values_of(us)) == (True, {"m": {"b": 2}})


@pytest.mark.parametrize(
    "chart", [{"repo": "oci://r.test/x/", "name": "c"}, {"repo": "oci://r.test/x/c"}]
)
def test_oci_charts(cli, chart):
    fleet = {"clusters": [cluster("eu")], "addons": {"a": {"chart": chart | {"version": "1"}}}}
    [app] = cli({"fleet.yaml": fleet}, "apps", "-o", "json").ok().json()
    assert (app["spec"]["source"]["repoURL"], app["spec"]["source"]["chart"]) == ("r.test/x", "c")


def test_the_order_of_clusters_changes_nothing(cli):
    def rendered(clusters):
        fleet = {"clusters": clusters, "addons": {"a": addon(values={"n": "${{ cluster.name }}"})}}
        return cli({"fleet.yaml": fleet}, "render", "-o", "json").ok().json()

    many = [cluster(f"c{n}") for n in range(20)]
    assert rendered(many) == rendered(random.Random(1).sample(many, len(many)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_files_as_people_save_them(cli, tmp_path, encoding):
    clean = cli({"fleet.yaml": FULL_FLEET, **FULL_FLEET_FILES}, "render").ok().stdout
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert cli({}, "render").ok().stdout == clean


def test_an_integer_that_helm_would_round_gets_a_warning(cli):
    values = {"safe": 2**53, "text": str(2**60), "id": [2**53 + 1]}
    result = cli(
        {"fleet.yaml": {"clusters": [cluster("eu")], "addons": {"a": addon(values=values)}}}, "apps"
    ).ok()
    assert result.stderr.count("warning[") == 1
    assert "addons.a.values.id[0]" in result.stderr


def test_shards_are_even_and_a_new_one_only_takes():
    names = [f"cluster-{n}" for n in range(1000)]
    assert all(
        200 <= count <= 300 for count in Counter(shard_of(name, 4) for name in names).values()
    )
    moved = [name for name in names if shard_of(name, 4) != shard_of(name, 5)]
    assert {shard_of(name, 5) for name in moved} == {4}
    assert 150 <= len(moved) <= 250


def test_any_cluster_name_gives_valid_names():
    rng = random.Random(3)
    for _ in range(2000):
        name = "".join(rng.choices("aZ09-_.:/ é", k=rng.choice([1, 3, 63, 64, 90])))
        assert label_value_fault(name_in_labels(name)) is None
        assert object_name_fault(name_in_objects(name), 63) is None
