"""The commands of `verify`, really run."""

import sys
from contextlib import closing

import psutil
import pytest

from appset_bridge._core.marks import Sensitive
from appset_bridge._deploy.verify.verifier import Verifier
from appset_bridge._rollout.verification import Finding, Soak, Subject
from support.gates import checks_for, finding_of
from support.hub import wait_for
from support.processes import is_alive

LEAVES_A_CHILD = ["sh", "-c", "sleep 300 & echo $! > new; mv new child; wait"]


def command(*words, **keys):
    secrets = {"token": Sensitive("CANARY-argument", "secrets.token")}
    return checks_for({"name": "smoke", "run": list(words), **keys}, secrets=secrets)


def has_ended(directory):
    try:
        return not is_alive(psutil.Process(int((directory / "child").read_text())))
    except psutil.NoSuchProcess:
        return True


def test_it_runs_in_the_project_with_no_shell(tmp_path):
    (tmp_path / "smoke.sh").write_text('#!/bin/sh\nprintf "%s|" "$@" >> got')
    (tmp_path / "smoke.sh").chmod(0o755)
    checks = command("./smoke.sh", "$HOME; *", 5, "${{ cluster.name }}")
    assert finding_of(checks, directory=tmp_path) == Finding()
    assert (tmp_path / "got").read_text() == "$HOME; *|5|a|"


def test_its_output_is_masked(monkeypatch):
    monkeypatch.setenv("API_TOKEN", "CANARY-environment")
    monkeypatch.setenv("PULUMI_CONFIG", "CANARY-config")
    script = 'yes | head -c 99999; echo "$0, $API_TOKEN, $PULUMI_CONFIG, hunter2 end" >&2; exit 3'
    checks = command("sh", "-c", script, "${{ secrets.token }}")
    fault = finding_of(checks, secrets=Sensitive("hunter2", "a source")).fault
    assert fault.startswith("check smoke: it exited with 3: ")
    assert fault.endswith("(sensitive), (sensitive), , (sensitive) end")
    assert len(fault) < 600


def test_the_time_limit_ends_its_children_too(tmp_path):
    found = finding_of(command(*LEAVES_A_CHILD, timeout="2s"), directory=tmp_path)
    assert found.fault == "check smoke: it did not end in 2s"
    wait_for(lambda: has_ended(tmp_path), pause=0.02)


def test_the_end_of_the_run_ends_it(tmp_path):
    with closing(Verifier(tmp_path, lambda _: None)) as verifier:
        verifier.ask({Subject("shop", "a", 0): Soak(command(*LEAVES_A_CHILD), 0)}, 0)
        wait_for((tmp_path / "child").exists, pause=0.02)
    wait_for(lambda: has_ended(tmp_path), pause=0.02)


@pytest.mark.parametrize("words", [["./CANARY-absent"], [sys.executable, "CANARY\0"]])
def test_one_that_cannot_start_says_nothing_of_the_change(words):
    found = finding_of(command(*words))
    assert found.fault is None
    assert found.trouble.startswith("check smoke could not run: ")
    assert "CANARY" not in found.trouble
