"""Promotion between two stacks, on one hub and on two, and the windows that follow it."""

import yaml

from support.fleets import writes
from support.rollouts import versions

KINDS = ("applicationsets", "secrets", "configmaps")
NEVER_TODAY = {"schedule": "0 0 29 2 *", "duration": "1m"}


def files(world, version, window=None):
    listed = [{"forEach": "${{ vars.clusters }}", "name": "${{ each.value }}"}]
    listed[0] |= {"server": "${{ vars.server }}", "config": world.cluster("a")["config"]}
    promotion = {"from": "${{ vars.promoteFrom }}", "context": "${{ vars.context }}"}
    addon = world.addon(version, valuesFiles=["shop.yaml"], promotion=promotion)
    if window:
        addon["rollout"] = {"waves": [{"name": "all", "window": window}]}
    return {
        "fleet.yaml": {"name": "${{ stack }}", "clusters": listed, "addons": {"shop": addon}},
        "shop.yaml": {"data": {"greeting": "hello"}},
    }


def stack_of(project, world, name, cluster, source="", context="", **config):
    stack = project.stack(name)
    path = project.directory / f"stacks/Pulumi.{name}.yaml"
    given = {"clusters": [cluster], "server": world.port(cluster).server}
    given |= {"promoteFrom": source, "context": context}
    known = yaml.safe_load(path.read_text()) or {}
    path.write_text(yaml.safe_dump(known | {"config": {"demo:vars": given, **config}}))
    return stack


def both_hubs(world, hub, directory):
    """A kubeconfig with the contexts "near", which is the current one, and "far"."""
    joined = {"current-context": "near", "clusters": [], "users": [], "contexts": []}
    for name, each in (("near", world.hub), ("far", hub)):
        own = yaml.safe_load(each.kubeconfig.read_text())
        for kind in ("clusters", "users"):
            joined[kind].append(own[kind][0] | {"name": name})
        joined["contexts"].append({"name": name, "context": {"cluster": name, "user": name}})
    (directory / "kubeconfig").write_text(yaml.safe_dump(joined))
    return {"KUBECONFIG": str(directory / "kubeconfig")}


def version_on(hub, application):
    return hub.get("Application", application)["spec"]["source"]["targetRevision"]


def test_a_version_waits_for_the_other_stack_and_then_for_its_window(
    world, hub, make_project, tmp_path
):
    project = make_project(files(world, "1.0.0"), env=both_hubs(world, hub, tmp_path))
    staging = stack_of(project, world, "staging", "a")
    prod = stack_of(project, world, "prod", "b", "staging")
    far = stack_of(project, world, "far", "c", "staging", "near", **{"kubernetes:context": "far"})
    for stack in (far, prod, staging):  # a first deploy waits for nobody
        stack.up()

    project.write(files(world, "2.0.0"))
    staging.up()  # which does not wait, and so proves nothing yet
    said = far.up().output
    assert "stack staging has not proven version 2.0.0 of chart" in said, said
    assert "has not proven" in prod.cli("status").output
    staging.cli("status", "--wait").ok()
    staging.up()
    far.up()
    hub.wait_for(lambda: version_on(hub, "shop-c") == "2.0.0")

    project.write(files(world, "2.0.0", window=NEVER_TODAY))
    said = prod.up().output
    assert "the window of wave all is closed until 2" in said, said
    world.hub.requests()
    prod.up()
    assert writes(world.hub, *KINDS, ledger=True) == []
    assert versions(world, "shop", "ab") == "21"

    project.write(files(world, "2.0.0", window={"schedule": "* * * * *", "duration": "1h"}))
    prod.up()
    assert versions(world, "shop", "ab") == "22"
