"""Losses that only Argo CD's own status shows, and a second state with the first one's name."""

from support.fleets import appset, cluster, selecting

CLAIM = {
    "apiVersion": "v1",
    "kind": "PersistentVolumeClaim",
    "metadata": {"name": "data", "annotations": {"argocd.argoproj.io/ignore-healthcheck": "true"}},
    "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
}
# No other test may use it: the wipe deletes it, and its claim then keeps it terminating.
NAMESPACE = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "yard"}}


def plan(stack, fleet):
    stack.project.write({"fleet.yaml": fleet})
    done = stack.cli("plan", "--live")
    return done.code, done.output


def test_what_the_status_shows(world, make_project):
    hub = world.hub
    tool, db = world.addon(values={"objects": [NAMESPACE]}), world.addon(values={"extra": True})
    fleet = {"clusters": [world.cluster("yard")], "addons": {"tool": tool, "db": db}}
    first = fleet | {"addons": {"tool": tool, "db": world.addon(values={"objects": [CLAIM]})}}
    project = make_project({"fleet.yaml": first}, hub)
    stack = project.stack()
    stack.up()

    def resources(name):
        status = (hub.get("Application", name) or {}).get("status") or {}
        return {each["kind"]: each.get("requiresPruning") for each in status.get("resources", ())}

    hub.wait_for(lambda: world.destination.get("PersistentVolumeClaim", "data", "yard"))
    project.write({"fleet.yaml": fleet})
    stack.up()
    hub.wait_for(lambda: resources("db-yard").get("PersistentVolumeClaim"))
    hub.wait_for(lambda: "Namespace" in resources("tool-yard"))

    pruning = {"syncPolicy": {"automated": {"prune": True}}}
    code, output = plan(stack, fleet | {"addons": {"tool": tool | pruning, "db": db}})
    assert code == 0, output
    code, output = plan(stack, fleet | {"addons": {"tool": tool, "db": db | pruning}})
    assert (code, 'allowDelete: ["PersistentVolumeClaim/data"]' in output) == (3, True), output

    project.write({"fleet.yaml": fleet | {"addons": {"db": db}, "allowDelete": ["tool-yard"]}})
    refused = stack.up(check=False)
    assert refused.code != 0
    assert "would delete Namespace yard, and with it the objects of db-yard" in refused.output
    code, output = plan(stack, fleet | {"addons": {"tool": tool}, "allowDelete": ["db-yard"]})
    assert code == 0, output


def test_a_second_state_and_the_applications_of_others(hub, make_project):
    eu, us = cluster("eu", env="prod"), cluster("us")
    admitting = {"sourceRepos": ["*"], "destinations": [{"server": "*"}], "sourceNamespaces": ["*"]}
    fleet = {"clusters": [eu, us], "projects": {"teams": admitting}}
    make_project({"fleet.yaml": fleet}, hub).stack().up()
    uids = hub.uids("Secret")

    second = make_project({"fleet.yaml": fleet | {"clusters": [eu]}}, hub)
    stack = second.stack()
    refused = stack.up(check=False)
    assert refused.code != 0
    assert 'allowDelete: ["Secret/cluster-us"]' in refused.output
    second.write({"fleet.yaml": fleet})  # as after a lost state
    stack.up()
    assert hub.uids("Secret") == uids

    def application(name, server, **metadata):
        source = {"repoURL": "https://git.test/x", "path": "x"}
        spec = {"project": "default", "source": source, "destination": {"server": server}}
        return {"kind": "Application", "metadata": {"name": name, **metadata}, "spec": spec}

    hub.apply(application("plain", us["server"]))
    theirs = appset("web", selecting(env="prod"))
    theirs["metadata"]["namespace"] = "team"
    hub.apply(theirs)
    owner = {"apiVersion": theirs["apiVersion"], "kind": "ApplicationSet", "name": "web"}
    owner["uid"] = hub.get("ApplicationSet", "web", "team")["metadata"]["uid"]
    made = application("web-eu", eu["server"], namespace="team", ownerReferences=[owner])
    hub.apply(made)
    code, output = plan(stack, fleet | {"clusters": [cluster("eu")]})
    assert code == 3
    assert "cluster us is removed, which would cut off plain" in output
    assert "in the namespace team would remove Applications, namely web-eu" in output
