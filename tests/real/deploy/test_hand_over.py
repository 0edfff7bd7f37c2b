"""A cluster moves from one stack to another, as docs/how-to/move-a-cluster.md says."""

import json
import re

import yaml

from support.deploys import kill_up_after, kill_up_when, reachable
from support.fleets import addon, cluster, settled
from support.hub import decoded
from support.paths import ROOT

PAGE = (ROOT / "docs/how-to/move-a-cluster.md").read_text()
LET_GO, TAKE = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL))


def owners(hub):
    return {
        name: [each["name"] for each in app["metadata"].get("ownerReferences", ())]
        for name, app in hub.applications().items()
    }


def test_a_cluster_moves_with_all_that_runs_on_it(hub, destination, make_project):
    eu = reachable("eu", destination, labels={"shop": "yes"})
    addons = {
        "dns": addon(values={"name": "${{ cluster.name }}"}),
        "large": addon(sets=2),
        "shop": addon(select="shop", secrets={"db": {"password": "one"}}),
    }
    fleet = {"allowDestroy": True, "addons": addons}
    program = {}
    old = make_project(program, hub).stack("old")
    new = make_project(program | {"fleet.yaml": fleet | {"clusters": [eu]} | TAKE}, hub).stack(
        "new"
    )
    old.project.write({"fleet.yaml": fleet | {"clusters": [eu, cluster("us")]}})
    old.up()
    hub.applications(5)
    assert "addons.appset-bridge/" not in json.dumps(hub.list("Secret"))
    [set_of_us] = owners(hub)["large-us"]

    def running():
        """What must not change on the way."""
        applications = {
            name: (app["metadata"]["uid"], app["metadata"]["generation"])
            for name, app in hub.applications().items()
            if name.endswith("-eu")
        }
        secrets = hub.get("Secret", "cluster-eu"), destination.get("Secret", "db", "shop")
        return applications, [each["metadata"]["uid"] for each in secrets]

    before = running()
    old.project.write({"fleet.yaml": fleet | {"clusters": [cluster("us")]} | LET_GO})
    kill_up_when(old, lambda: [] in owners(hub).values())
    assert 'belongs to "fleet" in stack demo/old' in new.up(check=False).output
    old.up()
    assert {name: sets for name, sets in owners(hub).items() if sets} == {
        "dns-us": ["old-dns"],
        "large-us": [set_of_us],
    }
    assert not any(
        "ignoreApplicationDifferences" in it["spec"] for it in hub.list("ApplicationSet")
    )
    assert running() == before

    kill_up_after(new, hub, 1, "applicationsets")
    new.up()
    taken = {f"{name}-eu": [f"new-{name}"] for name in addons}
    hub.wait_for(lambda: taken.items() <= owners(hub).items())
    assert (running(), hub.cascaded) == (before, [])

    old.destroy()
    addons["shop"]["secrets"]["db"]["password"] = "two"
    new.project.write({"fleet.yaml": fleet | {"clusters": [eu]}})
    new.up()
    assert sorted(settled(new, hub)) == sorted(taken)
    assert decoded(destination.get("Secret", "db", "shop")) == {"password": "two"}
    assert (running(), sorted(hub.cascaded)) == (before, ["dns-us", "large-us"])
