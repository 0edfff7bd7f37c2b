"""What stands in an object for a value that is sensitive, unknown or random."""

from __future__ import annotations

import re

from appset_bridge._core.marks import (
    NOT_COMPARED_TEXT,
    SENSITIVE_TEXT,
    UNKNOWN_TEXT,
    Value,
)

# By side. They pass for base64, and for the numbers of a port or a size.
STAND_INS = ("AppsetBridgeSensitiveStandIn0001", "AppsetBridgeSensitiveStandIn0002")
NUMBER_STAND_INS = (61_803, 61_804)
GENERATED = "(generated)"  # it differs between two renderings of one input

_STAND_IN = re.compile("|".join(STAND_INS), re.IGNORECASE)
_TEXTS = (*STAND_INS, GENERATED, SENSITIVE_TEXT, UNKNOWN_TEXT, NOT_COMPARED_TEXT)
_ANY = re.compile("|".join(map(re.escape, (*_TEXTS, *map(str, NUMBER_STAND_INS)))), re.IGNORECASE)


def has_placeholder(value: Value) -> bool:
    return bool(_ANY.search(str(value)))


def without_stand_ins(text: str) -> str:
    return _STAND_IN.sub(SENSITIVE_TEXT, text)
