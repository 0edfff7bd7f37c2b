"""examples/values-and-secrets, synced by Argo CD's application controller to a second cluster."""

import json

from appset_bridge._sandbox.sandbox import Sandbox
from support.hub import Cluster, Hub, decoded
from support.paths import ROOT


def test_the_chart_gets_its_values_and_its_secret(make_project):
    with Sandbox(sync=True) as sandbox:
        hub, destination = Hub(sandbox), Cluster(sandbox.destination)
        payments = {"name": "payments", "namespace": "platform"}
        data = {"merchant": "acme", "apiKey": "CANARY-key"}
        hub.apply({"kind": "Secret", "metadata": payments, "stringData": data})
        project = make_project(ROOT / "examples/values-and-secrets", hub)
        author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        for command in (
            ("init", "-b", "main"),
            ("add", "chart"),
            (*author, "commit", "-m", "chart"),
        ):
            project.run("git", *command).ok()
        state = json.loads((project.directory / "infra.tfstate").read_text())
        outputs = state["outputs"]
        reach = {"endpoint": destination.server, "ca_data": destination.ca_data}
        outputs["clusters"]["value"]["prod-eu"] |= reach
        outputs["tokens"]["value"]["prod-eu"] = destination.token
        project.write({"infra.tfstate": state})
        stack = project.stack()
        stack.config("vars.chartRepo", project.directory.as_uri())
        stack.up()

        settings = hub.wait_for(lambda: destination.get("ConfigMap", "billing", "billing"), 240)
        values = json.loads(settings["data"]["values.json"])
        annotations = values.pop("podAnnotations")
        assert values == {
            "baseDomain": "example.com",
            "workersPerNode": 2,
            "image": {"tag": "1.10"},
            "alert": "{{ $labels.instance }} is down",
            "host": "billing.prod-eu.example.com",
            "workers": 6,
            "accountId": "012345678901",
            "merchant": "acme",
            "existingSecret": "billing",
        }
        deployment = hub.wait_for(lambda: destination.get("Deployment", "billing", "billing"))
        pod = deployment["spec"]["template"]
        assert pod["metadata"]["annotations"] == annotations
        name = pod["spec"]["containers"][0]["envFrom"][1]["secretRef"]["name"]
        assert decoded(destination.get("Secret", name, "billing")) == {
            "dsn": "postgres://billing:made-up-password@db.internal/billing",
            "apiKey": "CANARY-key",
        }
