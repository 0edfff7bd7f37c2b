"""JSON as Go's encoding/json reads and writes it."""

from __future__ import annotations

import json
import math
import re
from json.encoder import encode_basestring
from typing import Any

from appset_bridge._engine.golang.strconv import fits_int64, shortest_float
from appset_bridge._engine.golang.values import Nil, Object, valid_text
from appset_bridge._engine.run import Rejected


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


_decode_floats = json.JSONDecoder(
    parse_int=float, parse_float=_finite, parse_constant=_finite
).decode
_decode_exact = json.JSONDecoder(parse_float=_finite, parse_constant=_finite).decode
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def from_json(text: str, *, integers: bool = False) -> Any:
    """Parse JSON. Every number becomes a float, unless ``integers`` is set."""
    try:
        data = (_decode_exact if integers else _decode_floats)(valid_text(text))
    except ValueError:
        raise Rejected("the text is not valid JSON") from None
    return _repaired(data) if "\\u" in text and _ESCAPED_SURROGATE.search(text) else data


def _repaired(data: Any) -> Any:
    if isinstance(data, dict):
        return {_repaired(key): _repaired(item) for key, item in data.items()}
    if isinstance(data, list):
        return list(map(_repaired, data))
    return re.sub("[\ud800-\udfff]", "\ufffd", data) if isinstance(data, str) else data


def number_text(number: float) -> str:
    if not math.isfinite(number):
        raise Rejected("JSON cannot hold infinity or NaN")
    return shortest_float(number, 21, -6).replace("e-0", "e-")


def stored_number(number: float) -> int | float:
    """A float as the API server holds it after Go has written it."""
    if not number.is_integer() or abs(number) > 2**63:
        return number
    whole = int(number_text(number))
    return whole if fits_int64(whole) else number


def to_json(value: Any, *, indent: str = "", escape_html: bool = True) -> str:
    text = _encode(value, "\n" if indent else "", indent)
    if escape_html:
        text = text.replace("<", "\\u003c").replace(">", "\\u003e").replace("&", "\\u0026")
    if text.isascii():
        return text
    return valid_text(text, "\\ufffd").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def _encode(value: Any, margin: str, indent: str) -> str:
    if isinstance(value, str):
        return encode_basestring(value)
    if value is None or isinstance(value, Nil):
        return "null"
    if isinstance(value, (dict, list)):
        inner, colon = margin + indent, ": " if indent else ":"
        if isinstance(value, list):
            brackets, items = "[]", [_encode(item, inner, indent) for item in value]
        else:
            brackets = "{}"
            items = [
                encode_basestring(key) + colon + _encode(value[key], inner, indent)
                for key in sorted(value)
            ]
        if not items:
            return brackets
        return f"{brackets[0]}{inner}{f',{inner}'.join(items)}{margin}{brackets[1]}"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Object):
        return encode_basestring(value.json_text())
    return number_text(value) if isinstance(value, float) else str(value)
