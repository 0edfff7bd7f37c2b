"""What a command imports, and what it shows while it works."""

import os
import pty
import subprocess
import sys

import pytest

from benchmarks.fleet import Shape, commit
from support.project import run

HEAVY = {"pulumi", "pulumi_kubernetes", "grpc", "kubernetes", "urllib3"}
CLOUD = {"boto3", "botocore", "google", "azure"}
# Progress waits half a second before it shows, and a test must not depend on the machine's speed.
IMPATIENT = """
import sys
from appset_bridge._cli.main import main
from appset_bridge._project import progress

progress._QUIET_SECONDS = 0
sys.exit(main(["apps"]))
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("project")
    commit(Shape(4, addons=10).write(directory))
    Shape(4, addons=10, rebuilt=True).write(directory)
    (directory / "rendered.yaml").write_text(run("appset-bridge", "render", cwd=directory).stdout)
    return directory


def imported(arguments, directory):
    done = run("appset-bridge", *arguments, cwd=directory, env={"PYTHONPROFILEIMPORTTIME": "1"})
    lines = [line for line in done.ok().stderr.splitlines() if line.startswith("import time:")]
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "appset_bridge" in packages
    return packages


@pytest.mark.parametrize(
    "command",
    [
        "render",
        "apps",
        "clusters",
        "values addon-03 dev-0000 --explain",
        "outputs eks",
        "plan --base HEAD",
        "generate rendered.yaml",
        "schema",
    ],
)
def test_an_offline_command_imports_no_client(project, command):
    assert not imported(command.split(), project) & (HEAVY | CLOUD)


def test_help_imports_no_library(project):
    assert not imported(["--help"], project) & (HEAVY | CLOUD | {"pydantic", "yaml", "jinja2"})


def test_progress_shows_on_a_terminal_and_is_cleared(project):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-c", IMPATIENT]
    done = subprocess.run(command, cwd=project, stdout=subprocess.PIPE, stderr=terminal, timeout=90)
    os.set_blocking(screen, False)
    shown = os.read(screen, 65536).decode()
    for descriptor in (screen, terminal):
        os.close(descriptor)
    assert done.returncode == 0
    assert ": 0 of 10" in shown
    assert shown.endswith("\r\x1b[K")
    assert b"\x1b" not in done.stdout


def test_a_pipe_gets_no_progress(project):
    assert run(sys.executable, "-c", IMPATIENT, cwd=project).ok().stderr == ""
