"""Recurring spans of time, each given by a cron schedule and a duration."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from itertools import chain
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

_FIELDS = 5
_MOST_STEPS = 3000  # from one window to the next, in search of a time that all of them allow


def is_schedule(text: str) -> bool:
    """Whether this is a cron schedule of five fields that ever matches."""
    try:
        return len(text.split()) == _FIELDS and any(CronSim(text, datetime(2000, 1, 1)))
    except CronSimError:
        return False


def is_time_zone(name: str) -> bool:
    try:
        return name != "localtime" and bool(ZoneInfo(name))
    except (LookupError, OSError, ValueError):
        return False


@dataclass(frozen=True, slots=True)
class Window:
    """It opens by the local clock, and stays open for ``seconds`` of real time."""

    schedule: str
    seconds: float
    zone: str = "UTC"
    # As in Argo CD, a past opening is reckoned with the zone's present offset from UTC.
    uses_present_offset: bool = False

    def next_opening(self, after: float) -> float:
        return self._first_opening(after, ZoneInfo(self.zone))

    def open_until(self, now: float) -> float | None:
        """None if it is closed. It may open again before the time that is returned."""
        zone: tzinfo = ZoneInfo(self.zone)
        if self.uses_present_offset:
            zone = timezone(datetime.fromtimestamp(now, zone).utcoffset() or timedelta())
        for seconds in (min(60, self.seconds), self.seconds):  # a late opening gives a late end
            if (opened := self._first_opening(now - seconds, zone)) <= now:
                return opened + self.seconds
        return None

    def _first_opening(self, after: float, zone: tzinfo) -> float:
        times = CronSim(self.schedule, datetime.fromtimestamp(after, zone))
        # In an hour that the clock repeats, the first match may lie in the past.
        return next(time for each in times if (time := each.timestamp()) > after)


@dataclass(frozen=True, slots=True)
class Timetable:
    """It is open while a window of each group in ``allowed`` is, and none of ``denied``."""

    allowed: tuple[tuple[Window, ...], ...] = ()
    denied: tuple[Window, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.allowed or self.denied)

    def __and__(self, other: Timetable) -> Timetable:
        return Timetable(self.allowed + other.allowed, self.denied + other.denied)

    def opens_at(self, now: float) -> float | None:
        """The first time from ``now`` on at which it is open. None if there seems to be none."""
        return _opens_at(self, now)

    def opens_anew(self, after: float) -> float | None:
        """The same, but past the opening that ``after`` may lie in."""
        return _opens_anew(self, after)


@lru_cache(maxsize=1024)
def _opens_anew(timetable: Timetable, after: float) -> float | None:
    if timetable.opens_at(after) == after:
        windows = chain(timetable.denied, *timetable.allowed)
        after = min(each.next_opening(after) for each in windows)
    return timetable.opens_at(after)


@lru_cache(maxsize=1024)
def _opens_at(timetable: Timetable, time: float) -> float | None:
    for _ in range(_MOST_STEPS):
        waits = [end for each in timetable.denied if (end := each.open_until(time))]
        waits += (
            min(each.next_opening(time) for each in group)
            for group in timetable.allowed
            if not any(each.open_until(time) for each in group)
        )
        if not waits:
            return time
        time = max(waits)
    return None
