"""The checks of a wave's `verify`, as they are for one cluster."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from appset_bridge._core.marks import Sensitive, Value


@dataclass(frozen=True, slots=True)
class MetricCheck:
    name: str
    url: Sensitive
    query: Value
    headers: Mapping[str, Sensitive]
    least: float  # each bound may be infinite
    most: float
    interval: float  # seconds
    failure_limit: int = 0


@dataclass(frozen=True, slots=True)
class CommandCheck:
    name: str
    arguments: Sequence[Value]
    timeout: float  # seconds


Check: TypeAlias = MetricCheck | CommandCheck
