"""Another stack, read through the pulumi command."""

from appset_bridge._core.marks import Sensitive, Unknown
from support.states import load, secret

PROGRAM = """
import pulumi
pulumi.export("zone", "example.test")
pulumi.export("ttl", 300)
pulumi.export("looks_hidden", "[secret]")
pulumi.export("login", pulumi.Output.secret({"user": "ci", "token": "CANARY-stack"}))
"""


def test_stack(make_project, monkeypatch):
    project = make_project({"__main__.py": PROGRAM})
    stack = project.stack("prod")
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    spec = {"stack": "organization/demo/prod"}
    assert load(spec).error.code == "source-empty"

    stack.up()
    plain = {"zone": "example.test", "ttl": 300, "looks_hidden": "[secret]"}
    outcome = load(spec | {"nonsensitive": ["login.user"]})
    assert outcome.outputs == plain | {"login": {"user": "ci", "token": secret("CANARY-stack")}}
    assert outcome.outputs["login"]["token"].origin == "sources.s.outputs.login.token"
    assert outcome.warnings == []

    project.stack("new")
    every = load({"stack": "organization/demo/*", "nonsensitive": ["login.user"]})
    assert (list(every.value), every.warnings) == (["prod"], ["left-out"])
    assert every.value["prod"]["outputs"] == outcome.outputs
    assert load({"stack": "organization/*/typo"}).error.code == "glob-no-match"

    monkeypatch.delenv("PULUMI_CONFIG_PASSPHRASE")
    locked = load(spec)
    login = Sensitive(Unknown("sources.s.outputs.login", pending=False), "")
    assert (locked.outputs, locked.warnings) == (plain | {"login": login}, ["source-unknown"])

    absent = load({"stack": "organization/demo/typo"})
    assert absent.outputs == Unknown("sources.s.outputs", pending=False)
    assert absent.warnings == ["source-unknown"]
