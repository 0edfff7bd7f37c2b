"""Whether the clusters of a wave still answer, which later waves wait for."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

FRESH_SECONDS = 60.0  # for which an answer counts


class Answer(NamedTuple):
    at: float  # infinite if the cluster cannot be asked, so that nothing waits for it
    trouble: str | None = None  # why it counts as silent


class Question(NamedTuple):
    applications: list[str]  # that are ready there
    since: float  # an answer from before this does not count


Answers: TypeAlias = Callable[[str], Answer | None]  # a cluster's last answer


def nobody_is_asked(cluster: str) -> Answer:
    return Answer(math.inf)
