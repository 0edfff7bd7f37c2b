"""What `status` takes from live Applications: masked messages, and the version to show."""

import base64

import pytest

from appset_bridge._core.marks import revealed
from appset_bridge._engine.sources import main_source
from appset_bridge._plan.prediction import predict
from appset_bridge._project.project import Project
from appset_bridge._status.applications import Failures, HubSet, Survey
from appset_bridge._status.inventory import cluster_names, inventory
from support.applications import application, deployed
from support.fleets import addon, appset, cluster, selecting

HEADER = base64.b64encode(b"deploy:REPO-password").decode()


@pytest.mark.parametrize(
    ("name", "set_name", "quoted"),
    [
        pytest.param("dns-eu", "default-dns", "CANARY-eu", id="the cluster's token"),
        pytest.param("dns-eu", "default-dns", "DB-password", id="a Secret on the cluster"),
        pytest.param("dns-eu", "default-dns", "REPO-password", id="a repository's login"),
        pytest.param("web-theirs", "web", "REPO-password", id="on another's cluster"),
        pytest.param("web-theirs", "web", HEADER[10:-2], id="in an Authorization header"),
    ],
)
def test_status_and_plan_mask_what_the_fleet_knows(workspace, name, set_name, quoted):
    login = {"url": "https://git.test/a", "username": "deploy", "password": "REPO-password"}
    workspace.write(
        {
            "clusters": [cluster("eu")],
            "addons": {"dns": addon(secrets={"db": {"password": "DB-password"}})},
            "applicationSets": [appset("web", selecting(env="prod"))],
            "repositories": {"git": login},
        }
    )
    bundle = Project.open(workspace.directory, None).bundle()
    predicted = {each.app.name: each for each in inventory(bundle, predict(bundle, None))}
    manifest = application(name, "1.0.0")
    manifest["spec"]["destination"]["server"] = "https://theirs.test"
    if name in predicted:
        manifest = revealed(predicted[name].app.manifest)
    live = deployed(manifest, conditions=[{"type": "ComparisonError", "message": f"no: {quoted}"}])

    survey = Survey(bundle, predicted, {set_name: HubSet("any")}, {}, cluster_names(bundle))
    survey.observe(name, live, set_name)
    (failures := Failures(bundle)).observe(live, set_name)
    rows = [row for row in (*survey.rows(), *failures.rows.values()) if row.application == name]
    assert [row.reason for row in rows] == ["no: (sensitive)"] * 2


@pytest.mark.parametrize(
    ("sources", "main"),
    [
        pytest.param([{"ref": "values"}, {"chart": "a"}], 1, id="after its values"),
        pytest.param(
            [{"ref": "values", "path": "extra"}, {"chart": "a"}], 1, id="and some objects"
        ),
        pytest.param([{"kustomize": {}}, {"chart": "manifests"}], 0, id="before its manifests"),
        pytest.param([{"ref": "a"}, {"ref": "b", "path": "chart"}], 1, id="every one is lent"),
    ],
)
def test_the_source_whose_version_is_shown(sources, main):
    assert main_source(sources) is sources[main]
