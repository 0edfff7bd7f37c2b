"""For any two fleets, the guard names exactly the Applications that the change removes."""

import random

import pytest

from appset_bridge._plan.comparison import compare
from appset_bridge._plan.deployed import deployed_from
from appset_bridge._plan.guard import guard
from appset_bridge._project.project import Project
from support.fleets import addon, appset, cluster, selecting
from support.project import write_files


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
    def bundle(fleet):
        write_files(tmp_path, {"fleet.yaml": fleet})
        return Project.open(tmp_path, None).bundle()

    rng = random.Random(seed)
    (old, before), (new, after) = random_fleet(rng), random_fleet(rng)
    removed = sorted(name for name in before if after.get(name) != before[name])
    deployed = deployed_from(bundle(old), None)

    def stops(allowed):
        return guard(compare(deployed, bundle(new | {"allowDelete": allowed}), None)).stops

    comparison = compare(deployed, bundle(new), None)
    assert [change.name for change in comparison.changes if change.removal] == removed
    assert not stops(removed)
    for name in removed:
        [stop] = stops([other for other in removed if other != name])
        assert name in stop.cause
