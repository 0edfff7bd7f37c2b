"""The type that Helm and Argo CD give to a bare YAML scalar. PyYAML's rules differ."""

import math
import re
import struct
from decimal import Decimal

_WORDS: dict[str, bool | float | None] = {
    **dict.fromkeys(
        ["y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"], True
    ),
    **dict.fromkeys(
        ["n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"], False
    ),
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys([".nan", ".NaN", ".NAN"], math.nan),
    **dict.fromkeys([".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF"], math.inf),
    **dict.fromkeys(["-.inf", "-.Inf", "-.INF"], -math.inf),
}
_INTEGER = re.compile(r"([-+]?)(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(0[0-7]*)|[1-9][0-9]*)")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_SIGNED_BINARY = re.compile(r"0b([-+][01]+)")
_LOOSE_UNDERSCORE = re.compile(r"(?<![0-9])_|_(?![0-9])")
_LONGEST_INTEGER = 80  # characters; no longer one fits 64 bits


def resolve(text: str) -> str | int | float | bool | None:
    value = parse(text)
    # JSON is the next step, and there a whole float is an integer.
    if type(value) is float and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return value


def parse(text: str) -> str | int | float | bool | None:
    """The value that Go's YAML parser gives, before it becomes JSON."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789" or (text[0] == "." and _LOOSE_UNDERSCORE.search(text)):
        return text
    digits = text.replace("_", "")
    if len(digits) <= _LONGEST_INTEGER:
        if integer := _INTEGER.fullmatch(digits):
            number = int(integer[1] + integer[2], 8 if integer[3] else 0)
            if -(2**63) <= number < (2**63 if integer[1] else 2**64):
                return number
        elif (binary := _SIGNED_BINARY.fullmatch(digits)) and abs(int(binary[1], 2)) < 2**63:
            return int(binary[1], 2)
    if _FLOAT.fullmatch(digits) and math.isfinite(real := float(digits)):
        return real
    return text


def key_text(text: str) -> str | None:
    """The key that a bare number or boolean becomes, or ``None`` if Helm refuses it."""
    match parse(text):
        case bool(truth):
            return "true" if truth else "false"
        case int(number) if number < 2**63:
            return str(number)
        case float(real) if abs(real) < 3.4e38:
            return _shortest_float32(real)
    return None


def _shortest_float32(real: float) -> str:
    bits = struct.pack("f", real)
    narrow = struct.unpack("f", bits)[0]
    forms = (f"{narrow:.{places}e}" for places in range(9))
    form = next(form for form in forms if struct.pack("f", float(form)) == bits)
    return f"{Decimal(form):f}" if -4 <= int(form.partition("e")[2]) < 6 else form
