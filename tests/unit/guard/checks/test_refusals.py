"""What Argo CD would refuse. tests/real/plan/checks shows that it does."""

import re

import pytest

from appset_bridge._core.repository_urls import host_and_path, normalized_url
from support.certificates import pem_in_base64
from support.fleets import addon, appset, cluster, selecting
from support.pages import blocks
from support.refusals import OPEN, V1BETA1, cases, fleet_of

REPO = "file:///srv/git/charts"
AUTHORITY = pem_in_base64()
CASES = cases(REPO, "https://charts.test", "registry.test", "CANARY-token", AUTHORITY)


def said(done):
    assert "CANARY" not in done.output
    return re.findall(r"(?:error|warning)\[[\w-]+\]", done.output)


@pytest.mark.parametrize("name", CASES)
def test_a_hand_written_set(workspace, name):
    workspace.write(fleet_of({name: CASES[name]}, REPO, cluster))
    done, wanted = workspace.run("apps"), CASES[name].said
    assert said(done) == [wanted] * bool(wanted)
    assert done.code == (wanted or "").startswith("error")


def test_add_ons_get_the_same_checks_and_a_plan_stops(workspace):
    narrow = OPEN | {"destinations": [{"server": "https://a.test", "namespace": "*"}]}
    before = {"clusters": [cluster("a"), cluster("b")], "addons": {"x": addon(project="p")}}
    done = workspace.plan(before | {"projects": {"p": OPEN}}, before | {"projects": {"p": narrow}})
    assert done.code == 3 and "Application x-b: AppProject p does not permit" in done.stdout
    workspace.write(before | {"projects": {"p": narrow | {"labels": {"global": "yes"}}}})
    assert said(workspace.run("apps").ok()) == ["warning[project-destination]"]


def test_a_plan_that_repairs_a_login_is_green(workspace):
    broken = cluster("a") | {"config": {"bearerToken": "t", "username": "u"}}
    workspace.plan({"clusters": [broken]}, {"clusters": [cluster("a")]}).ok()


def test_a_project_that_a_hand_written_set_still_uses(workspace):
    manifest = appset("s", selecting(env="prod"))
    manifest["spec"]["template"]["spec"]["project"] = "p"
    after = {"clusters": [cluster("a", env="prod")], "applicationSets": [manifest]}
    assert said(workspace.plan(after | {"projects": {"p": OPEN}}, after)) == ["error[project]"]


def test_the_project_in_the_manual_syncs_a_default_add_on(workspace):
    example = next(
        each for each in blocks("docs/reference/addons.md", "yaml") if "projects:" in each
    )
    main = {"clusters": [cluster("a")], "addons": {"x": addon(project="platform")}}
    projects = example.partition("repositories:")[0]
    workspace.write({"fleet.yaml": main | {"include": "p.yaml"}, "p.yaml": projects})
    assert said(workspace.run("apps").ok()) == []


REGISTRY = "registry.test/charts"
OCI = {
    "both right": ([REGISTRY], {"url": f"oci://{REGISTRY}"}, None),
    "a template": (["registry.test/*"], {"url": "oci://registry.test", "template": True}, None),
    "the project's scheme": ([f"oci://{REGISTRY}"], None, f'add "{REGISTRY}" to'),
    "the project's chart": ([f"oci://{REGISTRY}/*"], None, "without oci://"),
    "a native login": (["*"], {"url": f"oci://{REGISTRY}", "type": "oci"}, "without type: oci"),
    "the chart's URL": (["*"], {"url": f"oci://{REGISTRY}/redis"}, f"url: oci://{REGISTRY},"),
    "the registry alone": (["*"], {"url": "oci://registry.test"}, "add template: true"),
    "https": (["*"], {"url": f"https://{REGISTRY}"}, f"url: oci://{REGISTRY},"),
    "another registry": (["*"], {"url": "oci://other.test/charts"}, None),
}


@pytest.mark.parametrize(("repos", "login", "fix"), OCI.values(), ids=OCI)
def test_spellings_of_a_registry(workspace, repos, login, fix):
    chart = {"repo": f"oci://{REGISTRY}/redis", "version": "1"}
    fleet = {"clusters": [cluster("a")], "addons": {"x": addon(chart=chart, project="p")}}
    fleet["projects"] = {"p": OPEN | {"sourceRepos": repos}}
    workspace.write(
        fleet | {"repositories": {"r": login | {"password": "CANARY"}} if login else {}}
    )
    done = workspace.run("apps")
    assert (len(said(done)) == 1 and fix in done.stderr) if fix else done.stderr == ""


def test_argo_cd_tells_apart_what_a_checkout_does_not():
    same = ["git@git.test:a/b.git", "ssh://git@git.test/a/b", " GIT@git.test:A/b "]
    others = ["https://git.test/a/b", "https://git.test/a/b/", "ssh://git@git.test:22/a/b"]
    assert len(set(map(normalized_url, same))) == 1
    assert len(set(map(normalized_url, same + others))) == 4
    assert set(map(host_and_path, same + others)) == {"git.test/a/b"}


def kubeconfig(**user):
    return {
        "contexts": [{"name": "c", "context": {"cluster": "k", "user": "u"}}],
        "clusters": [{"name": "k", "cluster": {"server": "https://a.test"}}],
        "users": [{"name": "u", "user": user}],
    }


def running(command, *arguments):
    return {"command": command, "args": list(arguments), "apiVersion": V1BETA1}


EKS = running("aws", "eks", "get-token", "--cluster-name", "eu", "--role-arn", "arn:r", "CANARY")
LOGINS = {
    "aws": (kubeconfig(exec=EKS), 'awsAuthConfig: {"clusterName":"eu","roleARN":"arn:r"}'),
    "gke": (kubeconfig(exec=running("/opt/bin/gke-gcloud-auth-plugin")), "args: [gcp]"),
    "azure": ({"execProviderConfig": running("kubelogin")}, "args: [azure]"),
    "another plugin": (kubeconfig(exec=running("sso", "CANARY")), "a service account's token"),
    "a token of EKS": ({"bearerToken": "k8s-aws-v1.CANARY"}, "awsAuthConfig"),
    "a token in base64": ({"bearerToken": "ZXlKCANARY"}, "b64decode"),
    "a password": (kubeconfig(username="u", password="CANARY"), "takes no passwords"),
    "half a certificate": ({"tlsClientConfig": {"certData": AUTHORITY}}, "without keyData"),
    "swapped": (
        {"tlsClientConfig": {"certData": AUTHORITY, "keyData": AUTHORITY}},
        "no private key",
    ),
    "two ways": ({"bearerToken": "CANARY", "awsAuthConfig": {"clusterName": "a"}}, "ignores"),
    "nothing, from a source": ("${{ {} }}", "error[login-empty]"),
    "Argo CD's own plugin": (kubeconfig(exec=running("argocd-k8s-auth", "gcp")), None),
    "a program that was added": ({"execProviderConfig": running("/custom/kubelogin")}, None),
}


@pytest.mark.parametrize(("login", "text"), LOGINS.values(), ids=LOGINS)
def test_a_login_gets_its_working_form(workspace, login, text):
    given = (
        {"kubeconfig": login} if "users" in login else {"server": "https://a.test", "config": login}
    )
    workspace.write({"clusters": [{"name": "a", **given}]})
    done = workspace.run("render")
    assert (len(said(done)) == 1 and text in done.stderr) if text else done.stderr == ""


ROLE = {
    "apiVersion": "rbac.authorization.k8s.io/v1",
    "kind": "ClusterRole",
    "metadata": {"name": "r"},
}
SETTINGS = {
    "apiVersion": "v1",
    "kind": "ConfigMap",
    "metadata": {"name": "c", "namespace": "other"},
}
CUSTOM = {"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": "t"}}
ONLY_NAMESPACES = {"clusterResourceWhitelist": [{"group": "", "kind": "Namespace"}]}
OBJECTS = {
    "a kind": (ROLE, ONLY_NAMESPACES, {}, "error[project-object]"),
    "a custom resource, which may be namespaced": (CUSTOM, ONLY_NAMESPACES, {}, None),
    "a namespace": (
        SETTINGS,
        {"destinations": [{"name": "a", "namespace": "x"}]},
        {},
        "error[project-object]",
    ),
    "outside the cluster's list": (SETTINGS, {}, {"namespaces": ["x"]}, "error[cluster-object]"),
    "cluster-scoped": (ROLE, {}, {"namespaces": ["x"]}, "error[cluster-object]"),
    "clusterResources": (ROLE, {}, {"namespaces": ["x"], "clusterResources": True}, None),
}


@pytest.mark.parametrize(("item", "project", "limits", "wanted"), OBJECTS.values(), ids=OBJECTS)
def test_the_objects_of_manifests(workspace, item, project, limits, wanted):
    fleet = {"clusters": [cluster("a") | limits], "projects": {"p": OPEN | project}}
    fleet["manifestsChart"] = {"repo": REPO, "path": "manifests", "version": "main"}
    workspace.write(fleet | {"addons": {"x": {"manifests": [item], "project": "p"}}})
    assert said(workspace.run("apps")) == [wanted] * bool(wanted)
