"""What a rollout asks of its checks, and what they have found. Times here are wall-clock times."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from appset_bridge._fleet.rollouts.checks import Check


class Subject(NamedTuple):
    """One soak of an add-on on a cluster. A soak that starts again is another one."""

    addon: str
    cluster: str
    since: float


class Soak(NamedTuple):
    """The checks that judge a soak, and its end."""

    checks: Sequence[Check]
    until: float | None  # None while it goes on


class Finding(NamedTuple):
    """The last word on one soak. With neither field, every check has passed."""

    fault: str | None = None  # why the change has failed
    trouble: str | None = None  # why a check could not be made, which says nothing of the change


Findings: TypeAlias = Callable[[Subject], Finding | None]


def nothing_is_found(subject: Subject) -> None:
    return None
