"""A rollout that is killed, reverted, or cut off from the hub."""

import signal

from support.rollouts import FaultyHub, RunningUp, versions


def fleet(world, version, soak="0s"):
    waves = [{"name": "canary", "clusters": ["a"], "soak": soak}, {"name": "prod", "batch": 1}]
    addons = {"dns": world.addon(version, rollout={"waves": waves})}
    return {"fleet.yaml": {"clusters": [world.cluster(name) for name in "abc"], "addons": addons}}


def hold(world, cluster):
    """Keep a workload from getting ready."""
    world.set_health("dns", cluster, "Progressing")


def release(world, cluster):
    world.set_health("dns", cluster, "Healthy")


def test_a_killed_run_is_resumed_from_the_hub(world, make_project, tmp_path):
    stack = make_project(fleet(world, "1.0.0"), world.hub).stack()
    stack.up()
    uids = world.hub.uids()

    def reaches(running):
        world.hub.wait_for(lambda: versions(world, "dns", "abc") == running)

    for cluster in "abc":
        hold(world, cluster)
    stack.project.write(fleet(world, "2.0.0", soak="10m"))
    with RunningUp(stack) as up:  # in the canary's sync
        reaches("211")
        up.end(signal.SIGKILL)

    with RunningUp(stack) as up:  # in its soak, which the first run never began
        up.says("wave canary: checking a")
        release(world, "a")
        up.says("wave canary: soaking for 10m")
        up.end(signal.SIGINT)
    assert versions(world, "dns", "abc") == "211"

    # The hub is busy and then gone, in the soak and in a batch. Then the last batch is cut short.
    stack.project.write(fleet(world, "2.0.0", soak="3s"))
    hub = FaultyHub(world.hub)
    with hub.serving(tmp_path) as env, RunningUp(stack, env) as up:
        up.says("wave canary: soaking for 3s")
        hub.fail(429)
        up.says("answered 429")
        hub.fail(None)
        reaches("221")
        hub.fail("drop")
        up.says("clock stopped: cannot reach")
        release(world, "b")
        hub.fail(None)
        reaches("222")
        assert "the hub answers again" in up.output
        up.end(signal.SIGKILL)

    with RunningUp(stack) as up:  # nothing is left to write, and the canary does not soak again
        up.says("wave prod: checking b, c")
        release(world, "c")
        assert "soaking" not in up.finished().ok().output

    # Pulumi's state never sees this version, so the revert is no change to Pulumi.
    hold(world, "a")
    stack.project.write(fleet(world, "3.0.0"))
    with RunningUp(stack) as up:
        reaches("322")
        up.end(signal.SIGKILL)
    release(world, "a")
    stack.project.write(fleet(world, "2.0.0"))
    assert "dns: ready on 1 cluster" in stack.up().output
    assert versions(world, "dns", "abc") == "222"
    assert world.hub.uids() == uids
    annotations = world.hub.get("ApplicationSet", "dev-dns")["metadata"]["annotations"]
    assert "appset-bridge/unconfirmed" not in annotations


def test_a_run_stops_for_another_writer_and_for_a_hub_that_stays_away(
    world, make_project, tmp_path
):
    stack = make_project(fleet(world, "1.0.0"), world.hub).stack()
    stack.up()
    hold(world, "a")
    stack.project.write(files := fleet(world, "2.0.0"))
    with RunningUp(stack) as up:
        up.says("wave canary: updating a")
        theirs = {"metadata": {"annotations": {"appset-bridge/digest": "of another run"}}}
        world.hub.patch("ApplicationSet", "dev-dns", theirs)
        release(world, "a")
        assert "another run has written ApplicationSet/dev-dns" in up.finished().output

    files = fleet(world, "3.0.0")
    files["fleet.yaml"]["addons"]["dns"]["rollout"]["timeout"] = "15s"
    files["fleet.yaml"]["addons"]["dns"]["rollout"]["waves"][0]["soak"] = "10m"
    stack.project.write(files)
    hub = FaultyHub(world.hub)
    with hub.serving(tmp_path) as env, RunningUp(stack, env) as up:
        up.says("soaking for 10m")
        hub.fail("drop")
        output = up.finished().output
    assert "the hub has not answered for as long as the timeout" in output
    assert "dns: stopped at wave canary" in output
    assert versions(world, "dns", "abc") == "311"
