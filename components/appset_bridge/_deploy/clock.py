"""The time, which a run takes as an argument."""

from __future__ import annotations

import time


class Clock:
    def now(self) -> float:
        """Seconds since 1970."""
        return time.time()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)
