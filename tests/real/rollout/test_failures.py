"""Every way in which a canary can be bad, and then the fix."""

import json
import re

import yaml

from support.fleets import appset, selecting
from support.pages import blocks
from support.rollouts import RunningUp, versions

SECRET = "CANARY-hunter2"
CANARY, REST = {"name": "canary", "clusters": ["a"]}, {"name": "prod"}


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


class Scenarios:
    """Add-ons that are deployed well, then badly, and then with a fix.

    Each of ``bad`` has the keys that make it so. ``always`` has those that it has throughout.
    """

    def __init__(self, world, make_project, bad, always=()):
        self._world, self._bad, self._always = world, bad, dict(always)
        self.stack = make_project(self._files("1.0.0", {}), world.hub).stack()
        self.stack.config("secrets.key", SECRET, secret=True)
        self.stack.up()
        self.stack.project.write(self._files("2.0.0", bad))

    def check(self, failed, expected):
        """``expected`` has what runs on a, b and c, and what the error says."""
        assert failed.code != 0
        said = paragraphs(failed.output)
        assert said.keys() == expected.keys(), failed.output
        for name, (running, words) in expected.items():
            assert re.fullmatch(running, versions(self._world, name, "abc")), name
            assert words in said[name]

    def fix(self, **options):
        self.stack.project.write(self._files("3.0.0", {}))
        output = self.stack.up(**options).output
        assert {versions(self._world, name, "abc") for name in self._bad} == {"333"}
        return output

    def _files(self, version, bad):
        addons = {
            name: self._world.addon(version, **self._always.get(name, {}) | bad.get(name, {}))
            for name in self._bad
        }
        defaults = {"rollout": {"waves": [CANARY, REST], "timeout": "100s"}}
        clusters = [*map(self._world.cluster, "abc")]
        return {"fleet.yaml": {"clusters": clusters, "defaults": defaults, "addons": addons}}


def sick_on(*clusters):
    return {"overrides": [{"clusters": list(clusters), "values": {"health": "Degraded"}}]}


def test_a_failure_that_argo_cd_reports_stops_at_the_canary(world, make_project):
    bad = {
        "degraded": {"values": {"health": "Degraded", "message": "out of memory"}},
        "unrenderable": {"values": {"fail": "bad key ${{ secrets.key }}"}},
        "soaking": {"rollout": {"waves": [CANARY | {"soak": "10m"}, REST]}},
        "same-manifests": {"chart": world.addon()["chart"], "values": {"unused": 1}},
    }
    scenarios = Scenarios(world, make_project, bad, {"unrenderable": {"inlineSensitive": True}})
    with RunningUp(stack := scenarios.stack) as up:
        up.says("soaking for 10m")
        world.set_health("soaking", "a", "Degraded", "crashed later")
        failed = up.finished()
    expected = {
        "degraded": ("211", "degraded-a failed: ConfigMap a/degraded is Degraded: out of memory"),
        "unrenderable": ("111", "(sensitive)"),
        "soaking": ("211", "crashed later"),
    }
    scenarios.check(failed, expected)
    assert "stopped at wave canary; this run changed 1 of 3 clusters" in failed.output
    assert "not changed: b, c" in failed.output
    assert re.search(r"same-manifests.*: ready on 3 clusters", failed.output)
    conditions = world.hub.get("Application", "unrenderable-a")["status"]["conditions"]
    assert SECRET in json.dumps(conditions)
    assert SECRET not in failed.output + stack.cli("status").output + json.dumps(stack.export())
    world.set_health("soaking", "a", "Healthy")
    assert SECRET not in scenarios.fix()


def test_what_never_gets_ready_times_out_and_its_fix_does_not_queue(world, make_project, tmp_path):
    short = {"rollout": {"timeout": "20s"}}  # which only has to cover one write
    bad = {
        "slow": short | {"values": {"health": "Progressing"}},
        "retrying": short | {"values": {"invalid": "no good"}},
        "hanging": short | {"values": {"hook": "hangs"}},
    }
    scenarios = Scenarios(world, make_project, bad, {"hanging": {"rollout": {"timeout": "60s"}}})
    expected = {name: (".11", f"{name}-a not ready after 20s") for name in bad}
    scenarios.check(scenarios.stack.up(check=False), expected)
    fixed = scenarios.fix(env=world.hub.account("deployer", documented_rights(), tmp_path))
    assert "retrying-a: ended the sync of its earlier entry, which was still retrying" in fixed
    assert "hanging-a: ended the sync of its earlier entry, which was stuck" in fixed


def test_failures_count_against_the_wave_and_are_rolled_back_if_asked(world, make_project):
    tolerant = {"rollout": {"waves": [{"name": "all", "batch": 1, "maxFailures": 1}]}}
    always = {
        "tolerated": tolerant,
        "too-many": tolerant,
        "undone": {"rollout": {"onFailure": "rollback", "waves": [CANARY, REST | {"batch": 1}]}},
        "dependent": {"dependsOn": ["tolerated"], "rollout": False},
    }
    bad = {"tolerated": sick_on("a"), "too-many": sick_on("a", "b"), "undone": sick_on("b")}
    scenarios = Scenarios(world, make_project, bad | {"dependent": {}}, always)
    expected = {
        "tolerated": ("222", "this run changed 3 of 3 clusters"),
        "too-many": ("221", "stopped at wave all, batch 2 of 3; more than 1 failure"),
        "undone": ("111", "rolled back: a, b"),
        "dependent": ("122", "dependent-a not started, since tolerated is not ready there"),
    }
    scenarios.check(scenarios.stack.up(check=False), expected)
    scenarios.fix()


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
