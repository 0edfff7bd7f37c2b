"""Sprig's dates, where they do not read the clock. The controller's own zone is taken as UTC."""

from __future__ import annotations

from typing import Any

from appset_bridge._core.durations import SECOND, parse_duration
from appset_bridge._engine.golang.strconv import fits_int64, parse_digits
from appset_bridge._engine.golang.time import Time, duration_text
from appset_bridge._engine.golang.time_parse import parse_time
from appset_bridge._engine.golang.values import Int64, Object, wrapped
from appset_bridge._engine.run import Rejected, Unpredictable
from appset_bridge._engine.template.functions.table import Table

table = Table()

_UNITS = {"y": 365 * 86400, "mo": 30 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1}
_HTML_LAYOUT = "2006-01-02"
_YEAR_ONE = -62135596800  # Go's zero time, in Unix seconds


class Moment(Object):
    type_name = "time.Time"
    kind = "struct"

    def __init__(self, time: Time) -> None:
        self.time = time

    def __str__(self) -> str:
        return self.Format("2006-01-02 15:04:05.999999999 -0700 MST")

    def json_text(self) -> str:
        return self.Format("2006-01-02T15:04:05.999999999Z07:00")

    def String(self) -> str:
        return str(self)

    def Format(self, layout: str) -> str:
        return self.time.format(layout)

    def Unix(self) -> Int64:
        return Int64(self.time.unix)

    def Year(self) -> int:
        return self.time.clock()[0]

    def Day(self) -> int:
        return self.time.clock()[1].day

    def UTC(self) -> Moment:
        return Moment(Time(self.time.nanoseconds))

    def IsZero(self) -> bool:
        return self.time.nanoseconds == _YEAR_ONE * SECOND

    def Before(self, other: Moment) -> bool:
        return self.time.nanoseconds < other.time.nanoseconds

    def After(self, other: Moment) -> bool:
        return self.time.nanoseconds > other.time.nanoseconds


def _at(seconds: int) -> Moment:
    return Moment(Time(seconds * SECOND))


def _later(moment: Moment, nanoseconds: int) -> Moment:
    return Moment(moment.time._replace(nanoseconds=moment.time.nanoseconds + nanoseconds))


@table.add("dateInZone", "date_in_zone")
def _date_in_zone(layout: str, when: Any, zone: str) -> str:
    moment = _at(when) if type(when) in (int, Int64) else when
    if not isinstance(moment, Moment):
        raise Unpredictable("a date that is neither a time nor an integer is read from the clock")
    return moment.time.in_zone(zone).format(layout)


@table.add("date")
def _date(layout: str, when: Any) -> str:
    return _date_in_zone(layout, when, "UTC")


@table.add("htmlDateInZone")
def _html_date_in_zone(when: Any, zone: str) -> str:
    return _date_in_zone(_HTML_LAYOUT, when, zone)


@table.add("htmlDate")
def _html_date(when: Any) -> str:
    return _date(_HTML_LAYOUT, when)


@table.add("mustToDate")
def _must_to_date(layout: str, text: str) -> Moment:
    try:
        return Moment(parse_time(layout, text))
    except ValueError:
        raise Rejected("the text does not fit the layout") from None


@table.add("toDate")
def _to_date(layout: str, text: str) -> Moment:
    try:
        return _must_to_date(layout, text)
    except Rejected:
        return _at(_YEAR_ONE)


@table.add("mustDateModify", "must_date_modify")
def _must_date_modify(change: str, moment: Moment) -> Moment:
    duration = parse_duration(change)
    if duration is None:
        raise Rejected("the text is not a duration")
    return _later(moment, duration)


@table.add("dateModify", "date_modify")
def _date_modify(change: str, moment: Moment) -> Moment:
    duration = parse_duration(change)
    return moment if duration is None else _later(moment, duration)


@table.add("unixEpoch")
def _unix_epoch(moment: Moment) -> str:
    return str(moment.Unix())


@table.add("duration")
def _duration(value: Any) -> str:
    seconds = value if type(value) is Int64 else 0
    if isinstance(value, str):
        seconds = parse_digits(value) or 0
    if not fits_int64(seconds):
        seconds = 2**63 - 1 if seconds > 0 else -(2**63)
    return duration_text(wrapped(seconds * SECOND))


@table.add("durationRound")
def _duration_round(value: Any) -> str:
    if isinstance(value, Moment):
        raise Unpredictable("the age of a time is read from the clock")
    nanoseconds = value if type(value) is Int64 else 0
    if isinstance(value, str) and (duration := parse_duration(value)) is not None:
        nanoseconds = duration
    for suffix, seconds in _UNITS.items():
        if abs(nanoseconds) > seconds * SECOND:
            return f"{abs(nanoseconds) // (seconds * SECOND)}{suffix}"
    return "0s"
