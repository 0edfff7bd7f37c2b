"""An add-on that is too large for one ApplicationSet."""

from support.rollouts import Workloads, versions

CLUSTERS = "abcdef"
WAVES = [{"name": "canary", "clusters": ["a"]}, {"name": "prod"}]


def test_an_addon_outgrows_its_set_in_waves_and_under_a_freeze(world, make_project):
    def fleet(version, size, **keys):
        values = {"filler": f"${{{{ cluster.name * {size} }}}}"}
        addons = {
            "base": world.addon(version),
            "big": world.addon(version, values=values, dependsOn=["base"]),
        }
        clusters = [world.cluster(name) for name in CLUSTERS]
        defaults = {"rollout": {"waves": WAVES}}
        return {
            "fleet.yaml": {"clusters": clusters, "defaults": defaults, "addons": addons, **keys}
        }

    stack, workloads = make_project(fleet("1.0.0", 1), world.hub).stack(), Workloads(world)
    stack.up()
    uids = world.hub.uids("Application")
    workloads.changes()

    stack.project.write(fleet("2.0.0", 215_000, freeze=[{"clusters": ["f"]}]))
    stack.up()
    owners = {
        application["metadata"]["ownerReferences"][0]["name"]
        for name, application in world.hub.applications().items()
        if name.startswith("big")
    }
    assert owners >= {"dev-big", "dev-big.set2"}
    assert (world.hub.uids("Application"), list(world.hub.cascaded)) == (uids, [])
    assert versions(world, "big", CLUSTERS) == "222221"
    order = [each.removesuffix(" 2.0.0") for each in workloads.changes()]
    assert next(each for each in order if each.startswith("big")) == "big-a"
    assert all(order.index(f"base-{name}") < order.index(f"big-{name}") for name in "abcde")
    assert stack.cli("plan", "--live", "--detailed-exitcode").code == 0
