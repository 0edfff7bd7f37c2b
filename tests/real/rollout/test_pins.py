"""A branch that moves, under a freeze and behind a canary."""

from support.fleets import writes
from support.rollouts import versions

REFRESH = {"metadata": {"annotations": {"argocd.argoproj.io/refresh": "hard"}}}


def test_a_new_commit_reaches_only_the_first_wave_and_never_what_is_held(world, make_project):
    def fleet(branch, **keys):
        waves = [{"name": "canary", "clusters": ["a"], "soak": "2s"}, {"name": "prod"}]
        rollout = {"pin": True, "waves": waves, "timeout": "40s"}
        addons = {"plain": world.addon("main"), "waved": world.addon(branch, rollout=rollout)}
        clusters = [world.cluster(name) for name in "ab"]
        return {"fleet.yaml": {"wait": True, "clusters": clusters, "addons": addons, **keys}}

    def push(version, **values):
        world.publish(version, **values)
        for name in world.hub.applications():
            world.hub.patch("Application", name, REFRESH)
        world.hub.wait_for(lambda: versions(world, "waved", "a") == version[0])

    def revision(application):
        return world.hub.get("Application", application)["spec"]["source"]["targetRevision"]

    freeze = [{"clusters": ["b"], "addons": ["plain"]}]
    world.publish("5.0.0")
    stack = make_project(fleet("main"), world.hub).stack()
    stack.up()
    stack.project.write(fleet("main", freeze=freeze))
    stack.up()
    world.hub.wait_for(lambda: revision("plain-b") == revision("waved-b") != "main")
    world.hub.requests()
    assert "4 unchanged" in stack.up().output
    assert writes(world.hub, "applicationsets", "secrets", ledger=True) == []

    push("6.0.0")
    world.hub.wait_for(lambda: versions(world, "plain", "a") == "6")
    assert versions(world, "plain", "b") + versions(world, "waved", "b") == "55"
    assert "soaking for 2s" in stack.up().output
    assert versions(world, "plain", "b") + versions(world, "waved", "b") == "56"

    # The commands pin what they hold, and the revision that was undone waits for `resume`.
    done = stack.cli("rollback", "waved").ok()
    assert "skipped waved-a: it follows a branch" in done.stderr
    assert "Pinned to the running revision: 1 Application." in stack.cli("stop").ok().stdout
    world.hub.wait_for(lambda: revision("plain-a") == revision("waved-a") != "main")
    world.hub.requests()
    assert "Pinned" not in stack.cli("stop").ok().stdout
    assert writes(world.hub, "applicationsets", "secrets", ledger=True) == []
    assert "no longer wants" not in stack.up().output
    assert versions(world, "waved", "ab") == "65"
    assert "Lifted: waved (rolled back" in stack.cli("resume").ok().stdout
    stack.up()
    world.hub.wait_for(lambda: revision("waved-a") == "main")
    stack.up()
    assert versions(world, "waved", "ab") == "66"

    push("7.0.0", health="Degraded")
    assert "waved-a failed" in stack.up(check=False).output
    stack.project.write(fleet("main", freeze=[{"clusters": ["a"], "addons": ["waved"]}]))
    stack.up(check=False)
    assert versions(world, "waved", "ab") == "76"

    # A version that is new to the first wave is resolved while the run goes on.
    world.publish("8.0.0")
    stack.project.write(fleet("HEAD"))
    world.hub.patch("Application", "plain-b", REFRESH)
    stack.up(check=False)
    assert versions(world, "waved", "ab") == "88"
    assert (revision("waved-a"), len(revision("waved-b"))) == ("HEAD", 40)
