"""What the ledger keeps safe: after a failed run, a lost hub, and with two runs at once."""

import json

from support.fleets import addon, cluster, state
from support.hub import decoded
from support.rollouts import RunningUp, versions

WAVES = [{"name": "canary", "clusters": ["a"]}, {"name": "prod"}]
LOGIN = {"login": {"password": "${{ sources.infra.outputs.password }}"}}


def infra(serial=2, vpc="vpc-1"):
    return {"infra.tfstate": state(serial, sensitive=["password"], vpc=vpc, password="CANARY-1")}


def empty_the_hub(hub):
    """Delete everything there, and leave the workloads running."""
    for each in hub.list("ApplicationSet"):
        preserving = {"spec": {"syncPolicy": {"preserveResourcesOnDeletion": True}}}
        hub.patch("ApplicationSet", each["metadata"]["name"], preserving)
    hub.wait_for(
        lambda: not any(it["metadata"].get("finalizers") for it in hub.list("Application"))
    )
    hub.wiped()


def test_a_sick_first_run_a_halted_secret_and_a_rebuilt_hub(world, make_project):
    def fleet(version, sick, secrets=LOGIN, **keys):
        values = {"vpc": "${{ sources.infra.outputs.vpc }}"}
        addons = {"shop": world.addon(version, values=values, secrets=secrets), "sick": sick}
        return {
            "fleet.yaml": {
                "sources": {"infra": {"terraform": "infra.tfstate"}},
                "clusters": [world.cluster(name) for name in "ab"],
                "defaults": {"rollout": {"waves": WAVES, "until": "canary", "timeout": "40s"}},
                "addons": addons,
                **keys,
            }
        }

    sick = world.addon(values={"health": "Degraded"}, select="argocd.argoproj.io/cluster-name=a")
    project = make_project(fleet("1.0.0", sick) | infra(), world.hub)
    stack = project.stack()
    assert "sick-a failed" in stack.up(check=False).output
    assert versions(world, "shop", "ab") == "11"

    for files, code in ((infra(serial=1), "state-stale"), (infra(3, vpc=""), "emptied")):
        project.write(files)
        plan = stack.cli("plan", "--live")
        assert (plan.code, f"error[{code}]" in plan.output) == (3, True), plan.output

    # No cluster is new any more, so `until` holds. The sick add-on brings in a sensitive value.
    inline = sick | {"inlineSensitive": True, "values": sick["values"] | LOGIN}
    project.write(fleet("2.0.0", inline) | infra())
    said = stack.up(check=False).output
    assert "sick-a failed" in said, said
    assert versions(world, "shop", "ab") == "21"
    assert "CANARY" in json.dumps(world.hub.get("ApplicationSet", "dev-sick"))
    said += stack.pulumi("refresh", "--yes", "--diff").output
    assert "CANARY" not in said + json.dumps([stack.export(), world.hub.list("ConfigMap")])

    # No run has succeeded yet, and a freeze still knows which Secrets it holds.
    mended = sick | {"values": {"health": "Healthy"}}
    project.write(fleet("2.0.0", mended, secrets={}, freeze=[{"addons": ["shop"]}]))
    stack.up()
    assert decoded(world.destination.get("Secret", "login", "b")) == {"password": "CANARY-1"}

    empty_the_hub(world.hub)
    stack.pulumi("refresh", "--yes", "--skip-preview")
    project.write(fleet("2.0.0", mended, allowLostLedger=True))
    said = stack.up().output
    assert "wave prod comes after until: canary" in said, said
    assert sorted(world.hub.applications()) == ["shop-a", "sick-a"]
    assert versions(world, "shop", "ab") == "21"


def test_a_later_run_ends_an_earlier_one_and_an_older_commit_stops(world, make_project):
    def git(*arguments):
        project.run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments).ok()

    def commit(version, soak, **keys):
        rollout = {"waves": [WAVES[0] | {"soak": soak}, WAVES[1]]}
        addons = {"dns": world.addon(version, rollout=rollout)}
        clusters = [world.cluster(name) for name in "ab"]
        project.write({"fleet.yaml": {"clusters": clusters, "addons": addons, **keys}})
        git("add", "fleet.yaml")
        git("commit", "--message", version)

    project = make_project({}, world.hub)
    git("init")
    commit("1.0.0", "1s")
    stack = project.stack()
    stack.up()

    commit("2.0.0", "1h")
    with RunningUp(stack) as earlier:
        earlier.says("soaking for 1h")
        stack.pulumi("cancel", "--yes")  # which takes the lock away, and lets the run go on
        commit("2.0.0", "1s", freeze=[{"clusters": ["b"]}])
        stack.up()
        ended = earlier.finished()
    assert (ended.code != 0, "a later run" in ended.output) == (True, True), ended.output

    git("checkout", "HEAD~1")
    assert "error[older-commit]" in stack.up(check=False).output
    assert versions(world, "dns", "ab") == "21"


def test_of_two_stacks_that_add_a_cluster_at_once_one_gets_all_of_it(hub, make_project):
    fleet = {"clusters": [cluster("eu")], "addons": {"dns": addon()}}
    project = make_project({"fleet.yaml": fleet}, hub)
    one, two = project.stack("one"), project.stack("two")
    with RunningUp(one) as first, RunningUp(two) as second:
        runs = {"one": first.finished(), "two": second.finished()}
    winners = [name for name, run in runs.items() if run.code == 0]
    assert len(winners) == 1, runs
    winner = winners[0]
    [loser] = [run for name, run in runs.items() if name != winner]
    assert f"stack demo/{winner}" in loser.output
    assert hub.get("Secret", "cluster-eu")["metadata"]["labels"]["appset-bridge/fleet"] == winner
    assert list(hub.uids("ApplicationSet")) == [f"ApplicationSet/{winner}-dns"]
