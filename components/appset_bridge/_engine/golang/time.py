"""Go's time.Time, and how it is printed by a layout such as 2006-01-02."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from appset_bridge._core.durations import SECOND

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August"),
    *("September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# The parts of a layout that stand for something. `_2006` is an underscore and a year.
ELEMENT = re.compile(
    r"(January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|0[1-6]|002|15|2006|_2(?!006)|__2|[1-5]|PM|pm"
    r"|[-Z]07(?:0000|:00:00|00|:00)?|[.,](?:0++|9++)(?![0-9]))"
)

# Python's dates end at the year 9999, and Go's do not. The calendar repeats every 400 years.
_CYCLE_SECONDS = 146_097 * 86_400
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Time(NamedTuple):
    nanoseconds: int  # since 1970
    offset: int = 0  # seconds east of UTC
    zone: str = "UTC"

    @classmethod
    def at(cls, year: int, day_of_year: int, second_of_day: int, nanosecond: int) -> Time:
        """That time in UTC."""
        cycles, rest = divmod(year - 2000, 400)
        days = (datetime(2000 + rest, 1, 1, tzinfo=UTC) - _EPOCH).days + day_of_year - 1
        return cls((cycles * _CYCLE_SECONDS + days * 86_400 + second_of_day) * SECOND + nanosecond)

    @property
    def unix(self) -> int:
        return self.nanoseconds // SECOND

    def clock(self) -> tuple[int, datetime]:
        """The local year, and a date in some other year that has all the other local fields."""
        cycles, rest = divmod(self.unix + self.offset, _CYCLE_SECONDS)
        date = _EPOCH + timedelta(seconds=rest)
        return date.year + 400 * cycles, date

    def in_zone(self, name: str) -> Time:
        """In UTC, if there is no such zone."""
        from zoneinfo import ZoneInfo

        try:
            zone = ZoneInfo(name)
        except (LookupError, OSError, ValueError):
            return Time(self.nanoseconds)
        # No zone has a rule before 1570, and long before 2770 each repeats with the calendar.
        repeating = self.unix % _CYCLE_SECONDS + 2 * _CYCLE_SECONDS
        seconds = max(min(self.unix, repeating), -_CYCLE_SECONDS)
        local = (_EPOCH + timedelta(seconds=seconds)).astimezone(zone)
        offset = local.utcoffset() or timedelta()
        return Time(self.nanoseconds, int(offset.total_seconds()), local.tzname() or "")

    def format(self, layout: str) -> str:
        year, date = self.clock()
        month, weekday = MONTHS[date.month - 1], WEEKDAYS[date.weekday()]
        day_of_year = date.timetuple().tm_yday
        numbers = {"1": date.month, "2": date.day, "3": date.hour % 12 or 12}
        numbers |= {"4": date.minute, "5": date.second}
        texts = {
            **{element: str(number) for element, number in numbers.items()},
            **{f"0{element}": f"{number:02}" for element, number in numbers.items()},
            "2006": f"{'-' * (year < 0)}{abs(year):04}",
            "06": f"{max(year, 0) % 100:02}",
            "January": month,
            "Jan": month[:3],
            "Monday": weekday,
            "Mon": weekday[:3],
            "_2": f"{date.day:2}",
            "__2": f"{day_of_year:3}",
            "002": f"{day_of_year:03}",
            "15": f"{date.hour:02}",
            "PM": "PM" if date.hour >= 12 else "AM",
            "pm": "pm" if date.hour >= 12 else "am",
            "MST": self.zone or self._offset_text("-0700"),
        }

        def text(found: re.Match[str]) -> str:
            if (element := found[0]) in texts:
                return texts[element]
            if element[0] in "-Z":
                return self._offset_text(element)
            fraction = f"{element[0]}{self.nanoseconds % SECOND:09}"[: len(element)]
            return fraction if element[1] == "0" else fraction.rstrip("0").rstrip(".,")

        return ELEMENT.sub(text, layout)

    def _offset_text(self, element: str) -> str:
        if element[0] == "Z" and not self.offset:
            return "Z"
        minutes, seconds = divmod(abs(self.offset), 60)
        parts = [f"{number:02}" for number in (*divmod(minutes, 60), seconds)]
        count = len(element.replace(":", "")) // 2
        return ("-" if self.offset <= -60 else "+") + (":" * (":" in element)).join(parts[:count])


def duration_text(nanoseconds: int) -> str:
    """As Go prints a time.Duration."""
    size = abs(nanoseconds)
    if not size:
        return "0s"
    units = ((9, "s"), (6, "ms"), (3, "µs"), (0, "ns"))
    places, unit = next(each for each in units if size >= 10 ** each[0])
    minutes, rest = divmod(size, 60 * SECOND)
    whole, fraction = divmod(rest, 10**places)
    text = f"{whole}.{fraction:0{places}}".rstrip("0").rstrip(".") + unit
    if minutes:
        text = f"{minutes // 60}h" * (minutes >= 60) + f"{minutes % 60}m{text}"
    return "-" * (nanoseconds < 0) + text
