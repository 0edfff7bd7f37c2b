"""The components from a Pulumi YAML program, through the package's plugin."""

import json

import pytest
import yaml

from support.fleets import CHART, addon, appset, cluster, selecting, state, values_of, writes
from support.hub import cluster_secret, decoded
from support.paths import ROOT
from support.programs import Preview
from support.project import run

PLUGINS = {"providers": [{"name": "appset-bridge", "path": str(ROOT / "plugin")}]}


def component(kind, **properties):
    return {"type": f"appset-bridge:{kind}", "properties": properties}


def program(**resources):
    return {"name": "demo", "runtime": "yaml", "plugins": PLUGINS, "resources": resources}


def test_the_example(hub, destination, make_project):
    project = make_project(ROOT / "examples/yaml-program", hub)
    document = yaml.safe_load((project.directory / "Pulumi.yaml").read_text())
    document["plugins"] = PLUGINS
    document["resources"]["fleet"]["properties"]["allowDestroy"] = True
    project.write({"Pulumi.yaml": document, "__main__.py": None})
    stack = project.stack()
    stack.config("server", destination.server)
    stack.config("caData", destination.ca_data)
    stack.config("token", destination.token, secret=True)
    shown = stack.up().output

    app = hub.applications(1)["shop-edge"]
    assert app["spec"]["source"]["targetRevision"] == "1.10"
    assert '"port":5432}' in app["spec"]["source"]["helm"]["values"]
    assert values_of(app) == {
        "title": "Shop on edge",
        "database": {"host": "db.example.com", "port": 5432, "existingSecret": "database"},
    }
    assert decoded(destination.get("Secret", "database", "shop")) == {
        "password": "made-up-password"
    }
    assert stack.outputs() == {"applications": ["shop-edge"]}
    assert set(Preview(stack).operations) == {"same"}

    shown += json.dumps(stack.export()) + stack.destroy().output
    assert destination.get("Secret", "database", "shop") is None
    assert hub.get("Secret", "cluster-edge") is None
    assert hub.list("ApplicationSet") == []
    assert "made-up-password" not in shown and destination.token not in shown


def test_every_component_and_what_crosses(hub, destination, make_project):
    hub.apply(cluster_secret("theirs"))
    # The id of a resource is unknown until it is made.
    made = {"type": "pulumi:providers:appset-bridge"}
    values = {
        "id": "${made.id}",
        "text": "${infra.nonsensitiveOutputs.text}",
        "none": "$${{ none }}",
        "hidden": {"fn::secret": "CANARY-value"},
    }
    resources = {
        "made": made,
        "infra": component("TerraformState", address="infra.tfstate"),
        "file": component("Fleet", fromStack=True),
        "inline": component(
            "Fleet",
            name="inline",
            clusters=[cluster("b") | {"config": {"bearerToken": {"fn::secret": "CANARY-b"}}}],
            addons={"api": addon(values=values, inlineSensitive=True)},
        ),
        "lone": component("Cluster", server="https://lone.test", labels={"lone": "yes"}),
        "labels": component("ClusterLabels", secretName="cluster-theirs", labels={"x": "y"}),
        "set": component("ApplicationSet", spec=appset("set", selecting(lone="yes"))["spec"]),
        "login": component(
            "SensitiveValues",
            namespace="shop",
            kubeconfig=str(destination.kubeconfig),
            stringData={"password": {"fn::secret": "CANARY-password"}},
        ),
    }
    many = {f"s{number}": {"a": "CANARY"} for number in range(12)}  # more than Python has threads
    fleet = {
        "clusters": [cluster("a") | {"access": {"kubeconfig": str(destination.kubeconfig)}}],
        "addons": {"web": addon(values={"env": "${{ vars.env }}"}, secrets=many)},
    }
    files = {
        "Pulumi.yaml": program(**resources),
        "fleet.yaml": fleet,
        "infra.tfstate": state(text="${{ not ours }}"),
    }
    stack = make_project(files, hub).stack()
    stack.config("vars.env", "test")

    preview = Preview(stack)
    assert preview.operations["create"] >= {
        *("file-cluster-a", "file-rollout", "inline-cluster-b", "inline-rollout"),
        *("lone-cluster-lone", "labels-cluster-theirs", "set-set", "login"),
    }
    shown = preview.output + stack.up().output
    apps = hub.applications(3)
    assert sorted(apps) == ["api-b", "set-lone", "web-a"]
    assert values_of(apps["web-a"]) == {"env": "test"}
    assert len(destination.list("Secret", "web")) == len(many)
    export = stack.export()
    [id_] = [r["id"] for r in export["deployment"]["resources"] if r["urn"].endswith("::made")]
    assert values_of(apps["api-b"]) == {
        "id": id_,
        "text": "${{ not ours }}",
        "none": None,
        "hidden": "CANARY-value",
    }
    sensitive = apps["api-b"]["metadata"]["annotations"]["appset-bridge/sensitive-values"]
    assert json.loads(sensitive) == [["hidden"]]
    assert hub.get("Secret", "cluster-theirs")["metadata"]["labels"]["x"] == "y"
    assert decoded(destination.get("Secret", "login", "shop")) == {"password": "CANARY-password"}

    # A refusal names its leaf, and nothing is written.
    resources["inline"]["properties"]["addons"] = {"api": {"chart": CHART, "values": values}}
    stack.project.write({"Pulumi.yaml": program(**resources)})
    hub.requests()
    refused = stack.up(check=False)
    assert refused.code != 0
    assert 'Fleet "inline": error[sensitive] at addons.api.values.hidden' in refused.output
    assert "1 error. Nothing was changed." in refused.output
    assert "Traceback" not in refused.output and 'File "' not in refused.output
    assert writes(hub, "secrets", "applicationsets") == []
    assert "CANARY" not in shown + refused.output + json.dumps(export)


@pytest.mark.parametrize(
    ("language", "file"),
    [("python", "pulumi_appset_bridge/fleet.py"), ("java", "src/main/java/**/FleetArgs.java")],
)
def test_pulumi_makes_an_sdk(tmp_path, language, file):
    """The other languages need hosts that conda-forge's CLI lacks, or the internet."""
    run("pulumi", "package", "gen-sdk", ROOT / "plugin", "--language", language, cwd=tmp_path).ok()
    [generated] = (tmp_path / "sdk" / language).glob(file)
    assert (
        "Charts, Kustomize directories and manifests to deploy, by name." in generated.read_text()
    )
