"""Run Git, and the programs that run Git, with no prompt and with a time limit."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

SECONDS = 120
_SET_BY_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # they would name another place
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}


class NotRun(Exception):
    """A program did not start or did not finish. The message says which."""


class Failed(Exception):
    """A program finished and reported an error. The message is its standard error."""


def git_environment() -> dict[str, str]:
    """The environment in which to run Git unattended, or a program that runs Git."""
    return {k: v for k, v in os.environ.items() if k not in _SET_BY_A_HOOK} | _UNATTENDED


def run_unattended(
    command: Sequence[str | Path],
    settings: Mapping[str, str],
    given: bytes = b"",
    directory: Path | None = None,
) -> bytes:
    """Run Git, or a program that runs Git, with more environment variables. Return its output."""
    try:
        done = subprocess.run(
            command,
            input=given,
            capture_output=True,
            cwd=directory,
            env={**git_environment(), **settings},
            timeout=SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise NotRun(f"{command[0]} did not finish in {SECONDS} seconds") from None
    except FileNotFoundError:
        raise NotRun(f"there is no {command[0]} on PATH") from None
    except (OSError, ValueError):
        raise NotRun(f"{command[0]} cannot be run") from None
    if done.returncode < 0:
        raise NotRun(f"{command[0]} was killed")
    if done.returncode:
        raise Failed(done.stderr.decode(errors="replace"))
    return done.stdout


def git(directory: Path, *arguments: str, given: bytes = b"", offline: bool = True) -> bytes | None:
    """Run Git and return its output, or None if it fails or is not installed.

    Unless ``offline`` is set, a partial clone may fetch.
    """
    command = ["git", "-C", str(directory), "-c", "core.fsmonitor=false", *arguments]
    try:
        return run_unattended(command, _OFFLINE if offline else {}, given)
    except (NotRun, Failed):
        return None


def repository_root(directory: Path) -> Path | None:
    found = git(directory, "rev-parse", "--show-toplevel")
    return Path(os.fsdecode(found.rstrip(b"\n"))).resolve() if found else None
