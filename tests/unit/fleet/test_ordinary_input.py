"""Input that Argo CD or kubectl accepts, and that a fleet must accept too."""

import pytest

from support.fleets import addon, appset, cluster, selecting

ARN = "arn:aws:eks:eu-west-1:000000000001:cluster/spoke_A-1"
SET = """\
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: web}
spec:
  generators: [{list: {elements: [{app: web}]}}]
  template:
    metadata: {name: "{{app}}"}
    spec:
      project: default
      source: {repoURL: "https://git.example/r", path: p}
      destination: {name: in-cluster, namespace: first}
"""
TWICE = f"{SET}      destination: {{name: in-cluster, namespace: last}}\n"


def fleet_of(server, **fields):
    return {"clusters": [{"name": "a", "server": server, **fields}], "addons": {"dns": addon()}}


@pytest.mark.parametrize("arn", [ARN, "arn:aws-us-gov:eks:us-gov-west-1:000000000001:cluster/a"])
def test_an_eks_arn_is_a_server(cli, arn):
    result = cli({"fleet.yaml": fleet_of(arn)}, "apps", "-o", "json").ok()
    assert ([app["spec"]["destination"]["server"] for app in result.json()], result.stderr) == (
        [arn],
        "",
    )


def test_another_arn_is_not(cli):
    result = cli({"fleet.yaml": fleet_of("arn:aws:iam::000000000001:role/a")}, "apps")
    assert result.code == 1 and "not the ARN of an EKS cluster" in result.stderr


@pytest.mark.parametrize(("access", "code"), [({}, 1), ({"access": {"context": ARN}}, 0)])
def test_secrets_for_a_cluster_with_an_arn_need_access(cli, access, code):
    fleet = fleet_of(ARN, **access) | {"addons": {"dns": addon(secrets={"s": {"k": "v"}})}}
    result = cli({"fleet.yaml": fleet}, "apps")
    assert (result.code, "error[no-access]" in result.stderr) == (code, bool(code))


@pytest.mark.parametrize(("text", "namespace"), [(TWICE, "last"), (SET, "first")], ids=["2", "1"])
@pytest.mark.parametrize("way", ["file", "inline", "generate"])
def test_the_last_of_a_repeated_key_wins_in_a_set(cli, way, text, namespace):
    inline = "applicationSets:\n- " + text.replace("\n", "\n  ")
    files = {
        "s.yaml": text,
        "fleet.yaml": inline if way == "inline" else "applicationSets: [s.yaml]",
    }
    command = ("generate", "s.yaml") if way == "generate" else ("apps",)
    result = cli(files, *command, "-o", "json").ok()
    assert result.json()[0]["spec"]["destination"]["namespace"] == namespace
    assert result.stderr.count("warning[") == (text is TWICE)
    assert (f":{12 + (way == 'inline')}: warning[duplicate-key]" in result.stderr) == (
        text is TWICE
    )


def test_a_repeated_key_beside_a_set_is_still_an_error(cli):
    text = "name: a\nname: b\napplicationSets:\n- " + TWICE.replace("\n", "\n  ")
    result = cli({"fleet.yaml": text}, "apps")
    assert "fleet.yaml:2: error[duplicate-key]" in result.stderr and "1 error." in result.stderr


def test_an_empty_generator_makes_nothing_and_the_others_go_on(cli):
    fleet = {"clusters": [cluster("eu", env="a")]}
    fleet["applicationSets"] = [appset("web", {}, selecting(env="a"))]
    result = cli({"fleet.yaml": fleet}, "apps", "-o", "json").ok()
    assert [app["metadata"]["name"] for app in result.json()] == ["web-eu"]
    assert result.stderr.count("warning[") == 1 and "names no generator" in result.stderr
