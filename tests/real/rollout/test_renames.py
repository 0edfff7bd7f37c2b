"""`renamedFrom` and declared `vars`, on Pulumi and on Argo CD's own controllers."""

from support.fleets import writes
from support.rollouts import RunningUp, Workloads, versions

WAVES = [{"name": "canary", "clusters": ["a"], "soak": "${{ vars.soak }}"}, {"name": "rest"}]


def test_a_renamed_addon_keeps_its_applications_and_its_holds(world, make_project):
    def fleet(name, version, soak="1s", frozen=True, **keys):
        addon = world.addon(version, namespace="${{ addon.name }}-${{ cluster.name }}", **keys)
        return {
            "fleet.yaml": {
                "vars": {"soak": {"type": "string", "default": soak}},
                "clusters": [world.cluster(cluster) for cluster in "abc"],
                "addons": {name: addon | {"rollout": {"waves": WAVES}}},
                "freeze": [{"clusters": ["c"], "addons": [name]}] if frozen else [],
            }
        }

    def uids():
        found = [*world.hub.list("Application"), *world.hub.list("ApplicationSet")]
        found += [world.destination.get("ConfigMap", "old", each) for each in namespaces]
        return [(each["metadata"]["name"], each["metadata"]["uid"]) for each in found]

    namespaces = ["old-a", "old-b", "old-c"]
    stack = make_project(fleet("old", "1.0.0", frozen=False), world.hub).stack()
    stack.up()
    installed, workloads = uids(), Workloads(world)

    # The run that renames it also starts a rollout, and is killed while the canary soaks.
    stack.project.write(fleet("new", "2.0.0", "1h", renamedFrom="old"))
    with RunningUp(stack) as up:
        up.says("soaking for")
        up.kill()
    assert versions(world, "old", namespaces) == "211"

    # In mid-rollout it gets yet another name. The rollout goes on, and the freeze holds.
    stack.project.write(fleet("newer", "2.0.0", renamedFrom="old"))
    assert "frozen" in stack.up().output
    assert workloads.changes() == ["old-old-a 2.0.0", "old-old-b 2.0.0"]
    assert stack.cli("plan", "--live").ok().stdout.count("old-c") == 1

    world.hub.requests()
    stack.project.write(fleet("newer", "2.0.0", frozen=False))
    stopped = stack.up(check=False)
    assert stopped.code != 0
    assert "allowDelete" in stopped.output

    stack.project.write(fleet("newer", "2.0.0", renamedFrom="old"))
    stack.config("vars.saok", "1s")
    file = (stack.project.directory / "stacks/Pulumi.dev.yaml").read_text().splitlines()
    line = next(n for n, text in enumerate(file, 1) if "saok" in text)
    for done in (stack.up(check=False), stack.cli("apps")):
        assert f"stacks/Pulumi.dev.yaml:{line}: error[unknown-var]" in done.output
    assert writes(world.hub, "applicationsets") == []
    assert uids() == installed
