"""The command, when its standard output or error is full or closed."""

import subprocess

import pytest

from support.fleets import addon, appset, cluster, selecting
from support.project import write_files


@pytest.fixture
def shell(tmp_path):
    fleet = {"clusters": [cluster("eu", env="a")], "addons": {"a": addon(values={"k": "v" * 9000})}}
    fleet["applicationSets"] = [appset("warns", selecting())]
    write_files(tmp_path, {"fleet.yaml": fleet})
    return lambda line: subprocess.run(
        f"appset-bridge {line}",
        shell=True,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
    )


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        pytest.param("--version >/dev/full", "No space left on device", id="full, at the exit"),
        pytest.param("render >/dev/full", "No space left on device", id="full, midway"),
        pytest.param("render >&-", "it is closed", id="closed"),
        pytest.param("--version 1</dev/null", "Bad file descriptor", id="open for reading"),
    ],
)
def test_output_that_cannot_be_written_is_one_line_and_a_failure(shell, line, reason):
    done = shell(line)
    assert done.stderr.splitlines()[-1].endswith(f"cannot write to standard output: {reason}")
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)


def test_with_stderr_closed_an_error_stays_out_of_the_output(shell):
    done = shell("generate absent.yaml -o json 2>&-")
    assert (done.returncode, done.stdout) == (1, "")
