"""The fields that Argo CD 3.5 adds."""

import json

import pytest

from appset_bridge._core.marks import revealed
from appset_bridge._project.project import Project
from support.fleets import appset, cluster, selecting

SOURCE = {"repoURL": "https://git.test/a", "path": "a", "targetRevision": "1.*"}


@pytest.mark.parametrize(
    ("version", "is_kept"), [(None, True), ("3.5", True), ("3.6.1", True), ("3.4", False)]
)
def test_a_tag_prefix_is_rendered_unless_the_hub_is_too_old(workspace, version, is_kept):
    web = appset("web", selecting(env="prod"))
    web["spec"]["template"]["spec"]["source"] = SOURCE | {"tagPrefix": "{{ .name }}/"}
    fleet = {"clusters": [cluster("eu", env="prod")], "applicationSets": [web]}
    workspace.write(fleet | {"argocd": {"version": version}})
    done = workspace.run("apps", "-o", "json").ok()
    assert done.json()[0]["spec"]["source"] == SOURCE | ({"tagPrefix": "eu/"} if is_kept else {})
    assert ("tagPrefix" in done.stderr) is not is_kept


@pytest.mark.parametrize(("version", "warnings"), [(None, 0), ("3.5", 0), ("3.4.7", 1)])
def test_an_addons_tag_prefix_on_an_older_hub(workspace, version, warnings):
    addons = {"a": {"sources": [SOURCE | {"tagPrefix": "a/"}]}}
    clusters = [cluster("eu"), cluster("us")]
    workspace.write({"clusters": clusters, "addons": addons, "argocd": {"version": version}})
    assert workspace.run("apps").ok().stderr.count("ignores tagPrefix") == warnings


def test_a_tag_prefix_does_not_pass_for_an_option_of_kustomize(workspace):
    given = {"repo": SOURCE["repoURL"], "path": "a", "version": "1.*", "tagPrefix": "a/"}
    workspace.write({"clusters": [cluster("eu")], "addons": {"a": {"kustomize": given}}})
    done = workspace.run("apps")
    assert (done.code, "move this under sources:" in done.stderr) == (1, True)


def test_new_fields_of_projects_repositories_and_clusters_reach_the_hub(workspace):
    plugin = {"command": "argocd-k8s-auth", "apiVersion": "client.authentication.k8s.io/v1"}
    plugin |= {"provideClusterInfo": True, "config": {"clusterName": "eu"}}
    integrity = {"git": {"policies": [{"repos": [{"url": "*"}], "gpg": {"mode": "head"}}]}}
    azure = {f"azureServicePrincipal{key}": "CANARY" for key in ("ClientId", "ClientSecret")}
    workspace.write(
        {
            "clusters": [cluster("eu") | {"config": {"execProviderConfig": plugin}}],
            "projects": {"team": {"sourceIntegrity": integrity}},
            "repositories": {"git": {"url": SOURCE["repoURL"], **azure}},
        }
    )
    objects = Project.open(workspace.directory, None).bundle().objects.values()
    named = {each.manifest["metadata"]["name"]: revealed(each.manifest) for each in objects}
    assert named["team"]["spec"]["sourceIntegrity"] == integrity
    assert azure.items() <= named["repo-git"]["stringData"].items()
    assert json.loads(named["cluster-eu"]["stringData"]["config"])["execProviderConfig"] == plugin
