"""`status` and `apps --live` on a hub where the test plays the application controller."""

import pytest

from appset_bridge._deploy.repair import as_sent
from appset_bridge._project.project import Project, _client, forget_hubs
from support.applications import application, deployed
from support.fleets import CHART, addon, appset, cluster, selecting
from support.hub import cluster_secret

CLUSTERS = [cluster("eu", env="prod"), cluster("us", env="prod"), cluster("dev")]
DEGRADED = {"health": {"status": "Degraded", "message": "no login for CANARY-us"}}


@pytest.fixture
def stack(workspace, hub, monkeypatch):
    """A deployed fleet, beside a cluster and an Application that are someone else's."""
    monkeypatch.setenv("KUBECONFIG", str(hub.kubeconfig))
    fleet = {"clusters": CLUSTERS, "addons": {"dns": addon(), "old": addon(select="!env")}}
    workspace.write(fleet | {"applicationSets": [appset("web", selecting(env="prod"))]})
    workspace.write({"Pulumi.yaml": {"name": "demo", "runtime": "python"}})
    bundle = Project.open(workspace.directory, None).bundle()
    hub.apply(cluster_secret("theirs", labels={"env": "prod"}), application("stranger", "9"))
    hub.apply(*(as_sent(item.owned_by(bundle.owner)) for item in bundle.objects.values()))
    for name, live in hub.applications(8).items():
        status = deployed(live, **DEGRADED if name == "dns-us" else {})["status"]
        hub.patch("Application", name, {"status": status})
    _client.cache_clear()  # it keeps whichever user the last KUBECONFIG named
    forget_hubs()
    yield workspace
    _client.cache_clear()
    forget_hubs()


def states(done):
    return {
        row["application"]: (row["state"], row["running"], row["wanted"], row["reason"])
        for row in done.json()
    }


def test_what_is_held_undeployed_removed_or_broken(stack, hub, tmp_path, monkeypatch):
    fleet = {
        "clusters": CLUSTERS,
        "addons": {"dns": {"chart": CHART | {"version": "2.0.0"}}, "new": addon(select="!env")},
        "applicationSets": [appset("web", selecting(env="prod"))],
        "freeze": [{"select": "env=prod", "reason": "INC-42"}],
    }
    stack.write(fleet | {"externalApplicationSets": ["external.yaml"]})
    stack.write({"external.yaml": appset("external", selecting(env="prod"))})
    rights = {"apiGroups": ["", "argoproj.io"], "resources": ["*"], "verbs": ["get", "list"]}
    monkeypatch.setenv("KUBECONFIG", hub.account("reader", [rights], tmp_path)["KUBECONFIG"])
    done = stack.run("status", "-o", "json")
    assert done.code == 4
    frozen = "frozen: INC-42; lifted by removing it from freeze"
    waiting = "the Application does not have the wanted source yet"
    assert states(done) == {
        "dns-dev": ("progressing", "1.0.0", "2.0.0", waiting),
        "dns-eu": ("held", "1.0.0", "2.0.0", frozen),
        "dns-us": (
            "failed",
            "1.0.0",
            "2.0.0",
            f"Degraded: no login for (sensitive) ({frozen})",
        ),
        "new-dev": ("missing", None, "1.0.0", "ApplicationSet default-new is not on the hub"),
        "old-dev": ("progressing", "1.0.0", None, "the fleet no longer has it"),
        **{f"web-{name}": ("ready", "1.0.0", "1.0.0", "") for name in ("eu", "theirs", "us")},
    }
    assert stack.run("status", "-l", "argocd.argoproj.io/cluster-name=eu").ok().stdout == (
        "Applications: 1 held, 1 ready.\n\n"
        "ADDON  eu\n"
        "dns    1.0.0 -> 2.0.0 HELD\n"
        "web    1.0.0\n\n"
        "held: dns-eu\n"
        f"    {frozen}\n"
    )
    for arguments, said in (
        (("-l", "env=prd"), "no Application of this stack has these labels"),
        (("--timeout", "soon"), "this is not a length of time"),
    ):
        done = stack.run("status", *arguments)
        assert (done.code, said in done.stderr) == (1, True)


def test_apps_keeps_to_its_stack_and_status_needs_no_fleet_file(stack, hub):
    done = stack.run("apps", "--live").ok()
    assert "stranger" not in done.stdout
    assert ["web-theirs", "theirs", "web", "web", "1.0.0"] in map(
        str.split, done.stdout.split("\n")
    )
    assert done.stderr == "Left out: 1 Application that this stack does not own. Add --all.\n"
    assert "stranger" in stack.run("apps", "--live", "--all").ok().stdout

    stack.write({"fleet.yaml": None})
    hub.requests()
    done = stack.run("status", "--wait")
    assert (done.code, done.stdout.splitlines()[0]) == (4, "Applications: 1 failed, 6 ready.")
    asked = [
        event["verb"]
        for event in hub.requests()
        if event["user"]["username"] == "admin"
        and event.get("objectRef", {}).get("resource") == "applications"
    ]
    assert asked == ["list", "watch"]


def test_the_error_of_a_set_is_the_reason_for_what_it_cannot_make(stack, hub):
    lost = appset("lost", selecting(env="prod"), destination={"server": "{{ .server }}"})
    stack.write({"clusters": CLUSTERS, "applicationSets": [lost]})
    bundle = Project.open(stack.directory, None).bundle()
    manifest = as_sent(bundle.objects["ApplicationSet/lost"].owned_by(bundle.owner))
    hub.delete("AppProject", "default")
    hub.apply(manifest)
    hub.wait_for(lambda: "lost" in hub.errors())
    state, _, _, reason = states(stack.run("status", "-o", "json"))["lost-eu"]
    assert (state, reason) == ("missing", f"ApplicationSet lost: {hub.errors()['lost']}")
