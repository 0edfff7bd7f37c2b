"""A running hub is imported and taken over without a change to any Application."""

import json
import os
import shutil

import pytest

from support.bridge_hub import (
    SSH_KEY,
    STATE,
    addon_set,
    app_project,
    as_terraform,
    files_of,
    install,
    leaks,
    registered,
    repository,
    snapshot,
    with_metadata,
)
from support.fleets import appset, selecting, writes
from support.hub import decoded
from support.project import DEFAULT_FILES, Stack

KINDS = ("Secret", "ApplicationSet", "Application", "AppProject")
PLURALS = ("secrets", "applicationsets", "applications", "appprojects", "configmaps")


@pytest.fixture
def empty(make_project, hub):
    """A directory with no project in it."""
    project = make_project({}, hub)
    project.write(dict.fromkeys(DEFAULT_FILES))
    return project


def content(hub):
    def said(secret):
        data = decoded(secret)
        return data | {"config": json.loads(data.get("config", "null"))}

    secrets = hub.list("Secret", selector="!appset-bridge/ledger")
    found = {f"Secret/{each['metadata']['name']}": said(each) for each in secrets}
    for kind in ("ApplicationSet", "AppProject"):
        found |= {f"{kind}/{each['metadata']['name']}": each["spec"] for each in hub.list(kind)}
    return found


def test_a_gitops_bridge_hub(hub, empty, tmp_path):
    install(hub, tmp_path)
    (tmp_path / "eks.tfstate").write_text(json.dumps(STATE))
    applications, uids, before = snapshot(hub), hub.uids(*KINDS), content(hub)
    hub.requests()

    imported = empty.cli("import", "-s", "prod", "--state", tmp_path / "eks.tfstate").ok()
    assert writes(hub, *PLURALS) == []
    assert "10 Applications the same. No Application changes." in imported.stdout
    assert "ApplicationSet/tracked: Application bootstrap manages it" in imported.stdout
    fleet = (empty.directory / "fleet.yaml").read_text()
    for line in (
        "aws_vpc_id: ${{ sources.eks.outputs.vpc_id }}",
        "aws_account_id: ${{ sources.eks.outputs.account_id }}",
        "subnets: ${{ sources.eks.outputs.subnets | join(',') }}",
        "hook: ${{ sources.eks.outputs.webhook | nonsensitive }}",
        "bearerToken: ${{ sources.eks.outputs.eu_token }}",
        "bearerToken: ${{ secrets.dev_bearerToken }}",
        'spot: "true"',
    ):
        assert line in fleet
    assert leaks(imported.output + json.dumps(files_of(empty.directory))) == []

    stack = Stack(empty, "prod")
    plan = stack.cli("plan", "--live", "-o", "json").ok()
    assert plan.json()["applications"] == []
    printed = plan.output + stack.pulumi("preview", "--json").output + stack.up().output
    assert (snapshot(hub), hub.uids(*KINDS)) == (applications, uids)
    before["Secret/charts"]["name"] = "charts"
    assert content(hub) == before
    assert decoded(hub.get("Secret", "git"))["sshPrivateKey"] == SSH_KEY
    assert hub.get("AppProject", "team")["metadata"]["finalizers"]
    assert "appset-bridge/owner" not in hub.get("ApplicationSet", "tracked")["metadata"]
    assert stack.cli("plan", "--live", "--detailed-exitcode").code == 0

    # One label was Terraform's, and the other kubectl's.
    stack.config("secrets.dev_bearerToken", "CANARY-rotated", secret=True)
    edited = fleet.replace("    team: blue\n", "").replace("    team: red\n", "")
    empty.write({"fleet.yaml": edited.partition("adopt:")[0]})
    printed += stack.up().output
    assert content(hub)["Secret/dev-secret"]["config"] == {"bearerToken": "CANARY-rotated"}
    assert hub.list("Secret", selector="team") == []
    assert (snapshot(hub), hub.uids(*KINDS)) == (applications, uids)
    stored = json.dumps(files_of(empty.directory.parent / "backend"))
    assert leaks((printed + stored).replace("CANARY-hook", "")) == []  # a public annotation
    assert "last-applied-configuration" not in stored


def copying_labels():
    patch = "metadata:\n  labels: {{ .metadata.labels | toJson }}\n"
    return appset("copies", selecting(copied="true"), templatePatch=patch)


def copying_annotations():
    manifest = appset("counts", selecting(counted="true"))
    manifest["spec"]["template"]["metadata"]["labels"] = {"n": "{{ len .metadata.annotations }}"}
    return manifest


def test_what_would_not_stay_the_same_is_left_alone(hub, empty):
    name_rule = {"key": "argocd.argoproj.io/cluster-name", "operator": "DoesNotExist"}
    by_name = {"matchLabels": {"unnamed": "true"}, "matchExpressions": [name_rule]}
    with_null = appset("null", selecting(none="true"))
    with_null["spec"]["template"]["spec"]["source"]["helm"] = {"valuesObject": {"a": None}}
    with_login = appset("login", selecting(none="true"))
    with_login["spec"]["template"]["spec"]["source"]["repoURL"] = "https://me:CANARY@git.test"
    token = {"bearerToken": "CANARY-long-token"}
    slash = registered("slash", {})
    slash["stringData"]["server"] += "/"
    as_terraform(
        hub,
        registered("fine", token, {"enable_dns": "true"}, {"aws_vpc_id": "vpc-1"}),
        registered("copied", {}, {"copied": "true"}),
        registered("counted", {}, {"counted": "true"}, {"a": "b"}),
        registered("unnamed", {}, {"unnamed": "true"}),
        registered("repeats", {}, {}, {"backup": json.dumps(token)}),
        registered("odd-key", {}, extra="CANARY"),
        registered("odd-config", {"futureLogin": "CANARY"}),
        slash,
        repository("oci", url="oci://ghcr.io/acme", password="CANARY"),
        app_project("odd", futureField=True),
        addon_set("dns"),
        copying_labels(),
        copying_annotations(),
        appset("by-name", {"clusters": {"selector": by_name}}),
        with_null,
        with_login,
    )
    hub.applications(4)
    imported = empty.cli("import").ok()
    listed = imported.stdout.partition("Left alone:\n")[2].partition("Compared")[0]
    left = dict(line.strip().split(": ", 1) for line in listed.splitlines())
    expected = {
        "AppProject/default": "Argo CD makes it",
        "ApplicationSet/by-name": "cluster-name",
        "ApplicationSet/login": "credential",
        "ApplicationSet/null": "valuesObject.a",
        "Secret/copied-secret": "ApplicationSet copies",
        "Secret/counted-secret": "ApplicationSet counts",
        "Secret/oci": "url",
        "Secret/odd-config-secret": "futureLogin",
        "Secret/odd-key-secret": '"extra"',
        "Secret/repeats-secret": "credential",
        "Secret/slash-secret": "server",
        "Secret/unnamed-secret": "ApplicationSet by-name",
    }
    assert left.keys() == expected.keys()
    assert "futureField: true" in (empty.directory / "fleet.yaml").read_text()
    assert {key: why for key, why in left.items() if expected[key] not in why} == {}
    assert "No Application changes" in imported.stdout
    assert leaks(imported.output + json.dumps(files_of(empty.directory))) == []


def test_an_existing_project_keeps_what_it_has(hub, make_project):
    hub.apply(with_metadata(registered("eu", {"bearerToken": "CANARY"}), namespace="gitops"))
    project = make_project({}, hub)
    stack = project.stack("dev")
    stack.config("secrets.eu_bearerToken", "mine", secret=True)
    before = files_of(project.directory)
    context = project.run("kubectl", "config", "current-context").ok().stdout.strip()

    project.cli("import", "--namespace", "gitops", "--context", context).ok()
    after = files_of(project.directory)
    assert after.keys() - before.keys() == {"fleet.yaml", "fleet.schema.json"}
    assert "namespace: gitops" in after["fleet.yaml"]
    assert "secrets.eu_bearerToken_2" in after["fleet.yaml"]
    config = stack.pulumi("config", "--json", "--show-secrets").json()
    assert config["kubernetes:context"]["value"] == context
    secrets = config["demo:secrets"]["objectValue"]
    assert secrets == {"eu_bearerToken": "mine", "eu_bearerToken_2": "CANARY"}

    again = project.cli("import", "--namespace", "gitops")
    assert (again.code, files_of(project.directory)) == (1, after)
    assert "fleet.yaml: error[exists]" in again.stderr


@pytest.mark.parametrize(
    ("arguments", "env", "said"),
    [
        pytest.param(["--namespace", "default"], {}, "nothing to import", id="no objects"),
        pytest.param(["--context", "absent"], {}, "absent", id="no such context"),
        pytest.param(["--state", "absent.tfstate"], {}, "absent.tfstate", id="no such state"),
        pytest.param(["-s", "../../../x"], {}, "cannot name a stack", id="bad stack"),
        pytest.param([], {"PULUMI_BACKEND_URL": "odd://x"}, "pulumi login", id="no backend"),
    ],
)
def test_a_failure_leaves_nothing_behind(hub, empty, arguments, env, said):
    hub.apply(registered("eu", {"bearerToken": "CANARY"}))
    failed = empty.cli("import", *arguments, "new/project", env=env)
    assert (failed.code, failed.stdout) == (1, "")
    assert said in failed.stderr
    assert "Traceback" not in failed.stderr
    assert list(empty.directory.iterdir()) == []


def test_secrets_that_are_set_whole_are_not_overwritten(make_project):
    project = make_project({"stacks/Pulumi.dev.yaml": "config:\n  demo:secrets: {secure: v1}\n"})
    before = files_of(project.directory)
    failed = project.cli("import")
    assert (failed.code, files_of(project.directory)) == (1, before)
    assert "stacks/Pulumi.dev.yaml:2: error[config]" in failed.stderr


def test_a_failure_after_the_stack_is_made_takes_it_back(hub, make_project, tmp_path):
    hub.apply(registered("eu", {"bearerToken": "CANARY-1", "password": "CANARY-2"}))
    (tmp_path / "pulumi").write_text(
        f"""#!/bin/sh
        echo "$@" >> {tmp_path}/arguments
        case "$*" in "config get"*) exit 1 ;; esac
        exec {shutil.which("pulumi")} "$@"
        """
    )
    (tmp_path / "pulumi").chmod(0o755)
    project = make_project({"stacks/Pulumi.dev.yaml": "# Mine\nconfig: {}\n"}, hub)
    before = files_of(project.directory)
    failed = project.cli("import", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert (failed.code, files_of(project.directory)) == (1, before)
    assert "`pulumi config get` failed" in failed.stderr
    assert leaks(failed.output + (tmp_path / "arguments").read_text()) == []
    assert project.run("pulumi", "stack", "ls", "--json").ok().json() == []


def test_what_differs_or_cannot_be_verified_is_said(hub, make_project):
    git = {"git": {"repoURL": "file:///absent", "revision": "HEAD", "directories": [{"path": "*"}]}}

    def from_git(name, **spec):
        return appset(name, {"matrix": {"generators": [selecting(tier=name), git]}}, **spec)

    # A Go client, such as the argocd command, writes these empty fields.
    padding = {"template": {"metadata": {}, "spec": {"destination": {}, "project": ""}}}
    hub.apply(
        registered("eu", {}, {"tier": "named"}),
        registered("us", {}, {"tier": "whole"}),
        from_git("named", app='{{ index .metadata.labels "tier" }}-{{ .path.basename }}'),
        from_git("whole", templatePatch="metadata: {labels: {{ toJson .metadata.labels }} }"),
        appset("first", {"clusters": selecting(tier="named")["clusters"] | padding}, app="same"),
    )
    hub.applications(1)
    hub.apply(appset("second", selecting(tier="named"), app="same"))
    imported = make_project({}, hub).cli("import")
    assert imported.code == 3
    assert "Wrote fleet.yaml: 4 ApplicationSets, 1 cluster Secret." in imported.stdout
    assert "us-secret: our labels and annotations on it may change" in imported.stdout
    assert "These differ from their sets already:\n  same: " in imported.stdout
    assert "ApplicationSet named is not predicted" in imported.stderr
    assert "would both make Application same" in imported.stderr
