"""Every way in which a canary can be bad, side by side in one run, and then the fix."""

import json
import re

import yaml

from support.fleets import appset, selecting
from support.pages import blocks
from support.rollouts import RunningUp, versions

SECRET = "CANARY-hunter2"
CANARY, REST = {"name": "canary", "clusters": ["a"]}, {"name": "prod"}
SHORT = {"timeout": "24s"}  # for what never gets ready


def documented_rights():
    """The deployer's rules, with the one that the page adds for a fleet that waits."""
    documents = [yaml.safe_load(text) for text in blocks("docs/security.md", "yaml")]
    names = ("appset-bridge-deployer", "appset-bridge-rollouts")
    return [
        rule for each in documents if each["metadata"]["name"] in names for rule in each["rules"]
    ]


def paragraphs(output):
    """What the error says about each add-on."""
    error = output[
        output.rindex("not everything became ready") : output.rindex("to go on from here")
    ]
    indent = re.search(r"\n( +)", error)[1]
    _, *parts = re.split(rf"\n{indent}(\S+): ", error)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def test_a_bad_change_stops_where_it_shows_and_a_fix_goes_through(world, make_project, tmp_path):
    def fleet(version, *, bad=False):
        def addon(values=None, **keys):
            return world.addon(version, values=values if bad else None, **keys)

        def sick_on(*clusters):
            return [{"clusters": list(clusters), "values": {"health": "Degraded"}}] if bad else []

        tolerant = [{"name": "all", "batch": 1, "maxFailures": 1}]
        soak = {"soak": "10m"} if bad else {}
        rollback = {"onFailure": "rollback", "waves": [CANARY, REST | {"batch": 1}]}
        addons = {
            "degraded": addon({"health": "Degraded", "message": "out of memory"}),
            "unrenderable": addon({"fail": "bad key ${{ secrets.key }}"}, inlineSensitive=True),
            "slow": addon({"health": "Progressing"}, rollout=SHORT if bad else {}),
            "retrying": addon({"invalid": "no good"}, rollout=SHORT if bad else {}),
            "hanging": addon({"hook": "hangs"}, rollout=SHORT if bad else {"timeout": "70s"}),
            "soaking": addon(rollout={"waves": [CANARY | soak, REST]}),
            "tolerated": addon(overrides=sick_on("a"), rollout={"waves": tolerant}),
            "too-many": addon(overrides=sick_on("a", "b"), rollout={"waves": tolerant}),
            "undone": addon(overrides=sick_on("b"), rollout=rollback),
            "dependent": addon(dependsOn=["tolerated"], rollout=False),
            "cut-off": addon(select="edge", rollout=SHORT if bad else {}),
            "same-manifests": world.addon(values={"unused": version}),
            "unpruned": world.addon(values={"extra": version == "1.0.0"}),
        }
        rollout = {"waves": [CANARY, REST], "timeout": "100s" if bad else "5m"}
        clusters = [*map(world.cluster, "abc"), world.cluster("d", edge="true")]
        defaults = {"rollout": rollout, "select": "!edge"}
        return {"fleet.yaml": {"clusters": clusters, "defaults": defaults, "addons": addons}}

    stack = make_project(fleet("1.0.0"), world.hub).stack()
    stack.config("secrets.key", SECRET, secret=True)
    stack.up()

    stack.project.write(fleet("2.0.0", bad=True))
    world.port("d").stop()
    with RunningUp(stack) as up:
        up.says("soaking for 10m")
        world.set_health("soaking", "a", "Degraded", "crashed later")
        failed = up.finished()
    assert failed.code != 0
    said = paragraphs(failed.output)
    expected = {  # what runs on a, b and c, and what the error says
        "degraded": ("211", "degraded-a failed: ConfigMap a/degraded is Degraded: out of memory"),
        "unrenderable": ("111", "(sensitive)"),
        "slow": ("211", "slow-a not ready after 24s: ConfigMap a/slow is Progressing"),
        "retrying": (".11", "retrying-a not ready after 24s"),
        "hanging": ("211", "hanging-a not ready after 24s"),
        "soaking": ("211", "crashed later"),
        "tolerated": ("222", "this run changed 3 of 3 clusters"),
        "too-many": ("221", "stopped at wave all, batch 2 of 3; more than 1 failure"),
        "undone": ("111", "rolled back: a, b"),
        "dependent": ("122", "dependent-a not started, since tolerated is not ready there"),
    }
    assert "cut-off-d" in said.pop("cut-off")
    assert said.keys() == expected.keys(), failed.output
    for name, (running, words) in expected.items():
        assert re.fullmatch(running, versions(world, name, "abc")), name
        assert words in said[name]
    assert "stopped at wave canary; this run changed 1 of 3 clusters" in said["degraded"]
    assert "not changed: b, c" in said["degraded"]
    for name in ("same-manifests", "unpruned"):
        assert re.search(rf"{name}.*: ready on 3 clusters", failed.output)
    assert world.destination.get("ConfigMap", "unpruned-extra", "c")
    assert SECRET in json.dumps(
        world.hub.get("Application", "unrenderable-a")["status"]["conditions"]
    )
    assert SECRET not in failed.output + stack.cli("status").output + json.dumps(stack.export())

    world.set_health("soaking", "a", "Healthy")
    world.port("d").start()
    stack.project.write(fleet("3.0.0"))
    fixed = stack.up(env=world.hub.account("deployer", documented_rights(), tmp_path)).output
    assert "retrying-a: ended the sync of its earlier entry, which was still retrying" in fixed
    assert "hanging-a: ended the sync of its earlier entry, which was stuck" in fixed
    assert {versions(world, name, "abc") for name in expected} == {"333"}
    assert versions(world, "cut-off", "d") == "3"
    assert SECRET not in fixed


def test_wait_covers_what_a_run_changes_until_it_is_seen_ready(world, make_project):
    def fleet(version, health="Healthy", clusters="a"):
        written = appset("raw", selecting(**{"argocd.argoproj.io/cluster-name": "a"}))
        written["spec"]["template"]["spec"] |= {
            "source": {
                "repoURL": world.repo,
                "path": "chart",
                "targetRevision": version,
                "helm": {"releaseName": "raw", "values": f"health: {health}"},
            },
            "destination": {"server": "{{ .server }}", "namespace": "a"},
            "syncPolicy": {"automated": {}, "syncOptions": ["CreateNamespace=true"]},
        }
        return {
            "fleet.yaml": {
                "wait": "3m" if health == "Healthy" else "16s",
                "clusters": [world.cluster(name) for name in clusters],
                "addons": {"dns": world.addon()},
                "applicationSets": [written],
            }
        }

    stack = make_project(fleet("1.0.0"), world.hub).stack()
    stack.up()
    assert versions(world, "dns", "a") + versions(world, "raw", "a") == "11"

    world.set_health("dns", "a", "Degraded")  # no run changes this one
    world.port("dead").stop()
    stack.project.write(fleet("2.0.0", "Degraded", ["a", "dead"]))
    said = paragraphs(stack.up(check=False).output)
    assert "raw-a failed: ConfigMap a/raw is Degraded" in said["ApplicationSet/raw"]
    assert "dns-dead not ready after 16s" in said["dns"]
    assert "connection refused" in said["dns"]
    assert "dns-a" not in said["dns"]

    # The hub now holds all that the fleet wants, and running again must not pass for that.
    files = fleet("2.0.0", "Degraded", ["a", "dead"])
    files["fleet.yaml"]["freeze"] = [{"clusters": ["dead"]}]
    stack.project.write(files)
    assert list(paragraphs(stack.up(check=False).output)) == ["ApplicationSet/raw"]
