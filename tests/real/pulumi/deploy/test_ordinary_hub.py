"""A deploy copes with the things that a hub in everyday use does and holds."""

import json

from support.fleets import appset
from support.hub import decoded

AUTO_LABEL = "argocd.argoproj.io/auto-label-cluster-info"
VERSION_LABEL = "argocd.argoproj.io/kubernetes-version"
ARN = "arn:aws:eks:eu-west-1:000000000001:cluster/spoke"
LABELS = {"app.kubernetes.io/component": "applicationset-controller"}
POD = {"containers": [{"name": "controller", "image": "quay.io/argoproj/argocd:v3.4.3"}]}
CONTROLLER = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "controller", "namespace": "argocd", "labels": LABELS},
    "spec": {
        "selector": {"matchLabels": LABELS},
        "template": {"metadata": {"labels": LABELS}, "spec": POD},
    },
}


def test_a_rewritten_secret_an_arn_and_the_hubs_version(world, make_project):
    hub = world.hub
    eu = world.cluster("eu", env="prod", **{AUTO_LABEL: "true"}) | {"clusterResources": False}
    second = {
        "selector": {"matchLabels": {"env": "arn"}},
        "values": {"ns": "a{{ .x | default `` }}"},
    }
    matrix = {"generators": [{"list": {"elements": [{"x": "b"}]}}, {"clusters": second}]}
    destination = {"server": "{{ .server }}", "namespace": "{{ .values.ns }}"}
    by_hand = appset("s", {"matrix": matrix}, destination=destination)
    by_hand["spec"]["template"]["spec"]["source"] = {"repoURL": world.repo, "path": "chart"}
    fleet = {
        "clusters": [eu, {"name": "spoke", "server": ARN, "labels": {"env": "arn"}}],
        "addons": {"web": world.addon(select="env=prod")},
        "applicationSets": [by_hand],
    }
    hub.client.apply(CONTROLLER, "deployments", manager="test")
    try:
        project = make_project({"fleet.yaml": fleet}, hub)
        stack = project.stack()
        stack.up()
        hub.wait_for(lambda: world.workload("web", "eu"), 240)

        def secret():
            return hub.get("Secret", "cluster-eu")

        hub.wait_for(lambda: secret()["metadata"]["labels"].get(VERSION_LABEL), 240)
        assert "clusterResources" not in secret()["data"]  # Argo CD has written it back
        made = hub.wait_for(lambda: hub.applications().get("s-spoke"))
        assert made["spec"]["destination"] == {"server": ARN, "namespace": "a"}
        plan = stack.cli("plan", "--live", "--detailed-exitcode").ok()
        assert "drift" not in plan.output and "argocd-version" not in plan.output

        config = json.loads(decoded(secret())["config"]) | {"bearerToken": "edited"}
        hub.patch("Secret", "cluster-eu", {"stringData": {"config": json.dumps(config)}})
        assert "Secret/cluster-eu has drifted" in stack.cli("plan", "--live").output

        imported = project.directory / "imported"
        for kind, name in (("Secret", "cluster-spoke"), ("ApplicationSet", "s")):
            hub.patch(kind, name, {"metadata": {"annotations": {"appset-bridge/owner": None}}})
        project.run("appset-bridge", "import", imported).ok()
        assert f"server: {ARN}" in (imported / "fleet.yaml").read_text()
    finally:
        hub.client.delete("apps/v1", "deployments", "argocd", "controller")
