"""The test for "ready", on what Argo CD's application controller really writes.

The Applications are written directly, all at once, and a watch records each of their states.
"""

import json
import time
from collections import defaultdict
from contextlib import suppress

import pytest

from appset_bridge._applications.readiness import State, readiness
from appset_bridge._core import names
from appset_bridge._core.marks import JsonText, Sensitive, revealed
from appset_bridge._deploy.application_watch import ApplicationWatch
from appset_bridge._kube.client import KubeError

SECRET = 'CANARY<"pass\\word">é'
NO_RETRY = {"limit": 0}


class Applications:
    def __init__(self, world, watch):
        self.world, self._watch = world, watch
        self.wanted, self.seen = {}, defaultdict(list)

    def write(self, name, version="1.0.0", *, cluster="a", spec=None, retry=NO_RETRY, **values):
        source = {"repoURL": self.world.repo, "path": "chart", "targetRevision": version}
        paths = [[key] for key, value in values.items() if isinstance(value, Sensitive)]
        annotations = {names.SENSITIVE_ANNOTATION: json.dumps(paths)} if paths else {}
        policy = {"automated": {"selfHeal": True}, "syncOptions": ["CreateNamespace=true"]}
        self.wanted[name] = {
            "kind": "Application",
            "metadata": {"name": name, "annotations": annotations},
            "spec": {
                "project": "default",
                "source": source | {"helm": {"values": JsonText(values)}},
                "destination": {"server": self.world.port(cluster).server, "namespace": cluster},
                "syncPolicy": policy | ({"retry": retry} if retry else {}),
            }
            | (spec or {}),
        }
        del self.seen[name][:-1]
        self.world.hub.apply(revealed(self.wanted[name]))

    def history(self, name):
        """Every verdict since the last write, starting with the one on what was there before."""
        return [readiness(live, self.wanted[name]) for live in self.seen[name]]

    def until(self, name, state=None, test=lambda found: True):
        deadline = time.monotonic() + 240
        while True:
            found = readiness(self.live(name), self.wanted[name])
            if state in (None, found.state) and test(found):
                return found
            assert time.monotonic() < deadline, f"{found}\n{json.dumps(self.live(name))}"
            for changed, live in self._watch.poll(1).items():
                self.seen[changed].append(live)

    def live(self, name):
        return self.seen[name][-1] if self.seen[name] else None

    def codes(self, name):
        status = self.live(name)["status"]
        return status["sync"]["status"], status["health"]["status"]


@pytest.fixture(scope="module")
def apps(syncing_world):
    """Each case starts here, so that Argo CD works on all of them at the same time."""
    world = syncing_world.wiped()
    world.register("a")
    world.register("cut")
    world.port("cut").stop()
    # Syncs that all create one namespace race for it, and these do not try again.
    world.destination.apply({"kind": "Namespace", "metadata": {"name": "a"}})
    with ApplicationWatch(world.hub.client, "argocd") as watch:
        apps = Applications(world, watch)
        for name in ("bump", "same", "refused", "render", "sick", "manual"):
            apps.write(name)
        apps.write("prune", extra=True)
        apps.write("hook", hook="fails")
        apps.write("stuck", hook="hangs")
        apps.write("slow", health="Progressing", message="0 of 3 replicas")
        apps.write("retry", invalid="x", retry=None)
        apps.write("far", cluster="cut")
        secret = Sensitive(SECRET, "a test")
        apps.write("quotes-helm", fail=secret)
        apps.write("quotes-api", invalid=secret)
        apps.write("quotes-health", health="Degraded", message=secret)
        yield apps


def test_an_old_healthy_never_passes_for_a_new_spec(apps):
    assert apps.until("bump", State.READY).running == "1.0.0"
    apps.write("bump", "2.0.0", health="Degraded", message="back-off restarting")
    found = apps.until("bump", State.FAILED)
    assert found.reason == "ConfigMap a/bump is Degraded: back-off restarting"
    assert found.running == "2.0.0"
    assert {each.state for each in apps.history("bump")} == {State.PROGRESSING, State.FAILED}

    apps.write("bump", "3.0.0")  # nor does an old Degraded fail the fix
    assert apps.until("bump", State.READY).running == "3.0.0"
    assert {each.state for each in apps.history("bump")} == {State.PROGRESSING, State.READY}
    assert apps.world.workload("bump", "a")["version"] == "3.0.0"


def test_a_change_that_alters_no_manifest_gets_ready_without_a_sync(apps):
    apps.until("same", State.READY)
    apps.write("same", unused=1)
    apps.until("same", State.READY)
    synced = apps.live("same")["status"]["operationState"]["syncResult"]["source"]
    assert synced["helm"]["values"] == "{}"


def test_an_object_that_is_left_to_prune_does_not_hang(apps):
    apps.until("prune", State.READY)
    apps.write("prune", "2.0.0")
    assert apps.until("prune", State.READY).running == "2.0.0"
    assert apps.codes("prune") == ("OutOfSync", "Healthy")


def test_a_failed_hook_fails_though_it_is_synced_and_healthy(apps):
    found = apps.until("hook", State.FAILED, lambda _: apps.codes("hook") == ("Synced", "Healthy"))
    assert found.reason == "sync failed: ConfigMap a/hook-hook: the hook fails"
    assert State.READY not in {each.state for each in apps.history("hook")}


def test_a_refused_spec_fails_though_it_is_never_compared(apps):
    apps.until("refused", State.READY)
    apps.write("refused", "2.0.0", spec={"project": "absent"})
    found = apps.until("refused", State.FAILED)
    assert "project absent which does not exist" in found.reason
    assert (found.running, found.may_be_stale) == ("1.0.0", True)
    compared = apps.live("refused")["status"]["sync"]["comparedTo"]
    assert compared["source"]["targetRevision"] == "1.0.0"


def test_a_chart_that_cannot_render_fails_and_the_old_version_runs(apps):
    apps.until("render", State.READY)
    apps.write("render", "2.0.0", fail="replicas is required")
    found = apps.until("render", State.FAILED)
    assert "replicas is required" in found.reason
    assert found.running == "1.0.0"
    apps.write("render")
    apps.until("render", State.READY)
    assert State.FAILED not in {each.state for each in apps.history("render")}


def test_a_workload_that_is_slow_or_falls_sick(apps):
    reason = "ConfigMap a/slow is Progressing: 0 of 3 replicas"
    apps.until("slow", State.PROGRESSING, lambda found: found.reason == reason)
    apps.until("sick", State.READY)
    apps.world.set_health("sick", "a", "Degraded", "out of memory")
    assert apps.until("sick", State.FAILED).reason == "ConfigMap a/sick is Degraded: out of memory"


def test_a_change_that_nobody_syncs_says_so(apps):
    apps.until("manual", State.READY)
    apps.write("manual", "2.0.0", spec={"syncPolicy": {"syncOptions": ["CreateNamespace=true"]}})
    reason = "OutOfSync: ConfigMap a/manual; automatic sync is off"
    assert apps.until("manual", test=lambda found: found.reason == reason).running == "1.0.0"


@pytest.mark.parametrize("name", ["retry", "stuck"])
def test_a_fix_waits_behind_a_sync_until_that_is_ended(apps, name):
    if name == "retry":
        found = apps.until(name, test=lambda found: found.retrying and "invalid" in found.reason)
        assert "ConfigMap a/retry-invalid: " in found.reason
    else:
        apps.until(name, test=lambda found: "stuck-hook" in found.reason)
    apps.write(name, "2.0.0")
    apps.until(name, State.PROGRESSING, lambda found: found.blocked)

    def end_it(found):
        if found.blocked:
            terminating = {"status": {"operationState": {"phase": "Terminating"}}}
            version = {"resourceVersion": apps.live(name)["metadata"]["resourceVersion"]}
            with suppress(KubeError):
                apps.world.hub.patch("Application", name, terminating | {"metadata": version})
        return found.state is State.READY

    assert apps.until(name, test=end_it).running == "2.0.0"
    assert State.FAILED not in {each.state for each in apps.history(name)}


def test_a_cluster_that_does_not_answer_is_unreachable(apps):
    found = apps.until("far", State.UNREACHABLE)
    assert "connection refused" in found.reason
    assert found.running is None


@pytest.mark.parametrize("name", ["quotes-helm", "quotes-api", "quotes-health"])
def test_a_sensitive_value_that_argo_cd_quotes_is_masked(apps, name):
    found = apps.until(name, State.FAILED)
    status = apps.live(name)["status"]
    said = [status.get("conditions"), status.get("resources")]
    assert "CANARY" in json.dumps([*said, status.get("operationState", {}).get("message")])
    assert "(sensitive)" in found.reason
    # The Application's own annotation is enough, for when the fleet's value is out of reach.
    for each in (*apps.history(name), readiness(apps.live(name), None)):
        assert not any(part in each.reason for part in ("CANARY", "word", "é"))
