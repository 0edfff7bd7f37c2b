"""`uses`: what reads an output or a var."""

import random

import pytest

from appset_bridge._core.problems import dotted
from appset_bridge._fleet.explain import leaves
from appset_bridge._project.project import Project
from support.two_stacks import FILES, line_of, stack_file, with_addons

ALL = ["prod-1", "prod-2", "prod-3"]


def found(done):
    assert "CANARY" not in done.output
    return {(use["addon"], use["field"]): use["clusters"] for use in done.ok().json()}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        pytest.param("vars.replicas", {("dns", "values.replicas"): ALL[::2]}, id="overridden"),
        pytest.param("vars.dnsVersion", {("dns", "chart.version"): ALL[::2]}, id="version"),
        pytest.param(
            "vars.domain",
            {
                ("dns", "values.domain"): ALL,
                ("dns", "values.host"): ["prod-1"],
                ("mon", "values.url"): ALL,
            },
            id="through values, and in a template",
        ),
        pytest.param("vars.tracing", {("mon", "values"): ALL}, id="condition"),
        pytest.param(
            "vars.env",
            {(None, "sources.eks.terraform"): [], (None, "clusters[0].labels.env"): ALL},
            id="outside add-ons",
        ),
        pytest.param(
            "sources.eks.outputs.clusters.prod-2.vpc",
            {("dns", "values.vpc"): ["prod-2"], (None, "clusters[0].info.vpc"): ["prod-2"]},
            id="through the cluster",
        ),
        pytest.param(
            'sources.eks.outputs.roles["prod-3"]',
            {("dns", "values.role"): ["prod-3"]},
            id="computed key",
        ),
        pytest.param(
            "sources.eks.outputs.token", {(None, "clusters[0].config.bearerToken"): ALL}, id="token"
        ),
        pytest.param("secrets.password", {("mon", "secrets.login.password"): ALL}, id="secret"),
        pytest.param("sources.eks.outputs.idle", {}, id="unused"),
    ],
)
def test_fields_and_clusters(cli, path, expected):
    assert found(cli(FILES, "uses", path, "-s", "prod", "-o", "json")) == expected


def test_all_stacks_goes_on_past_a_broken_one(cli):
    files = FILES | {"Pulumi.lab.yaml": stack_file({})}
    done = cli(files, "uses", "vars.replicas", "--all-stacks")
    assert done.code == 1
    assert "Stack lab was not searched" in done.stderr
    assert [" ".join(line.split()) for line in done.stdout.splitlines()] == [
        "STACK ADD-ON FIELD AT CLUSTERS",
        f"prod dns values.replicas {line_of('vars.replicas')} prod-1, prod-3",
        f"staging dns values.replicas {line_of('vars.replicas')} staging-1, staging-2",
    ]


def test_files_instances_and_lines_that_apply_nowhere(cli):
    addons = {
        "each": {"forEach": {"t": {"n": "${{ vars.x }}"}}, "values": {"n": "${{ each.value.n }}"}},
        "idle": {"overrides": [{"clusters": [], "values": {"n": "${{ vars.x }}"}}]},
        "objects": {"manifests": ["map.yaml"], "select": "n=1"},
    }
    chart = {"repo": "https://git.test/r.git", "path": "c", "version": "v1"}
    more = {"manifestsChart": chart, "projects": {"p": {"description": "${{ vars.x }}"}}}
    config_map = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "${{ vars.x }}"}}
    files = with_addons(addons, {"a": {"x": "x"}}, **more) | {"map.yaml": config_map}
    assert found(cli(files, "uses", "vars.x", "-o", "json")) == {
        ("each", "forEach.t.n"): ["one", "two"],
        ("each", "values.n"): ["one", "two"],
        ("idle", "values.n"): [],
        ("objects", "manifests.metadata.name"): ["two"],
        (None, "projects.p.description"): [],
    }


def test_a_path_that_leads_nowhere_is_an_error_unless_it_is_read(cli):
    values = {"all": "${{ vars | length }}", "n": "${{ vars.optional | default(1) }}"}
    files = with_addons({"x": {"values": values}}, {"a": {"size": 1}})
    assert list(found(cli(files, "uses", "vars.optional", "-o", "json"))) == [("x", "values.n")]
    for path, said in (("vars.szie", '"size"?'), ("var.size", '"vars"?'), ("a..b", "not a path")):
        done = cli({}, "uses", path)
        assert (done.code, done.stdout) == (1, "")
        assert said in done.stderr


@pytest.mark.parametrize("seed", range(40))
def test_it_lists_exactly_the_values_that_hold_the_var(cli, tmp_path, seed):
    pick = random.Random(seed).choice
    texts = ["${{ vars.x }}", "${{ vars.y }}", "plain", "${{ vars.by[cluster.name] }}"]

    def layer(*more):
        return {pick("abc"): pick([*texts, *more]), "m": {pick("pq"): pick(texts)}}

    files, layers = {}, []
    for n in range(3):
        layers.append({"values": layer("is ${{ values.m.p | default('') }}") if n else layer()})
        if pick([True, False]):
            name = f"{n}.yaml.j2"
            files[name] = f"{pick('abc')}: {pick(texts).replace('$', '')}\n"
            layers[-1]["valuesFiles"] = [name]
    overrides = [each | {"clusters": [pick(["one", "two", "*"])]} for each in layers[1:]]
    given = {"x": "MARK", "y": "other", "by": {"one": "other", "two": "other"}}
    files |= with_addons({"x": layers[0] | {"overrides": overrides}}, {"a": given})
    uses = cli(files, "uses", "vars.x", "-o", "json").ok().json()
    assert {(use["field"], name) for use in uses for name in use["clusters"]} == {
        (dotted(("values", *path)), release.cluster.name)
        for release in Project.open(tmp_path, "a").bundle().releases()
        for path, leaf in leaves(release.values)
        if "MARK" in leaf
    }
