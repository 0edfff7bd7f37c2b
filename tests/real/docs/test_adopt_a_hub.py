"""The recipes of docs/how-to/adopt-a-hub.md, followed on a real hub."""

import json

from appset_bridge._core.yaml_read import read_yaml
from support.bridge_hub import (
    addon_set,
    files_of,
    from_the_guide,
    leaks,
    snapshot,
    with_metadata,
)
from support.fleets import addon, appset, cluster, selecting, settled
from support.hub import decoded
from support.project import DEFAULT_FILES

KINDS = ("Secret", "ApplicationSet", "Application", "AppProject")


def owners(hub):
    return {
        name: [each["name"] for each in app["metadata"].get("ownerReferences", ())]
        for name, app in hub.applications().items()
    }


def test_applications_move_to_addons_and_outlive_the_stack(hub, make_project):
    clusters = [cluster("eu", enable_cert_manager="true") | {"annotations": {"aws_vpc_id": "v"}}]
    orphaning = {"pulumi.com/deletionPropagationPolicy": "orphan"}
    inside = with_metadata(addon_set("cert-manager"), annotations=orphaning)
    project = make_project({"fleet.yaml": {"clusters": clusters, "applicationSets": [inside]}}, hub)
    stack = project.stack("prod")
    stack.up()
    hub.apply(appset("dns", selecting(enable_cert_manager="true")))
    hub.applications(2)
    uids = hub.uids("Application")

    project.run("kubectl", "-n", "argocd", "delete", "applicationset/dns", "--cascade=orphan").ok()
    addons = read_yaml(from_the_guide("Move an Application to `addons`", "yaml"), "")[0].data
    dns = addon(releaseName="dns-eu")
    dns["chart"] = dns["chart"] | {"name": "dns"}
    fleet = {"clusters": clusters, "addons": addons["addons"] | {"dns": dns}}
    project.write({"fleet.yaml": fleet})
    refused = stack.cli("plan", "--live")
    assert (refused.code, 'adopt: ["Application/dns-eu"]' in refused.output) == (3, True)
    project.write({"fleet.yaml": fleet | {"adopt": ["Application/dns-*"]}})
    stack.up()
    moved = {"addon-eu-cert-manager": ["prod-cert-manager"], "dns-eu": ["prod-dns"]}
    hub.wait_for(lambda: owners(hub) == moved)
    settled(stack, hub)
    assert hub.get("ApplicationSet", "cert-manager") is None
    assert (hub.uids("Application"), list(hub.cascaded)) == (uids, [])

    applications, uids = snapshot(hub), hub.uids(*KINDS)
    project.run("sh", "-ec", from_the_guide("Leaving", "sh")).ok()
    assert project.run("pulumi", "stack", "ls", "--json").ok().json() == []
    assert (snapshot(hub), hub.uids(*KINDS)) == (applications, uids)
    everything = [hub.list(kind) for kind in (*KINDS, "ConfigMap")]
    assert '"appset-bridge/owner"' not in json.dumps(everything)


def test_a_new_repository_deploys_with_projects_and_repositories(hub, make_project):
    project = make_project({}, hub)
    project.write(dict.fromkeys(DEFAULT_FILES))
    project.cli("init").ok()
    fleet = (project.directory / "fleet.yaml").read_text()
    more = """
defaults: {project: platform}
projects:
  platform:
    sourceRepos: ["*"]
    destinations: [{server: "*", namespace: "*"}]
repositories:
  helm: {type: helm, url: "https://charts.test", username: ci, password: "${{ secrets.pw }}"}
  oci: {url: "oci://ghcr.io/acme", password: "${{ secrets.pw }}"}
  git: {url: "git@git.test:acme", template: true, sshPrivateKey: "${{ secrets.pw }}-key"}
"""
    project.write({"fleet.yaml": fleet + more})
    stack = project.stack("dev")
    stack.config("secrets.pw", "CANARY", secret=True)
    printed = stack.cli("plan", "--live").ok().output + stack.cli("render").ok().output
    printed += stack.up().output

    assert {app["spec"]["project"] for app in settled(stack, hub).values()} == {"platform"}
    found = {
        each["metadata"]["name"]: (each["metadata"]["labels"][kind], decoded(each))
        for kind in ["argocd.argoproj.io/secret-type"]
        for each in hub.list("Secret", selector=f"{kind} in (repository,repo-creds)")
    }
    helm = {"type": "helm", "password": "CANARY"}
    assert found == {
        "repo-helm": (
            "repository",
            helm | {"name": "helm", "url": "https://charts.test", "username": "ci"},
        ),
        "repo-oci": (
            "repository",
            helm | {"name": "oci", "url": "ghcr.io/acme", "enableOCI": "true"},
        ),
        "repo-git": ("repo-creds", {"url": "git@git.test:acme", "sshPrivateKey": "CANARY-key"}),
    }
    public = [hub.list(kind) for kind in (*KINDS[1:], "ConfigMap")]
    public += [each["metadata"] for each in hub.list("Secret")]
    assert leaks(printed + json.dumps([public, files_of(project.directory.parent)])) == []
