"""Which syncs and dry runs a rollout starts, and which Applications it leaves alone."""

import math
from types import SimpleNamespace

import pytest

from appset_bridge._applications.readiness import State, readiness
from appset_bridge._deploy.objects import HubObjects
from appset_bridge._deploy.rollout.probes import Probes
from appset_bridge._deploy.rollout.syncs import Syncs
from appset_bridge._kube.connection import KubeError
from appset_bridge._rollout.answers import Answer, Question
from support.applications import application, deployed

NAME = "dns-eu"
ASKED = {"eu": Question([NAME], 0)}
OLD_SYNC = deployed(application(NAME, "1.0.0"))["status"]["operationState"]


class Client:
    def __init__(self):
        self.patches, self.refusal = [], None

    def patch(self, *address_and_changes, **_):
        if self.refusal:
            raise KubeError("refused", self.refusal)
        self.patches.append(address_and_changes[-1])


@pytest.fixture
def run():
    said, client = [], Client()
    log = SimpleNamespace(say=said.append, warn=said.append)
    return SimpleNamespace(hub=HubObjects(client, "argocd"), log=log, said=said, client=client)


def live(policy=None, annotations=None, **status):
    found = deployed(application(NAME, "2.0.0"), **status)
    found["metadata"] |= {"resourceVersion": "7", "annotations": annotations or {}}
    found["spec"] |= {} if policy is None else {"syncPolicy": policy}
    return found


def left_over(kind, name, group=""):
    place = {"group": group, "kind": kind, "namespace": "dns", "name": name}
    return place | {"status": "OutOfSync", "requiresPruning": True}


def started(run, manifest, going_back=None):
    syncs = Syncs(run, {NAME})
    if going_back is not None:
        syncs.goes_back(NAME, going_back)
    syncs.take({NAME: manifest})
    syncs.start({NAME})
    return syncs, [each["operation"]["sync"] for each in run.client.patches]


LEFT_ALONE = {
    "it has synced these sources": live(),
    "manual": live({}, operationState=OLD_SYNC),
    "switched off": live({"automated": {"enabled": False}}, operationState=OLD_SYNC),
    "paused": live(None, {"argocd.argoproj.io/skip-reconcile": "true"}, operationState=OLD_SYNC),
    "Argo CD will sync it": live(operationState=OLD_SYNC, sync={"status": "OutOfSync"}),
    "it would prune everything": live(
        {"automated": {"prune": True}},
        operationState=OLD_SYNC,
        sync={"status": "OutOfSync"},
        resources=[left_over("Deployment", "dns")],
    ),
}


@pytest.mark.parametrize("manifest", LEFT_ALONE.values(), ids=LEFT_ALONE)
def test_no_sync_is_started(run, manifest):
    assert started(run, manifest)[1] == []


def test_a_change_that_caused_no_sync_is_not_ready_until_it_has_had_one(run):
    manifest = live(operationState=OLD_SYNC)
    syncs, sent = started(run, manifest)
    assert [each["prune"] for each in sent] == [False]
    assert run.client.patches[0]["status"] == {"operationState": None}
    assert syncs.applied_to(NAME, readiness(manifest, None)).state is State.PROGRESSING


def test_without_the_right_it_warns_and_goes_on(run):
    run.client.refusal, manifest = 403, live(operationState=OLD_SYNC)
    syncs, _ = started(run, manifest)
    assert syncs.applied_to(NAME, readiness(manifest, None)).state is State.READY
    assert "right to patch" in run.said[0]


def test_going_back_prunes_neither_data_nor_what_was_left_before(run):
    resources = [
        {"kind": "Service", "name": "dns", "status": "Synced"},
        left_over("ConfigMap", "added"),
        left_over("ConfigMap", "older"),
        left_over("StatefulSet", "database", "apps"),
        left_over("CustomResourceDefinition", "zones", "apiextensions.k8s.io"),
    ]
    manifest = live(resources=resources, sync={"status": "OutOfSync"})
    _, [sent] = started(run, manifest, going_back=["ConfigMap/dns/older"])
    assert [each["name"] for each in sent["resources"]] == ["added"]


def answering(run, probes, phase, now, message=""):
    state = {"operation": run.client.patches[-1]["operation"], "phase": phase, "message": message}
    probes.take({NAME: live(operationState=state | {"finishedAt": str(now)})}, now)


def probing(run, manifest):
    probes = Probes(run, {NAME: "eu"}, lambda _, text: text)
    probes.take({NAME: manifest}, 0)
    probes.ask(ASKED, 1)
    return probes


def test_a_cluster_that_answers_is_asked_once_a_minute(run):
    probes = probing(run, live())
    for now in range(2, 600):
        if now % 60 == 2:
            answering(run, probes, "Succeeded", now)
        probes.ask(ASKED, now)
    assert len(run.client.patches) == 10
    assert probes.answers == {"eu": Answer(542)}


def test_it_takes_two_failures_to_be_silent_and_they_are_not_left_in_the_status(run):
    probes = probing(run, live())
    answering(run, probes, "Error", 2, "connection refused")
    probes.ask(ASKED, 2)
    assert (probes.answers, run.client.patches[-1]["status"]) == ({}, {"operationState": None})
    probes.take({NAME: live(operationState=None)}, 3)
    probes.ask(ASKED, 6)
    answering(run, probes, "Error", 7, "connection refused")
    assert probes.answers == {"eu": Answer(7, "connection refused")}


def test_a_failure_with_no_message_is_no_answer(run):
    probes = probing(run, live())
    answering(run, probes, "Failed", 2)
    probes.take({NAME: live(operationState=None)}, 3)
    probes.ask(ASKED, 6)
    answering(run, probes, "Failed", 7)
    assert probes.answers["eu"].trouble


def test_a_dry_run_that_hangs_is_ended(run):
    probes = probing(run, live())
    answering(run, probes, "Running", 2)
    probes.ask(ASKED, 40)
    assert probes.answers["eu"].trouble
    assert run.client.patches[-1]["status"] == {"operationState": {"phase": "Terminating"}}


def test_a_manual_application_is_not_probed_and_holds_nothing_up(run):
    assert probing(run, live({})).answers == {"eu": Answer(math.inf)}
    assert (run.client.patches, len(run.said)) == ([], 1)


def test_a_failed_dry_run_is_no_failed_sync():
    state = {"operation": {"sync": {"dryRun": True}}, "phase": "Failed"}
    assert readiness(live(operationState=state), None).state is State.READY
