"""Runs a demo's commands in a scratch project, away from the user's clusters and stacks."""

import os
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from appset_bridge._sandbox.conda import SetupError

SECONDS = 600


def step(number: int, title: str) -> None:
    print(f"\n== {number}. {title}\n", flush=True)


def kill_tree(pid: int) -> None:
    """Kill a process and its descendants. Pulumi's plugins each have their own process group."""
    frozen: list[psutil.Process] = []
    waiting = [psutil.Process(pid)]
    while waiting:
        with suppress(psutil.NoSuchProcess):
            frozen.append(waiting.pop())
            frozen[-1].suspend()  # so that it starts no more
            waiting += frozen[-1].children()
    for process in frozen:
        with suppress(psutil.NoSuchProcess):
            process.kill()


class Shell:
    def __init__(self, scratch: Path) -> None:
        self.project = scratch / "project"
        self.project.mkdir()
        (scratch / "tofurc").touch()
        self.env = os.environ | {
            "TF_CLI_CONFIG_FILE": str(scratch / "tofurc"),
            "KUBECONFIG": str(scratch / "no-hub-yet"),
            "PULUMI_BACKEND_URL": scratch.as_uri(),
            "PULUMI_CONFIG_PASSPHRASE": "demo",
        }

    def run(self, *command: str, quiet: bool = False, code: int | None = 0) -> str:
        """Run a command that must exit with ``code``, or if that is None, with anything but 0."""
        print(f"$ {shlex.join(command)}", flush=True)
        with subprocess.Popen(
            command,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE if quiet else None,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                output, _ = process.communicate(timeout=SECONDS)
            finally:
                if process.poll() is None:
                    kill_tree(process.pid)
        if not process.returncode if code is None else process.returncode != code:
            raise SetupError(f"{command[0]} ended with {process.returncode}\n{output or ''}")
        return output or ""
