"""Bare YAML numbers that do not read back as they were typed, such as 1.10 and 012345678901."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import NamedTuple

from appset_bridge._core.marks import as_text
from appset_bridge._core.problems import BadInput, Location, Problem, Step

_VERSION_KEY = re.compile("tag|version|revision|release|commit|sha", re.IGNORECASE)
_OCTAL_KEY = re.compile("mode|mask|perm", re.IGNORECASE)
_AMOUNT_KEY = re.compile("cpu|memory|ratio$|factor|percent|threshold", re.IGNORECASE)
_LEADING_ZERO = re.compile("0[0-9]+")
_TRAILING_ZERO = re.compile(r"[0-9]+\.[0-9]*0")
_PLAINLY_AN_AMOUNT = re.compile(r"0\.[0-9]+|[0-9]+\.0+")
_LIKE_A_COMMIT = re.compile("(?=.{7})[0-9]+e[0-9]+")
_DECIMAL = re.compile(r"[0-9]+(\.[0-9]+)?")
_MOST_SHARED = 256  # Python has only one object for each whole number up to this


class Shortened(NamedTuple):
    number: float  # held, so that its id is not used again
    at: Location


# Evaluation passes a number on as the same object, so its id leads back to where it was typed.
_shortened: dict[int, Shortened] = {}


def loses_digits(typed: str, number: float, key: Step) -> bool:
    """Whether a number was probably meant as text, and differs from that text.

    The key decides where the spelling is usual for an amount or a file's mode: 0.50, 1.0, 0644.
    """
    if typed == str(number):
        return False
    name = str(key)
    if _LEADING_ZERO.fullmatch(typed):
        return not _OCTAL_KEY.search(name)
    if _TRAILING_ZERO.fullmatch(typed):
        is_amount = _PLAINLY_AN_AMOUNT.fullmatch(typed) or _AMOUNT_KEY.search(name)
        return bool(_VERSION_KEY.search(name) or not is_amount)
    if _DECIMAL.fullmatch(typed):
        return Decimal(typed) != Decimal(str(number))
    return bool(_LIKE_A_COMMIT.fullmatch(typed))


def remember(number: float, at: Location) -> None:
    """Record a number that has lost digits, for ``where_shortened``."""
    if type(number) is float or number > _MOST_SHARED:
        _shortened[id(number)] = Shortened(number, at)


def where_shortened(value: object) -> Location | None:
    """Where this very number was typed with more digits, if it was."""
    found = _shortened.get(id(value))
    return found.at if found else None


def typed_text(value: float, at: Location) -> str:
    """A number or boolean in a field that takes text, as it was typed. Raises ``BadInput``."""
    if at.layout and at.layout.typed:
        return at.layout.typed
    if (typed_at := where_shortened(value)) is not None:
        cause = f"the number at {typed_at} is used as text, without the digits that YAML dropped"
        raise BadInput(Problem("lost-digits", at, cause, "put it in quotes there"))
    return as_text(value)
