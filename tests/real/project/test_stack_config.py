"""The command and `pulumi up` read the same configuration, and the same other stack."""

import json

from support.fleets import addon, cluster, settled, values_of
from support.hub import decoded

PROJECT = """\
name: demo
runtime: python
stackConfigDir: stacks
config:
  fleet: {type: string, default: other.yaml}
  vars:
    value: {fromProject: 1}
"""
TYPES = """\
      version: 1.10
      answer: no
      switch: "on"
      flag: true
      octal: 012
      hexadecimal: 0x1F
      account: "012345678901"
      bareAccount: 012345678901
      large: 9007199254740993
      huge: 123456789012345678901234567890
      exponent: 1e3
      whole: 2.0
      underscores: 1_000
      nothing: null
      empty: ""
      day: 2026-01-02
      quotedDay: "2026-01-02"
      moment: 2026-01-02T03:04:05Z
      list: [1, "1", yes, ~, {b: 1, a: 2}]
      emptyMap: {}
      text: "${{ not ours }}"
"""
NETWORK = """
import pulumi
password = pulumi.Output.secret("CANARY-db")
pulumi.export("db", {"host": "db.test", "port": 5432, "password": password})
pulumi.export("unused", "UNUSED-plain")
pulumi.export("spare", pulumi.Output.secret("UNUSED-secret"))
"""


def test_vars_secrets_and_another_stack(hub, make_project):
    values = {
        "types": "${{ vars.types }}",
        "names": "${{ vars | list }}",
        "db": ["${{ sources.network.outputs.db.host }}", "${{ sources.network.outputs.db.port }}"],
    }
    credentials = {
        "username": "${{ vars.login.user }} ${{ secrets.token }}",
        "password": "${{ vars.login.password }} ${{ sources.network.outputs.db.password }}",
    }
    fleet = {
        "sources": {"network": {"stack": "organization/network/dev"}},
        "clusters": [cluster("a") | {"config": credentials}],
        "addons": {"web": addon(values=values)},
    }
    project = make_project({"Pulumi.yaml": PROJECT, "other.yaml": fleet}, hub)
    files = {"Pulumi.yaml": "name: network\nruntime: python\n", "__main__.py": NETWORK}
    make_project(files, env=project.env).stack().up()

    stack = project.stack()
    stack.config("secrets.token", "CANARY-token", secret=True)
    stack.config("vars.login.password", "CANARY-var", secret=True)
    file = project.directory / "stacks/Pulumi.dev.yaml"
    head, _, tail = file.read_text().partition("  demo:vars:\n")
    tail = tail.replace("    login:\n", "    login:\n      user: admin\n")
    file.write_text(f"{head}  demo:vars:\n    types:\n{TYPES}{tail}")
    shown = stack.up().output

    found = values_of(settled(stack, hub)["web-a"])
    assert found["db"] == ["db.test", 5432]
    assert found["names"] == ["login", "types"]  # the stack's vars replace the project's
    expected = {"version": 1.1, "answer": "no", "account": "012345678901", "octal": 10}
    assert {key: found["types"][key] for key in expected} == expected
    assert json.loads(decoded(hub.get("Secret", "cluster-a"))["config"]) == {
        "username": "admin CANARY-token",
        "password": "CANARY-var CANARY-db",
    }
    # It compares credentials too, so the command has decrypted the same secrets.
    plan = stack.cli("plan", "--live", "--detailed-exitcode").ok().output
    assert "not compared" not in plan
    assert "CANARY" not in shown + plan + json.dumps(stack.export())
    assert "UNUSED" not in json.dumps(stack.export("--show-secrets"))

    leaks = {"a": "${{ vars.login.password }}", "b": "${{ sources.network.outputs.db.password }}"}
    project.write({"other.yaml": fleet | {"addons": {"web": addon(values=leaks)}}})
    for refused in (stack.preview(check=False), stack.cli("apps")):
        assert refused.code != 0
        assert "comes from vars.login.password, which is sensitive" in refused.output
        assert "comes from sources.network.outputs.db.password, which is" in refused.output
        assert "2 errors" in refused.output and "CANARY" not in refused.output
