"""A CRD, its operator and a custom resource come in one run, and leave in reverse."""

import threading
from contextlib import contextmanager

from support.paths import ROOT
from support.rollouts import RunningUp, Workloads, versions

POOLS = ("rollouts.example.com/v1", "pools", "edge", "general")
DEFINITION = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "pools.rollouts.example.com"},
    "spec": {
        "group": "rollouts.example.com",
        "scope": "Namespaced",
        "names": {"plural": "pools", "kind": "Pool"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {"openAPIV3Schema": {"type": "object"}},
            }
        ],
    },
}
POOL = {
    "apiVersion": POOLS[0],
    "kind": "Pool",
    "metadata": {"name": "general", "finalizers": ["rollouts.example.com/drain"]},
}


@contextmanager
def operator(world):
    """Lets a deleted Pool go after a while, but only as long as the operator's workload exists."""
    client, stopped = world.destination.client, threading.Event()

    def reconcile():
        while not stopped.wait(0.2):
            pool = client.get(*POOLS)
            is_deleted = pool and "deletionTimestamp" in pool["metadata"]
            if is_deleted and not stopped.wait(1) and world.workload("operator", "edge"):
                client.patch(*POOLS, {"metadata": {"finalizers": None}})

    thread = threading.Thread(target=reconcile)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


def test_from_another_language_they_come_in_order_and_leave_in_reverse(world, make_project):
    def program(*clusters):
        def addon(**keys):
            return world.addon(**keys) | {"namespace": "$${{ cluster.name }}"}

        def on_edge(*objects):
            return [{"clusters": ["edge"], "values": {"objects": list(objects)}}]

        fleet = {
            "clusters": [world.cluster(name) for name in clusters],
            "addons": {
                "crds": addon(overrides=on_edge(DEFINITION)),
                "operator": addon(dependsOn=["crds"], rollout={"timeout": "3m"}),
                "pool": addon(dependsOn=["operator"], overrides=on_edge(POOL)),
            },
            "wait": True,
            "freeze": [],
            "allowDelete": ["*-edge"],
            "allowDestroy": True,
        }
        document = {
            "name": "demo",
            "runtime": "yaml",
            "plugins": {"providers": [{"name": "appset-bridge", "path": str(ROOT / "plugin")}]},
            "resources": {"fleet": {"type": "appset-bridge:Fleet", "properties": fleet}},
        }
        return {"Pulumi.yaml": document}

    def pool():
        return world.destination.client.get(*POOLS)

    def on(cluster, changes):
        return [each for each in changes if f"-{cluster} " in each]

    stack, workloads = make_project(program("core", "edge"), world.hub).stack(), Workloads(world)
    assert "pool: ready on 2 clusters" in stack.up().output
    chain = ("crds", "operator", "pool")
    assert on("edge", workloads.changes()) == [f"{name}-edge 1.0.0" for name in chain]
    assert pool()
    assert not world.hub.get("Application", "pool-edge")["status"]["operationState"].get(
        "retryCount"
    )

    stack.project.write(program("core"))
    with RunningUp(stack) as up:  # it is killed while the Pool drains
        world.hub.wait_for(lambda: "deletionTimestamp" in pool()["metadata"])
        up.kill()
    with RunningUp(stack) as up:
        up.says("pool: removing")
        with operator(world):
            assert "has not finished deleting" not in up.finished().ok().output
    assert workloads.changes() == [f"{name}-edge deleted" for name in reversed(chain)]
    assert pool() is None

    stack.destroy()
    assert workloads.changes() == [f"{name}-core deleted" for name in reversed(chain)]


def test_a_cluster_that_is_handed_over_during_a_rollout_keeps_its_applications(world, make_project):
    def fleet(version, clusters, **keys):
        paused = [{"jsonPointers": ["/spec/syncPolicy"]}]  # in the field that a hand-over edits
        addons = {"dns": world.addon(version, rollout={}, ignoreApplicationDifferences=paused)}
        return {
            "fleet.yaml": {"clusters": list(map(world.cluster, clusters)), "addons": addons, **keys}
        }

    stack = make_project(fleet("1.0.0", "ab"), world.hub).stack()
    stack.up()
    uids = world.hub.uids("Application")
    stack.project.write(fleet("2.0.0", "a", handOver=["b"]))
    stack.up()
    world.hub.wait_for(world.hub.is_idle)
    assert (versions(world, "dns", "ab"), world.hub.uids("Application")) == ("21", uids)
    assert "ownerReferences" not in world.hub.get("Application", "dns-b")["metadata"]
