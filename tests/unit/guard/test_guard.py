"""Changes that the guard must stop, and harmless ones that it must let through."""

from dataclasses import replace

import pytest

from appset_bridge._core.names import CLUSTER_NAME_LABEL
from appset_bridge._fleet.objects.manifests import key_of
from appset_bridge._guard.verdict import guard
from appset_bridge._plan.comparison import compare
from appset_bridge._plan.deployed import Stored, deployed_from
from appset_bridge._project.project import Project
from support.fleets import CHART, addon, appset, cluster, selecting

EU, US = cluster("eu", env="prod"), cluster("us")
ORPHANING = {"pulumi.com/deletionPropagationPolicy": "orphan"}
ORPHANED = appset("old", selecting(env="prod"))
ORPHANED["metadata"]["annotations"] = ORPHANING
BY_NAME = appset("s", selecting(env="prod"), destination={"name": "{{ .name }}", "namespace": "x"})
DIRECTORY = {"repoURL": "https://git.test/x", "path": "x", "targetRevision": "main"}
INLINE = {"a": addon(inlineSensitive=True, applicationName="a-${{ cluster.server[8:10] }}")}


def fleet(*clusters, sets=(), **fields):
    return {"clusters": list(clusters or (EU, US)), "applicationSets": list(sets), **fields}


def deploying(*sources):
    manifest = appset("s", selecting(env="prod"))
    spec = manifest["spec"]["template"]["spec"]
    del spec["source"]
    spec["sources"] = list(sources)
    return fleet(sets=[manifest])


def chart(name):
    return {"repoURL": "https://charts.test", "chart": name, "targetRevision": "1"}


STOPPED = {
    "a new server behind a destination's name": (
        fleet(sets=[BY_NAME]),
        fleet(EU | {"server": "https://new.test"}, sets=[BY_NAME]),
        ["s-eu: its server changes"],
    ),
    "a label that goes with the set that is orphaned": (
        fleet(sets=[ORPHANED]),
        fleet(cluster("eu")),
        ["before it is orphaned", "remove the set first", "allowDelete: [old-eu]"],
    ),
    "a release name for a directory": (
        deploying(DIRECTORY),
        deploying(DIRECTORY | {"helm": {"releaseName": "x"}}),
        ['release name changes from "s-eu" to "x"'],
    ),
    "one of two charts dropped": (
        deploying(chart("a"), chart("b")),
        deploying(chart("a")),
        ['chart name changes from "a, b" to "a"'],
    ),
    "a Secret that goes to another cluster": (
        fleet(addons={"a": addon()}, sets=[BY_NAME]),
        fleet(
            EU | {"secretName": "x"},
            US | {"secretName": "cluster-eu"},
            addons={"a": addon()},
            sets=[BY_NAME],
        ),
        ["goes to another cluster", "allowDelete: [s-eu]"],
    ),
    "a renamed fleet": (
        fleet(addons={"a": addon()}),
        fleet(addons={"a": addon()}, name="other"),
        ["first deploy with preserveResourcesOnDeletion: true"],
    ),
    "two kinds of removal, with one line": (
        fleet(EU, addons={"a": addon(secrets={"s": {"k": "v"}}), "b": addon()}),
        fleet(EU, addons={"a": addon()}),
        ['allowDelete: [b-eu, "Secret/eu/a/s"]'],
    ),
    "a Secret that goes with its Application": (
        fleet(EU, addons={"a": addon(secrets={"s": {"k": "v"}})}),
        fleet(EU),
        ["allowDelete: [a-eu]"],
    ),
    "an entry that only another kind of removal uses": (
        fleet(EU, addons={"a": addon(secrets={"s": {"k": "v"}}), "b": addon()}),
        fleet(EU, addons={"a": addon()}, allowDelete=["Secret/eu/a/s"]),
        ['allowDelete: ["Secret/eu/a/s", b-eu]'],
    ),
}
RESTARTS = ["a", "a.b", "a.appset-bridge/secrets-revision.c"]
HARMLESS = {
    **{
        f"a chart from {repo}": (fleet(), fleet(addons={"a": {"chart": CHART | {"repo": repo}}}))
        for repo in ("https://acme@git.test:8443/a", "git@git.test:a/b@c", "r.test:5000/a@b")
    },
    "restart paths that overlap": (
        fleet(),
        fleet(addons={"a": addon(secrets={"s": {"k": "v"}}, restartOnRotation=RESTARTS)}),
    ),
    "a second chart": (deploying(chart("a")), deploying(chart("a"), chart("b"))),
    "values for a directory": (
        deploying(DIRECTORY),
        deploying(DIRECTORY | {"helm": {"values": "a: 1"}}),
    ),
    "an orphaned set, with a label that it does not read": (
        fleet(sets=[ORPHANED]),
        fleet(cluster("eu", env="prod", team="a")),
    ),
    "a new name label for a cluster": (
        fleet(addons=INLINE),
        fleet(cluster("eu", **{CLUSTER_NAME_LABEL: "us"}), US, addons=INLINE),
    ),
    "a cluster renamed with its Application kept": (
        fleet(addons=INLINE),
        fleet(EU | {"name": "europe"}, US, addons=INLINE),
    ),
    "a new cluster for an inline set": (fleet(EU, addons=INLINE), fleet(addons=INLINE)),
    "a new cluster as inlineSensitive is turned on": (
        fleet(EU, addons={"a": addon()}),
        fleet(addons=INLINE),
    ),
    "a new cluster as inlineSensitive is turned off": (
        fleet(EU, addons=INLINE),
        fleet(addons={"a": addon()}),
    ),
    "a new name for a cluster's Secret": (
        fleet(addons={"a": addon()}),
        fleet(EU | {"secretName": "x"}, US, addons={"a": addon()}),
    ),
}
REFUSED = {
    "an override whose clusters are null": (
        fleet(addons={"a": addon(overrides=[{"clusters": "${{ none }}", "version": "2"}])}),
        "this gives null",
    ),
    "an optional values file that is a glob": (
        fleet(addons={"a": addon(valuesFiles=[{"path": "*.yaml", "optional": True}])}),
        "cannot be a glob",
    ),
}


@pytest.mark.parametrize(("before", "after", "expected"), STOPPED.values(), ids=STOPPED)
def test_stopped(workspace, before, after, expected):
    done = workspace.plan(before, after)
    assert (done.code, [text for text in expected if text not in done.stdout]) == (3, []), done


@pytest.mark.parametrize(("before", "after"), HARMLESS.values(), ids=HARMLESS)
def test_harmless(workspace, before, after):
    workspace.plan(before, after).ok()


@pytest.mark.parametrize(("files", "expected"), REFUSED.values(), ids=REFUSED)
def test_refused_rather_than_deployed_with_other_values(workspace, files, expected):
    workspace.write(files)
    done = workspace.run("render")
    assert (done.code, expected in done.stderr) == (1, True), done


def built(workspace, files):
    workspace.write(files)
    return Project.open(workspace.directory, None).bundle()


def test_an_orphan_policy_that_was_set_by_hand_does_not_count(workspace):
    deployed = deployed_from(built(workspace, fleet(sets=[ORPHANED])), None)
    bundle, key = built(workspace, fleet()), "ApplicationSet/old"
    assert not compare(deployed, bundle, None).changes
    by_hand = replace(deployed.objects[key], kept={"labels": {}, "annotations": ORPHANING})
    deployed = replace(deployed, objects={**deployed.objects, key: by_hand})
    [change] = compare(deployed, bundle, None).changes
    assert change.removal.why == "ApplicationSet old is removed"


def test_a_clash_between_sets_of_others_stops_only_the_change_that_makes_it(workspace):
    sets = [appset(name, selecting(env="prod"), app="x-{{ .name }}") for name in "ab"]
    deployed = deployed_from(built(workspace, fleet(sets=sets[:1])), None)
    theirs = {key_of(each): Stored(each, None, False) for each in sets}
    deployed = replace(deployed, objects={**deployed.objects, **theirs})

    def stops(*clusters):
        comparison = compare(deployed, built(workspace, fleet(*clusters)), None)
        return [stop.cause for stop in guard(comparison).stops]

    assert stops(cluster("eu", env="prod", team="a"), US) == []
    assert stops(EU, cluster("us", env="prod")) == [
        "ApplicationSets a and b would both make Application x-us"
    ]


def reading(*keys):
    """A set that reads these annotations, and a cluster that has them."""
    manifest = appset("s", selecting(env="prod"))
    values = "".join(f'{key}: {{{{ index .metadata.annotations "{key}" }}}}\n' for key in keys)
    manifest["spec"]["template"]["spec"]["source"]["helm"] = {"values": values}
    return fleet(EU | {"info": dict.fromkeys(keys, "x")}, sets=[manifest])


def test_a_set_that_trades_annotations_takes_two_runs(workspace):
    done = workspace.plan(reading("zone"), reading("region"))
    assert done.code == 3
    assert "s-eu would get empty text for zone between two writes" in done.stdout
    both = reading("region") | {"clusters": reading("zone", "region")["clusters"]}
    workspace.plan(reading("zone"), both).ok()
    workspace.plan(both, reading("region")).ok()


def test_a_set_that_fails_without_its_annotation_may_trade_it(workspace):
    def strict(key):
        files = reading(key)
        spec = files["applicationSets"][0]["spec"]
        spec["goTemplateOptions"] = ["missingkey=error"]
        helm = spec["template"]["spec"]["source"]["helm"]
        helm["values"] = f"{key}: {{{{ .metadata.annotations.{key} }}}}"
        return files

    workspace.plan(strict("zone"), strict("region")).ok()


LOGIN = {"url": "https://Charts.example.com", "password": "CANARY"}


@pytest.mark.parametrize(
    ("before", "after", "stops"),
    [
        pytest.param(LOGIN, None, True, id="removed"),
        pytest.param(LOGIN, LOGIN | {"url": "https://other.test"}, True, id="another URL"),
        pytest.param(LOGIN | {"url": "https://charts", "template": True}, None, True, id="prefix"),
        pytest.param(LOGIN | {"url": "https://other.test"}, None, False, id="unused"),
        pytest.param({"url": LOGIN["url"]}, None, False, id="it was no login"),
        pytest.param(LOGIN, LOGIN | {"secretName": "renamed"}, False, id="renamed"),
        pytest.param(LOGIN, LOGIN | {"password": "CANARY-2"}, False, id="rotated"),
    ],
)
def test_a_login_that_an_application_loses(workspace, before, after, stops):
    sides = (
        fleet(addons={"a": addon()}, repositories={"r": r} if r else {}) for r in (before, after)
    )
    done = workspace.plan(*sides)
    assert done.code == 3 * stops
    assert ("its login, which would cut off a-eu, a-us" in done.output) == stops
    assert ('allowDelete: ["Secret/repo-r"]' in done.output) == stops
    assert "CANARY" not in done.output


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://CANARY@git.test/a", "(sensitive)"),
        ("oci://me:CANARY@registry.test/a", "(sensitive)"),
        ("ssh://git@git.test/a", "ssh://git@git.test/a"),
    ],
)
def test_a_login_in_a_repositorys_url_is_masked(workspace, url, shown):
    workspace.write(fleet(repositories={"r": {"url": url}}))
    assert workspace.run("render", "-o", "json").ok().json()[-1]["stringData"]["url"] == shown


def test_a_selector_that_is_only_a_comment_is_refused(workspace):
    workspace.write(fleet())
    assert workspace.run("apps", "-l", "# a: b").code == 1
