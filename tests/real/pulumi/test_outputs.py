"""A fleet made of other resources' Outputs."""

import json
import re

from support.fleets import CHART, values_of, writes
from support.hub import cluster_secret, decoded
from support.paths import ROOT
from support.programs import LATE, Preview

UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"

PROGRAM = (
    f"CHART = {CHART}"
    + """
from appset_bridge import Fleet
from late import late

edge = late("edge")
Fleet(
    "fleet",
    hub={"kubeconfig": late("hub", secret=True)},
    shards=late("shards"),
    clusters=[
        {"name": "edge", "server": edge["server"], "labels": {"tier": late("tier")},
          "config": {"bearer_token": late("token", secret=True),
                      "tls_client_config": {"ca_data": edge["ca"]}}},
        {"for_each": late("more"), "name": "${{ each.key }}", "server": "${{ each.value }}"},
        {"discover": "theirs"},
    ],
    projects={"apps": {"source_repos": [late("repo")]}},
    addons={
        "web": {"chart": CHART, "values": {"fixed": "${{ cluster.name }}", "late": late("values")}},
        "db": {"chart": CHART, "select": "tier=edge", "restart_on_rotation": True,
                "secrets": late("secrets", secret=True)},
    },
)
"""
)
EVERYTHING = {
    "fleet-hub",
    "fleet-record",
    "fleet-teardown",
    "fleet-rollout",
    "fleet-apps",
    "fleet-cluster-edge",
    "fleet-cluster-more",
    "fleet-cluster-theirs",
}


def test_outputs_that_are_secret_or_unknown(hub, destination, make_project):
    hub.apply(cluster_secret("theirs", labels={"theirs": "yes"}))
    text = {"text": "${{ vars.x }} $${{ {{ .y }}", "${{ key }}": [3, 1.5, True], "zip": "012"}
    values = {
        "hub": hub.kubeconfig.read_text(),
        "shards": 2,
        "edge": {"server": destination.server, "ca": destination.ca_data},
        "tier": "edge",
        "token": destination.token,
        "more": {"more": "https://more.test"},
        "repo": "https://git.test/a",
        "values": text,
        "secrets": {"login": {"password": "CANARY ${{ x }}"}},
    }
    # With no KUBECONFIG for this hub, only the Output leads to it.
    project = make_project({"__main__.py": PROGRAM, "late.py": LATE, "late.json": values})
    stack = project.stack()
    shown = stack.up().output

    apps = hub.applications(4)
    assert sorted(apps) == ["db-edge", "web-edge", "web-more", "web-theirs"]
    assert json.dumps(values_of(apps["web-edge"]), sort_keys=True) == json.dumps(
        {"fixed": "edge", "late": text}, sort_keys=True
    )
    assert decoded(destination.get("Secret", "login", "db")) == {"password": "CANARY ${{ x }}"}

    def preview(**changes):
        nonlocal shown
        project.write({"late.json": values | changes})
        found = Preview(stack)
        shown += found.output
        assert found.destructive == {}
        assert "create" not in found.operations
        assert set(found.inputs) >= EVERYTHING
        return found

    leaves = preview(values={"other": 1}, token="CANARY-2", repo="https://git.test/b")
    assert leaves.operations["update"] == {"fleet-cluster-edge", "fleet-apps", "fleet-rollout"}
    assert leaves.inputs["fleet-apps"]["spec"]["sourceRepos"] == [UNKNOWN]
    assert "not predicted" not in leaves.messages
    assert re.findall(r"values\.(\w+).*\(known after apply\)", leaves.messages)[:1] == ["late"]
    assert "fixed" not in leaves.messages

    deciding = preview(more={}, tier="core")
    assert "which clusters exist is not predicted" in deciding.messages
    assert 'add-on "db" on edge is not predicted' in deciding.messages
    assert 'add-on "db" on edge is not predicted' in preview(secrets={}).messages
    assert "what the fleet holds is not predicted" in preview(shards=3).messages
    assert "The hub is not known yet" in preview(hub=values["hub"] + "\n", more={}).messages

    # What the preview could not know, the update checks.
    project.write({"late.json": values | {"more": {}, "secrets": {}}})
    hub.requests()
    stopped = stack.up(check=False)
    assert stopped.code != 0
    assert "web-more: cluster more is removed" in stopped.output
    assert "Secret edge/db/login would be deleted" in stopped.output
    assert "Traceback" not in stopped.output
    assert writes(hub, "secrets", "applicationsets", "configmaps") == []

    everything = shown + stopped.output + json.dumps(stack.export())
    for hidden in ("CANARY", "Q0FOQVJZ", destination.token, hub.token):
        assert hidden not in everything


def test_the_example(hub, make_project):
    stack = make_project(ROOT / "examples/python-outputs", hub).stack()
    preview = Preview(stack)
    assert preview.operations["create"] == {
        *("fleet-hub", "fleet-record", "fleet-rollout"),
        *("fleet-cluster-eu", "fleet-cluster-us", "fleet-teardown"),
    }
    shown = stack.up().output
    apps = hub.applications(2)
    assert values_of(apps["podinfo-us"]) == {"replicaCount": 2, "ui": {"message": "Hello from us"}}
    assert stack.outputs() == {"applications": ["podinfo-eu", "podinfo-us"]}
    token = json.loads(decoded(hub.get("Secret", "cluster-eu"))["config"])["bearerToken"]
    assert token not in shown + json.dumps(stack.export())
