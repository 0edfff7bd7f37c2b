"""Read a time by a layout, as Go does on a machine whose zone is UTC."""

from __future__ import annotations

import re
from datetime import date

from appset_bridge._core.durations import SECOND
from appset_bridge._engine.golang.time import ELEMENT, MONTHS, WEEKDAYS, Time

_SHORT_MONTHS = [name[:3].lower() for name in MONTHS]
_SIGNED_HOURS = "[-+]0*(?:2[0-3]|1?[0-9])(?![0-9])"
_ZONE_NAME = (
    f"UTC|ChST|MeST|GMT(?:{_SIGNED_HOURS})?|{_SIGNED_HOURS}"
    "|(?:[A-Z]{3,4}T|WITA|[A-Z]{3})(?![A-Z])"
)
_NUMBERS = {"1": "month", "2": "day", "3": "hour12", "4": "minute", "5": "second"}
# For each element of a layout: the field that it sets, and the text that it takes.
_FIELDS = {
    **{element: (field, "[0-9]{1,2}") for element, field in _NUMBERS.items()},
    **{f"0{element}": (field, "[0-9]{2}") for element, field in _NUMBERS.items()},
    "2006": ("year", "[0-9]{4}"),
    "06": ("year", "[-+0-9][0-9]"),
    "January": ("month", f"(?ai:{'|'.join(MONTHS)})"),
    "Jan": ("month", f"(?ai:{'|'.join(_SHORT_MONTHS)})"),
    "Monday": ("weekday", f"(?ai:{'|'.join(WEEKDAYS)})"),
    "Mon": ("weekday", f"(?ai:{'|'.join(name[:3] for name in WEEKDAYS)})"),
    "_2": ("day", " ?[0-9]{1,2}"),
    "__2": ("day_of_year", " {0,2}[0-9]{1,3}"),
    "002": ("day_of_year", "[0-9]{3}"),
    "15": ("hour", "[0-9]{1,2}"),
    "PM": ("half", "[AP]M"),
    "pm": ("half", "[ap]m"),
    "MST": ("zone", _ZONE_NAME),
}
_LIMITS = {"month": range(1, 13), "hour": range(24), "hour12": range(13)}
_LIMITS |= {"minute": range(60), "second": range(60)}
_ANY_FRACTION = "(?:[.,][0-9]+)?"


def parse_time(layout: str, text: str) -> Time:
    """Parse a time. Raises ``ValueError`` if it does not fit the layout, or is no real date."""
    reader = _TimeReader(text)
    pieces = ELEMENT.split(layout)  # literal text and elements, in turns
    for index, piece in enumerate(pieces):
        if index % 2:
            reader.element(piece, following="".join(pieces[index + 2 : index + 3]))
        else:
            reader.take("(?: ++|\\Z)".join(map(re.escape, re.split(" +", piece))))
    reader.take("\\Z")
    return reader.time()


class _TimeReader:
    def __init__(self, text: str) -> None:
        self._text, self._position = text, 0
        self._numbers: dict[str, int] = {}
        self._halves: set[str] = set()
        self._zone = ""
        self._is_utc = False

    def take(self, pattern: str) -> str:
        found = re.compile(pattern).match(self._text, self._position)
        if not found:
            raise ValueError("the text does not fit the layout")
        self._position = found.end()
        return found[0]

    def element(self, element: str, following: str) -> None:
        if element[0] in "-Z":
            self._offset(element)
        elif element[0] in ".,":
            exact = f"[.,][0-9]{{{len(element) - 1}}}"
            self._fraction(exact if element[1] == "0" else _ANY_FRACTION)
        else:
            field, pattern = _FIELDS[element]
            self._field(field, self.take(pattern))
            if field == "second" and not following.startswith((".", ",")):
                self._fraction(_ANY_FRACTION)  # one is accepted even where the layout has none

    def _field(self, field: str, text: str) -> None:
        if field == "half":
            self._halves.add(text.lower())
        elif text == "UTC":
            self._is_utc = True
        elif field == "zone":
            self._zone = text
        elif field != "weekday":
            number = _SHORT_MONTHS.index(text[:3].lower()) + 1 if text.isalpha() else int(text)
            if field in _LIMITS and number not in _LIMITS[field]:
                raise ValueError(f"the {field} is out of range")
            if field == "year" and len(text) == 2:
                number += 1900 if number >= 69 else 2000
            self._numbers[field.removesuffix("12")] = number

    def _fraction(self, pattern: str) -> None:
        if digits := self.take(pattern)[1:10]:
            self._numbers["nanosecond"] = int(digits.ljust(9, "0"))

    def _offset(self, element: str) -> None:
        digits = re.sub("[0-9]", "[0-9]", element[1:])
        text = self.take(f"{'Z|' * (element[0] == 'Z')}[-+]{digits}")
        if text == "Z":
            self._is_utc = True
            return
        hours, minutes, seconds = [*map(int, re.findall("[0-9]{2}", text)), 0, 0][:3]
        if hours > 24 or max(minutes, seconds) > 60:
            raise ValueError("the offset is out of range")
        self._numbers["offset"] = int(f"{text[0]}1") * (hours * 3600 + minutes * 60 + seconds)

    def time(self) -> Time:
        number = self._numbers.get
        hour = number("hour", 0)
        if "pm" in self._halves and hour < 12:
            hour += 12
        elif "am" in self._halves and hour == 12:
            hour = 0
        second = hour * 3600 + number("minute", 0) * 60 + number("second", 0)
        utc = Time.at(number("year", 0), self._day_of_year(), second, number("nanosecond", 0))
        offset = number("offset")
        if self._is_utc or not (offset or self._zone):
            return utc
        if offset is not None:
            return Time(utc.nanoseconds - offset * SECOND, offset, self._zone)
        # Go knows no abbreviation but its own zone's, so the name does not move the instant.
        hours = int(self._zone[3:] or 0) if self._zone.startswith("GMT") else 0
        return Time(utc.nanoseconds, hours * 3600, self._zone)

    def _day_of_year(self) -> int:
        number = self._numbers.get
        first = date(2000 + number("year", 0) % 400, 1, 1)
        if (count := number("day_of_year")) is None:
            day = first.replace(month=number("month", 1), day=number("day", 1))
        else:
            day = date.fromordinal(first.toordinal() + count - 1)
        named = (first.year, number("month", day.month), number("day", day.day))
        if named != (day.year, day.month, day.day):
            raise ValueError("the day of the year is not that date")
        return (day - first).days + 1
