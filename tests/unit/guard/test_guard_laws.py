"""For any two fleets, the guard names exactly the Applications that the change removes."""

import copy
import random
from functools import partial, reduce
from operator import getitem

import pytest

from appset_bridge._applications.application import App
from appset_bridge._guard.verdict import guard
from appset_bridge._plan.comparison import compare
from appset_bridge._plan.deployed import deployed_from
from appset_bridge._project.project import Project
from support.fleets import addon, appset, cluster, selecting
from support.large_hub import LargeHub
from support.project import write_files


def built(directory, fleet):
    write_files(directory, {"fleet.yaml": fleet})
    return Project.open(directory, None).bundle()


def random_fleet(rng):
    """A fleet, and by Application name what must not change."""
    envs = {name: rng.choice("xxy") for name in "abc" if rng.random() < 0.9}
    addons, apps = {}, {}
    for name in ("dns", "mesh"):
        env, namespace, excluded = rng.choice("xxxy"), rng.choice("mmmn"), rng.choice("azzz")
        version = {"clusters": "*", "version": rng.choice("12")}
        addons[name] = addon(
            select=f"env={env}", namespace=namespace, exclude=excluded, overrides=[version]
        )
        apps |= {f"{name}-{c}": namespace for c in envs if envs[c] == env and c != excluded}
    apps |= {f"raw-{c}": "raw" for c in envs if envs[c] == "x"}
    clusters = [cluster(name, env=env) for name, env in envs.items()]
    sets = [appset("raw", selecting(env="x"))]
    return {"clusters": clusters, "addons": addons, "applicationSets": sets}, apps


@pytest.mark.parametrize("seed", range(40))
def test_the_guard_stops_for_removals_and_only_for_them(tmp_path, seed):
    bundle = partial(built, tmp_path)
    rng = random.Random(seed)
    (old, before), (new, after) = random_fleet(rng), random_fleet(rng)
    removed = sorted(name for name in before if after.get(name) != before[name])
    deployed = deployed_from(bundle(old), None)

    def stops(allowed):
        fleet = new | {"allowDelete": [*allowed, "Secret/cluster-*"]}  # which "raw" would strand
        return guard(compare(deployed, bundle(fleet), None)).stops

    comparison = compare(deployed, bundle(new), None)
    assert [change.name for change in comparison.changes if change.removal] == removed
    assert not stops(removed)
    for name in removed:
        [stop] = stops([other for other in removed if other != name])
        assert name in stop.cause


STEADY = {
    "clusters": [cluster("a", env="x") | {"info": {"read": "1", "unread": "1"}}, cluster("b")],
    "addons": {"dns": addon(values={"v": 1}, namespace="${{ cluster.name }}")},
    "applicationSets": [appset("raw", selecting(env="x"), app="{{ .metadata.annotations.read }}")],
}
COMPUTED = '{{ index .metadata.annotations (printf "%s-team" .metadata.labels.env) }}'


def test_a_name_that_reads_a_computed_key_is_guarded_on_a_large_hub(tmp_path):
    def fleet(team):
        clusters = [cluster("a", env="x") | {"info": {"x-team": team}}]
        sets = [appset("raw", selecting(env="x"), app=COMPUTED)]
        return built(tmp_path, {"clusters": clusters, "applicationSets": sets})

    [stop] = guard(LargeHub(fleet("red")).compare(fleet("blue"))).stops
    assert 'allowDelete: ["red"]' in stop.fix


def test_a_new_cluster_needs_no_listing_and_a_taken_name_is_still_found(tmp_path):
    def fleet(*names):
        return built(tmp_path, {"clusters": list(map(cluster, names)), "addons": {"dns": addon()}})

    hub = LargeHub(fleet("a"))
    assert not guard(hub.compare(fleet("a", "b"))).stops
    hub.applications["dns-b"] = App.of({"metadata": {"name": "dns-b"}, "spec": {}}, "theirs")
    [stop] = guard(hub.compare(fleet("a", "b"))).stops
    assert (stop.code, hub.was_listed, hub.was_read) == ("shared-name", False, {"dns-b"})


@pytest.mark.parametrize(
    ("path", "value", "lists"),
    [
        pytest.param(("addons", "dns", "values", "v"), 1, False, id="nothing"),
        pytest.param(("addons", "dns", "values", "v"), 2, False, id="values"),
        pytest.param(("addons", "dns", "namespace"), "new", False, id="a new namespace"),
        pytest.param(("clusters", 0, "config", "bearerToken"), "new", False, id="a token"),
        pytest.param(("clusters", 0, "info", "unread"), "2", False, id="info that no set reads"),
        pytest.param(("clusters", 0, "info", "read"), "2", True, id="info that a set reads"),
        pytest.param(("clusters", 0, "labels", "env"), "y", True, id="a label"),
        pytest.param(("clusters", 1, "name"), "c", True, id="a cluster's name"),
        pytest.param(("addons", "dns", "exclude"), "b", False, id="an add-on's clusters"),
        pytest.param(
            ("addons", "dns", "applicationName"), "${{ cluster.name }}", False, id="names"
        ),
        pytest.param(("addons",), {}, True, id="an add-on removed"),
    ],
)
def test_a_large_hub_is_listed_only_when_needed_and_the_verdict_is_the_same(
    tmp_path, path, value, lists
):
    hub = LargeHub(built(tmp_path, STEADY))
    *parents, last = path
    fleet = copy.deepcopy(STEADY)
    reduce(getitem, parents, fleet)[last] = value

    bundle = built(tmp_path, fleet)

    def result(comparison):
        changes = [(change.name, change.removal) for change in comparison.changes]
        return changes, comparison.unchanged, guard(comparison)

    assert result(hub.compare(bundle)) == result(compare(hub.whole, bundle, None))
    assert hub.was_listed == lists
