"""Our uses of Pulumi's private names, on the oldest and the newest SDK that we allow."""

import ast
import os
import re
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest

from appset_bridge._pulumi import private_api
from support.fleets import state
from support.paths import ROOT
from support.project import Project, run

PROGRAM = Path(__file__).with_name("pulumi_sdk_program.py").read_text()
WITHOUT_AN_ENGINE = """
import socket, pulumi
from appset_bridge._pulumi import private_api as api

with socket.socket() as closed:
    closed.bind(("127.0.0.1", 0))  # it never listens
    address = f"127.0.0.1:{closed.getsockname()[1]}"
    pulumi.runtime.configure(pulumi.runtime.Settings("project", "stack", monitor=address))
    assert not api.engine_is_running()

class Mocks(pulumi.runtime.Mocks):
    def new_resource(self, args): return args.name, args.inputs
    def call(self, args): return {}

monitors = []
for _ in range(2):
    pulumi.runtime.set_mocks(Mocks())
    assert api.is_mocked() and api.mock_monitor() is api.mock_monitor()
    monitors.append(api.mock_monitor())
assert monitors[0] is not monitors[1]
"""
# The plugin cannot answer without these, and the program makes it answer.
USED_BY_THE_PLUGIN = {"ProviderServicer", "add_servicer", "proto"}


def numbers(release):
    """3.165 and 3.165.0 give the same."""
    return [*map(int, release.split(".")), 0][:3]


def oldest_allowed():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    floors = (re.match(r"(pulumi[\w-]*)>=([\d.]+)", each) for each in dependencies)
    return dict(each.groups() for each in floors if each)


@pytest.fixture(scope="module", params=["oldest", "newest"])
def python(request, tmp_path_factory):
    """The interpreter of a new environment that has this package and that SDK."""
    venv = tmp_path_factory.mktemp(request.param)
    python, floors = venv / "bin/python", oldest_allowed()
    pins = [f"{name}=={floor}" for name, floor in floors.items() if request.param == "oldest"]
    index = os.environ.get("PIP_INDEX_URL")
    env = {"UV_PYTHON": str(python), **({"UV_DEFAULT_INDEX": index} if index else {})}
    run(sys.executable, "-m", "venv", "--without-pip", venv).ok()
    rebuild = "--reinstall-package=pulumi-appset-bridge"
    run("uv", "pip", "install", rebuild, ROOT, "pip", *pins, env=env).ok()
    # We run none of its code, and Pulumi would download the plugin of its version.
    run("uv", "pip", "uninstall", "pulumi-kubernetes", env=env).ok()

    ask = "from importlib.metadata import version; print(version('pulumi'))"
    installed = run(python, "-c", ask).ok().stdout.strip()
    print(f"The {request.param} SDK is {installed}.")
    if pins:
        assert numbers(installed) == numbers(floors["pulumi"])
    else:
        assert numbers(installed) >= numbers(version("pulumi"))
    return python


def test_the_checks_use_every_name():
    nodes = ast.walk(ast.parse(PROGRAM + WITHOUT_AN_ENGINE))
    used = {n.attr for n in nodes if isinstance(n, ast.Attribute) and ast.unparse(n.value) == "api"}
    functions = ast.parse(Path(private_api.__file__).read_text()).body
    defined = {n.name for n in functions if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)}
    assert used | USED_BY_THE_PLUGIN == defined | set(private_api.__all__)


def test_under_mocks_and_after_the_engine_has_gone(python):
    run(python, "-c", WITHOUT_AN_ENGINE).ok()


def test_with_the_real_engine(python, tmp_path):
    files = {"__main__.py": PROGRAM, "net.tfstate": state(region="eu")}
    env = {
        "PULUMI_PYTHON_CMD": str(python),
        "PATH": os.pathsep.join([str(python.parent), *os.get_exec_path()]),
        "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
    }
    stack = Project(tmp_path, files, env=env).stack()
    stack.config("state", "net.tfstate")
    stack.up()
    assert stack.outputs()["fromPlugin"] == {"region": "eu"}
    resources = stack.export()["deployment"]["resources"]
    positioned = {r["urn"].rpartition("::")[2] for r in resources if r.get("sourcePosition")}
    assert "with-position" in positioned
    assert "without-position" not in positioned
    stack.preview()

    stack.config("state", "absent.tfstate")
    refused = stack.preview(check=False)
    assert refused.code != 0
    assert re.search(r'TerraformState "remote".*error\[', refused.output), refused.output
    assert "appset_bridge/_pulumi/components" not in refused.output  # no traceback of the plugin
    stack.destroy()
