"""The order of a run's writes and deletions."""

from dataclasses import replace

import pytest

from appset_bridge._fleet.objects.manifests import key_of
from appset_bridge._guard.verdict import guard
from appset_bridge._plan.comparison import compare
from appset_bridge._plan.deployed import Stored, deployed_from
from appset_bridge._plan.schedule.phases import Phase
from appset_bridge._plan.schedule.stages import (
    Delete,
    DeleteSecret,
    Move,
    Wait,
    Write,
    WriteEntries,
)
from appset_bridge._project.project import Project
from support.fleets import addon, appset, cluster, selecting

KEY = "addons.appset-bridge/a"
# Each cluster has 200 KB of its own, so six of them do not fit in one set.
LARGE = {"text": "${{ (cluster.name ~ '-') * 100000 }}"}


@pytest.fixture
def compared(workspace):
    def bundle(files):
        workspace.write(files)
        return Project.open(workspace.directory, None).bundle()

    def run(before, after, *foreign_sets):
        deployed = deployed_from(bundle(before), None)
        theirs = {key_of(each): Stored(each, None, False) for each in foreign_sets}
        return compare(
            replace(deployed, objects={**deployed.objects, **theirs}), bundle(after), None
        )

    return run


def steps(comparison):
    """A line for each stage, with the steps that do something."""

    def text(step):
        if isinstance(step, Wait):
            return "wait " + " ".join(step.applications)
        if isinstance(step, WriteEntries | Move):
            return "move " * isinstance(step, Move) + f"ApplicationSet/{step.change.name}"
        if isinstance(step, Delete | DeleteSecret):
            return f"-{step.key}"
        return step.key if isinstance(step, Write) and step.changes else None

    stages = ([*filter(None, map(text, stage.steps))] for stage in comparison.schedule().stages)
    return [" ".join(each) for each in stages if each]


def fleet(names="xy", **fields):
    return {"clusters": [cluster(name) for name in names], "addons": {"a": addon(**fields)}}


SET = "ApplicationSet/default-a"


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        pytest.param(fleet(), [], id="nothing"),
        pytest.param(fleet(overrides=[{"clusters": "*", "version": "2"}]), [SET], id="a version"),
        pytest.param(fleet(syncPolicy={}, values={"a": 1}), [SET], id="a policy with values"),
        pytest.param(fleet("xyz"), ["Secret/cluster-z", SET], id="a new cluster"),
        pytest.param(fleet("x"), [SET, "wait a-y", "-Secret/cluster-y"], id="a retired cluster"),
        pytest.param(
            {"clusters": [cluster("x")]},
            [f"-{SET}", "wait a-x a-y", "-Secret/cluster-y"],
            id="an add-on and a cluster",
        ),
        pytest.param(
            fleet()
            | {"clusters": [cluster("x") | {"config": {"bearerToken": "new"}}, cluster("y")]},
            ["Secret/cluster-x"],
            id="a rotated token",
        ),
        pytest.param(
            fleet() | {"clusters": [cluster("x") | {"secretName": "new"}, cluster("y")]},
            ["Secret/new", "-Secret/cluster-x"],
            id="a renamed Secret",
        ),
    ],
)
def test_add_ons(compared, after, expected):
    assert steps(compared(fleet(), after)) == expected


def set_count(comparison):
    return comparison.bundle.addon_sets["default-a"].set_count


def test_an_addon_that_outgrows_its_set_gets_more_and_keeps_them(compared):
    small, large = fleet("abcdeg"), fleet("abcdeg", values=LARGE)
    growing, shrinking = compared(small, large), compared(large, small)
    assert set_count(growing) == set_count(shrinking) == 2
    assert (steps(growing), steps(shrinking)) == ([f"move {SET}", SET], [SET])
    assert not guard(growing).stops and not guard(shrinking).stops
    assert not [change for change in growing.changes if change.removal]


def test_fewer_sets_are_emptied_before_they_go(compared):
    comparison = compared(fleet("abcdeg", sets=2), fleet("abcdeg", sets=1))
    assert steps(comparison) == [f"move {SET}", SET, f"-{SET}.set2"]
    assert (comparison.changes, guard(comparison).stops) == ([], [])


def reading(*keys, has=None, labels=None, selects=None):
    """A set that reads these annotations, and a cluster that has them."""
    manifest = appset("s", {"clusters": {"selector": selects or {"matchLabels": {"env": "a"}}}})
    values = "".join(f'{key}: {{{{ index .metadata.annotations "{key}" }}}}\n' for key in keys)
    manifest["spec"]["template"]["spec"]["source"]["helm"] = {"values": values}
    own = cluster("x", **labels or {"env": "a"}) | {"info": dict.fromkeys(has or keys, "x")}
    return {"clusters": [own], "applicationSets": [manifest]}


def among(*values):
    return {"matchExpressions": [{"key": "env", "operator": "In", "values": [*values]}]}


SET_FIRST, SET_LAST = (
    ["ApplicationSet/s", "Secret/cluster-x"],
    ["Secret/cluster-x", "ApplicationSet/s"],
)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        pytest.param(reading("a"), reading("a", "b"), SET_LAST, id="it starts to read a key"),
        pytest.param(reading("a", "b"), reading("a"), SET_FIRST, id="it stops reading one"),
        pytest.param(
            reading("a"),
            reading("a", labels={"env": "b"}, selects=among("a", "b")),
            SET_FIRST,
            id="a wider selector and a new label",
        ),
        pytest.param(
            reading("a", selects=among("a", "b")),
            reading("a", labels={"env": "b"}, selects=among("b")),
            SET_LAST,
            id="a narrower selector and a new label",
        ),
    ],
)
def test_a_hand_written_set_takes_the_order_that_is_safe(compared, before, after, expected):
    comparison = compared(before, after)
    assert (steps(comparison), guard(comparison).stops) == (expected, [])


def test_it_stops_if_neither_order_is_safe(compared):
    comparison = compared(reading("a"), reading("a", labels={"env": "b"}, selects=among("b")))
    [stop] = guard(comparison).stops
    assert "s-x: it would vanish between two writes" in stop.cause


@pytest.mark.parametrize("whose", ["ours", "the hub's"])
@pytest.mark.parametrize(
    ("reader", "codes"),
    [
        pytest.param(appset("r", selecting(env="none")), [], id="neither"),
        pytest.param(appset("r", selecting(**{KEY: "default"})), ["addon-key"], id="the label"),
        pytest.param(
            appset(
                "r", selecting(env="none"), app=f'{{{{ index .metadata.annotations "{KEY}" }}}}'
            ),
            ["addon-key"],
            id="the annotation",
        ),
    ],
)
def test_a_set_that_reads_an_addons_key_is_stopped(compared, reader, codes, whose):
    files = fleet(values={"v": 1}) | {"applicationSets": [reader] if whose == "ours" else []}
    comparison = compared(files, files, *([] if whose == "ours" else [reader]))
    assert [stop.code for stop in guard(comparison).stops] == codes


@pytest.mark.parametrize("preserve", [False, True])
def test_secrets_stay_with_workloads_that_stay(compared, preserve):
    before = fleet("x", secrets={"s": {"k": "v"}}, preserveResourcesOnDeletion=preserve)
    comparison = compared(before, {"clusters": [cluster("x")], "allowDelete": ["a-x"]})
    assert ("-x/a/s" in steps(comparison), comparison.released_secrets) == (
        not preserve,
        ["x/a/s"] * preserve,
    )


def test_secrets_come_before_the_pods_that_read_them_and_go_after_those(compared):
    before = fleet("xy", secrets={"s": {"k": "v"}})
    after = fleet("xz", secrets={"s": {"k": "v"}}) | {"allowDelete": ["a-y"]}
    schedule = compared(before, after).schedule()
    written = [step.secret.key for step in schedule.steps(Phase.DESTINATION_SECRETS)]
    assert "z/a/s" in written
    assert schedule.stages[1].phase is Phase.DESTINATION_SECRETS
    assert steps(compared(before, after)) == [
        *("Secret/cluster-z", SET, "wait a-y", "-y/a/s", "-Secret/cluster-y")
    ]


def test_an_addon_a_set_and_a_project_go_after_what_replaces_them(compared):
    def fleet_with(name):
        return {
            "clusters": [cluster("x", env="a")],
            "addons": {name: addon()},
            "applicationSets": [appset(f"set-{name}", selecting(env="a"))],
            "projects": {name: {}},
        }

    assert steps(compared(fleet_with("a"), fleet_with("b"))) == [
        "AppProject/b",
        "ApplicationSet/set-b",
        "ApplicationSet/default-b",
        f"-{SET} -ApplicationSet/set-a",
        "wait a-x set-a-x",
        "-AppProject/a",
    ]
