"""How long to wait for a server, and how to try again after a fault that may pass."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

CONNECT_SECONDS = 10
PAUSES = (0.25, 0.75, 2.0)  # seconds before each further try
LONGEST_PAUSE = 20.0


class Transient(Exception):
    """A fault that may be gone at the next try."""

    wait = 0.0  # seconds, if the server said how long


def is_transient(status: int) -> bool:
    return status in (408, 429) or status >= 500


def retried(attempt: Callable[[], T]) -> T:
    """The first result. If every try raises ``Transient``, the last one is raised."""
    for pause in PAUSES:
        try:
            return attempt()
        except Transient as fault:
            time.sleep(min(max(pause, fault.wait), LONGEST_PAUSE))
    return attempt()
