"""`--program` with a stand-in for `pulumi`, which runs the program under mocks."""

import json
import os
import sys

import pytest

from support.fleets import CHART, cluster
from support.plans import workspace  # noqa: F401

PULUMI = f"""#!{sys.executable}
import pulumi, runpy

class Mocks(pulumi.runtime.Mocks):
    def new_resource(self, args):
        assert args.typ.startswith("appset-bridge:index:"), "it must declare no child"
        return args.name, args.inputs
    def call(self, args):
        raise AssertionError(args.token)

pulumi.runtime.set_mocks(Mocks(), "p", "dev", preview=True)
try:
    pulumi.runtime.test(lambda: runpy.run_path("__main__.py") and None)()
except pulumi.RunError as error:
    raise SystemExit(str(error))
"""
HEAD = f"""
import os, pulumi
from appset_bridge import *
from appset_bridge._pulumi.private_api import output_of
UNKNOWN = output_of(pulumi.UNKNOWN)
def fleet(name, **more):
    clusters = [{{"name": name, "server": "https://a.test"}}]
    Fleet(name, clusters=clusters, addons={{"web": {{"chart": {CHART}}}}}, **more)
"""
LONE = "Cluster('lab', server='https://lab.test')"


@pytest.fixture
def command(workspace, tmp_path, monkeypatch):  # noqa: F811
    (tmp_path / "pulumi").write_text(PULUMI)
    (tmp_path / "pulumi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def run(program, *arguments, files=None):
        project = {"Pulumi.yaml": {"name": "p", "runtime": "python"}, "__main__.py": HEAD + program}
        workspace.write(project | (files or {}))
        return workspace.run(*arguments)

    return run


@pytest.mark.parametrize(
    ("program", "options", "names", "said"),
    [
        pytest.param("fleet('a')", [], ["a"], "", id="a fleet in Python"),
        pytest.param(LONE, [], ["lab"], "", id="a lone component"),
        pytest.param(f"fleet('a'); {LONE}", [], ["a"], 'declares Cluster "lab"', id="both"),
        pytest.param("fleet('a'); fleet('b')", ["--fleet=b"], ["b"], "", id="one of two"),
        pytest.param("fleet('a', shards=UNKNOWN)", [], [], "not predicted", id="unknown setting"),
    ],
)
def test_which_component_is_read(command, program, options, names, said):
    done = command(program, "clusters", "--program", "-o", "json", *options).ok()
    assert [each["name"] for each in done.json()] == names
    assert said in done.stderr if said else not done.stderr


@pytest.mark.parametrize(
    ("program", "arguments", "said"),
    [
        pytest.param("", ["apps", "--program"], "declared no Fleet", id="none"),
        pytest.param("fleet('a'); fleet('b')", ["apps", "--program"], "one of a, b", id="two"),
        pytest.param("fleet('ab')", ["apps", "--program", "--fleet=abb"], '"ab"', id="misspelt"),
        pytest.param("fleet('a')", ["apps", "--fleet=a"], "add --program", id="only --fleet"),
        pytest.param("fleet('a')", ["apps"], "add --program", id="not asked for"),
        pytest.param("fleet('a')", ["plan", "--program", "--base=x"], "--base", id="a base"),
        pytest.param(
            "fleet('a', hub={'kubeconfig': UNKNOWN})",
            ["plan", "--program"],
            "its login is not known yet",
            id="a new hub",
        ),
        pytest.param(
            "Fleet.from_stack(inputs=[1])", ["apps", "--program"], "must be a map", id="inputs"
        ),
        pytest.param(
            "from appset_bridge._pulumi.runtime import command\n"
            "command.__version__ = '0.0.1'; fleet('a')",
            ["apps", "--program"],
            "the program has appset-bridge 0.0.1",
            id="another version",
        ),
    ],
)
def test_a_refusal(command, program, arguments, said):
    done = command(program, *arguments)
    assert (done.code, done.stdout) == (1, "")
    assert said in done.stderr


def test_a_failing_program_does_not_show_a_secret_that_it_gave(command):
    secret = "pulumi.Output.secret('CANARY-token')"
    program = f"Fleet.from_stack(inputs={{'a': {secret}}}); raise KeyError('CANARY-token')"
    done = command(program, "apps", "--program")
    assert (done.code, "CANARY" in done.output) == (1, False)
    assert "KeyError: '(sensitive)'" in done.stderr


def test_without_pulumi(command, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    done = command("fleet('a')", "apps", "--program")
    assert (done.code, "install the Pulumi CLI" in done.stderr) == (1, True)


def test_inputs_keep_their_marks(command):
    program = """
secret = pulumi.Output.secret("CANARY-long-secret")
Fleet.from_stack(inputs={"secret": secret, "copy": "a CANARY-long-secret", "late": UNKNOWN, "n": 3})
"""
    values = {name: f"${{{{ inputs.{name} }}}}" for name in ("secret", "copy", "late", "n")}
    web = {"chart": CHART, "inlineSensitive": True, "values": values}
    files = {"fleet.yaml": {"clusters": [cluster("eu")], "addons": {"web": web}}}
    done = command(program, "values", "--program", "web", "eu", "-o", "json", files=files).ok()
    hidden = {"secret": "(sensitive)", "copy": "(sensitive)"}
    assert json.loads(done.stdout) == hidden | {"late": "(known after apply)", "n": 3}
    assert "give the command --program" in command(program, "apps").stderr
