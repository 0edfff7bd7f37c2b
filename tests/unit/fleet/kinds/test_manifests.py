"""An add-on's `manifests` and `externalSecrets`."""

import jsonschema
import pytest
import yaml

from support.fleets import CHART, addon, state
from support.kinds import fleet, manifest, objects_of
from support.outside_data import EXTERNAL_SECRET_CRD, needs_external_secret_crd

WAVE, OPTIONS = "argocd.argoproj.io/sync-wave", "argocd.argoproj.io/sync-options"
SKIP = "SkipDryRunOnMissingResource=true"
STATE = {"s.tfstate": state(token="CANARY", subnets=["s-1"], sensitive=["token"])}
SOURCES = {"infra": {"terraform": "s.tfstate"}}
TOKEN = "${{ sources.infra.outputs.token }}"
POOL = """\
apiVersion: a.test/v1
kind: Pool
metadata: {name: pool, labels: {version: 1.10}}
spec:
  subnets: ${{ sources.infra.outputs.subnets }}
  size: ${{ values.size }}
  alert: "{{ $labels.instance }}"
---
---
{kind: List, items: [{apiVersion: v1, kind: Namespace, metadata: {name: 2024}}]}
"""


def test_files_globs_and_objects_add_up_over_the_layers(built):
    files = STATE | {"m/pool.yaml": POOL.replace("\n", "\r\n").encode("utf-16")}
    only_us = "${{ [] if cluster.name == 'us' else none }}"
    given = {
        "values": {"size": 3},
        "manifests": ["m/*.yaml", "m/pool.yaml", only_us, manifest(data={"a": "own", "b": "own"})],
        "overrides": [
            {"clusters": "us", "values": {"size": 4}, "manifests": [manifest(data={"a": "us"})]}
        ],
    }
    defaults = {"manifests": [manifest(metadata={"namespace": "other"})]}
    found = built(given, files, clusters=["eu", "us"], sources=SOURCES, defaults=defaults)
    eu, us = objects_of(found["a-eu"]), objects_of(found["a-us"])
    assert [*eu] == [
        *("ConfigMap/other/settings", "ConfigMap/settings", "Namespace/2024", "Pool.a.test/pool")
    ]
    assert eu["Pool.a.test/pool"]["metadata"] == {"name": "pool", "labels": {"version": "1.10"}}
    spec = {"subnets": ["s-1"], "size": 3, "alert": "{{ $labels.instance }}"}
    assert [each["Pool.a.test/pool"]["spec"] for each in (eu, us)] == [spec, spec | {"size": 4}]
    assert us["ConfigMap/settings"]["data"] == {"a": "us"}


@pytest.mark.parametrize(
    ("chart", "kind", "api", "own", "annotations"),
    [
        pytest.param("c", "NodePool", "karpenter.sh/v1", {}, {WAVE: "100", OPTIONS: SKIP}),
        pytest.param(
            "c", "Gateway", "gateway.networking.k8s.io/v1", {}, {WAVE: "100", OPTIONS: SKIP}
        ),
        pytest.param("c", "Ingress", "networking.k8s.io/v1", {}, {WAVE: "100"}),
        pytest.param("c", "Role", "rbac.authorization.k8s.io/v1", {}, {}),
        pytest.param("c", "Certificate", "cert-manager.io/v1", {}, {OPTIONS: SKIP}),
        pytest.param(
            "cert-manager", "Issuer", "cert-manager.io/v1", {}, {WAVE: "100", OPTIONS: SKIP}
        ),
        pytest.param(
            "c",
            "Thing",
            "a.test/v1",
            {WAVE: 0, OPTIONS: "Prune=false"},
            {WAVE: "0", OPTIONS: f"Prune=false,{SKIP}"},
        ),
    ],
)
def test_the_order_of_a_sync(built, chart, kind, api, own, annotations):
    given = [manifest(kind, "x", api, {"annotations": own})]
    [found] = objects_of(
        built({"chart": CHART | {"name": chart}, "manifests": given})["a-eu"]
    ).values()
    assert found["metadata"]["annotations"] == annotations


def test_a_config_map_takes_only_text(built):
    built(
        {"manifests": [manifest(data={"n": "${{ 3 | string }}"}), manifest("Pool", data={"n": 3})]}
    )
    assert built.warnings == ""
    built({"manifests": [manifest(data={"n": "${{ 3 }}"})]})
    assert "warning[not-text] at addons.a.manifests[0].data.n" in built.warnings


def test_a_bare_kind_is_the_text_that_was_typed(built):
    [found] = objects_of(built({"manifests": [manifest(kind=True, api=1)]})["a-eu"]).values()
    assert (found["apiVersion"], found["kind"]) == ("1", "true")


EXTERNAL = {
    "db": {
        "store": "ClusterSecretStore/aws",
        "data": {"dsn": {"key": "k", "version": 2}, "t": "t"},
    },
    "all": {
        "store": "SecretStore/vault",
        "namespace": "other",
        "refreshInterval": "5m",
        "dataFrom": [
            "${{ cluster.name }}/app",
            {"find": {"tags": {"a": "b"}}, "rewrite": [{"merge": {}}]},
            {"sourceRef": {"generatorRef": {"kind": "Password", "name": "p"}}},
        ],
        "target": {
            "template": {"templateFrom": [{"secret": {"name": "s", "items": [{"key": "k"}]}}]}
        },
    },
    "dropped": {"store": "SecretStore/vault", "dataFrom": "x"},
}


@pytest.fixture
def external_secrets(built):
    overrides = [{"clusters": "eu", "externalSecrets": {"dropped": None}}]
    return objects_of(built({"externalSecrets": EXTERNAL, "overrides": overrides})["a-eu"])


def test_external_secrets_spell_out_their_defaults(external_secrets):
    other, db = sorted(external_secrets.values(), key=lambda each: each["metadata"]["name"])
    spelt = {"conversionStrategy": "Default", "decodingStrategy": "None", "metadataPolicy": "None"}
    assert db == manifest("ExternalSecret", "db", "external-secrets.io/v1") | {
        "spec": {
            "secretStoreRef": {"kind": "ClusterSecretStore", "name": "aws"},
            "data": [
                {"secretKey": "dsn", "remoteRef": {"key": "k", "version": "2", **spelt}},
                {"secretKey": "t", "remoteRef": {"key": "t", **spelt}},
            ],
        }
    }
    assert other["metadata"] == {"name": "all", "namespace": "other"}
    assert other["spec"]["dataFrom"][0] == {"extract": {"key": "eu/app", **spelt}}


def faults(schema, data, in_list=False):
    """Fields that the API server would drop, or would add inside a list."""
    if isinstance(data, list):
        return [fault for item in data for fault in faults(schema["items"], item, True)]
    if not (fields := schema.get("properties")):
        return []
    found = [key for key in data if key not in fields]
    found += [key for key in fields if in_list and "default" in fields[key] and key not in data]
    return found + [f for k in data.keys() & fields for f in faults(fields[k], data[k], in_list)]


@needs_external_secret_crd
def test_external_secrets_fit_the_operators_own_definition(external_secrets):
    [version] = [
        each
        for each in yaml.safe_load(EXTERNAL_SECRET_CRD.read_text())["spec"]["versions"]
        if each["name"] == "v1"
    ]
    schema = version["schema"]["openAPIV3Schema"]
    for each in external_secrets.values():
        jsonschema.validate(each, schema)
        assert set(faults(schema, each)) <= {"priorityPolicy"}  # which older versions refuse


def external(**fields):
    return {"externalSecrets": {"db": {"store": "SecretStore/s", "dataFrom": "k", **fields}}}


@pytest.mark.parametrize(
    ("given", "said"),
    [
        pytest.param({"manifests": ["absent.yaml"]}, 'no file "absent.yaml"', id="no file"),
        pytest.param({"manifests": ["x/*.yaml"]}, "[no-match]", id="no match"),
        pytest.param({"manifests": ["empty.yaml"]}, "[empty-file]", id="empty file"),
        pytest.param({"manifests": ["bad.yaml"]}, "bad.yaml:5: error[unknown-output]", id="output"),
        pytest.param({"manifests": ["kustomization.yaml"]}, "with kustomize:", id="kustomization"),
        pytest.param({"manifests": [manifest(), manifest()]}, "ConfigMap/settings is", id="twice"),
        pytest.param({"manifests": [manifest(name="")]}, "manifests[0].metadata.name", id="name"),
        pytest.param({"manifests": [manifest(data={"a": "\x7f"})]}, "U+007F", id="DEL"),
        pytest.param({"manifests": [manifest("Pod.")]}, "manifests[0].kind", id="kind"),
        pytest.param({"manifests": [manifest(api="apps v1")]}, "[0].apiVersion", id="apiVersion"),
        pytest.param({"manifests": [7]}, "must be a Kubernetes object", id="a number"),
        pytest.param(
            {"manifests": [manifest(data={"a": f"x{TOKEN}"})], "inlineSensitive": True},
            "[sensitive] at addons.a.manifests[0].data.a",
            id="sensitive",
        ),
        pytest.param(
            addon(
                values={"a": TOKEN},
                inlineSensitive=True,
                manifests=[manifest(data="${{ values }}")],
            ),
            "[sensitive] at addons.a.manifests[0].data.a",
            id="sensitive through the values",
        ),
        pytest.param(external(store="aws"), "ClusterSecretStore/NAME", id="store without kind"),
        pytest.param(external(store=None), '"store" is required', id="no store"),
        pytest.param(external(dataFrom=[]), "has no keys", id="no keys"),
        pytest.param(external(dataFrom=[{}]), "exactly one of", id="empty dataFrom"),
        pytest.param(external(data={"a": {"key": "k", "proprty": "p"}}), '"property"?', id="typo"),
        pytest.param(
            external(target={"template": {"data": {"a": TOKEN}}}), "[sensitive]", id="token"
        ),
        pytest.param(external() | {"secrets": {"db": {"a": "b"}}}, "written from here", id="clash"),
    ],
)
def test_a_mistake(refused, given, said):
    files = STATE | {
        "empty.yaml": "# nothing\n",
        "bad.yaml": POOL.replace("outputs.subnets", "outputs.no").replace("values.size", "1"),
        "kustomization.yaml": {"apiVersion": "kustomize.config.k8s.io/v1beta1"},
    }
    assert said in refused(given, files, sources=SOURCES)


def test_manifests_need_their_chart(refused, workspace):
    assert "appset-bridge chart" in refused({"manifests": [manifest()]}, manifestsChart=None)
    workspace.run("chart", "charts/manifests").ok()
    assert (workspace.directory / "charts/manifests/templates/objects.yaml").is_file()
    again = workspace.run("chart", "charts/manifests")
    assert (again.code, "nothing is overwritten" in again.stderr) == (1, True)
    workspace.run("init", "new").ok()
    assert (workspace.directory / "new/charts/manifests/Chart.yaml").is_file()


def test_the_values_command_prints_and_explains_them(workspace):
    given = addon(values={"size": 3}, manifests=["pool.yaml"])
    workspace.write(STATE | {"pool.yaml": POOL})
    workspace.write(fleet(addons={"a": given}, sources=SOURCES))
    printed = workspace.run("values", "a", "eu", "--manifests").ok().stdout
    assert [each["kind"] for each in yaml.safe_load_all(printed)] == ["Namespace", "Pool"]
    explained = workspace.run("values", "a", "eu", "--manifests", "--explain").ok().stdout
    assert "# pool.yaml:5 <- sources.infra.outputs.subnets[0]" in explained
    assert "# pool.yaml:6 <- values.size (fleet.yaml:" in explained
