"""Time-outs for servers, and retries after a temporary failure."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

CONNECT_SECONDS = 10
PAUSES = (0.25, 0.75, 2.0)  # seconds before each further try
LONGEST_PAUSE = 20.0


class Transient(Exception):
    """A temporary failure, which is worth another try."""

    wait = 0.0  # seconds, if the server said how long


def is_transient(status: int | None) -> bool:
    """Whether a request may succeed if it is sent again. With None, there was no answer."""
    return status is None or status in (408, 429) or status >= 500


def retried(attempt: Callable[[], T]) -> T:
    """Call ``attempt`` until it returns. If every try raises ``Transient``, the last is raised."""
    for pause in PAUSES:
        try:
            return attempt()
        except Transient as fault:
            time.sleep(min(max(pause, fault.wait), LONGEST_PAUSE))
    return attempt()
