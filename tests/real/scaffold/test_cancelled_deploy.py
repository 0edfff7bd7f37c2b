"""A cancelled deploy job ends Pulumi, and leaves the stack unlocked."""

import os
import signal
from pathlib import Path

import psutil
import pytest

from support.hub import wait_for
from support.processes import is_alive
from support.rollouts import RunningUp
from support.workflows import github_step, gitlab_script

PROGRAM = """\
import asyncio, pulumi

pulumi.log.info("soaking")
pulumi.export("never", asyncio.sleep(600))
"""
GITHUB = github_step("github-up.yml", "Deploy")["run"]
GITLAB = gitlab_script("appset-bridge-deploy-dev")


@pytest.mark.parametrize(
    ("script", "send", "number"),
    [
        pytest.param(GITHUB, os.kill, signal.SIGINT, id="GitHub"),
        pytest.param(GITLAB, os.killpg, signal.SIGTERM, id="GitLab"),
    ],
)
def test_a_cancel_ends_pulumi_and_frees_the_lock(make_project, script, send, number):
    stack = make_project({"__main__.py": PROGRAM}).stack()
    backend = Path(stack.project.env["PULUMI_BACKEND_URL"].removeprefix("file://"))

    def locks():
        return list(backend.glob(".pulumi/locks/**/*.json"))

    # Bash would run a lone last command in its own process, but not so from a runner's file.
    stack.project.write({"step.sh": f"{script}\n"})
    with RunningUp(stack, {"STACK": "dev"}, ["bash", "-e", "step.sh"]) as up:
        up.says("soaking")
        shell = psutil.Process(up.pid)
        family = [shell, *shell.children(recursive=True)]
        assert locks()
        send(up.pid, number)
        wait_for(lambda: not any(map(is_alive, family)), explain=lambda: up.output)
        assert up.finished().code != 0
    assert locks() == []
