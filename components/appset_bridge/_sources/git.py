"""Ask Git about a repository on this machine."""

import os
import subprocess
from pathlib import Path

SECONDS = 120
_SET_BY_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # they would name another place
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}


def git_environment() -> dict[str, str]:
    """The environment in which to run Git unattended, or a program that runs Git."""
    return {k: v for k, v in os.environ.items() if k not in _SET_BY_A_HOOK} | _UNATTENDED


def git(directory: Path, *arguments: str, given: bytes = b"", offline: bool = True) -> bytes | None:
    """Run Git and return its output, or None if it fails or is not installed.

    Unless ``offline`` is set, a partial clone may fetch.
    """
    command = ["git", "-C", str(directory), "-c", "core.fsmonitor=false", *arguments]
    env = git_environment() | (_OFFLINE if offline else {})
    try:
        return subprocess.run(
            command, input=given, capture_output=True, env=env, timeout=SECONDS, check=True
        ).stdout
    except (OSError, ValueError, subprocess.SubprocessError):
        return None


def repository_root(directory: Path) -> Path | None:
    found = git(directory, "rev-parse", "--show-toplevel")
    return Path(os.fsdecode(found.rstrip(b"\n"))).resolve() if found else None
