"""`externalApplicationSets`, and what an offline plan says that it could not check."""

from dataclasses import replace

import pytest

from appset_bridge._core.object_key import ObjectKey
from appset_bridge._guard.verdict import guard
from appset_bridge._plan.comparison import compare
from appset_bridge._plan.deployed import Stored, deployed_from
from appset_bridge._project.project import Project
from support.bridge_hub import app_project, with_metadata
from support.fleets import CHART, addon, appset, cluster, selecting

A, B = cluster("a", dns="true", team="red"), cluster("b", dns="true")
DNS = appset("dns", selecting(dns="true"))
KEEPING = appset("dns", selecting(dns="true"), syncPolicy={"preserveResourcesOnDeletion": True})
ADDON = {"chart": CHART | {"name": "dns"}, "releaseName": "dns-${{ cluster.name }}"}


def files(clusters=(A, B), copy=DNS, **fleet):
    listed = {"externalApplicationSets": ["external/*.yaml"] if copy else []}
    written = {"external/dns.yaml": copy} if copy else {}
    return {"fleet.yaml": {"clusters": list(clusters), **listed, **fleet}, **written}


def test_they_are_predicted_and_never_written(workspace):
    noted = with_metadata(DNS, annotations={"note": "${{ not an expression"}, uid="1") | {
        "status": {}
    }
    listing = {"kind": "List", "items": [noted, {"kind": "ConfigMap"}]}
    workspace.write(files(copy=listing))
    apps = workspace.run("apps", "-o", "json").ok().json()
    assert [each["metadata"]["name"] for each in apps] == ["dns-a", "dns-b"]
    rendered = workspace.run("render", "-o", "json").ok().json()
    assert "ApplicationSet" not in {each["kind"] for each in rendered}


@pytest.mark.parametrize(
    "after",
    [
        pytest.param(files([A]), id="a cluster is removed"),
        pytest.param(files([A, cluster("b", dns="false")]), id="a label is switched off"),
        pytest.param(files(copy=appset("dns", selecting(team="red"))), id="the set is narrowed"),
    ],
)
def test_a_removal_stops(workspace, after):
    done = workspace.plan(files(), after)
    assert (done.code, "allowDelete: [dns-b]" in done.output) == (3, True)
    assert "Incomplete" not in done.output
    allowed = {"allowDelete": ["dns-b", "Secret/cluster-b"]}
    workspace.write({"fleet.yaml": after["fleet.yaml"] | allowed})
    plan = workspace.run("plan", "--base", "main", "-o", "json").ok()
    assert "ApplicationSet/dns" not in str(plan.json().get("schedule"))


def test_listing_a_set_for_the_first_time_changes_nothing_and_guards_at_once(workspace):
    before = {"clusters": [A, B]}
    done = workspace.plan(before, files(), "--detailed-exitcode")
    assert (done.code, "2 unchanged" in done.output) == (0, True)
    workspace.write(files([A]))
    assert workspace.run("plan", "--base", "main").code == 3


def test_the_faults_of_an_external_set_are_only_warnings(workspace):
    workspace.write(files(copy=appset("dns", selecting(dns="true"), app="same")))
    assert "warning[invalid-application]" in workspace.run("apps").ok().stderr


@pytest.mark.parametrize(
    ("fleet", "message"),
    [
        ({"externalApplicationSets": ["none/*.yaml"]}, 'no file matches "none/*.yaml"'),
        ({"externalApplicationSets": ["fleet.yaml"]}, "holds no ApplicationSet"),
        ({"externalApplicationSets": [{"kind": "ApplicationSet"}]}, "with a name and a spec"),
        ({"externalApplicationSets": [DNS, DNS]}, "is given here and at"),
        ({"externalApplicationSets": [3]}, "must be a map"),
        ({"applicationSets": [DNS]}, "the fleet itself writes ApplicationSet/dns"),
    ],
)
def test_bad_input(workspace, fleet, message):
    workspace.write(files(**fleet))
    done = workspace.run("apps")
    assert (done.code, message in done.stderr) == (1, True), done.stderr


BLUE = cluster("a", dns="true", team="blue")
READERS = {
    "a selector": {"addons": {"x": addon(select="team")}},
    "an override": {"addons": {"x": addon(overrides=[{"select": "team=red", "version": "2"}])}},
    "an expression": {"addons": {"x": addon(values={"t": "${{ cluster.labels.get('team') }}"})}},
    "a set": {"applicationSets": [appset("x", selecting(team="blue"))]},
    "none, in a fleet that knows all sets": {"externalApplicationSets": []},
}


@pytest.mark.parametrize("reader", READERS)
def test_a_label_that_something_reads_leaves_the_plan_complete(workspace, reader):
    fleet = READERS[reader]
    done = workspace.plan({"clusters": [A], **fleet}, {"clusters": [BLUE], **fleet})
    assert "Incomplete" not in done.ok().output


@pytest.mark.parametrize(
    ("after", "words"),
    [
        ([BLUE, B], "changing label team, which nothing here reads, may remove Applications"),
        ([A], "removing cluster b may remove Applications"),
        ([A, B, cluster("c", new="1")], None),
        ([A | {"annotations": {"k": "v"}}, B], None),
    ],
)
def test_a_plan_that_knows_no_other_set_says_when_that_matters(workspace, after, words):
    output = workspace.plan({"clusters": [A, B]}, {"clusters": after}).ok().output
    assert (words in output) if words else ("Incomplete" not in output)


def test_dropping_a_copy_does_not_hide_a_removal(workspace):
    output = workspace.plan(files(), files([A], copy=None)).ok().output
    assert "ApplicationSet dns leaves externalApplicationSets while clusters" in output


def test_each_step_of_a_swap_is_guarded(workspace):
    before, addons = files(copy=KEEPING), {"dns": ADDON}
    both = workspace.plan(before, files(copy=KEEPING, addons=addons))
    assert (both.code, "To replace the set with the add-on" in both.output) == (3, True)

    def plan(**fleet):
        workspace.write(files(copy=None, **fleet))
        return workspace.run("plan", "--base", "main")

    assert 'adopt: ["Application/dns-a", "Application/dns-b"]' in plan(addons=addons).output
    gained = plan(addons=addons, adopt=["Application/dns-*"])
    assert (gained.code, "error[gained-finalizer]" in gained.output) == (3, True)
    kept = {"dns": ADDON | {"preserveResourcesOnDeletion": True}}
    assert "Incomplete" not in plan(addons=kept, adopt=["Application/dns-*"]).ok().output


def test_a_set_of_the_fleet_gains_no_finalizer_either(workspace):
    orphaning = with_metadata(
        KEEPING, annotations={"pulumi.com/deletionPropagationPolicy": "orphan"}
    )
    before = {"clusters": [A], "applicationSets": [orphaning]}
    done = workspace.plan(before, {"clusters": [A], "addons": {"dns": ADDON}})
    assert (done.code, "error[gained-finalizer]" in done.output) == (3, True)


def test_an_addon_may_take_the_finalizer_in_a_later_run(workspace):
    kept = {"dns": ADDON | {"preserveResourcesOnDeletion": True}}
    workspace.plan(
        {"clusters": [A], "addons": kept}, {"clusters": [A], "addons": {"dns": ADDON}}
    ).ok()


@pytest.mark.parametrize(
    ("on_the_hub", "in_the_fleet", "warning"),
    [
        (DNS, DNS, None),
        (DNS | {"spec": DNS["spec"] | {"syncPolicy": {}, "goTemplateOptions": []}}, DNS, None),
        (KEEPING, DNS, "ApplicationSet/dns has changed on the hub"),
        (None, DNS, "the hub no longer has ApplicationSet/dns"),
        (DNS, None, "externalApplicationSets lacks dns"),
    ],
)
def test_the_hub_shows_that_a_copy_has_aged(workspace, on_the_hub, in_the_fleet, warning):
    def bundle(copy):
        workspace.write(files(copy=copy))
        return Project.open(workspace.directory, None).bundle()

    hub = replace(deployed_from(bundle(on_the_hub), None), bundle=None)
    verdict = guard(compare(hub, bundle(in_the_fleet), None))
    causes = [each.cause for each in verdict.warnings if each.code == "aged-copy"]
    assert [warning in cause for cause in causes] == [True] * bool(warning)


OTHER = appset("other", selecting(dns="true"))


@pytest.mark.parametrize(
    ("present", "copy", "awaited", "stop"),
    [
        pytest.param(None, None, {}, None, id="the set is gone for good"),
        pytest.param(KEEPING, None, {}, "also gives Application dns-a", id="it is back already"),
        pytest.param(None, KEEPING, {}, "still lists ApplicationSet dns", id="its copy is listed"),
        pytest.param(None, None, {"x": "root"}, "it may compete", id="an unknown set is missing"),
        pytest.param(None, OTHER, {"other": "root"}, None, id="a harmless set is missing"),
    ],
)
def test_a_takeover_waits_until_the_old_set_cannot_return(workspace, present, copy, awaited, stop):
    def bundle(**fleet):
        workspace.write(files(**fleet))
        return Project.open(workspace.directory, None).bundle()

    orphans = deployed_from(bundle(copy=KEEPING), None, bundle(copy=None))
    objects = dict(deployed_from(bundle(copy=present), None).objects)
    objects[ObjectKey.of("AppProject", "default")] = Stored(app_project("default"), None, False)
    hub = replace(orphans, bundle=None, objects=objects, awaited_sets=awaited)
    addons = {"dns": ADDON | {"preserveResourcesOnDeletion": True}}
    verdict = guard(compare(hub, bundle(copy=copy, addons=addons, adopt="Application/*"), None))
    causes = [each.cause for each in verdict.stops if each.code == "old-set-returns"]
    assert [stop in cause for cause in causes] == [True] * bool(stop)
