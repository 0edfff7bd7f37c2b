"""Lengths of time as Go and Argo CD write them, such as 1h30m."""

from __future__ import annotations

import re

SECOND = 10**9  # nanoseconds

_UNITS = {"ns": 1, "us": 1000, "µs": 1000, "μs": 1000, "ms": 10**6}
_UNITS |= {"s": SECOND, "m": 60 * SECOND, "h": 3600 * SECOND}
_PART = re.compile(rf"(?=\.?[0-9])0*+([0-9]{{0,19}})(?:\.([0-9]*))?({'|'.join(_UNITS)})")
_WHOLE = re.compile(rf"[-+]?(?:0|(?:{_PART.pattern})+)")


def parse_duration(text: str) -> int | None:
    """The length in nanoseconds. None if the text is no duration, or one past 64 bits."""
    if not _WHOLE.fullmatch(text):
        return None
    total = 0
    for whole, fraction, unit in _PART.findall(text):
        digits = fraction[:18]
        total += int(whole or 0) * _UNITS[unit]
        total += int(int(digits or 0) * (_UNITS[unit] / 10 ** len(digits)))  # Go rounds so too
    total = -total if text[0] == "-" else total
    return total if -(2**63) <= total < 2**63 else None
