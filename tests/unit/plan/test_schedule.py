"""The order of a run's writes and deletions."""

import random
from dataclasses import replace

import pytest

from appset_bridge._fleet.entries.addon_set import Carrier
from appset_bridge._guard.verdict import guard
from appset_bridge._plan.comparison import compare
from appset_bridge._plan.deployed import Stored, deployed_from
from appset_bridge._plan.schedule.stages import Delete, Phase, Wait, Write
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
        theirs = {
            f"ApplicationSet/{each['metadata']['name']}": Stored(each, None, False)
            for each in foreign_sets
        }
        return compare(
            replace(deployed, objects={**deployed.objects, **theirs}), bundle(after), None
        )

    return run


def steps(comparison):
    """A line for each stage, with the steps that do something."""

    def text(step):
        if isinstance(step, Wait):
            return "wait " + " ".join(step.applications)
        return ("-" if isinstance(step, Delete) else "") + step.key

    stages = (
        [text(step) for step in stage.steps if not isinstance(step, Write) or step.changes]
        for stage in comparison.schedule.stages
    )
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


def test_entries_are_in_their_new_place_before_they_leave_the_old(compared):
    small, large = fleet("uvwxyz"), fleet("uvwxyz", values=LARGE)
    secrets = " ".join(f"Secret/cluster-{name}" for name in "uvwxyz")
    growing, shrinking = compared(small, large), compared(large, fleet("tuvwxyz"))
    assert growing.bundle.addon_sets["default-a"].carrier is Carrier.SECRETS
    assert "large-addon" in [each.code for each in guard(growing).warnings]
    assert steps(growing) == [secrets, SET]
    assert steps(shrinking) == ["Secret/cluster-t", SET, secrets]
    assert not guard(growing).stops and not guard(shrinking).stops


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
    ("reader", "kinds"),
    [
        pytest.param(appset("r", selecting(env="none")), [], id="neither"),
        pytest.param(appset("r", selecting(**{KEY: "default"})), ["labels"], id="the label"),
        pytest.param(
            appset(
                "r", selecting(env="none"), app=f'{{{{ index .metadata.annotations "{KEY}" }}}}'
            ),
            ["annotations"],
            id="the annotation",
        ),
    ],
)
def test_an_addons_keys_stay_on_the_secrets_while_a_set_reads_them(compared, reader, kinds, whose):
    files = fleet(values={"v": 1}) | {"applicationSets": [reader] if whose == "ours" else []}
    bundle = compared(files, files, *([] if whose == "ours" else [reader])).bundle
    metadata = bundle.objects["Secret/cluster-x"].manifest["metadata"]
    assert [kind for kind in ("labels", "annotations") if KEY in metadata[kind]] == kinds
    if "annotations" in kinds:
        assert metadata["annotations"][KEY] == (
            '{"chart":{"repo":"https://charts.example.com","name":"chart"},'
            '"version":"1.0.0","namespace":"a","values":{"v":1}}'
        )


@pytest.mark.parametrize("preserve", [False, True])
def test_secrets_stay_with_workloads_that_stay(compared, preserve):
    before = fleet("x", secrets={"s": {"k": "v"}}, preserveResourcesOnDeletion=preserve)
    comparison = compared(before, {"clusters": [cluster("x")], "allowDelete": ["a-x"]})
    assert ("-x/a/s" in steps(comparison), comparison.released_secrets) == (
        not preserve,
        ["x/a/s"] * preserve,
    )


@pytest.mark.parametrize("seed", range(15))
def test_each_object_is_written_once_and_before_any_deletion(compared, seed):
    rng = random.Random(seed)

    def any_fleet():
        return {
            "clusters": [cluster(n, env=rng.choice("ab")) for n in rng.sample("wxyz", 3)],
            "addons": {name: addon(select="env=a") for name in rng.sample("abc", 2)},
            "applicationSets": [appset(rng.choice("st"), selecting(env=rng.choice("ab")))],
            "projects": {rng.choice("pq"): {}},
        }

    comparison = compared(any_fleet(), any_fleet())
    schedule, old = comparison.schedule, comparison.deployed.bundle
    every = list(schedule.steps())
    writes = [step.key for step in every if isinstance(step, Write)]
    assert sorted(writes) == sorted(comparison.bundle.objects)
    assert all(isinstance(step, Write) for step in every[: len(writes)])
    assert {s.key for s in every if isinstance(s, Delete)} == old.objects.keys() - set(writes)
    phases = [stage.phase for stage in schedule.stages]
    assert phases == [phase for phase in Phase if phase in phases]
