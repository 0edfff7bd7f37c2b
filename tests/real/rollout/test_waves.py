"""Rollouts that go well, on Argo CD's own application controller."""

from support.fleets import writes
from support.hub import decoded
from support.rollouts import RunningUp, Workloads, versions

WAVES = [
    {"name": "canary", "clusters": ["a"], "soak": "2s"},
    {"name": "prod", "batch": 1},
]


def test_waves_holds_and_a_cluster_that_comes_half_way(world, make_project):
    def fleet(version, clusters="abc", until=None, **keys):
        secrets = {"login": {"password": f"CANARY-{version}"}}
        addons = {
            "base": world.addon(version, secrets=secrets),
            "mesh": world.addon(version, dependsOn=["base"]),
        }
        return {
            "fleet.yaml": {
                "clusters": [world.cluster(name) for name in clusters],
                "defaults": {"rollout": {"waves": WAVES, "until": until}},
                "addons": addons,
                **keys,
            }
        }

    def password(cluster):
        return decoded(world.destination.get("Secret", "login", cluster))["password"]

    stack, workloads = make_project(fleet("1.0.0"), world.hub).stack(), Workloads(world)
    stack.up()
    installed = workloads.changes()
    for name in "abc":
        assert installed.index(f"base-{name} 1.0.0") < installed.index(f"mesh-{name} 1.0.0")

    # A preview neither writes nor waits, and --target does not go round the waves.
    stack.project.write(fleet("2.0.0"))
    world.hub.requests()
    assert "wave prod: b, c, 1 at a time" in stack.preview().output
    targeted = stack.up("--target", "**ApplicationSet::fleet-dev-base", check=False)
    assert targeted.code != 0
    assert "without --target" in targeted.output
    assert writes(world.hub, "applicationsets") == []

    # The canary and a new cluster get the version. Later waves keep theirs, and heal.
    stack.project.write(fleet("2.0.0", "abcd", "canary", freeze=[{"clusters": ["c"]}]))
    assert "base-b, mesh-b: not changed (wave prod comes after until: canary;" in stack.up().output
    assert [versions(world, name, "abcd") for name in ("base", "mesh")] == ["2112"] * 2
    assert (password("b"), password("c")) == ("CANARY-2.0.0", "CANARY-1.0.0")
    status = stack.cli("status", "-o", "json").ok().json()
    assert [row["cluster"] for row in status if row["state"] == "held"] == list("bcbc")
    stack.preview("--expect-no-changes")

    workloads.changes()
    stack.project.write(fleet("3.0.0", "abcd"))
    with RunningUp(stack) as up:
        up.says("wave canary: updating a")
        world.destination.patch("ConfigMap", "mesh", {"data": {"version": "edited"}}, "d")
        log = up.finished().ok().output
    synced = workloads.changes()
    assert synced.index("mesh-d edited") < synced.index("mesh-d 2.0.0")
    synced = [each.split()[0] for each in synced if each.endswith("3.0.0")]
    for name in ("base", "mesh"):
        assert [each[-1] for each in synced if each.startswith(name)] == list("abcd")
    assert all(synced.index(f"base-{name}") < synced.index(f"mesh-{name}") for name in "abcd")
    for line in ("soaking for 2s", "wave prod, batch 2 of 3: updating c", "ready on 4 clusters"):
        assert line in log
    assert password("c") == "CANARY-3.0.0"
    assert "CANARY" not in log
    assert stack.cli("plan", "--live", "--detailed-exitcode").code == 0
