"""The sandbox behaves as a hub with a stock Argo CD does."""

import pytest

from appset_bridge._kube.client import Client, Connection, KubeError
from appset_bridge._sandbox.manifests import CONTROLLER
from support.hub import cluster_secret
from support.project import run


def application_set(generator, name="{{ .name }}"):
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "ApplicationSet",
        "metadata": {"name": "web"},
        "spec": {
            "goTemplate": True,
            "generators": [generator],
            "template": {
                "metadata": {"name": f"web-{name}"},
                "spec": {
                    "project": "default",
                    "source": {"repoURL": "https://charts.test", "chart": "web"},
                    "destination": {"server": "https://a.test", "namespace": "web"},
                },
            },
        },
    }


PROD = application_set({"clusters": {"selector": {"matchLabels": {"env": "prod"}}}})


def test_the_controller_generates_and_a_foreground_delete_ends(each_hub):
    hub = each_hub
    hub.apply(cluster_secret("a", labels={"env": "prod"}), cluster_secret("b"), PROD)
    [application] = hub.applications(1).values()
    assert application["metadata"]["finalizers"] == ["resources-finalizer.argocd.argoproj.io"]

    delete = ("kubectl", "delete", "-n", "argocd", "appset/web", "--cascade=foreground")
    run(*delete, env=hub.env, timeout=90).ok()
    assert hub.applications() == {}
    assert hub.cascaded == ["web-a"]


def test_wiping_leaves_only_the_installation(hub):
    before = hub.uids("Secret", "ConfigMap", "Application", "ApplicationSet", "Role")
    hub.apply(cluster_secret("a", labels={"env": "prod"}), PROD)
    hub.patch("ConfigMap", "argocd-cm", {"data": {"left": "behind"}})
    hub.applications(1)
    assert (
        hub.wiped().uids("Secret", "ConfigMap", "Application", "ApplicationSet", "Role") == before
    )
    assert "data" not in hub.get("ConfigMap", "argocd-cm")


def test_the_controller_has_only_its_stock_rights(hub):
    hub.apply(cluster_secret("a", labels={"env": "prod"}), PROD)
    hub.applications(1)
    hub.wait_for(
        lambda: any(
            event["user"]["username"] == f"system:serviceaccount:argocd:{CONTROLLER}"
            and (event["verb"], event["objectRef"]["resource"]) == ("create", "applications")
            for event in hub.requests()
            if "objectRef" in event
        )
    )
    controller = Client(
        Connection(hub.api.kubeconfig_text(hub.api.token_for("argocd", CONTROLLER)))
    )
    with pytest.raises(KubeError, match="cannot list") as refused:
        list(controller.list("v1", "secrets", "default"))
    assert refused.value.status == 403


def test_the_oracle_reads_git_through_the_repo_server(hub, tmp_path):
    (tmp_path / "apps" / "shop").mkdir(parents=True)
    (tmp_path / "apps" / "shop" / "file").touch()
    git = ("git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.test")
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Add shop"]):
        run(*git, *step).ok()
    hub.sandbox.start_repo_server()
    folders = {
        "repoURL": tmp_path.as_uri(),
        "revision": "HEAD",
        "directories": [{"path": "apps/*"}],
    }
    generated = hub.generate(application_set({"git": folders}, "{{ .path.basename }}"))
    assert [application["metadata"]["name"] for application in generated] == ["web-shop"]


def test_the_destination_is_another_cluster(hub, destination):
    destination.apply({"kind": "ConfigMap", "metadata": {"name": "here", "namespace": "default"}})
    assert destination.get("ConfigMap", "here")
    assert hub.get("ConfigMap", "here", "default") is None
