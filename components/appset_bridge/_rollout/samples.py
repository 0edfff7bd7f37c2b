"""Judge a metric through a soak: which times to sample, and whether their values pass."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from appset_bridge._fleet.rollouts.checks import MetricCheck
from appset_bridge._rollout.wording import timestamp

_MOST_POINTS = 2_000  # in one query. Prometheus refuses more than 11,000


class Span(NamedTuple):
    """Evenly spaced times, in milliseconds since 1970."""

    start: int
    step: int
    points: int

    @property
    def end(self) -> int:
        return self.start + self.step * (self.points - 1)


class Sampling:
    """The samples lie one interval apart, and a last one at the soak's end.

    If the run comes after that end, the time since is judged too. There only a value out of bounds
    misses, so that the time for which Prometheus itself was down fails no change.
    """

    def __init__(self, check: MetricCheck, since: float) -> None:
        self._check = check
        self._step = round(check.interval * 1000)
        self._sampled = round(since * 1000)  # the time of the last sample
        self._end = math.inf  # of the soak, once that is sampled
        self._misses, self._has_passed, self._first_miss = 0, False, ""

    def is_due(self, now: float) -> bool:
        return now * 1000 >= self._sampled + self._step

    def spans(self, until: float | None, now: float) -> Iterator[Span]:
        """The times that are still to be sampled. ``until`` is the soak's end, once it has come."""
        if until is not None and self._end == math.inf:
            end = round(until * 1000)
            yield from self._up_to(end - self._step // 2)  # or one miss would count twice
            self._end = self._sampled = end
            yield Span(end, self._step, 1)
        yield from self._up_to(round(now * 1000))

    def take(self, span: Span, values: Sequence[Sequence[float]]) -> None:
        """``values`` has, for each time of the span, the value of every series."""
        for index, own in enumerate(values):
            time = span.start + index * span.step
            if miss := self._miss(own, is_in_soak=time <= self._end):
                self._misses += 1
                self._first_miss = self._first_miss or f"{miss} at {timestamp(time / 1000)}"
            elif time <= self._end:
                self._has_passed = True

    @property
    def fault(self) -> str | None:
        limit = self._check.failure_limit
        if self._misses > limit:
            return self._first_miss + (f", and more than {limit:,} missed" if limit else "")
        if self._misses and self._end != math.inf and not self._has_passed:
            return f"{self._first_miss}, and no sample passed"
        return None

    def _up_to(self, time: int) -> Iterator[Span]:
        while (points := min((time - self._sampled) // self._step, _MOST_POINTS)) > 0:
            span = Span(self._sampled + self._step, self._step, points)
            self._sampled = span.end
            yield span

    def _miss(self, values: Sequence[float], *, is_in_soak: bool) -> str | None:
        check = self._check
        if above := [value for value in values if value > check.most]:
            return f"{max(above):g} is above the max of {check.most:g}"
        if below := [value for value in values if value < check.least]:
            return f"{min(below):g} is below the min of {check.least:g}"
        if not is_in_soak:
            return None
        return "NaN" if any(map(math.isnan, values)) else None if values else "no data"
