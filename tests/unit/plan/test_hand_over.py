"""`handOver` in a plan."""

from support.fleets import addon, appset, cluster

EU, US = (cluster(name, env="prod") | {"info": {"zone": name}} for name in ("eu", "us"))
FLEET = {
    "clusters": [EU, US],
    "addons": {"dns": addon(secrets={"db": {"k": "v"}})},
    "applicationSets": [
        appset("everywhere", {"clusters": {"selector": "env=prod"}}),
        appset("listed", {"clusterInfo": {"select": "env=prod"}}),
    ],
}


def test_nothing_of_the_cluster_is_deleted(workspace):
    after = FLEET | {"clusters": [US], "handOver": ["eu"]}
    plan = workspace.plan(FLEET, after, "-o", "json").ok().json()
    changed = {
        category: {each["name"]: each["action"] for each in plan[category]}
        for category in ("applications", "clusterSecrets", "destinationSecrets")
    }
    assert changed == {
        "applications": {"dns-eu": "change", "listed-eu": "change"},
        "clusterSecrets": {"cluster-eu": "change"},
        "destinationSecrets": {"eu/dns/db": "change"},
    }
    assert "cluster eu is handed over" in workspace.run("plan", "--base", "main").ok().output


def test_the_cluster_is_not_reported_as_removed_to_sets_that_only_the_hub_has(workspace):
    after = FLEET | {"clusters": [US], "handOver": ["eu"]}
    assert workspace.plan(FLEET, after, "-o", "json").ok().json()["incomplete"] == []
    output = workspace.plan(FLEET, after | {"clusters": []}).output
    assert "removing cluster us may remove Applications" in output


def test_it_allows_nothing_on_another_cluster(workspace):
    stopped = workspace.plan(FLEET, FLEET | {"clusters": [], "handOver": ["eu", "su"]})
    assert stopped.code == 3
    assert "allowDelete: [dns-us, everywhere-us, listed-us" in stopped.output
    assert 'the fleet has nothing of cluster "su" to hand over' in stopped.output


def test_a_cluster_that_is_still_listed_is_an_error(workspace):
    refused = workspace.plan(FLEET, FLEET | {"handOver": ["eu"]})
    assert refused.code == 1
    assert "error[hand-over] at handOver[0]" in refused.output
