"""A set that versions of Argo CD read differently is predicted and guarded for the right one."""

import pytest

from support.fleets import appset, cluster

DEPLOYMENT = {
    "kind": "Deployment",
    "metadata": {"labels": {"app.kubernetes.io/component": "applicationset-controller"}},
    "spec": {
        "template": {"spec": {"containers": [{"image": "r.test:5000/argocd:v3.4.2@sha256:0"}]}}
    },
}


def fleet(namespace="team-{{ .team }}", version=None, team="red", env="prod"):
    second = {
        "clusters": {"selector": {"matchLabels": {"env": "prod"}}, "values": {"ns": namespace}}
    }
    matrix = {"matrix": {"generators": [{"list": {"elements": [{"team": team}]}}, second]}}
    destination = {"server": "{{ .server }}", "namespace": "{{ .values.ns }}"}
    return {
        "clusters": [cluster("eu", env=env)],
        "applicationSets": [appset("s", matrix, destination=destination)],
        "argocd": {"version": version},
    }


@pytest.mark.parametrize(
    ("text", "version", "namespace", "warns"),
    [
        ("team-{{ .team }}", None, "team-red", True),
        ("team-{{ .team }}", "3.4", "team-red", True),
        ("team-{{ .team }}", "3.3", "team-red", False),
        ("team-{{ .team }}", "v3.4.3", "team-<no value>", False),
        ("team-{{ .team }}", "3.4.4", "team-red", False),
        ("{{ .name }}", "3.3.6", "<no value>", False),
        ("{{ .name }}", "3.4", "eu", False),
        ("{{ .name }}-{{ .team }}", "3.5", "eu-<no value>", False),
        ("plain", None, "plain", False),
    ],
)
def test_a_matrixs_second_values(workspace, text, version, namespace, warns):
    workspace.write(fleet(text, version))
    result = workspace.run("apps", "-o", "json").ok()
    assert result.json()[0]["spec"]["destination"]["namespace"] == namespace
    assert ("warning[argocd-version]" in result.stderr) == warns


@pytest.mark.parametrize(
    ("before", "after", "stop"),
    [
        pytest.param(fleet(), fleet(team="blue"), "its namespace changes", id="unknown"),
        pytest.param(fleet(version="3.4.3"), fleet(version="3.4.3", team="blue"), None, id="3.4.3"),
        pytest.param(
            fleet(), fleet("team-red"), "least 3.4.0 but before 3.4.4", id="on one version"
        ),
        pytest.param(fleet(), fleet("team-red", "3.5"), None, id="that version is ruled out"),
        pytest.param(fleet("{{ .name }}"), fleet("{{ .name }}", team="b"), None, id="on none"),
        pytest.param(fleet(), fleet(version="3.4.3"), None, id="only the version is stated"),
    ],
)
def test_the_guard(workspace, before, after, stop):
    result = workspace.plan(before, after)
    assert result.code == (3 if stop else 0), result.output
    if stop:
        assert stop in result.output and "allowDelete: [s-eu]" in result.output


@pytest.mark.parametrize(
    ("more", "flags", "names"),
    [([], ["--argocd-version", "3.1.9"], []), ([DEPLOYMENT], [], ["s-eu"])],
    ids=["flag", "Deployment"],
)
def test_generate_is_told_the_version(workspace, more, flags, names):
    secret = {
        "kind": "Secret",
        "metadata": {
            "name": "eu",
            "labels": {"argocd.argoproj.io/secret-type": "cluster", "a": "b"},
        },
        "stringData": {"name": "eu", "server": "https://eu.test"},
    }
    generator = {"clusters": {}, "selector": {"matchLabels": {"metadata.labels.a": "b"}}}
    workspace.write(
        {"all.yaml": {"kind": "List", "items": [appset("s", generator), secret, *more]}}
    )
    result = workspace.run("generate", "all.yaml", "-o", "json", *flags).ok()
    assert ([app["metadata"]["name"] for app in result.json()], result.stderr) == (names, "")
