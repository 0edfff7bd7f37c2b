"""The objects that our provider manages, on a real API server and with competing writers."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from appset_bridge._core.names import OWNER_ANNOTATION
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.managed.destination_secret import DestinationSecretKind
from appset_bridge._deploy.managed.kind import ResourceDiff
from appset_bridge._deploy.managed.secret_labels import SecretLabelsKind
from appset_bridge._deploy.managed.shared_object import SharedObjectKind
from appset_bridge._kube.client import Client
from appset_bridge._sandbox.processes import free_port
from support.hub import cluster_secret, decoded


def data(**texts):
    return {key: base64.b64encode(text.encode()).decode() for key, text in texts.items()}


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def before_next_apply(monkeypatch):
    """Lets another writer in between the provider's read and its write."""

    def arrange(interference):
        def apply(*arguments, **options):
            monkeypatch.undo()
            interference()
            return Client.apply(*arguments, **options)

        monkeypatch.setattr(Client, "apply", apply)

    return arrange


class TestDestinationSecret:
    @pytest.fixture
    def kind(self, warnings):
        return DestinationSecretKind(warnings.append)

    @pytest.fixture
    def first(self, hub):
        return {
            "cluster": "edge",
            "kubeconfig": str(hub.kubeconfig),
            "namespace": "argocd",
            "secretName": "db",
            "type": "Opaque",
            "data": data(user="u", password="canary", extra="e"),
            "labels": {"old": "x"},
            "owner": "me",
        }

    def test_an_update_drops_our_keys_and_keeps_others(self, hub, kind, first):
        claim = kind.create(first)
        uids = hub.uids()
        hub.patch("Secret", "db", {"data": data(extra="edited", theirs="t")})
        kind.write(claim, first, first | {"data": data(user="", binary="\0"), "labels": None})
        live = hub.get("Secret", "db")
        assert decoded(live) == {"user": "", "binary": "\0", "theirs": "t"}
        assert "labels" not in live["metadata"]
        assert hub.uids() == uids

    def test_a_new_type_recreates_it_unless_the_server_would_refuse(self, hub, kind, first):
        claim = kind.create(first)
        uids = hub.uids()
        with pytest.raises(DeployFailure, match=r"data\[tls.crt\]"):
            kind.write(claim, first, first | {"type": "kubernetes.io/tls"})
        assert hub.uids() == uids
        kind.write(claim, first, first | {"type": "kubernetes.io/basic-auth"})
        assert hub.get("Secret", "db")["type"] == "kubernetes.io/basic-auth"

    @pytest.mark.parametrize("racing", [False, True], ids=["there before", "made meanwhile"])
    @pytest.mark.parametrize(
        ("annotations", "cause"),
        [
            pytest.param({OWNER_ANNOTATION: "them"}, "belongs to them", id="another owner"),
            pytest.param({}, "was made by something else", id="no owner"),
        ],
    )
    def test_a_foreign_secret_is_refused(
        self, hub, kind, first, before_next_apply, racing, annotations, cause
    ):
        metadata = {"name": "db", "annotations": annotations}
        theirs = {"kind": "Secret", "metadata": metadata, "data": data(user="them")}
        before_next_apply(lambda: hub.apply(theirs)) if racing else hub.apply(theirs)
        with pytest.raises(DeployFailure, match=cause):
            kind.create(first)
        assert decoded(hub.get("Secret", "db")) == {"user": "them"}

    def test_its_owner_can_be_renamed(self, hub, kind, first):
        kind.write(kind.create(first), first, first | {"owner": "new"})
        assert hub.get("Secret", "db")["metadata"]["annotations"][OWNER_ANNOTATION] == "new"

    def test_one_that_was_taken_over_is_not_deleted(self, hub, kind, first, warnings):
        claim = kind.create(first)
        hub.patch("Secret", "db", {"metadata": {"annotations": {OWNER_ANNOTATION: "them"}}})
        assert kind.read(claim, first) is None
        kind.delete(claim, first)
        assert hub.get("Secret", "db")
        assert "another owner" in warnings[0]

    def test_a_refresh_tells_gone_from_unreachable(self, hub, kind, first, warnings):
        claim = kind.create(first)
        assert kind.diff(claim, kind.read(claim, first), first, set()) == ResourceDiff(False)
        hub.delete("Secret", "db")
        assert kind.read(claim, first) is None
        elsewhere = hub.api.kubeconfig_text().replace(
            hub.server, f"https://127.0.0.1:{free_port()}"
        )
        unreachable = first | {"kubeconfig": elsewhere}
        assert kind.read(claim, unreachable) == unreachable
        assert "on cluster edge was not refreshed" in warnings[0]

    def test_a_forbidden_delete_fails(self, hub, kind, first):
        claim = kind.create(first)
        powerless = hub.api.kubeconfig_text(hub.api.token_for("default", "nobody"))
        with pytest.raises(DeployFailure, match="403"):
            kind.delete(claim, first | {"kubeconfig": powerless})

    def test_secrets_can_race_to_make_their_namespace(self, hub, kind, first):
        wanted = [first | {"namespace": "raced", "secretName": f"s{n}"} for n in range(8)]
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(kind.create, wanted))
        assert len(hub.list("Secret", "raced")) == 8

    @pytest.mark.parametrize(
        ("changes", "unknown", "expected"),
        [
            pytest.param({"annotations": {}}, set(), ResourceDiff(False), id="empty is absent"),
            pytest.param({"kubeconfig": "other"}, set(), ResourceDiff(True), id="address"),
            pytest.param({"type": "x/y"}, set(), ResourceDiff(True), id="type"),
            pytest.param(
                {"secretName": "b"}, set(), ResourceDiff(True, ("secretName",)), id="name"
            ),
            pytest.param(
                {"namespace": ...}, {"namespace"}, ResourceDiff(True), id="unknown namespace"
            ),
        ],
    )
    def test_diff(self, kind, first, changes, unknown, expected):
        assert kind.diff("claim", first, first | changes, unknown) == expected


class TestSecretLabels:
    @pytest.fixture
    def kind(self, warnings):
        return SecretLabelsKind(warnings.append)

    @pytest.fixture
    def first(self, hub):
        hub.apply(cluster_secret("a", labels={"env": "prod"}))
        return {
            "kubeconfig": str(hub.kubeconfig),
            "namespace": "argocd",
            "secretName": "cluster-a",
            "labels": {"ours": "x", "env": "prod"},
            "annotations": {"info": "two\nlines"},
            "manager": "dev",
        }

    @staticmethod
    def content(hub):
        live = hub.get("Secret", "cluster-a")
        return live["data"], live["metadata"]["labels"], live["metadata"].get("annotations")

    def test_a_delete_leaves_it_as_it_was_found(self, hub, kind, first):
        found = self.content(hub)
        claim = kind.create(first)
        hub.apply(cluster_secret("a", labels={"env": "prod"}))  # its owner runs again
        assert kind.diff(claim, first, first, set()) == ResourceDiff(False)
        renamed = first | {"manager": "renamed", "labels": {"ours": "y"}}
        kind.write(claim, first, renamed)
        assert self.content(hub)[1] == found[1] | {"ours": "y"}
        kind.delete(claim, renamed)
        assert self.content(hub) == found

    def test_two_stacks_label_one_secret(self, hub, kind, first):
        second = first | {"manager": "prod", "labels": {"second": "x"}}
        claims = kind.create(first), kind.create(second)
        kind.delete(claims[0], first)
        assert "ours" not in self.content(hub)[1]
        assert kind.diff(claims[1], second, second, set()) == ResourceDiff(False)

    def test_a_label_of_its_owner_is_not_overwritten(self, hub, kind, first):
        found = self.content(hub)
        with pytest.raises(DeployFailure, match=r'\.metadata\.labels\.env \(conflict with "test"'):
            kind.create(first | {"labels": {"env": "dev"}})
        assert self.content(hub) == found

    @pytest.mark.parametrize("racing", [False, True], ids=["between runs", "during the write"])
    @pytest.mark.parametrize("operation", ["create", "update", "delete"])
    def test_a_vanished_secret_is_never_created(
        self, hub, kind, first, before_next_apply, warnings, racing, operation
    ):
        def vanish():
            hub.delete("Secret", "cluster-a")

        claim = kind.create(first)
        before_next_apply(vanish) if racing else vanish()
        if operation == "create":
            with pytest.raises(DeployFailure, match="does not exist"):
                kind.create(first)
        elif operation == "update":
            kind.write(claim, first, first)
            assert "is gone" in warnings[0]
        else:
            kind.delete(claim, first)
        assert hub.get("Secret", "cluster-a") is None

    def test_a_secret_remade_during_the_write_is_labelled(
        self, hub, kind, first, before_next_apply
    ):
        before_next_apply(
            lambda: (hub.delete("Secret", "cluster-a"), hub.apply(cluster_secret("a")))
        )
        kind.create(first)
        assert self.content(hub)[1]["ours"] == "x"


def test_a_shared_object_is_never_changed(hub, warnings):
    def wanted(text):
        metadata = {"name": "shared", "namespace": "argocd"}
        manifest = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
        return {
            "kubeconfig": str(hub.kubeconfig),
            "plural": "configmaps",
            "manifest": json.dumps(manifest | {"data": {"by": text}}),
        }

    kind = SharedObjectKind(warnings.append)
    claim = kind.create(wanted("first"))
    kind.create(wanted("second"))
    assert kind.diff(claim, wanted("first"), wanted("third"), set()) == ResourceDiff(False)
    kind.delete(claim, wanted("first"))
    assert hub.get("ConfigMap", "shared")["data"] == {"by": "first"}
