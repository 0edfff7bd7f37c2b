"""Changes that Argo CD's status alone would let past their canary, and the way back from them."""

import json

from support.fleets import writes
from support.hub import decoded
from support.rollouts import RunningUp, versions

WAVES = [{"name": "canary", "clusters": ["a"]}, {"name": "prod"}]
SICK = {
    "apiVersion": "v1",
    "kind": "ConfigMap",
    "metadata": {"name": "added"},
    "data": {"health": "Degraded"},
}
CLAIM = {
    "apiVersion": "v1",
    "kind": "PersistentVolumeClaim",
    "metadata": {"name": "added", "annotations": {"argocd.argoproj.io/ignore-healthcheck": "true"}},
    "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
}


def fleet(world, addons, waves=WAVES, clusters="ab", **keys):
    defaults = {"rollout": {"waves": waves, "timeout": "60s"}}
    listed = [world.cluster(name) for name in clusters]
    return {"fleet.yaml": {"clusters": listed, "defaults": defaults, "addons": addons, **keys}}


def named(name, manifest):
    return manifest | {"metadata": manifest["metadata"] | {"name": name}}


def test_hooks_run_nothing_is_not_ready_and_going_back_prunes(world, make_project):
    world.publish("4.0.0", empty=True)
    rolling_back = {"rollout": {"onFailure": "rollback"}}
    good = {
        "hook-only": world.addon(),
        "empty": world.addon(),
        "reverted": world.addon(values={"extra": True}),
        "rolled-back": world.addon(**rolling_back),
    }
    stack = make_project(fleet(world, good), world.hub).stack()
    stack.up()
    good["reverted"] = world.addon()  # which leaves an object that nobody asked to prune
    stack.project.write(fleet(world, good))
    stack.up()

    bad = {
        "hook-only": world.addon(values={"hook": "fails"}),
        "empty": world.addon("4.0.0"),
        "reverted": world.addon(values={"objects": [SICK, CLAIM]}),
        "rolled-back": world.addon(values={"objects": [named("other", SICK)]}, **rolling_back),
    }
    stack.project.write(fleet(world, bad))
    said = stack.up(check=False).output
    assert "hook-only-a failed: sync failed: ConfigMap a/hook-only-hook" in said, said
    assert "empty-a failed: its sources render nothing" in said, said
    assert "rolled back: a" in said, said
    assert "after the rollback" not in said, said
    assert world.destination.get("ConfigMap", "other", "a") is None
    assert said.count("not changed: b") == len(bad), said

    # A value that only the failed hook reads must run that hook again.
    good["hook-only"] = world.addon(values={"hook": "fails", "unused": 1})
    stack.project.write(fleet(world, good))
    said = stack.up(check=False).output
    assert "hook-only-a: started a sync" in said, said
    assert "hook-only-a failed" in said, said
    assert "reverted-a: pruning" in said, said
    assert "reverted-a failed" not in said, said
    assert world.destination.get("ConfigMap", "added", "a") is None
    assert world.destination.get("PersistentVolumeClaim", "added", "a")
    assert world.destination.get("ConfigMap", "reverted-extra", "a")


def test_a_sync_that_failed_for_a_cause_outside_the_fleet_is_tried_again(world, make_project):
    policy = {"automated": {"selfHeal": True}, "retry": {"limit": 0}}
    addons = {"dns": world.addon(syncPolicy=policy, namespace="made-late")}
    stack = make_project(fleet(world, addons, clusters="a"), world.hub).stack()
    assert 'namespaces "made-late" not found' in stack.up(check=False).output
    world.destination.apply({"kind": "Namespace", "metadata": {"name": "made-late"}})
    assert "dns-a: started the sync again" in stack.up().output
    assert world.workload("dns", "made-late")["version"] == "1.0.0"


def test_a_canary_that_stops_answering_in_its_soak_stops_the_change(world, make_project):
    def files(version, **keys):
        waves = [WAVES[0] | {"soak": "6s"}, WAVES[1]]
        return fleet(world, {"cni": world.addon(version)}, waves, **keys)

    stack = make_project(files("1.0.0"), world.hub).stack()
    stack.up()
    stack.project.write(files("2.0.0"))
    with RunningUp(stack) as up:
        up.says("soaking for 6s")
        world.port("a").stop()
        said = up.finished().output
    assert "cni-a failed: its cluster does not answer" in said, said
    assert versions(world, "cni", "ab") == "21"
    assert "operationState" not in world.hub.get("Application", "cni-a")["status"]  # so it heals

    world.port("a").start()
    stack.up()
    assert versions(world, "cni", "ab") == "22"
    assert stack.cli("status").code == 0


def test_a_long_soak_is_left_to_a_later_run_and_secrets_wait_for_their_turn(world, make_project):
    def files(password, soak, health="Healthy"):
        rollout = {"maxWait": "5s", "secrets": "inWaves", "onFailure": "rollback"}
        secrets = {"login": {"password": f"CANARY-{password}"}}
        addon = world.addon(rollout=rollout, secrets=secrets, values={"health": health})
        return fleet(world, {"shop": addon}, [WAVES[0] | {"soak": soak}, WAVES[1]])

    def passwords():
        found = (decoded(world.destination.get("Secret", "login", name)) for name in "ab")
        return [each["password"].removeprefix("CANARY-") for each in found]

    stack = make_project(files("one", "1d"), world.hub).stack()
    stack.up()
    stack.project.write(files("bad", "1d", "Degraded"))
    assert "rolled back: a" in stack.up(check=False).output
    assert passwords() == ["one", "one"]

    stack.project.write(files("two", "1d"))
    assert "shop is held on b: wave canary soaks until" in stack.up().output
    assert passwords() == ["two", "one"]
    world.hub.requests()
    assert "shop-b: not changed (wave canary soaks until" in stack.up().output
    assert writes(world.hub, "applicationsets", "secrets", "configmaps", ledger=True) == []

    world.set_health("shop", "a", "Degraded")
    world.hub.wait_for(lambda: "Degraded" in stack.cli("status").output)
    assert "shop-a failed in the soak" in stack.up(check=False).output
    world.set_health("shop", "a", "Healthy")
    stack.project.write(files("two", "1s"))
    said = stack.up().output
    assert passwords() == ["two", "two"]
    assert "CANARY" not in said


def test_no_batch_goes_out_while_the_canary_has_fallen_back(world, make_project):
    def files(version):
        addon = world.addon(version, rollout={"timeout": "25s"} if version == "2.0.0" else {})
        return fleet(world, {"dns": addon}, [WAVES[0], WAVES[1] | {"batch": 1}], "abc")

    stack = make_project(files("1.0.0"), world.hub).stack()
    stack.up()
    world.set_health("dns", "b", "Progressing")
    stack.project.write(files("2.0.0"))
    with RunningUp(stack) as up:
        up.says("updating b")
        world.set_health("dns", "a", "Progressing", "it restarts")
        world.hub.wait_for(
            lambda: "it restarts" in json.dumps(world.hub.get("Application", "dns-a"))
        )
        world.set_health("dns", "b", "Healthy")
        done = up.finished()
    assert "dns-a not ready after 25s" in done.output, done.output
    assert (done.code != 0, versions(world, "dns", "abc")) == (True, "221")
