"""How `pulumi up` takes over an object that is already on the hub."""

import pytest

from appset_bridge._deploy.adoption import adopt
from appset_bridge._kube.client import KubeError
from support.bridge_hub import as_kubectl, leaks, registered, with_metadata
from support.hub import decoded

SECRET = with_metadata(registered("eu", {"bearerToken": "CANARY"}, {"a": "1"}), namespace="argocd")


def metadata(hub):
    return hub.get("Secret", "eu-secret")["metadata"]


def test_only_the_labels_of_a_discovering_fleet_stay_another_s(hub, tmp_path):
    as_kubectl(hub, tmp_path, with_metadata(SECRET, finalizers=["acme.test/keep"]))
    named = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "eu-secret"}}
    hub.apply(with_metadata(named, labels={"theirs": "1"}), manager="appset-bridge-other-0a")
    adopt(hub.client, SECRET, "urn")
    assert metadata(hub)["annotations"] == {"appset-bridge/owner": "urn"}
    assert leaks(str(metadata(hub))) == []

    hub.apply(named, manager="appset-bridge")
    left = metadata(hub)
    assert (left["labels"], left["finalizers"]) == ({"theirs": "1"}, ["acme.test/keep"])
    assert "annotations" not in left


def test_a_write_in_between_is_not_undone(hub, monkeypatch):
    hub.apply(SECRET)
    read, rotations = hub.client.get, [{"stringData": {"config": "rotated"}}]

    def read_then_rotate(*address):
        found = read(*address)
        if rotations:
            hub.patch("Secret", "eu-secret", rotations.pop())
        return found

    monkeypatch.setattr(hub.client, "get", read_then_rotate)
    adopt(hub.client, SECRET, "urn")
    assert decoded(hub.get("Secret", "eu-secret"))["config"] == "rotated"
    assert metadata(hub)["annotations"] == {"appset-bridge/owner": "urn"}


def test_of_two_stacks_only_the_first_gets_it(hub):
    hub.apply(SECRET)
    adopt(hub.client, SECRET, "first")
    with pytest.raises(KubeError, match="another stack"):
        adopt(hub.client, SECRET, "second")
    assert metadata(hub)["annotations"] == {"appset-bridge/owner": "first"}
