"""Phrases that plans, progress lines and failures share."""

from __future__ import annotations

import math
from datetime import UTC, datetime

from appset_bridge._core.problems import counted
from appset_bridge._rollout.order import AddonOrder

NAMES_IN_A_LINE = 5


def duration(seconds: float) -> str:
    """Format a duration as a fleet file does, to the second: 1h30m."""
    minutes, rest = divmod(math.ceil(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    parts = zip((*divmod(hours, 24), minutes, rest), "dhms", strict=True)
    return "".join(f"{number}{unit}" for number, unit in parts if number) or "0s"


def timestamp(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}"


def soaks_until(wave: str, time: float) -> str:
    return f"wave {wave} soaks until {timestamp(math.ceil(time))}"


def clusters_of(order: AddonOrder, number: int) -> str:
    """A count of clusters for an add-on, or of Applications for a hand-written set."""
    return counted(number, "Application" if order.is_hand_written else "cluster")
