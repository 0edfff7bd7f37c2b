"""Who starts a run, from which commit, and whether that is older than the one deployed last."""

from __future__ import annotations

import getpass
import os
import secrets
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from appset_bridge._core.problems import Location, Problem
from appset_bridge._ledger.head import Commit, Writer
from appset_bridge._sources.git import git

ALLOW_OLDER = "APPSET_BRIDGE_ALLOW_OLDER"


def new_writer(commit: Commit | None) -> Writer:
    now = datetime.now(UTC)
    run = f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    return Writer(id=run, started=now.timestamp(), by=_user(), commit=commit)


def head_commit(directory: Path) -> Commit | None:
    """None outside a Git repository, and without Git."""
    found = git(directory, "log", "-1", "--no-show-signature", "--format=%H %ct", "HEAD")
    if not found:
        return None
    commit, time = found.decode().split()
    return Commit(id=commit, time=int(time))


def older_commit(
    directory: Path, own: Commit | None, last: Commit | None, at: Location
) -> Iterator[Problem]:
    if own and last and os.environ.get(ALLOW_OLDER) != "1" and _is_older(directory, own, last):
        cause = f"this is commit {own.id[:7]}, and the later commit {last.id[:7]} is deployed"
        fix = f"deploy the newest commit, or revert. If this is meant, set {ALLOW_OLDER}=1"
        yield Problem("older-commit", at, cause, fix)


def _is_older(directory: Path, own: Commit, last: Commit) -> bool:
    """Whether it is an ancestor or, where this clone lacks the history, was committed earlier."""

    def is_ancestor(one: Commit, other: Commit) -> bool:
        return (
            git(directory, "merge-base", "--is-ancestor", "--end-of-options", one.id, other.id)
            is not None
        )

    if own.id == last.id or is_ancestor(last, own):
        return False
    is_shallow = git(directory, "rev-parse", "--is-shallow-repository") == b"true\n"
    has_last = git(directory, "cat-file", "-e", "--end-of-options", last.id) is not None
    return is_ancestor(own, last) or ((is_shallow or not has_last) and own.time < last.time)


def _user() -> str:
    if (
        name := os.environ.get("GITHUB_TRIGGERING_ACTOR")
        or os.environ.get("GITHUB_ACTOR")
        or os.environ.get("GITLAB_USER_LOGIN")
    ):
        return name
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
