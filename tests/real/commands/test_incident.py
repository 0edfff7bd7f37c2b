"""An incident from its start to its end, and a hub that is rebuilt from a backup."""

from support.deploys import reachable
from support.rollouts import RunningUp, versions

ADDED = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "added"}}
PASSPHRASE = {"APPSET_BRIDGE_BACKUP_PASSPHRASE": "correct horse"}


def fleet(world, version, soak="0s", **values):
    waves = [{"name": "canary", "clusters": ["a"], "soak": soak}, {"name": "prod"}]
    addons = {"dns": world.addon(version, rollout={"waves": waves}, values=values)}
    return {"fleet.yaml": {"clusters": [world.cluster(name) for name in "ab"], "addons": addons}}


def test_stop_roll_back_fix_and_resume(world, make_project):
    stack = make_project(fleet(world, "1.0.0"), world.hub).stack()
    stack.up()
    uids = world.hub.uids()

    stack.project.write(bad := fleet(world, "2.0.0", soak="10m", objects=[ADDED]))
    with RunningUp(stack) as up:
        up.says("wave canary: soaking for 10m")
        stack.project.write({"fleet.yaml": "[broken"})  # the commands need only the hub
        offline = {"PULUMI_BACKEND_URL": "file:///nowhere", "GITHUB_ACTOR": "ada"}
        assert "Ended run" in stack.cli("stop", "--reason", "errors", env=offline).ok().stdout
        ended = up.finished()
    assert ended.code != 0
    assert "this run was stopped by ada: errors" in ended.output
    assert versions(world, "dns", "ab") == "21"

    done = stack.cli("rollback", "dns", "--reason", "bad chart", env=offline).ok()
    assert "Put back: 1 Application, at 1.0.0." in done.stdout
    assert "Held: every add-on (stopped by ada: errors; since 20" in done.stdout
    assert versions(world, "dns", "ab") == "11"
    assert world.destination.get("ConfigMap", "added", "a") is None
    assert "Already back: 2 Applications" in stack.cli("rollback", "dns").ok().stdout

    stack.project.write(bad)
    assert "rolled back by ada: bad chart" in stack.cli("status").ok().stdout
    assert "stopped by ada: errors" in stack.up().output
    assert versions(world, "dns", "ab") == "11"
    assert "Lifted: every add-on (stopped by ada: errors)" in stack.cli("resume").ok().stdout

    # This version passes its canary, and breaks the other cluster later.
    stack.project.write(fleet(world, "2.0.0"))
    stack.up()
    world.set_health("dns", "b", "Degraded")
    world.hub.wait_for(lambda: stack.cli("status").code == 4)
    with RunningUp(stack, command=["appset-bridge", "rollback", "dns"]) as rollback:
        world.hub.wait_for(lambda: versions(world, "dns", "ab") == "21")
        world.set_health("dns", "b", "Healthy")
        assert "wave broken: updating b" in rollback.finished().ok().output
    assert "lifted by a fleet that no longer wants what was undone" in stack.up().output
    assert versions(world, "dns", "ab") == "11"

    stack.project.write(fleet(world, "3.0.0"))
    assert "no longer wants what the rollback of dns undid" in stack.up().output
    assert versions(world, "dns", "ab") == "33"
    assert world.hub.uids() == uids

    rows = stack.cli("history", "dns", "-o", "json").ok().json()
    assert [(row["from"], row["to"], "".join(row["clusters"]), row["outcome"]) for row in rows] == [
        (None, "1.0.0", "ab", "ready"),
        ("1.0.0", "2.0.0", "a", "interrupted"),
        ("2.0.0", "1.0.0", "a", "rolled-back"),
        ("1.0.0", "2.0.0", "ab", "ready"),
        ("2.0.0", "1.0.0", "ab", "rolled-back"),
        ("1.0.0", "3.0.0", "ab", "ready"),
    ]


def test_a_rebuilt_hub_holds_what_it_held(hub, destination, make_project):
    def files(version, **rollout):
        chart = {"repo": "https://charts.example.com", "name": "app", "version": version}
        waves = [{"name": "canary", "clusters": ["none"]}, {"name": "prod"}]
        addons = {
            "dns": {"chart": chart, "rollout": {"waves": waves, **rollout} if rollout else False},
            "shop": {
                "chart": chart,
                "secrets": {"db": {"pin": "7f3a9c"}},
                "restartOnRotation": True,
            },
        }
        return {"fleet.yaml": {"clusters": [reachable("eu", destination)], "addons": addons}}

    def held():
        found = hub.applications(2)
        return {name: found[name]["spec"] for name in found}

    stack = make_project(files("1.0.0"), hub).stack()
    stack.up()
    before = held()
    stack.cli("stop", "shop").ok()
    stack.project.write(files("2.0.0", until="canary"))
    done = stack.cli("backup", "hub.backup", env=PASSPHRASE).ok()
    assert "the ledger, the rotation key and 2 sets" in done.stdout

    for refreshes in (True, False):
        hub.wiped()
        if refreshes:
            stack.pulumi("refresh", "--yes")
        assert "Held: shop" in stack.cli("restore", "hub.backup", env=PASSPHRASE).ok().stdout
        output = stack.up().output
        assert "comes after until: canary" in output
        assert "stopped by" in output
        assert held() == before

    refused = stack.cli("restore", "hub.backup", env=PASSPHRASE)
    assert (refused.code, "newer than the backup" in refused.stderr) == (1, True)
