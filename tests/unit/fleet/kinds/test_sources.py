"""An add-on's sources and settings, as they stand in its Application."""

import pytest

from support.fleets import CHART, addon, state
from support.kinds import IN_GIT, manifest
from support.plans import commit
from support.project import write_files

PLACE = {"repoURL": "https://git.test/apps", "path": "base", "targetRevision": "v1"}
SECRET = {"s.tfstate": state(token="CANARY", sensitive=["token"])}
SOURCES = {"infra": {"terraform": "s.tfstate"}}
TOKEN = "${{ sources.infra.outputs.token }}"


@pytest.mark.parametrize(
    ("given", "source"),
    [
        pytest.param({"kustomize": IN_GIT}, PLACE, id="no options, no tool"),
        pytest.param({"directory": IN_GIT | {"recurse": False}}, PLACE, id="an empty option"),
        pytest.param(
            {
                "kustomize": IN_GIT
                | {"nameSuffix": "-${{ cluster.name }}", "kustomizeVersion": "v5"}
            },
            PLACE | {"kustomize": {"nameSuffix": "-eu", "version": "v5"}},
            id="kustomize",
        ),
        pytest.param(
            {"directory": IN_GIT | {"recurse": True, "fromTheFuture": [1]}},
            PLACE | {"directory": {"recurse": True, "fromTheFuture": [1]}},
            id="a newer field",
        ),
        pytest.param(
            {
                "directory": IN_GIT | {"recurse": True, "include": "*.yaml"},
                "overrides": [{"clusters": "eu", "version": "v2", "directory": {"recurse": False}}],
            },
            PLACE | {"targetRevision": "v2", "directory": {"include": "*.yaml"}},
            id="an override merges key by key",
        ),
        pytest.param(
            addon(values={"a": 1}, overrides=[{"clusters": "eu", "kustomize": IN_GIT}]),
            PLACE,
            id="an override changes the kind",
        ),
        pytest.param(
            {"sources": [{"repoURL": "r", "path": "p", "plugin": {"name": "cue"}}]},
            {"repoURL": "r", "path": "p", "targetRevision": "HEAD", "plugin": {"name": "cue"}},
            id="sources alone",
        ),
    ],
)
def test_the_source(built, given, source):
    assert built(given)["a-eu"]["spec"]["source"] == source


def test_defaults_fill_in_only_their_own_kind(built):
    defaults = {
        "chart": {"repo": "https://charts.test"},
        "helm": {"skipCrds": True},
        "valuesFiles": ["absent.yaml"],
        "kustomize": {"repo": IN_GIT["repo"], "version": "v1"},
    }
    assert (
        built({"kustomize": {"path": "base"}}, defaults=defaults)["a-eu"]["spec"]["source"] == PLACE
    )
    alone = built({"manifests": [manifest()]}, defaults=defaults)["a-eu"]["spec"]
    assert alone["source"]["path"] == "charts/manifests"


def test_a_complete_default_chart_stays_beside_manifests_unless_it_is_null(built):
    given, defaults = {"manifests": [manifest()]}, {"chart": CHART}
    assert built(given, defaults=defaults)["a-eu"]["spec"]["sources"][0]["chart"] == "chart"
    assert "sources" not in built(given | {"chart": None}, defaults=defaults)["a-eu"]["spec"]


def test_every_field_of_an_application_can_be_set(built):
    helm = {"skipCrds": True, "kubeVersion": "1.33", "valueFiles": ["$extra/a.yaml"]}
    extra = {"repoURL": "https://git.test/extra", "ref": "extra", "tagPrefix": "x/"}
    info = [{"name": "runbook", "value": "https://wiki.test/${{ cluster.name }}"}]
    given = addon(helm=helm, sources=[extra], info=info, revisionHistoryLimit=0, spec={"newer": 1})
    given |= {"destinationByName": True, "destinationNamespace": False, "syncPolicy": {}}
    application = built(given)["a-eu"]
    assert application["metadata"]["labels"]["appset-bridge/addon"] == "a"
    main = {"repoURL": CHART["repo"], "chart": "chart", "targetRevision": "1.0.0"}
    assert application["spec"] == {
        "project": "default",
        "destination": {"name": "eu"},
        "sources": [main | {"helm": {"releaseName": "a", "values": "{}", **helm}}, extra],
        "info": [{"name": "runbook", "value": "https://wiki.test/eu"}],
        "revisionHistoryLimit": 0,
        "newer": 1,
    }


def test_newer_fields_of_projects_and_repositories_pass_through(workspace):
    workspace.write(
        "projects: {p: {sourceIntegrity: {git: {policies: []}}}}\n"
        "repositories: {r: {url: u, azureServicePrincipalClientSecret: CANARY, newFlag: true}}\n"
    )
    project, repository = sorted(
        workspace.run("render", "-o", "json").ok().json(), key=lambda each: each["kind"]
    )
    assert project["spec"] == {"sourceIntegrity": {"git": {"policies": []}}}
    assert repository["stringData"] == {
        "url": "u",
        "azureServicePrincipalClientSecret": "(sensitive)",
        "newFlag": "(sensitive)",
    }


@pytest.mark.parametrize(
    ("given", "keys", "said"),
    [
        pytest.param(addon(kustomize=IN_GIT), {}, "has chart and kustomize", id="two kinds"),
        pytest.param({"namespace": "n"}, {}, "nothing to deploy", id="no kind"),
        pytest.param({"kustomize": {"repo": "r"}}, {}, "has no path or version", id="incomplete"),
        pytest.param({"kustomize": IN_GIT, "values": {"a": 1}}, {}, "[no-chart]", id="values"),
        pytest.param({"directory": IN_GIT | {"recurs": True}}, {}, '"recurse"?', id="misspelt"),
        pytest.param({"kustomize": IN_GIT | {"repoURL": "r"}}, {}, 'write "repo"', id="repoURL"),
        pytest.param({"chart": CHART | {"skipCrds": True}}, {}, "under helm:", id="not in helm"),
        pytest.param(addon(helm={"skipCRDs": True}), {}, '"skipCrds"?', id="wrong case"),
        pytest.param(addon(helm={"values": "a: 1"}), {}, "own values:", id="helm.values"),
        pytest.param(addon(syncPolicy={"prune": True}), {}, "under automated:", id="too high"),
        pytest.param(addon(spec={"project": "p"}), {}, "own project:", id="a known spec field"),
        pytest.param(addon(syncOptions=["ServerSideApply"]), {}, "NAME=VALUE", id="no value"),
        pytest.param(
            addon(), {"projects": {"p": {"sourceRepo": []}}}, '"sourceRepos"?', id="project"
        ),
        pytest.param(
            addon(),
            {"repositories": {"r": {"url": "u", "user": "CANARY"}}},
            '"username"?',
            id="short",
        ),
        pytest.param(
            addon(sources=[{"repoURL": "https://me:CANARY@git.test"}]),
            {},
            "[sensitive]",
            id="login",
        ),
        pytest.param(
            addon(helm={"parameters": [{"name": "a", "value": TOKEN}]}, inlineSensitive=True),
            {},
            "[sensitive] at addons.a.helm.parameters[0].value",
            id="a sensitive parameter",
        ),
        pytest.param(addon(spec={"newer": [TOKEN]}), {}, "[sensitive]", id="sensitive and newer"),
        pytest.param(
            addon(sources=[{"repoURL": "r", "helm": {"valuesObject": {"a": TOKEN}}}]),
            {},
            "[sensitive]",
            id="sensitive in a further source's values",
        ),
    ],
)
def test_a_mistake(refused, given, keys, said):
    assert said in refused(given, SECRET, sources=SOURCES, **keys)


MANUAL = {"syncOptions": ["A=1"]}


@pytest.mark.parametrize(
    ("defaults", "own", "automated", "options", "warns"),
    [
        pytest.param({}, {"syncOptions": ["A=1"]}, True, ["CreateNamespace=true", "A=1"], False),
        pytest.param(
            {"syncOptions": ["A=1", "B=1"]},
            {"syncOptions": ["CreateNamespace=false", "A=2"]},
            True,
            ["CreateNamespace=false", "A=2", "B=1"],
            False,
        ),
        pytest.param(
            {"syncOptions": ["A=0", "B=1"]},
            {"syncPolicy": MANUAL | {"automated": {}}},
            True,
            ["A=1", "B=1"],
            False,
        ),
        pytest.param({}, {"syncPolicy": MANUAL}, False, ["A=1"], True),
        pytest.param({"syncPolicy": {}}, {"syncPolicy": MANUAL}, False, ["A=1"], False),
    ],
    ids=["added", "the later wins", "to a later policy", "only options", "manual already"],
)
def test_sync_options(built, defaults, own, automated, options, warns):
    policy = built(addon(**own), defaults=defaults)["a-eu"]["spec"]["syncPolicy"]
    assert ("automated" in policy, policy["syncOptions"]) == (automated, options)
    assert ("warning[manual-sync] at addons.a.syncPolicy" in built.warnings) == warns


def test_a_directory_is_checked_where_its_repository_is_at_hand(built, refused, tmp_path):
    repository = tmp_path / "repository"
    write_files(repository, {"chart/Chart.yaml": "name: c", "base/kustomization.yaml": "{}"})
    (repository / "link").symlink_to("chart")
    commit(repository)

    def at(kind, path):
        return {kind: {"repo": repository.as_uri(), "path": path, "version": "main"}}

    error = refused(at("chart", "base/"))
    assert "error[not-a-chart] at addons.a.chart.path" in error
    assert "write kustomize: here" in error
    assert "write chart: here" in refused(at("kustomize", "chart"))
    for kind, path in (("chart", "./chart"), ("chart", "link"), ("kustomize", "base")):
        assert (list(built(at(kind, path))), built.warnings) == (["a-eu"], "")
    built(at("directory", "absent"))
    assert "warning[missing-path] at addons.a.directory.path" in built.warnings
    wrong = at("chart", "base")["chart"]
    assert "at manifestsChart.path" in refused({"manifests": []}, manifestsChart=wrong)
