"""Changes that would remove an Application are stopped before any write, on the real controller."""

import copy

import pytest

from support.fleets import addon, appset, cluster, selecting, state, writes
from support.hub import Hub, cluster_secret
from support.project import DEFAULT_FILES, Project

STATE = state(serial=5, more={"us": "https://us.test"})
FLEET = {
    "sources": {"infra": {"terraform": "infra.tfstate"}},
    "clusters": [
        cluster("eu", env="prod", cache="redis", team="a", ring="1", plug="yes"),
        {
            "forEach": "${{ sources.infra.outputs.more }}",
            "name": "${{ each.key }}",
            "server": "${{ each.value }}",
            "labels": {"env": "prod"},
        },
    ],
    "addons": {"dns": addon(select="env=prod"), "redis": addon(select="cache=redis")},
    "applicationSets": [appset("ring", selecting(ring="0"), selecting(ring="1"))],
}
FOREIGN_SET = appset("theirs", selecting(team="a"))
PLUGIN_SET = appset(
    "plugged",
    {
        "matrix": {
            "generators": [selecting(plug="yes"), {"plugin": {"configMapRef": {"name": "x"}}}]
        }
    },
)
LONE_APPLICATION = {
    "apiVersion": "argoproj.io/v1alpha1",
    "kind": "Application",
    "metadata": {"name": "lone-eu"},
    "spec": {"project": "default", "destination": {"server": "https://eu.test"}},
}


def edited(*edits):
    """The fleet, with each (path, value) set, or removed for None."""
    fleet = copy.deepcopy(FLEET)
    for path, value in edits:
        *parents, last = [int(step) if step.isdigit() else step for step in path.split(".")]
        place = fleet
        for step in parents:
            place = place[step]
        if value is None:
            del place[last]
        else:
            place[last] = value
    return {"fleet.yaml": fleet}


@pytest.fixture(scope="module")
def deployed(sandbox, tmp_path_factory):
    hub = Hub(sandbox).wiped()
    hub.apply(FOREIGN_SET, PLUGIN_SET, LONE_APPLICATION, cluster_secret("other"))
    files = {"fleet.yaml": FLEET, "infra.tfstate": STATE}
    stack = Project(tmp_path_factory.mktemp("guard"), files, hub).stack()
    stack.up()
    hub.applications(6)
    return hub, stack


@pytest.fixture
def stack(deployed):
    hub, stack = deployed
    stack.project.write({"fleet.yaml": FLEET, "infra.tfstate": STATE, **DEFAULT_FILES})
    uids = hub.uids()
    hub.requests()
    yield stack
    assert writes(hub, "secrets", "applicationsets", "configmaps") == []
    assert hub.uids() == uids
    assert hub.cascaded == []


STOPPED = {
    "a renamed cluster": (
        edited(("clusters.0.name", "europe")),
        ["allowDelete: [dns-eu, redis-eu, ring-eu, theirs-eu", "workloads would be deleted too"],
    ),
    "a relabelled cluster": (
        edited(("clusters.0.labels.cache", "valkey")),
        ['allowDelete: [redis-eu, "ApplicationSet/plugged"]'],
    ),
    "a removed add-on": (
        edited(("addons.dns", None)),
        ["ApplicationSet dev-dns is removed", "allowDelete: [dns-eu, dns-us]"],
    ),
    "a renamed fleet": (edited(("name", "platform")), ["allowDelete: [dns-eu, dns-us, redis-eu]"]),
    "a renamed component": (
        {"__main__.py": "from appset_bridge import Fleet\nFleet.from_stack('other')\n"},
        ['belong to "fleet" in stack demo/dev', "aliases="],
    ),
    "an emptied forEach": (
        {"infra.tfstate": state(serial=6, more={})},
        ["cluster us is removed", "allowDelete: [dns-us]"],
    ),
    "a narrowed selector": (
        edited(("addons.dns.select", "env=prod,cache")),
        ["allowDelete: [dns-us]"],
    ),
    "a selector and its label together": (
        edited(
            ("clusters.0.labels.ring", "one"),
            ("applicationSets.0", appset("ring", selecting(ring="one"))),
        ),
        ["ring-eu: it would vanish between two writes", "allowDelete: [ring-eu,"],
    ),
    "a move to an earlier generator": (
        edited(("clusters.0.labels.ring", "0")),
        ["moves to another generator", "allowDelete: [ring-eu,"],
    ),
    "a label that a foreign set selects": (
        edited(("clusters.0.labels.team", "b")),
        ["ApplicationSet theirs, which is not this fleet's", "allowDelete: [theirs-eu,"],
    ),
    "a label that an unpredictable set selects": (
        edited(("clusters.0.labels.plug", "no")),
        ["plugged is not predicted", 'allowDelete: ["ApplicationSet/plugged"]'],
    ),
    "a new identity": (
        edited(
            ("addons.redis.namespace", "cache"),
            (
                "addons.dns.overrides",
                [
                    {"clusters": "eu", "releaseName": "x"},
                    {"clusters": "us", "chart": {"name": "y"}},
                ],
            ),
        ),
        ['namespace changes from "redis" to "cache"', "release name changes", "chart name changes"],
    ),
    "a new server": (
        {"infra.tfstate": state(serial=6, more={"us": "https://new.test"})},
        ["dns-us: its server changes"],
    ),
    "names that are taken": (
        edited(("addons.ring", addon()), ("addons.theirs", addon()), ("addons.lone", addon())),
        [
            "would both make Application ring-eu",
            "would both make Application theirs-eu",
            'adopt: ["Application/lone-eu"]',
        ],
    ),
    "objects of another owner": (
        edited(
            ("clusters.1", cluster("other")),
            ("clusters.0.name", "x"),
            ("clusters.0.server", "https://other.test/x"),
        ),
        ['adopt: ["Secret/cluster-other"]'],
    ),
    "another namespace": (edited(("namespace", "default")), ['are in namespace "argocd"']),
    "another lineage": (
        {"infra.tfstate": STATE | {"lineage": "lineage-2"}},
        ['accept: ["lineage-2@5"]'],
    ),
    "a lower serial": ({"infra.tfstate": STATE | {"serial": 4}}, ['accept: ["lineage-1@4"]']),
    "a missing state": ({"infra.tfstate": None}, ["fleet.yaml:", "infra.tfstate"]),
}


@pytest.mark.parametrize(("files", "expected"), STOPPED.values(), ids=STOPPED)
def test_up_is_stopped(stack, files, expected):
    stack.project.write(files)
    result = stack.up(check=False)
    assert result.code != 0
    assert [text for text in expected if text not in result.output] == [], result.output
    assert "Traceback" not in result.output
    assert "CANARY" not in result.output


def test_a_second_stack_cannot_take_the_objects(stack):
    result = stack.project.stack("second").up(check=False)
    assert result.code != 0
    assert 'belong to "fleet" in stack demo/dev' in result.output
    assert 'aliases=["urn:pulumi:dev::demo::' in result.output


def test_destroy_and_a_program_without_the_fleet_are_refused(stack):
    destroyed = stack.destroy(check=False)
    stack.project.write({"__main__.py": "import pulumi\n"})
    emptied = stack.up(check=False)
    for result in (destroyed, emptied):
        assert result.code != 0
        assert "protect" in result.output


def test_a_listing_that_is_refused_is_no_empty_hub(stack, deployed, tmp_path):
    hub, _ = deployed
    rules = [
        {"apiGroups": [""], "resources": ["secrets", "configmaps"], "verbs": ["*"]},
        {
            "apiGroups": ["argoproj.io"],
            "resources": ["applicationsets", "appprojects"],
            "verbs": ["*"],
        },
    ]
    stack.project.write(edited(("addons.dns", None)))
    result = stack.up(check=False, env=hub.account("blind", rules, tmp_path))
    assert result.code != 0
    assert "the hub cannot be read" in result.output
    assert "403" in result.output
