"""The parts of an import that need no hub."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appset_bridge._core.marks import Sensitive, masked
from appset_bridge._core.problems import Location
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._expr.template import compile_tree
from appset_bridge._fleet.objects.secret_data import encoded
from appset_bridge._scaffold.importing.draft import escaped
from appset_bridge._scaffold.importing.entries import Unfit, entry_of
from appset_bridge._scaffold.importing.importer import source_at
from appset_bridge._scaffold.importing.references import Outputs
from appset_bridge._scaffold.importing.survey import why_left
from support.bridge_hub import app_project, registered, repository, with_metadata

HIDDEN = "(sensitive)"


def live(secret):
    data = {key: encoded(text) for key, text in secret["stringData"].items()}
    return {"kind": "Secret", "metadata": secret["metadata"], "data": data}


def evaluated(data, scope):
    problems = []
    value = compile_tree(data, Location("")).evaluate(scope, problems)
    assert problems == []
    return value


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"${} a1\n\r#:'", "${{", "$${{", "}}", "true"])).map("".join))
def test_any_text_comes_back_from_a_file(text):
    [document] = read_yaml(write_yaml(escaped({text: [text]})), "", ours=True)
    assert evaluated(document.data, {}) == {text: [text]}


def plugin(*args, **env):
    return {"execProviderConfig": {"command": "c", "args": list(args), "env": env}}


CONFIGS = {
    "token": ({"bearerToken": "t"}, {"bearerToken": HIDDEN}),
    "empty fields": ({"username": "", "tlsClientConfig": {}, "awsAuthConfig": None}, None),
    "certificates": (
        {"tlsClientConfig": {"caData": "YQ\n==", "keyData": "Yg==", "insecure": False}},
        {"tlsClientConfig": {"caData": "YQ==", "keyData": HIDDEN, "insecure": False}},
    ),
    "basic": ({"username": "u", "password": "p"}, {"username": HIDDEN, "password": HIDDEN}),
    "proxy": ({"proxyUrl": "http://proxy.test"}, {"proxyUrl": "http://proxy.test"}),
    "proxy with a login": ({"proxyUrl": "http://u@proxy.test"}, {"proxyUrl": HIDDEN}),
    "harmless plugin": (plugin("aws", "--cluster-name", "eu", "--region=r", AWS_REGION="r"),) * 2,
    "secret plugin": (
        plugin("--token=t", "--client-secret", "s", "word", AWS_ACCESS_KEY_ID="i", OTHER="o"),
        plugin(HIDDEN, "--client-secret", HIDDEN, HIDDEN, AWS_ACCESS_KEY_ID=HIDDEN, OTHER=HIDDEN),
    ),
    "login under a harmless name": (
        plugin("--host", "https://u:p@h.test", A_HOST="https://u:p@h.test"),
        plugin("--host", HIDDEN, A_HOST=HIDDEN),
    ),
}


@pytest.mark.parametrize(("config", "written"), CONFIGS.values(), ids=CONFIGS)
def test_which_parts_of_a_config_are_secret(config, written):
    assert masked(entry_of(live(registered("eu", config))).get("config")) == written


@pytest.mark.parametrize(
    ("data", "written"),
    [
        pytest.param(
            {"url": "https://org@dev.test/r"}, {"url": "https://org@dev.test/r"}, id="org"
        ),
        pytest.param({"url": "https://u:p@git.test"}, {"url": HIDDEN}, id="login"),
        pytest.param({"url": f"https://{'t' * 40}@git.test"}, {"url": HIDDEN}, id="token"),
        pytest.param({"githubAppPrivateKey": "k"}, {"githubAppPrivateKey": HIDDEN}, id="app"),
        pytest.param({"username": "git"}, {"username": "git"}, id="stock user"),
        pytest.param({"insecure": "1", "depth": "2"}, {"insecure": True, "depth": 2}, id="typed"),
        pytest.param({"githubAppID": "12", "project": ""}, {"githubAppID": "12"}, id="text"),
    ],
)
def test_a_repository(data, written):
    assert masked(entry_of(live(repository("r", **data)))) == {"secretName": "r", **written}


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        pytest.param({"name": ""}, "no name", id="nameless"),
        pytest.param({"config": "{CANARY"}, "not JSON", id="damaged"),
        pytest.param({"config": "\udcff"}, "binary", id="binary"),
        pytest.param({"server": "https://u:CANARY@eu.test"}, "login", id="login"),
    ],
)
def test_an_unfit_cluster(data, reason):
    secret = registered("eu", {})
    secret["stringData"] |= data
    with pytest.raises(Unfit, match=reason):
        entry_of(live(secret))


INSTANCE = "app.kubernetes.io/instance"
URN = "urn:pulumi:prod::other::appset-bridge:index:Fleet::fleet"
METADATA = {
    "free": ({}, None),
    "tracking label": ({"labels": {INSTANCE: "root"}}, "Application root"),
    "a chart's label": ({"labels": {INSTANCE: "no-application"}}, None),
    "another stack": ({"annotations": {"appset-bridge/owner": URN}}, "other/prod"),
    "discovered": ({"annotations": {"appset-bridge/claim-0a": "1"}}, "discovered"),
    "controller": ({"ownerReferences": [{"kind": "Cluster", "name": "c"}]}, "Cluster c"),
    "Helm": ({"annotations": {"meta.helm.sh/release-name": "r"}}, "Helm"),
    "going": ({"deletionTimestamp": "now"}, "deleted"),
}


@pytest.mark.parametrize(("metadata", "reason"), METADATA.values(), ids=METADATA)
def test_who_else_keeps_an_object(metadata, reason):
    why = why_left(with_metadata(app_project("p"), **metadata), [INSTANCE], ["root"])
    assert reason in why if reason else why is None


def of(**outputs):
    return {"outputs": outputs, "resources": {}}


SOURCES = {
    "us": of(region="eu-west-1"),
    "eu": of(
        region="eu-west-1",
        vpc="vpc-12345",
        nodes=3,
        spot=True,
        empty="",
        env="production",
        ids=["a", "b"],
        dsn=Sensitive("pg://secret", "dsn"),
        copy=Sensitive("vpc-12345", "copy"),
        zones={"prod-us": "zone-shared", "prod-eu": "zone-shared"},
        roles={"prod-us": "role-of-us"},
        tags={"a'b }}": "odd-key-value", "items": "method-name"},
    ),
    "teams": {"blue": of(bucket="blue-bucket")},
}
ANNOTATIONS = {
    "plain before sensitive": ("x", "vpc-12345", "sources.eu.outputs.vpc"),
    "only sensitive": ("x", "pg://secret", "sources.eu.outputs.dsn | nonsensitive"),
    "short, same name": ("acme.io/nodes", "3", "sources.eu.outputs.nodes"),
    "short, other name": ("replicas", "3", None),
    "common, other name": ("tier", "production", None),
    "true": ("spot", "true", None),
    "empty": ("empty", "", None),
    "list": ("x", '["a","b"]', "sources.eu.outputs.ids | tojson"),
    "own cluster": ("x", "zone-shared", "sources.eu.outputs.zones['prod-eu']"),
    "another cluster": ("x", "role-of-us", None),
    "odd key": ("x", "odd-key-value", 'sources.eu.outputs.tags["a\'b }}"]'),
    "a method's name": ("x", "method-name", "sources.eu.outputs.tags.items"),
    "one of many states": ("x", "blue-bucket", "sources.teams.blue.outputs.bucket"),
}
OUTPUTS = Outputs(SOURCES, ["prod-eu", "prod-us"])


@pytest.mark.parametrize(("key", "text", "expression"), ANNOTATIONS.values(), ids=ANNOTATIONS)
def test_an_annotation_refers_to(key, text, expression):
    assert OUTPUTS.of_annotations({key: text}, "prod-eu").get(key) == expression
    if expression:
        assert str(evaluated(f"${{{{ {expression} }}}}", {"sources": SOURCES})) == text


def test_a_shared_value_comes_from_the_state_that_gives_the_others():
    found = OUTPUTS.of_annotations({"region": "eu-west-1", "vpc": "vpc-12345"}, "prod-eu")
    assert found["region"] == "sources.eu.outputs.region"


def test_a_credential_refers_only_to_a_sensitive_output():
    assert OUTPUTS.of_credential("password", "vpc-12345", "a") == "sources.eu.outputs.copy"
    assert OUTPUTS.of_credential("password", "blue-bucket", "a") is None


@pytest.mark.parametrize(
    ("address", "name", "written"),
    [
        pytest.param("tf/eks.tfstate", "eks", "../tf/eks.tfstate", id="a file"),
        pytest.param("net/terraform.tfstate", "net", "../net/terraform.tfstate", id="stock name"),
        pytest.param("teams/*.tfstate", "teams", "../teams/*.tfstate", id="a glob"),
        pytest.param("s3://b/k.json?region=r", "k", "s3://b/k.json?region=r", id="a URL"),
        pytest.param("https://u:p@h.test", "state", HIDDEN, id="a login"),
        pytest.param("https://h.test/s?X-Amz-Signature=x", "s", HIDDEN, id="a signature"),
    ],
)
def test_a_state_becomes_a_source(tmp_path, monkeypatch, address, name, written):
    monkeypatch.chdir(tmp_path)
    assert masked([*source_at(address, tmp_path / "fleet")]) == [name, written]
