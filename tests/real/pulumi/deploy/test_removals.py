"""Allowed removals: their order, what they leave in place, and runs that are cut short."""

import socket
from concurrent.futures import ThreadPoolExecutor

from appset_bridge._sandbox.sandbox import Sandbox
from support.deploys import kill_up_when, reachable
from support.fleets import addon, appset, cluster, selecting, settled
from support.hub import Cluster, Hub

# The limits are patched in the program, which is where the guard and the wait run.
PATCHED = """
from appset_bridge import Fleet
from appset_bridge._deploy import reader
from appset_bridge._pulumi.deploy import write_checks

{}
Fleet.from_stack()
"""


def test_a_removal_that_is_interrupted_and_reverted_gives_the_set_back(hub, make_project):
    fleet = {"clusters": [cluster("eu")], "addons": {"dns": addon()}}
    project = make_project({"fleet.yaml": fleet}, hub)
    stack = project.stack()
    stack.up()
    hub.applications(1)
    old = hub.uids("ApplicationSet")
    hub.patch("ApplicationSet", "dev-dns", {"metadata": {"finalizers": ["example.test/slow"]}})

    project.write({"fleet.yaml": fleet | {"addons": {}, "allowDelete": ["dns-eu"]}})
    kill_up_when(
        stack, lambda: "deletionTimestamp" in hub.get("ApplicationSet", "dev-dns")["metadata"]
    )
    impatient = PATCHED.format("write_checks.TERMINATING_SECONDS = 0")
    project.write({"fleet.yaml": fleet, "__main__.py": impatient})
    refused = stack.up(check=False)
    assert refused.code != 0
    assert "ApplicationSet/dev-dns is still being deleted" in refused.output

    def is_waiting():
        reads = [
            e for e in hub.requests() if e["verb"] == "get" and e["userAgent"] == "appset-bridge"
        ]
        seen.extend(e for e in reads if e["objectRef"].get("name") == "dev-dns")
        return len(seen) > 2

    project.write({"__main__.py": PATCHED.format("")})
    hub.requests()
    with ThreadPoolExecutor() as pool:
        seen, up = [], pool.submit(stack.up)
        hub.wait_for(is_waiting)
        hub.patch("ApplicationSet", "dev-dns", {"metadata": {"finalizers": None}})
        up.result()
    assert list(settled(stack, hub)) == ["dns-eu"]
    assert hub.uids("ApplicationSet") != old


def test_a_large_hub_sees_a_removal_through_a_computed_key(hub, make_project):
    team = '{{ index .metadata.annotations (printf "%s-team" .metadata.labels.env) }}'
    eu = cluster("eu", env="prod") | {"annotations": {"prod-team": "red"}}
    fleet = {
        "clusters": [eu],
        "applicationSets": [appset("teams", selecting(env="prod"), app=f"{team}-app")],
    }
    files = {"fleet.yaml": fleet, "__main__.py": PATCHED.format("reader.MANY = 1")}
    stack = make_project(files, hub).stack()
    stack.up()
    assert list(hub.applications(1)) == ["red-app"]
    eu["annotations"]["prod-team"] = "blue"
    stack.project.write({"fleet.yaml": fleet})
    refused = stack.up(check=False)
    assert (refused.code != 0, "allowDelete: [red-app]" in refused.output) == (True, True)
    assert (list(hub.applications()), hub.cascaded) == (["red-app"], [])


def test_secrets_stay_with_preserved_workloads(hub, destination, make_project):
    def preserved(*names):
        secrets = {name: {"k": "v"} for name in names}
        return addon(namespace="shop", preserveResourcesOnDeletion=True, secrets=secrets)

    def secrets():
        return sorted(each["metadata"]["name"] for each in destination.list("Secret", "shop"))

    def deploy(*allowed, **options):
        stack.project.write({"fleet.yaml": fleet | {"allowDelete": list(allowed)}})
        return stack.up(**options)

    fleet = {
        "allowDestroy": True,
        "clusters": [reachable("eu", destination)],
        "addons": {"a": preserved("a1", "a2"), "b": preserved("b1")},
    }
    stack = make_project({}, hub).stack()
    deploy()
    hub.applications(2)

    fleet["addons"] = {"a": preserved("a1")}
    refused = deploy("b-eu", check=False)
    assert "allowDelete: [b-eu, Secret/eu/shop/a2]" in refused.output.replace('"', "")
    assert secrets() == ["a1", "a2", "b1"]
    deploy("b-eu", "Secret/eu/shop/a2")
    assert (secrets(), list(hub.applications())) == (["a1", "b1"], ["a-eu"])
    stack.destroy()
    assert (secrets(), hub.applications(), hub.cascaded) == (["a1", "b1"], {}, [])


CHART_FILES = {
    "chart/Chart.yaml": {"apiVersion": "v2", "name": "chart", "version": "1.0.0"},
    "chart/templates/map.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: workload}}\n",
}


def test_a_retired_cluster_is_emptied_first_unless_it_no_longer_answers(make_project):
    with Sandbox(sync=True) as sandbox, socket.socket() as unheard:
        hub, destination = Hub(sandbox), Cluster(sandbox.destination)
        project = make_project(CHART_FILES, hub)
        author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        for command in (("init", "-b", "main"), ("add", "chart"), (*author, "commit", "-m", "a")):
            project.run("git", *command).ok()
        unheard.bind(("127.0.0.1", 0))  # nothing listens there, and nothing else can
        dead = cluster("dead") | {"server": f"https://127.0.0.1:{unheard.getsockname()[1]}"}
        chart = {"repo": project.directory.as_uri(), "path": "chart", "version": "main"}
        fleet = {
            "clusters": [reachable("eu", destination), dead],
            "addons": {"app": {"chart": chart}},
        }
        project.write({"fleet.yaml": fleet})
        stack = project.stack()
        stack.up()
        hub.synced("app-eu")
        assert destination.get("ConfigMap", "workload", "app")
        assert hub.get("Application", "app-dead")["metadata"]["finalizers"]

        project.write({"fleet.yaml": fleet | {"clusters": [], "allowDelete": ["app-*"]}})
        retired = stack.up()
        assert destination.get("ConfigMap", "workload", "app") is None
        assert "Argo CD has not finished deleting Application/app-dead," in retired.output
        assert hub.list("Secret", selector="appset-bridge/fleet") == []
        hub.applications(0)
