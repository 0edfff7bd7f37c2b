"""Run Helm, Kustomize and Git."""

from __future__ import annotations

import subprocess
from pathlib import Path

from appset_bridge._render.failures import NotRendered
from appset_bridge._sources.git import SECONDS, git_environment

_SETTINGS = {"HELM_DEBUG": "", "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}


class Refused(NotRendered):
    """The program finished and reported an error."""


def run(*command: str | Path, given: str = "", directory: Path | None = None) -> str:
    try:
        done = subprocess.run(
            command,
            input=given.encode(errors="replace"),
            capture_output=True,
            cwd=directory,
            env=git_environment() | _SETTINGS,
            timeout=SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise NotRendered(f"{command[0]} did not finish in {SECONDS} seconds") from None
    except FileNotFoundError:
        raise NotRendered(f"there is no {command[0]} on PATH") from None
    except (OSError, ValueError):
        raise NotRendered(f"{command[0]} cannot be run") from None
    if done.returncode < 0:
        raise NotRendered(f"{command[0]} was killed")
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        said = " ".join(" ".join(line for line in lines if "--debug" not in line).split())
        raise Refused(said.partition("Error: ")[2] or said)  # warnings come before the error
    return done.stdout.decode(errors="replace")


def succeeds(*command: str | Path) -> bool:
    try:
        run(*command)
    except Refused:
        return False
    return True
