"""Losses that only the hub shows, and Applications that a change harms without touching them."""

from dataclasses import replace

import pytest

from appset_bridge._applications.application import App
from appset_bridge._guard.first_run import first_run_stops
from appset_bridge._guard.verdict import guard
from appset_bridge._plan.deployed import OtherNamespaces
from appset_bridge._project.project import Project
from support.fleets import CHART, addon, appset, cluster, selecting
from support.large_hub import LargeHub
from support.project import write_files

EU, US = cluster("eu", env="prod"), cluster("us")
PRUNE = {"automated": {"prune": True}}
NAMESPACE = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "team"}}
LOGIN = {"url": "https://git.test/private", "password": "CANARY"}
PROJECT = {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]}


@pytest.fixture
def built(tmp_path):
    def build(*clusters, **fields):
        chart = {"repo": "https://git.test/infra", "path": "manifests", "version": "main"}
        fleet = {"clusters": list(clusters or [EU]), "manifestsChart": chart, **fields}
        write_files(tmp_path, {"fleet.yaml": fleet})
        return Project.open(tmp_path, None).bundle()

    return build


def stops(hub, bundle):
    return [f"{each.code}: {each.cause}" for each in guard(hub.compare(bundle)).stops]


def plain(name="plain", project="default", repo="https://git.test/public", **destination):
    spec = {
        "project": project,
        "source": {"repoURL": repo, "path": "x"},
        "destination": destination or {"server": EU["server"], "namespace": "x"},
    }
    return {"metadata": {"name": name}, "spec": spec}


def left_over(kind, group="", **fields):
    return {"group": group, "kind": kind, "name": "old", "requiresPruning": True, **fields}


def tool(**annotations):
    metadata = {"name": "team", "annotations": annotations}
    return {"namespace": "team", "manifests": [NAMESPACE | {"metadata": metadata}]}


TAKES_DB = "removal: tool-eu would delete Namespace team, and with it the objects of db-eu"
DB = addon(namespace="team")


@pytest.mark.parametrize(
    ("old", "db", "expected"),
    [
        pytest.param(tool(), DB, [TAKES_DB], id="shared"),
        pytest.param(tool(), addon(helm={"namespace": "team"}), [TAKES_DB], id="by the release"),
        pytest.param(tool(), addon(), [], id="another namespace"),
        pytest.param(tool(), DB | {"exclude": "eu"}, [], id="another cluster"),
        pytest.param(tool() | {"preserveResourcesOnDeletion": True}, DB, [], id="preserved"),
        pytest.param(
            tool(**{"argocd.argoproj.io/sync-options": "Delete=false"}), DB, [], id="kept"
        ),
    ],
)
def test_a_namespace_that_goes_with_an_add_on(built, old, db, expected):
    hub = LargeHub(built(EU, US, addons={"tool": old | {"exclude": "us"}, "db": db}))
    hub.set_resources("tool-eu", {"kind": "Namespace", "name": "team"})
    assert stops(hub, built(EU, US, addons={"db": db}, allowDelete=["tool-eu"])) == expected
    assert stops(hub, built(EU, US, addons={"db": db}, allowDelete=["*-eu"])) == []


def test_a_plan_needs_no_hub_for_a_namespace_under_manifests(workspace):
    chart = {"repo": "https://git.test/infra", "path": "manifests", "version": "main"}
    before = {"clusters": [EU], "manifestsChart": chart, "addons": {"tool": tool(), "db": DB}}
    done = workspace.plan(before, before | {"addons": {"db": DB}, "allowDelete": ["tool-eu"]})
    assert (done.code, "allowDelete: [tool-eu, db-eu]" in done.stdout) == (3, True)


def test_only_the_status_shows_a_charts_namespace_and_who_has_objects_there(built):
    hub = LargeHub(built(EU, US, addons={"tool": addon(), "db": addon()}))
    hub.set_resources("tool-eu", {"kind": "Namespace", "name": "team"})
    hub.set_resources("db-eu", {"kind": "ConfigMap", "namespace": "team", "name": "x"})
    hub.add(plain(name="theirs", server=EU["server"], namespace="team"))
    after = built(
        EU, US, addons={"tool": addon(exclude="eu"), "db": addon()}, allowDelete=["tool-*"]
    )
    assert stops(hub, after) == [f"{TAKES_DB}, theirs"]
    assert hub.was_read == {"tool-eu", "db-eu", "theirs"}


def test_naming_a_pruned_namespace_does_not_name_what_others_have_in_it(built):
    pruning = addon(syncPolicy=PRUNE)
    hub = LargeHub(built(addons={"tool": pruning | tool(), "db": DB}))
    after = {"tool": pruning | {"namespace": "team"}, "db": DB}
    assert stops(hub, built(addons=after, allowDelete=["Namespace/team"])) == [TAKES_DB]


def test_a_frozen_application_keeps_its_namespace_even_if_it_is_named(built):
    hub = LargeHub(built(addons={"tool": tool(), "db": DB}))
    freeze = [{"addons": ["db"], "reason": "audit"}]
    after = built(addons={"db": DB}, freeze=freeze, allowDelete=["*-eu"])
    assert stops(hub, after) == [f"{TAKES_DB}, which is held"]


RUNNING = {"kind": "ConfigMap", "namespace": "db", "name": "running"}
CLAIM = left_over("PersistentVolumeClaim", namespace="db")
DIRECTORY = {"directory": {"repo": "https://git.test/x", "path": "x", "version": "v1"}}


@pytest.mark.parametrize(
    ("source", "resource", "entry"),
    [
        (addon(), CLAIM, "PersistentVolumeClaim/old"),
        (addon(), CLAIM | {"namespace": "other"}, "PersistentVolumeClaim/other/old"),
        (addon(), left_over("StatefulSet", "apps", namespace="db"), "StatefulSet/old"),
        (addon(), left_over("Cluster", "postgresql.cnpg.io", namespace="db"), "Cluster/old"),
        (DIRECTORY, left_over("Deployment", "apps", namespace="db"), "Deployment/old"),
        (addon(), left_over("Deployment", "apps", namespace="db"), None),
        (addon(), left_over("ConfigMap", namespace="db"), None),
        (addon(), left_over("CustomResourceDefinition", "apiextensions.k8s.io"), None),
        (addon(), CLAIM | {"hook": True}, None),
        (addon(), CLAIM | {"requiresPruning": False}, None),
    ],
)
def test_switching_pruning_on(built, source, resource, entry):
    hub = LargeHub(built(addons={"db": source}))
    hub.set_resources("db-eu", RUNNING, resource)
    addons = {"db": source | {"syncPolicy": PRUNE}}
    found = [each.partition(",")[0] for each in stops(hub, built(addons=addons))]
    assert found == [f"removal: db-eu would prune {entry}"] * bool(entry)
    assert stops(hub, built(addons=addons, allowDelete=[entry or "db-eu"])) == []
    assert not hub.was_listed


@pytest.mark.parametrize(
    ("before", "after", "resources", "is_stopped"),
    [
        ({"automated": {"prune": True, "enabled": False}}, PRUNE, [RUNNING, CLAIM], True),
        (PRUNE | {"syncOptions": ["Prune=false"]}, PRUNE, [RUNNING, CLAIM], True),
        (PRUNE, {"automated": {"prune": True, "allowEmpty": True}}, [CLAIM], True),
        (PRUNE, {"automated": {"prune": True, "allowEmpty": True}}, [RUNNING, CLAIM], False),
        (PRUNE, PRUNE | {"syncOptions": ["ServerSideApply=true"]}, [RUNNING, CLAIM], False),
        ({}, {"automated": {}}, [RUNNING, CLAIM], False),
    ],
)
def test_other_changes_to_the_sync_policy(built, before, after, resources, is_stopped):
    hub = LargeHub(built(addons={"db": addon(syncPolicy=before)}))
    hub.set_resources("db-eu", *resources)
    assert bool(stops(hub, built(addons={"db": addon(syncPolicy=after)}))) == is_stopped


def test_a_version_bump_and_a_new_cluster_read_no_deployed_application(built):
    def fleet(version, *clusters):
        addons = {"db": {"chart": CHART | {"version": version}, "syncPolicy": PRUNE}}
        return built(*clusters, addons=addons, repositories={"r": LOGIN}, projects={"p": PROJECT})

    hub = LargeHub(fleet("1.0.0", EU))
    hub.add(plain())
    hub.set_resources("db-eu", RUNNING, CLAIM)
    assert stops(hub, fleet("2.0.0", EU, US)) == []
    assert (hub.was_listed, hub.was_read) == (False, {"db-us"})


BY_NAME = plain(name="plain") | {"spec": plain()["spec"] | {"destination": {"name": "eu"}}}
MOVED, RENAMED = EU | {"server": "https://new.test"}, EU | {"name": "europe"}


@pytest.mark.parametrize(
    ("application", "clusters", "cause"),
    [
        (plain(), [US], "cluster eu is removed"),
        (BY_NAME, [US], "cluster eu is removed"),
        (plain(), [MOVED, US], "cluster eu gets another address"),
        (BY_NAME, [MOVED, US], "cluster eu gets another address"),
        (BY_NAME, [RENAMED, US], "cluster eu is renamed"),
        (plain(), [RENAMED, US], None),
        (plain(), [EU], None),
        (plain(), [EU | {"secretName": "other"}, US], None),
        (plain(), [EU | {"server": EU["server"] + "/"}, US], None),
    ],
)
@pytest.mark.parametrize("set_name", [None, "of-another-stack"])
def test_a_cluster_that_others_deploy_to(built, application, set_name, clusters, cause):
    hub = LargeHub(built(EU, US))
    hub.add(application, set_name)
    assert stops(hub, built(*clusters)) == [f"cut-off: {cause}, which would cut off plain"] * bool(
        cause
    )
    assert stops(hub, built(*clusters, allowDelete=["plain"])) == []


def test_a_cluster_that_is_handed_over_cuts_nobody_off(built):
    hub = LargeHub(built(EU, US, addons={"db": DB}))
    hub.add(plain())
    assert stops(hub, built(US, addons={"db": DB}, handOver=["eu"])) == []


def test_a_project_or_a_login_that_others_use(built):
    hub = LargeHub(built(projects={"p": PROJECT}, repositories={"r": LOGIN}))
    hub.add(plain(name="unconcerned"))
    assert stops(hub, built()) == []
    hub.add(plain(name="member", project="p"))
    hub.add(plain(name="reader", repo=LOGIN["url"] + ".git"))
    assert sorted(stops(hub, built())) == [
        "cut-off: AppProject/p is removed, which would cut off member",
        "cut-off: Secret/repo-r no longer gives a repository its login, which would cut off reader",
    ]
    assert stops(hub, built(allowDelete=["member", "Secret/repo-r"])) == []
    template = {"url": "https://git.test/", "password": "CANARY", "template": True}
    assert stops(hub, built(projects={"p": PROJECT}, repositories={"all": template})) == []


@pytest.mark.parametrize(
    ("project", "limits", "cause"),
    [
        ({"sourceRepos": ["https://other.test/*"]}, {}, "no longer permits a repository"),
        ({"sourceRepos": ["*", "!https://git.test/*"]}, {}, "no longer permits a repository"),
        ({"destinations": [{"server": "*", "namespace": "y"}]}, {}, "no longer permits a dest"),
        ({}, {"namespaces": ["y"]}, 'no longer lists the namespace "x"'),
        ({"sourceRepos": ["https://git.test/*"]}, {"namespaces": ["x"]}, None),
        ({"description": "ours"}, {}, None),
    ],
)
def test_access_that_others_lose(built, project, limits, cause):
    hub = LargeHub(built(projects={"p": PROJECT}))
    hub.add(plain(project="p"))
    found = stops(hub, built(EU | limits, projects={"p": PROJECT | project}))
    assert [cause in each and each.endswith("cut off plain") for each in found] == [True] * bool(
        cause
    )


def test_a_set_that_is_not_predicted_strands_workloads_too(built):
    plugin = {"plugin": {"configMapRef": {"name": "x"}}}
    sets = [appset("s", {"matrix": {"generators": [selecting(env="prod"), plugin]}})]
    us = cluster("us", env="prod")
    hub = LargeHub(built(EU, us, applicationSets=sets))
    application = plain(name="s-eu")
    application["metadata"]["finalizers"] = ["resources-finalizer.argocd.argoproj.io"]
    hub.add(application, "s")
    [stop] = stops(hub, built(us, applicationSets=sets, allowDelete=["ApplicationSet/s"]))
    assert stop.startswith("stranded: ApplicationSet s drops s-eu")


def test_sets_and_applications_in_other_namespaces(built):
    projects = {"p": PROJECT | {"sourceNamespaces": ["team"]}}
    theirs = appset("web", selecting(env="prod"))
    theirs["metadata"]["namespace"] = "team"
    before = built(EU, US, projects=projects)
    hub = LargeHub(before)
    [made] = hub.compare(before).transition.old.run(theirs).apps.values()
    lone = replace(App.of(plain(server=US["server"]), None), resources=())
    hub.elsewhere = OtherNamespaces([made, lone], [theirs])
    assert stops(hub, built(cluster("eu", env="prod", a="b"), US, projects=projects)) == []
    assert sorted(stops(hub, built(cluster("eu"), projects=projects))) == [
        "cut-off: cluster us is removed, which would cut off plain",
        "removal: ApplicationSet web in the namespace team would remove Applications, "
        "namely web-eu",
    ]
    hub.elsewhere = OtherNamespaces(is_forbidden=True)
    for clusters, codes in (([EU], ["hub"]), ([EU, US, cluster("new")], [])):
        verdict = guard(hub.compare(built(*clusters, projects=projects)))
        assert [each.code for each in verdict.warnings] == codes


def test_a_cluster_generator_must_let_go_of_a_cluster_before_it_retires(built):
    sets = {"applicationSets": [appset("s", selecting(env="prod"))]}
    hub = LargeHub(built(EU, US, **sets))
    [stop] = stops(hub, built(US, **sets, allowDelete=["*"]))
    assert stop.startswith("stranded: ApplicationSet s drops s-eu only when")
    assert stops(hub, built(US, **sets, allowDelete=["s-eu", "Secret/cluster-eu"])) == []
    assert stops(hub, built(US, allowDelete=["s-eu"])) == []  # the set goes first
    assert stops(hub, built(cluster("eu"), US, **sets, allowDelete=["s-eu"])) == []
    assert stops(LargeHub(built(cluster("eu"), US, **sets)), built(US, **sets)) == []

    kept = appset("s", selecting(env="prod"), syncPolicy={"preserveResourcesOnDeletion": True})
    hub = LargeHub(built(EU, US, applicationSets=[kept]))
    assert stops(hub, built(US, applicationSets=[kept], allowDelete=["s-eu"])) == []


def test_a_first_run_deletes_only_what_is_named(built):
    hub = LargeHub(built(EU, projects={"p": PROJECT}))
    [stop] = first_run_stops(hub.compare(built(US, allowDelete=["*"])))
    assert stop.fix.endswith('allowDelete: ["*", "AppProject/p", "Secret/cluster-eu"]')
    named = hub.compare(built(US, allowDelete=["AppProject/p", "Secret/cluster-eu"]))
    assert ([*first_run_stops(named)], guard(named).warnings) == ([], [])
    assert not [*first_run_stops(hub.compare(built(EU, US, projects={"p": PROJECT})))]
