"""Secrets stay hidden even where neither a field's name nor a sensitive mark points to them."""

from dataclasses import replace

import pytest

from appset_bridge._core.marks import Sensitive, Unknown
from appset_bridge._core.problems import BadInput
from appset_bridge._project.project import Project
from appset_bridge._pulumi.runtime.wire import holds_empty_secret
from support.bridge_hub import leaks
from support.fleets import addon, cluster, state

V1 = "client.authentication.k8s.io/v1"


def with_plugin(secret, in_kubeconfig):
    arguments = [
        "get-token",
        "--region",
        "eu-1",
        "--client-secret",
        secret,
        f"--x={secret}",
        secret,
    ]
    plugin = {"command": "argocd-k8s-auth", "args": arguments, "apiVersion": V1}
    kubeconfig = {
        "contexts": [{"name": "c", "context": {"cluster": "k", "user": "u"}}],
        "clusters": [{"name": "k", "cluster": {"server": "https://a.test"}}],
        "users": [{"name": "u", "user": {"exec": plugin}}],
    }
    login = {"server": "https://a.test", "config": {"execProviderConfig": plugin}}
    return {
        "clusters": [{"name": "a", **({"kubeconfig": kubeconfig} if in_kubeconfig else login)}],
        "repositories": {"r": {"url": "https://git.test", "username": secret}},
    }


@pytest.mark.parametrize("in_kubeconfig", [False, True])
def test_a_plugins_arguments_and_a_token_as_user_name(workspace, in_kubeconfig):
    sides = (with_plugin(secret, in_kubeconfig) for secret in ("CANARY-1", "CANARY-2"))
    plan = workspace.plan(*sides, "-o", "markdown").ok().output
    rendered = workspace.run("render").ok().output
    assert leaks(plan + rendered) == [] and "sensitive" in plan and "eu-1" in rendered


DATABASE = {"password": "CANARY-nested", "region": "eu-west-1", "user": "billing"}
UP = state(sensitive=["pw", "db"], pw="CANARY-pw-123", db=DATABASE)
COPY = {
    "mode": "data",
    "type": "terraform_remote_state",
    "name": "up",
    "instances": [{"attributes": {"pw": "CANARY-pw-123"}}],
}
DOWN = state(
    pw="CANARY-pw-123", dsn={"a": ["pg://u:CANARY-nested@db"]}, region="eu-west-1", team="billing"
) | {"resources": [COPY]}
TWO = {"up": {"terraform": "up.tfstate"}, "down": {"terraform": "down.tfstate"}}


def reading(workspace, expression, sources=TWO):
    addons = {"x": addon(values={"v": f"${{{{ sources.{expression} }}}}"})}
    fleet = {"sources": sources, "clusters": [cluster("a")], "addons": addons}
    workspace.write({"fleet.yaml": fleet, "up.tfstate": UP, "down.tfstate": DOWN})
    return workspace.run("values", "x", "a")


@pytest.mark.parametrize(
    "path", ["outputs.pw", "outputs.dsn", "resources['data.terraform_remote_state.up'].pw"]
)
def test_a_secret_that_another_source_repeats(workspace, path):
    done = reading(workspace, f"down.{path}")
    assert done.code == 1 and "comes from sources.up.outputs." in done.stderr
    assert leaks(done.output + workspace.run("outputs", "down").ok().output) == []
    assert reading(workspace, f"all.down.{path}", {"all": {"terraform": "*.tfstate"}}).code == 1


def test_what_stands_beside_a_secret_or_is_declared_no_secret_stays_plain(workspace):
    assert reading(workspace, "down.outputs.region").ok().stdout == "v: eu-west-1\n"
    assert reading(workspace, "down.outputs.team").ok().stdout == "v: billing\n"
    declared = TWO | {"down": TWO["down"] | {"nonsensitive": ["pw"]}}
    reading(workspace, "down.outputs.pw", declared).ok()


@pytest.mark.parametrize("output", ["yaml", "json"])
def test_explaining_values_whose_shape_a_secret_decides(workspace, output):
    use = addon(inlineSensitive=True, valuesFiles=["v.j2"])
    fleet = {"sources": {"up": TWO["up"]}, "clusters": [cluster("a")], "addons": {"x": use}}
    template = "{% if sources.up.outputs.pw %}\nCANARY: 1\n{% endif %}\n"
    workspace.write({"fleet.yaml": fleet, "up.tfstate": UP, "v.j2": template})
    done = workspace.run("values", "x", "a", "--explain", "-o", output).ok()
    assert "(sensitive)" in done.stdout and "v.j2" in done.stdout and leaks(done.output) == []


def test_an_empty_secret_is_found_at_any_depth_of_a_stacks_outputs():
    def secret(value):
        return {
            "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
            "value": value,
        }

    assert holds_empty_secret({"clusters": [{"config": secret({})}]})
    assert not holds_empty_secret({"a": {}, "b": secret({"c": {}}), "d": secret("")})


def test_a_deploy_refuses_another_stacks_locked_secret_only_if_it_is_read(workspace):
    outputs = {"region": "eu", "login": Sensitive(Unknown("locked", pending=False), "locked")}

    def built(config):
        entry = cluster("a", region="${{ sources.up.outputs.region }}") | {"config": config}
        workspace.write({"sources": {"up": {"stack": "o/p/s"}}, "clusters": [entry]})
        project = Project.open(workspace.directory, "dev")
        return replace(project, strict=True, read_stack=lambda _: outputs).bundle()

    assert built({"bearerToken": "t"}).clusters["a"].labels["region"] == "eu"
    with pytest.raises(BadInput, match=r"sources\.up\.outputs\.login is a secret .* decrypted"):
        built("${{ sources.up.outputs.login }}")


def test_a_secret_as_the_name_of_a_plugins_variable(workspace):
    fleet = with_plugin("x", in_kubeconfig=True) | {"sources": {"up": TWO["up"]}}
    plugin = fleet["clusters"][0]["kubeconfig"]["users"][0]["user"]["exec"]
    plugin["env"] = [{"name": "${{ sources.up.outputs.pw }}", "value": "v"}]
    workspace.write({"fleet.yaml": fleet, "up.tfstate": UP})
    done = workspace.run("render")
    assert done.code == 1 and "error[sensitive]" in done.stderr and leaks(done.output) == []
