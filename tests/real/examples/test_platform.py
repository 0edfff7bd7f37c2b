"""examples/platform, through a first deploy, a rollout, a rotation and a retirement.

Its charts are on the internet, so the test reports each Application as synced in Argo CD's place.
"""

import threading
from contextlib import suppress

import pytest

from appset_bridge._kube.client import KubeError
from appset_bridge._scaffold.repository import manifests_chart_files
from support.applications import deployed
from support.fleets import settled
from support.paths import ROOT

EXAMPLE = ROOT / "examples/platform"


@pytest.fixture
def synced(hub):
    """The names of the Applications, in the order in which each new spec was synced."""
    order, specs, stop = [], {}, threading.Event()

    def report():
        while not stop.wait(0.2):
            found = hub.applications()
            for name in [name for name in found if specs.get(name) != found[name]["spec"]]:
                compared = {"ignoreDifferences": found[name]["spec"].get("ignoreDifferences")}
                status = deployed(found[name], sync={"comparedTo": compared})["status"]
                status["operationState"]["operation"] = None  # in place of an earlier dry run
                with suppress(KubeError):  # it was deleted meanwhile
                    hub.patch("Application", name, {"status": status})
                    specs[name] = found[name]["spec"]
                    order.append(name)
            for name, live in found.items():
                if "operation" in live:  # a dry run, which asks whether the cluster answers
                    state = {"operation": live["operation"], "phase": "Succeeded"}
                    answer = {"operation": None, "status": {"operationState": state}}
                    hub.patch("Application", name, answer)

    (thread := threading.Thread(target=report)).start()
    yield order
    stop.set()
    thread.join()


def test_its_manifests_chart_is_the_one_that_the_command_writes():
    files = manifests_chart_files()
    assert {path: (EXAMPLE / "charts/manifests" / path).read_text() for path in files} == files


def test_a_rollout_a_rotation_and_a_retirement(hub, synced, make_project):
    project = make_project(EXAMPLE, hub)
    listed = [project.cli("apps", "-s", name, "-o", "json").ok() for name in ("dev", "prod")]
    assert [(len(each.json()), each.stderr) for each in listed] == [(22, ""), (65, "")]
    stack = project.stack("staging")
    stack.config("vars.soak", "0s")
    stack.up()
    assert len(settled(stack, hub)) == 29
    mesh = [name for name in synced if name.startswith("istio") and name.endswith("-eu")]
    assert mesh == [f"{name}-staging-eu" for name in ("istio-base", "istiod", "istio-ingress")]
    uids = hub.uids()

    stack.config("vars.certManager", "v1.19.2")
    variables = ("-var=env=staging", "-var=token_generation=2", '-var=retired=["staging-edge-1"]')
    apply = ("tofu", "-chdir=terraform", "apply", "-auto-approve", "-state=staging.tfstate")
    project.run(*apply, *variables).ok()
    refused = stack.cli("plan", "--live")
    assert (refused.code, refused.stdout.count('"v1.19.1" -> "v1.19.2"')) == (3, 1)
    [line] = {each.strip() for each in refused.output.splitlines() if "allowDelete: [" in each}
    fleet = project.directory / "fleet.yaml"
    fleet.write_text(f"{fleet.read_text()}{line}\n")
    synced.clear()
    stack.up()
    assert synced == ["cert-manager-staging-eu", "cert-manager-staging-us"]
    assert len(settled(stack, hub)) == 22
    assert hub.uids().items() <= uids.items()
