"""Choosing a stack and reading its configuration, with no Pulumi backend."""

import hashlib

import pytest

from support.fleets import addon, cluster, state, values_of

FLEET = {"clusters": [cluster("eu")], "addons": {"a": addon(values="${{ vars }}")}}
PROJECT = {"name": "p", "runtime": "python", "stackConfigDir": "stacks"}
TWO = {
    "fleet.yaml": FLEET,
    "Pulumi.yaml": PROJECT | {"config": {"p:vars": {"value": {"env": "none"}}}},
    "stacks/Pulumi.dev.yaml": "config:\n  p:vars: {env: dev, country: no}\n",
    "stacks/Pulumi.prod.yml": {"config": {"vars": {"env": "prod"}}},
}


@pytest.mark.parametrize(
    ("files", "arguments", "fleet", "values"),
    [
        pytest.param({"fleet.yaml": FLEET}, [], "default", {}, id="only a fleet file"),
        pytest.param(TWO, ["-s", "dev"], "dev", {"env": "dev", "country": "no"}, id="named"),
        pytest.param(TWO, ["-s", "acme/p/prod"], "prod", {"env": "prod"}, id="full name"),
        pytest.param(
            {
                "other/f.yaml": FLEET,
                "Pulumi.yaml": PROJECT,
                "stacks/Pulumi.a.yaml": "config: {p:fleet: other/f.yaml}",
            },
            [],
            "a",
            {},
            id="the only stack, with its own fleet file",
        ),
    ],
)
def test_the_stack(cli, files, arguments, fleet, values):
    [app] = cli(files, "apps", "-o", "json", *arguments).ok().json()
    assert (app["metadata"]["labels"]["appset-bridge/fleet"], values_of(app)) == (fleet, values)


@pytest.mark.parametrize(
    ("files", "arguments", "says"),
    [
        pytest.param(TWO, [], "The stacks are dev, prod", id="several"),
        pytest.param(TWO, ["-s", "prd"], 'did you mean "prod"', id="misspelt"),
        pytest.param({}, [], "appset-bridge init", id="no project"),
        pytest.param(
            TWO | {"stacks/Pulumi.dev.yaml": "config: {p:vars: [1]}"},
            ["-s", "dev"],
            "must be a map",
            id="vars",
        ),
        pytest.param(
            TWO | {"stacks/Pulumi.dev.yaml": "config: {p:vars: {k: {secure: x}}}"},
            ["-s", "dev"],
            "vars.k, which is sensitive",
            id="a secret that cannot be decrypted is still sensitive",
        ),
    ],
)
def test_refusals(cli, files, arguments, says):
    result = cli(files, "apps", *arguments)
    assert result.code == 1
    assert says in result.stderr


CLOUD, BUCKET = "https://api.pulumi.com", "s3://states"
BOTH = {"stack": "dev", "stacks": {CLOUD: "acme/p/prod", BUCKET: "organization/p/dev"}}


@pytest.mark.parametrize(
    ("settings", "backend", "stack"),
    [
        pytest.param({"stack": "prod"}, {}, "prod", id="before 3.256"),
        pytest.param(BOTH, {"login": CLOUD}, "prod", id="the login's backend beats a stale choice"),
        pytest.param(BOTH, {"login": CLOUD, "project": BUCKET}, "dev", id="the project's backend"),
        pytest.param(BOTH, {"project": BUCKET, "variable": f"{CLOUD}/"}, "prod", id="the variable"),
        pytest.param(BOTH, {"login": "file://~"}, "dev", id="no choice for this backend"),
        pytest.param({"stack": "dev", "stacks": {CLOUD: "prod"}}, {}, "prod", id="one backend"),
        pytest.param(BOTH, {}, "add -s STACK", id="two backends and no login"),
        pytest.param({"stacks": {CLOUD: "qa"}}, {}, "Pulumi.qa.yaml", id="a stack with no file"),
    ],
)
def test_the_selected_stack(cli, tmp_path, monkeypatch, settings, backend, stack):
    digest = hashlib.sha1(bytes(tmp_path / "Pulumi.yaml")).hexdigest()
    files = TWO | {
        "Pulumi.yaml": PROJECT | {"backend": {"url": backend.get("project")}},
        f"home/workspaces/p-{digest}-workspace.json": settings,
        "home/credentials.json": {"current": backend.get("login")},
    }
    monkeypatch.setenv("PULUMI_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PULUMI_BACKEND_URL", backend.get("variable", ""))
    monkeypatch.delenv("PULUMI_CREDENTIALS_PATH")
    result = cli(files, "apps", "-o", "json")
    if stack in ("dev", "prod"):
        assert values_of(result.ok().json()[0])["env"] == stack
    else:
        assert result.code == 1 and stack in result.stderr


def test_the_only_stack_file_does_not_stand_in_for_another_stack(cli, monkeypatch):
    monkeypatch.setenv("PULUMI_STACK", "prod")
    result = cli({name: text for name, text in TWO.items() if "prod" not in name}, "apps")
    assert result.code == 1 and "there is no file stacks/Pulumi.prod.yaml" in result.stderr


def test_outputs_hides_an_unmarked_copy_of_a_secret(cli):
    files = {"s.tfstate": state(key="CANARY-key", dsn="pg://CANARY-key@db", sensitive=["key"])}
    result = cli(files, "outputs", "s.tfstate").ok()
    assert "output dsn" in result.stderr
    assert "CANARY" not in result.output


def test_a_usage_error_is_bad_input_and_not_changes(cli):
    with pytest.raises(SystemExit) as stop:
        cli({}, "apps", "--nope")
    assert stop.value.code == 1
