"""A plan stops for a change that may make a set remove Applications which nobody can predict."""

import json

import pytest

from support.fleets import appset, cluster, selecting

PROD = selecting(env="prod")
NEWER = {"registry": {"repoURL": "oci://r.test/prod"}}
PLUGIN = {"plugin": {"configMapRef": {"name": "p"}}}
PLACE = {"server": "{{ .server }}", "namespace": "{{ .metadata.annotations.space }}"}
SETS = {
    "unknown function": appset("s", PROD, app="s-{{ .name | newer }}", destination=PLACE),
    "random function": appset("s", PROD, app="s-{{ randAlpha 3 }}", destination=PLACE),
    "unknown generator": appset("s", NEWER, destination=PLACE),
    "unknown child": appset("s", {"matrix": {"generators": [PROD, NEWER]}}, destination=PLACE),
    "plugin": appset("s", {"matrix": {"generators": [PROD, PLUGIN]}}, destination=PLACE),
}


def plan(workspace, key, manifest, old, new):
    eu = cluster("eu", env="prod", ring="one") | {"annotations": {"space": "a", "note": "b"}}
    before = {"clusters": [eu], key: [manifest]}
    text = json.dumps(before)
    assert old in text
    head, _, tail = text.rpartition(old)
    return workspace.plan(before, json.loads(head + new + tail))


@pytest.mark.parametrize("key", ["applicationSets", "externalApplicationSets"])
@pytest.mark.parametrize("manifest", SETS.values(), ids=SETS)
def test_what_may_remove_stops_and_a_bump_does_not(workspace, key, manifest):
    for old, new in [
        ('"env": "prod", "ring"', '"env": "dev", "ring"'),
        ('prod"}', 'dev"}'),  # the generator
        ('"chart": "s"', '"chart": "other"'),
        ("annotations.space", "annotations.note"),
    ]:
        done = plan(workspace, key, manifest, old, new)
        assert done.code == 3 and '"ApplicationSet/s"' in done.stdout, old
    bump = plan(workspace, key, manifest, "1.0.0", "1.0.1").ok()
    assert "Incomplete: ApplicationSet s is not predicted" in bump.stdout
    plan(workspace, key, manifest, '"note": "b"', '"note": "c"').ok()


def test_an_annotation_that_decides_the_destination_counts(workspace):
    done = plan(workspace, "applicationSets", SETS["plugin"], '"space": "a"', '"space": "b"')
    assert done.code == 3


@pytest.mark.parametrize("manifest", SETS.values(), ids=SETS)
def test_removing_the_set_needs_its_name(workspace, manifest):
    after = {"clusters": [cluster("eu", env="prod")]}
    before = after | {"applicationSets": [manifest]}
    assert workspace.plan(before, after).code == 3
    workspace.plan(before, after | {"allowDelete": ["ApplicationSet/s"]}).ok()


def test_repairing_a_template_is_no_stop(workspace):
    done = plan(workspace, "applicationSets", SETS["unknown function"], "newer", "lower").ok()
    assert "the Applications that it has before this change are not known" in done.stdout
