"""Sets that must hold one cluster's old entry beside another's new one."""

from dataclasses import replace

import pytest

from appset_bridge._core.problems import arranged
from appset_bridge._plan.comparison import compare
from appset_bridge._plan.deployed import deployed_from
from appset_bridge._project.project import Project
from support.fleets import addon, appset, cluster, selecting

CLUSTERS = [cluster("a", ring="canary"), cluster("b", ring="prod")]
REGIONS = ("ap", "eu", "sa", "us")
NAMES = ("{ring}-{region}", "{region}-{ring}")
WAVES = {"waves": [{"name": "canary", "select": "ring=canary"}, {"name": "prod"}]}
MIXING = [
    pytest.param({"defaults": {"rollout": WAVES}}, id="waves"),
    pytest.param({"defaults": {"rollout": WAVES | {"until": "canary"}}}, id="until"),
    pytest.param({"freeze": [{"select": "ring=prod"}]}, id="freeze"),
]


def fleet(values, **keys):
    return {"clusters": CLUSTERS, "addons": {"dns": addon(values=values)}, **keys}


def planned_with_large_values(workspace, keys, name="{ring}-{region}", **fields):
    """Each region has 200 KB of values of its own. One version fits in the set, and two do not."""
    clusters = [
        cluster(name.format(ring=ring, region=region), ring=ring, region=region)
        for ring in ("canary", "prod")
        for region in REGIONS
    ]

    def version(letter):
        overrides = [
            {"select": f"region={region}", "values": {"text": (letter + region) * 67_000}}
            for region in REGIONS
        ]
        return {
            "clusters": clusters,
            "addons": {"dns": addon(overrides=overrides, **fields)},
            **keys,
        }

    return workspace.plan(version("x"), version("y"))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("keys", MIXING)
def test_old_and_new_entries_must_fit_side_by_side(workspace, keys, name):
    done = planned_with_large_values(workspace, keys, name, sets=1)
    assert done.code == 3
    assert done.stdout.count("error[too-large]") == 1
    assert "old and new entries side by side" in done.stdout


@pytest.mark.parametrize("fields", [{}, {"forEach": ["one"]}], ids=["plain", "forEach"])
@pytest.mark.parametrize("keys", MIXING)
def test_an_addon_gets_the_sets_that_they_need(workspace, keys, fields):
    text = planned_with_large_values(workspace, keys, **fields).ok().stdout
    assert "ApplicationSets: 1 to change, 3 to create" in text


def test_the_batches_of_one_wave_are_checked_too(workspace):
    keys = {"defaults": {"rollout": {"waves": [{"name": "all", "batch": 1}]}}}
    assert "error[too-large]" in planned_with_large_values(workspace, keys, sets=1).stdout


@pytest.mark.parametrize("name", NAMES)
def test_waves_that_replace_one_region_at_a_time_fit(workspace, name):
    waves = [{"name": region, "select": f"region={region}"} for region in REGIONS]
    planned_with_large_values(
        workspace, {"defaults": {"rollout": {"waves": waves}}}, name, sets=1
    ).ok()


def test_the_same_values_fit_when_every_cluster_changes_at_once(workspace):
    assert "8 to change" in planned_with_large_values(workspace, {}).ok().stdout


def codes_after_an_overwrite(workspace, keys):
    """The rollout's problems, once someone has replaced the spec of the add-on's set on the hub."""
    workspace.write(fleet({"x": 1}, **keys))
    bundle = Project.open(workspace.directory, None).bundle()
    deployed = deployed_from(bundle, None)
    [key] = (f"ApplicationSet/{name}" for name in bundle.addon_sets)
    stored = deployed.objects[key]
    manifest = stored.manifest | {"spec": appset("dns", selecting())["spec"]}
    objects = {**deployed.objects, key: replace(stored, manifest=manifest)}
    hub = replace(deployed, objects=objects, bundle=None)
    return [each.code for each in arranged(compare(hub, bundle, None).delivery.problems)]


@pytest.mark.parametrize("keys", MIXING)
def test_entries_that_cannot_be_read_cannot_be_kept(workspace, keys):
    assert codes_after_an_overwrite(workspace, keys) == ["unreadable-entries"]


def test_an_overwritten_set_is_repaired_when_no_entry_must_be_kept(workspace):
    assert codes_after_an_overwrite(workspace, {}) == []
