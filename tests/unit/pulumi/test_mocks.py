"""Components under Pulumi's mocks, and what a team needs to test its own fleet."""

import json
import sys
from http.server import BaseHTTPRequestHandler

import pytest

from appset_bridge import predict_applications
from support.fleets import CHART, appset, cluster, selecting, state
from support.paths import ROOT
from support.plans import serving, workspace  # noqa: F401
from support.project import run, write_files

PROGRAM = """\
import json, os, pulumi
from appset_bridge import *

class Mocks(pulumi.runtime.Mocks):
    made = set()
    def new_resource(self, args):
        self.made.add(args.typ)
        is_stack = args.typ == "pulumi:pulumi:StackReference"
        return args.name, {"outputs": {"host": "mocked.test"}} if is_stack else args.inputs
    def call(self, args):
        raise AssertionError(args.token)

found = {"errors": []}

@pulumi.runtime.test
def program(spec):
    TerraformState("remote", os.environ["STATE"])
    Cluster("lab", server="https://lab.test", labels={"env": "lab"})
    ClusterLabels("old", secret_name="cluster-old", labels={"env": "lab"})
    SensitiveValues("s", namespace="a", string_data={"a": "b"})
    lone = ApplicationSet("lone", spec=spec)
    names = pulumi.Output.all(Fleet.from_stack().applications, lone.applications)
    return names.apply(lambda both: found.update(applications=both))

@pulumi.runtime.test
def float_version():
    try:
        Fleet("f", addons={"a": {"chart": {"repo": "oci://a.test/b", "version": 1.10}}})
    except pulumi.RunError as error:
        found["errors"].append(str(error))

for preview in (False, True):
    pulumi.runtime.set_mocks(Mocks(), preview=preview)
    for _ in range(2):
        program(json.loads(os.environ["SPEC"]))
float_version()
print(json.dumps(found | {"made": sorted(Mocks.made)}))
"""


def test_under_mocks_no_component_reaches_a_hub_or_a_backend(tmp_path):
    requests = []

    class Server(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    spec = appset("lone", selecting(env="lab"))["spec"]
    spec["go_template"] = spec.pop("goTemplate")
    with serving(Server) as address:
        url = f"http://{address}"
        web = {
            "chart": CHART,
            "values": {
                "host": "${{ sources.stack.outputs.host }}",
                "a": "${{ sources.remote.outputs.a }}",
            },
            "secrets": {"db": {"password": "${{ sources.secret.data.password }}"}},
            "restartOnRotation": True,
            "applicationName": "${{ sources.stack.outputs.host }}-${{ cluster.name }}",
            "rollout": {"waves": [{"name": "all"}]},
        }
        sources = {
            "remote": {"terraform": url},
            "stack": {"stack": "a/b/c"},
            "secret": {"secret": "a/b"},
        }
        kubeconfig = {
            "clusters": [{"name": "c", "cluster": {"server": url}}],
            "users": [{"name": "u", "user": {"token": "t"}}],
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "current-context": "c",
        }
        clusters = [cluster("eu"), {"discover": "team=a"}]
        fleet = {"wait": True, "sources": sources, "clusters": clusters, "addons": {"web": web}}
        fake = f"#!/bin/sh\ntouch {tmp_path}/pulumi-ran\n"
        files = {"fleet.yaml": fleet, "kubeconfig": kubeconfig, "p.py": PROGRAM, "bin/pulumi": fake}
        write_files(tmp_path, files)
        (tmp_path / "bin/pulumi").chmod(0o755)
        env = {
            "KUBECONFIG": str(tmp_path / "kubeconfig"),
            "PATH": f"{tmp_path / 'bin'}:/usr/bin:/bin",
            "STATE": url,
            "SPEC": json.dumps(spec),
        }
        found = json.loads(run(sys.executable, "p.py", cwd=tmp_path, env=env).ok().stdout)
    assert requests == []
    assert not (tmp_path / "pulumi-ran").exists()
    assert found["applications"] == [["mocked.test-eu"], ["lone-lab"]]
    kinds = {"kubernetes:core/v1:Secret", "kubernetes:argoproj.io/v1alpha1:ApplicationSet"}
    assert kinds <= set(found["made"])
    [error] = found["errors"]
    assert "at addons.a.chart.version\n  cause: a version must be text" in error


def test_the_examples_own_tests_pass():
    command = (sys.executable, "-B", "-m", "pytest", "-q", "-pno:cacheprovider", "-c/dev/null")
    flags = ("-Werror::UserWarning", "--rootdir=.", "tests")
    assert "2 passed" in run(*command, *flags, cwd=ROOT / "examples/tested-fleet").ok().stdout


def test_the_prediction_is_the_commands_and_tells_of_problems(workspace):  # noqa: F811
    web = {"chart": CHART, "inlineSensitive": True, "values": {"a": "${{ sources.s.outputs.a }}"}}
    fleet = {
        "sources": {"s": {"terraform": "s.tfstate"}},
        "clusters": [cluster("eu")],
        "addons": {"web": web},
        "applicationSets": [appset("p", {"plugin": {"configMapRef": {"name": "p"}}})],
    }
    workspace.write({"fleet.yaml": fleet, "s.tfstate": state(a="CANARY", sensitive=["a"])})
    with pytest.warns(UserWarning, match="ApplicationSet p is not predicted"):
        applications = predict_applications(workspace.directory)
    assert [*applications.values()] == json.loads(workspace.run("apps", "-o", "json").stdout)
    assert list(applications) == ["web-eu"]
    assert "CANARY" not in repr(applications)
    workspace.write(fleet | {"addons": {"web": {"chrat": CHART}}})
    with pytest.raises(ValueError, match=r"fleet.yaml:\d+: error\[unknown-key\]"):
        predict_applications(workspace.directory)


@pytest.mark.parametrize(
    ("program", "code"),
    [
        pytest.param('Fleet("f", clusters=[])', "python-only", id="declared in Python"),
        pytest.param("Fleet.from_stack()", "missing-file", id="the file is lost"),
    ],
)
def test_a_project_with_no_fleet_file_is_told_why(workspace, program, code):  # noqa: F811
    files = {"Pulumi.yaml": {"name": "p", "runtime": "python"}, "__main__.py": program}
    for result in (workspace.plan(files, files), workspace.run("apps")):
        assert result.code == 1
        assert f"error[{code}]" in result.stderr


@pytest.mark.parametrize("environment", [["team/prod"], {"imports": ["team/prod"]}])
def test_pulumi_esc_is_named_as_what_the_command_cannot_see(workspace, environment):  # noqa: F811
    workspace.write({"Pulumi.yaml": {"name": "p"}, "Pulumi.a.yaml": {"environment": environment}})
    for name, code in (("${{ vars.name }}", 1), ("${{ vars.name | default('eu') }}", 0)):
        workspace.write({"clusters": [cluster("eu") | {"name": name}]})
        result = workspace.run("apps")
        assert result.code == code
        assert (
            "warning[esc] at environment\n  cause: the stack uses Pulumi ESC (team/prod)"
            in result.stderr
        )
