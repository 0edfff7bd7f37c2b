"""Deletions on a real API server, in cases that a Pulumi run cannot produce."""

import socket

import pytest

from appset_bridge._core.names import OWNER_ANNOTATION
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._deploy import destinations
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.managed import destination_secret
from appset_bridge._deploy.managed.destination_secret import DestinationSecretKind
from appset_bridge._deploy.managed.teardown import TeardownKind
from appset_bridge._deploy.objects import HubObjects
from appset_bridge._deploy.removal import Remover
from appset_bridge._kube.client import Client
from appset_bridge._kube.kubeconfigs import from_argocd
from support.hub import cluster_secret

ME = "urn:pulumi:dev::demo::appset-bridge:index:Cluster::eu"
KEY = "Secret/cluster-eu"


@pytest.fixture
def place(hub):
    hub.apply(cluster_secret("eu", annotations={OWNER_ANNOTATION: ME}))
    return {"kubeconfig": str(hub.kubeconfig), "namespace": "argocd"}


@pytest.mark.parametrize(("owner", "stays"), [("another", True), (ME, False)])
def test_an_object_goes_only_if_it_is_ours_at_that_moment(hub, place, monkeypatch, owner, stays):
    def delete_after_another_write(*arguments, **options):
        monkeypatch.undo()
        changes = {"annotations": {OWNER_ANNOTATION: owner}, "labels": {"written": "again"}}
        hub.patch("Secret", "cluster-eu", {"metadata": changes})
        return Client.delete(*arguments, **options)

    monkeypatch.setattr(Client, "delete", delete_after_another_write)
    Remover(HubObjects(hub.client, "argocd"), [ME], pytest.fail, Clock()).delete([ObjectKey(KEY)])
    assert (hub.get("Secret", "cluster-eu") is not None) == stays


def test_a_replaced_teardown_deletes_nothing_in_a_later_run_either(hub, place):
    properties = place | {"owner": ME, "anchor": KEY}
    old, new = (TeardownKind(pytest.fail).create(properties) for _ in range(2))
    TeardownKind(pytest.fail).delete(old, properties)
    assert hub.get("Secret", "cluster-eu")
    # If Pulumi never stored the new resource, the old one notices and claims again.
    assert TeardownKind(pytest.fail).diff(old, properties, properties, set()).needed
    TeardownKind(pytest.fail).delete(new, properties)
    assert hub.get("Secret", "cluster-eu") is None


def test_a_cluster_that_never_answers_is_waited_for_once(monkeypatch):
    monkeypatch.setattr(destinations, "ANSWER_SECONDS", 0.2)
    asked, warnings = [], []
    client_for = destination_secret.client_for
    monkeypatch.setattr(
        destination_secret, "client_for", lambda p: asked.append(p) or client_for(p)
    )
    kind = DestinationSecretKind(warnings.append)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        kubeconfig = from_argocd(f"https://127.0.0.1:{silent.getsockname()[1]}", {})
        secret = {"cluster": "eu", "kubeconfig": kubeconfig, "namespace": "shop", "owner": ME}
        for name in ("a", "b", "c"):
            kind.delete("claim", secret | {"secretName": name})
    assert len(asked) == 1
    assert ["not deleted: the cluster did not answer" in each for each in warnings] == [True] * 3
