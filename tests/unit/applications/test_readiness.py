"""Whether an Application is ready, in states that are too brief to catch on a real controller."""

import pytest

from appset_bridge._applications.readiness import readiness
from appset_bridge._core.marks import JsonText, Sensitive, Unknown, revealed
from support.applications import application, deployed

WANTED = application("dns-eu", "2.0.0")
OLD, NEW = (application("dns-eu", v)["spec"]["source"] for v in ("1.0.0", "2.0.0"))
OUT_OF_SYNC = {
    "sync": {"status": "OutOfSync"},
    "resources": [{"kind": "Service", "namespace": "dns", "name": "dns", "status": "OutOfSync"}],
    "history": [{"source": OLD, "revision": "1.0.0"}],
}


def failed(source, revision):
    result = {"source": source, "revision": revision}
    return {"operationState": {"phase": "Failed", "message": "it broke", "syncResult": result}}


@pytest.mark.parametrize(
    ("status", "state", "reason", "running"),
    [
        pytest.param({}, "ready", "", "2.0.0", id="deployed"),
        pytest.param(
            {"sync": {"comparedTo": {"source": OLD}, "revision": "1.0.0"}},
            *("progressing", "has not compared", "1.0.0"),
            id="an old Healthy",
        ),
        pytest.param(
            {"sync": {"comparedTo": {"destination": {"namespace": "other"}}}},
            *("progressing", "has not compared", "2.0.0"),
            id="an old destination",
        ),
        pytest.param(
            {"reconciledAt": "2026-01-01T11:59:59Z"},
            *("progressing", "result of the sync", "2.0.0"),
            id="health from before the sync",
        ),
        pytest.param(failed(OLD, "1.0.0"), "ready", "", "2.0.0", id="another source failed"),
        pytest.param(
            OUT_OF_SYNC | failed(NEW, "2.0.0"), "failed", "it broke", "1.0.0", id="failed"
        ),
        pytest.param(
            OUT_OF_SYNC | failed(NEW, "an earlier commit"),
            *("progressing", "OutOfSync: Service dns/dns", "1.0.0"),
            id="a new commit gets a new sync",
        ),
        pytest.param(
            {"conditions": [{"type": "OrphanedResourceWarning", "message": "x"}]},
            *("ready", "", "2.0.0"),
            id="a warning",
        ),
        pytest.param(
            OUT_OF_SYNC | {"conditions": [{"type": "SharedResourceWarning", "message": "of a, b"}]},
            *("progressing", "Service dns/dns; of a, b", "1.0.0"),
            id="two owners",
        ),
        pytest.param(
            {"conditions": [{"type": "SyncError", "message": "it would\nwipe out all"}]},
            *("failed", "it would wipe out all", "2.0.0"),
            id="an error",
        ),
        pytest.param(
            {"health": {"status": "Degraded"}, "resourceHealthSource": "appTree"},
            *("failed", "controller.resource.health.persist", "2.0.0"),
            id="health is kept in Redis",
        ),
        pytest.param({"health": {"status": "Suspended"}}, "progressing", "Suspended", "2.0.0"),
    ],
)
def test_the_status(status, state, reason, running):
    found = readiness(deployed(WANTED, **status), WANTED)
    assert (found.state, found.running) == (state, running)
    assert reason in found.reason


def test_what_is_not_there_or_not_begun_is_not_ready():
    live = deployed(WANTED)
    assert readiness(None, WANTED).state == "missing"
    assert readiness(WANTED, WANTED).state == "progressing"
    assert readiness(live | {"operation": {"sync": {}}}, WANTED).reason == "a sync is queued"
    live["metadata"]["deletionTimestamp"] = "2026-01-01T12:00:00Z"
    assert readiness(live, WANTED).reason == "the Application is being deleted"


@pytest.mark.parametrize(
    ("rule", "state"),
    [
        pytest.param({}, "progressing", id="none"),
        pytest.param({"jsonPointers": ["/spec/syncPolicy"]}, "ready", id="pointer"),
        pytest.param({"jsonPointers": ["/spec/syncPolicy/automated"]}, "ready", id="deeper"),
        pytest.param({"jqPathExpressions": ['.spec["syncPolicy"]']}, "ready", id="jq"),
        pytest.param({"jqPathExpressions": [".spec | select(.a == 1) | .syncPolicy"]}, "ready"),
        pytest.param({"jqPathExpressions": [".spec | keys"]}, "progressing", id="not a path"),
        pytest.param({"name": "other", "jsonPointers": ["/spec"]}, "progressing", id="another's"),
    ],
)
def test_a_difference_that_the_set_ignores(rule, state):
    live = deployed(WANTED)
    del live["spec"]["syncPolicy"]
    assert readiness(live, WANTED, ignored=[rule]).state == state


@pytest.mark.parametrize(
    ("values", "state"),
    [
        pytest.param({"key": Sensitive("CANARY", "x"), "n": 1}, "ready", id="the same"),
        pytest.param({"key": Sensitive("rotated", "x"), "n": 1}, "progressing", id="rotated"),
        pytest.param({"key": Unknown("x", pending=False), "n": 1}, "ready", id="out of reach"),
        pytest.param({"key": Unknown("x", pending=False), "n": 2}, "progressing", id="and changed"),
    ],
)
def test_values_are_compared_under_their_marks(values, state):
    def with_values(given):
        return application("dns-eu", "2.0.0", helm={"values": JsonText(given)})

    live = deployed(revealed(with_values({"key": "CANARY", "n": 1})))
    assert readiness(live, with_values(values)).state == state


def test_a_range_runs_as_the_version_that_it_resolved_to():
    wanted = application("dns-eu", "2.*")
    source = wanted["spec"].pop("source")
    wanted["spec"]["sources"] = [{"repoURL": "git", "targetRevision": "main", "ref": "v"}, source]
    found = readiness(deployed(wanted, sync={"revisions": ["0abc", "2.4.1"]}), wanted)
    assert (found.running, found.state) == ("2.4.1", "ready")
