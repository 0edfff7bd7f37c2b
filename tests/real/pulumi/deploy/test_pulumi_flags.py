"""Pulumi's flags and a stale state can bypass the guard, but delete nothing by surprise."""

import json

from support.bridge_hub import leaks
from support.deploys import flags, reachable, refusing_secret, urns
from support.fleets import addon, appset, cluster, selecting, settled, values_of
from support.hub import cluster_secret

WITH_A_LONE_CLUSTER = """
from appset_bridge import Cluster, Fleet

Fleet.from_stack()
Cluster("lone", server="https://lone.test", allow_destroy=True)
"""
KINDS = ("Secret", "ConfigMap", "ApplicationSet", "Application", "AppProject")


def test_replacing_deletes_nothing_and_destroying_deletes_all(hub, destination, make_project):
    hub.apply(cluster_secret("theirs", labels={"owner": "them"}))
    untouched = hub.uids(*KINDS)
    fleet = {
        "allowDestroy": True,
        "clusters": [
            reachable("eu", destination),
            {"discover": "owner=them", "labels": {"a": "b"}},
        ],
        "projects": {"apps": {"sourceRepos": ["*"]}},
        "repositories": {"charts": {"url": "https://charts.test", "type": "helm"}},
        "addons": {
            "dns": addon(),
            "shop": addon(select="argocd.argoproj.io/cluster-name=eu", secrets={"db": {"k": "v"}}),
        },
    }
    stack = make_project({"fleet.yaml": fleet, "__main__.py": WITH_A_LONE_CLUSTER}, hub).stack()
    stack.up()
    hub.applications(3)

    def uids():
        return hub.uids(*KINDS), destination.get("Secret", "db", "shop")["metadata"]["uid"]

    before, named = uids(), urns(stack)
    chosen = ("fleet-cluster-eu", "fleet-rollout", "fleet-teardown", "lone-teardown")
    assert "4 replaced" in stack.up(*flags("--target-replace", map(named.get, chosen))).output
    assert uids() == before
    del named["default"]  # Pulumi never replaces a default provider
    assert f"{len(named)} replaced" in stack.up(*flags("--replace", named.values())).output
    assert uids() == before
    assert hub.get("Secret", "cluster-theirs")["metadata"]["labels"]["a"] == "b"

    fleet["addons"]["dns"]["values"] = {"after": True}
    stack.project.write({"fleet.yaml": fleet})
    stack.up()
    assert values_of(settled(stack, hub)["dns-eu"]) == {"after": True}
    assert (uids(), hub.cascaded) == (before, [])

    stack.destroy()
    assert hub.uids(*KINDS) == untouched
    assert "a" not in hub.get("Secret", "cluster-theirs")["metadata"]["labels"]
    assert destination.get("Secret", "db", "shop") is None


def test_a_stack_leaves_alone_what_another_has_taken_over(hub, make_project):
    first = {"allowDestroy": True, "clusters": [cluster("eu"), cluster("us"), cluster("own")]}
    second = {"clusters": first["clusters"][:2], "addons": {"dns": addon()}, "adopt": ["Secret/*"]}
    a = make_project({"fleet.yaml": first}, hub).stack("a")
    b = make_project({"fleet.yaml": second}, hub).stack("b")
    a.up()
    for name in ("cluster-eu", "cluster-us"):
        hub.patch("Secret", name, {"metadata": {"annotations": {"appset-bridge/owner": None}}})
    b.up()
    hub.applications(2)
    uids = hub.uids()

    # Stack a's state still holds both.
    stale = a.export()
    a.project.write({"fleet.yaml": first | {"clusters": [cluster("own")]}, "stale.json": stale})
    a.up()
    assert hub.uids() == uids
    a.pulumi("stack", "import", "--file", "stale.json")
    a.destroy()
    del uids["Secret/cluster-own"]
    assert (hub.uids(), hub.cascaded) == (uids, [])


def test_nothing_follows_a_write_that_did_not_land(hub, destination, make_project):
    def reading(key):
        reader = appset("reader", selecting(env="prod"))
        values = f"zone: '{{{{ index .metadata.annotations \"{key}\" }}}}'"
        reader["spec"]["template"]["spec"]["source"]["helm"] = {"values": values}
        return reader

    def zone():
        return hub.applications()["reader-eu"]["spec"]["source"]["helm"]["values"]

    eu = reachable("eu", destination, labels={"env": "prod"}, annotations={"old": "z1"})
    shop = addon(select="argocd.argoproj.io/cluster-name=eu", secrets={"db": {"k": "v"}})
    fleet = {
        "allowDestroy": True,  # so that nothing but the order protects anything
        "clusters": [eu, cluster("us"), {"discover": "owner=them", "labels": {"a": "b"}}],
        "addons": {"shop": shop},
        "applicationSets": [reading("old")],
    }
    hub.apply(cluster_secret("theirs", labels={"owner": "them"}))
    stack = make_project({"fleet.yaml": fleet}, hub).stack()
    stack.up()
    hub.applications(2)
    uids, named = hub.uids(), urns(stack)
    generation = hub.get("ApplicationSet", "reader")["metadata"]["generation"]

    def assert_stopped(run, message):
        assert run.code != 0
        assert message in run.output, run.output
        assert "Traceback" not in run.output, run.output
        assert hub.uids() == uids
        assert hub.get("ApplicationSet", "reader")["metadata"]["generation"] == generation
        assert destination.get("Secret", "db", "shop")
        assert hub.get("Secret", "cluster-theirs")["metadata"]["labels"]["a"] == "b"

    # A Secret gets a new name, while an add-on, its Secret and a discovered cluster are dropped.
    dropping = {
        "allowDestroy": True,
        "clusters": [eu, cluster("us") | {"secretName": "renamed"}],
        "applicationSets": [reading("old")],
        "allowDelete": ["shop-eu"],
    }
    stack.project.write({"fleet.yaml": dropping | {"allowDelete": []}})
    assert_stopped(stack.up("--continue-on-error", check=False), "allowDelete: [shop-eu")
    stack.project.write({"fleet.yaml": dropping})
    with refusing_secret(hub, "renamed"):
        assert_stopped(
            stack.up("--continue-on-error", check=False), "Secret/renamed must come first"
        )
    dropped = ("fleet-cluster-us", "fleet-cluster-theirs", "fleet-rollout")
    targets = flags("--target", map(named.get, dropped))
    assert_stopped(stack.up(*targets, check=False), "Secret/renamed must come first")

    # A set starts to read a new annotation.
    eu["annotations"]["new"] = "z2"
    stack.project.write({"fleet.yaml": fleet | {"applicationSets": [reading("new")]}})
    with refusing_secret(hub, "cluster-eu"):
        assert_stopped(
            stack.up("--continue-on-error", check=False), "Secret/cluster-eu must come first"
        )
    assert_stopped(
        stack.up("--target", named["fleet-reader"], check=False),
        "Secret/cluster-eu must come first",
    )
    assert zone() == "zone: 'z1'"

    stack.project.write({"fleet.yaml": dropping | {"applicationSets": [reading("new")]}})
    stack.up()
    hub.wait_for(lambda: zone() == "zone: 'z2'")
    assert hub.uids().keys() ^ uids.keys() == {
        *("Secret/cluster-us", "Secret/renamed", "ApplicationSet/dev-shop", "Application/shop-eu")
    }
    assert destination.get("Secret", "db", "shop") is None
    assert "a" not in hub.get("Secret", "cluster-theirs")["metadata"]["labels"]
    stack.preview("--expect-no-changes")


def test_a_refresh_shows_and_stores_nothing_of_what_kubectl_applied(hub, make_project):
    inline = addon(inlineSensitive=True, values={"key": "${{ secrets.key }}"})
    project = make_project(
        {"fleet.yaml": {"clusters": [cluster("eu")], "addons": {"a": inline}}}, hub
    )
    stack = project.stack()
    stack.config("secrets.key", "CANARY-inline", secret=True)
    stack.up()
    applied = [hub.get("Secret", "cluster-eu"), hub.get("ApplicationSet", "dev-a")]
    for each in applied:
        each.pop("status", None)
        each["metadata"] = {"name": each["metadata"]["name"], "labels": {"by": "hand"}}
    applied[0] |= {"data": {}, "stringData": {"config": '{"bearerToken":"CANARY-by-hand"}'}}
    project.write({"applied.json": {"apiVersion": "v1", "kind": "List", "items": applied}})
    project.run("kubectl", "-n", "argocd", "apply", "-f", "applied.json").ok()
    assert "CANARY" in json.dumps(hub.get("Secret", "cluster-eu")["metadata"])
    assert "CANARY" in json.dumps(hub.get("ApplicationSet", "dev-a")["metadata"])

    shown = stack.pulumi("refresh", "--yes", "--diff").output + json.dumps(stack.export())
    shown += stack.up("--refresh").output + json.dumps(stack.export())
    assert leaks(shown) == []
