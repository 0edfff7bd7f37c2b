"""Numbers and quoted strings, to and from text, by Go's rules."""

from __future__ import annotations

import math
import re

from appset_bridge._engine.golang.values import from_bytes, to_bytes

# Patterns that few sets need are compiled on first use, by re's own cache.
_INTEGER = r"[-+]?(0[xX](_?[0-9a-fA-F])+|0[bB](_?[01])+|0[oO]?(_?[0-7])+|0|[1-9](_?[0-9])*)"
_DIGITS = r"[0-9](_?[0-9])*"
_FLOAT = rf"(?i)[-+]?(({_DIGITS}(\.({_DIGITS})?)?|\.{_DIGITS})(e[-+]?{_DIGITS})?|inf(inity)?)|nan"
_HEX_FLOAT = r"(?i)[-+]?0x([0-9a-f_]+\.?[0-9a-f_]*|\.[0-9a-f_]+)p[-+]?[0-9]+"
_ESCAPE = r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[0-3][0-7]{2}|.)"
_LETTER_ESCAPES = dict(zip("abfnrtv\\", "\a\b\f\n\r\t\v\\", strict=True))
_ESCAPED = {character: "\\" + letter for letter, character in _LETTER_ESCAPES.items()}
_LONGEST_INTEGER = 200


def parse_integer(text: str) -> int | None:
    """An integer as Go source spells it, of any size: 0x1F, 0755, 1_000."""
    if len(text) > _LONGEST_INTEGER or not re.fullmatch(_INTEGER, text):
        return None
    digits = text.lstrip("+-")
    return int(text, 8 if digits[0] == "0" and digits[1:2] not in "xXbBoO" else 0)


def parse_digits(text: str, base: int = 10) -> int | None:
    plain = len(text) <= _LONGEST_INTEGER and re.fullmatch(f"[-+]?[0-{base - 1}]+", text)
    return int(text, base) if plain else None


def fits_int64(number: int) -> bool:
    return -(2**63) <= number < 2**63


def parse_float(text: str) -> float | None:
    try:
        if re.fullmatch(_HEX_FLOAT, text):
            return float.fromhex(text.replace("_", ""))
    except (OverflowError, ValueError):
        return None
    if not re.fullmatch(_FLOAT, text):
        return None
    number = float(text)
    return None if math.isinf(number) and "inf" not in text.lower() else number


def shortest_float(number: float, exponent_from: int = 6, exponent_below: int = -4) -> str:
    """The fewest digits that read back the same. A million is ``1e+06``."""
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "+Inf" if number > 0 else "-Inf"
    sign = "-" if math.copysign(1, number) < 0 else ""
    mantissa, _, power = repr(abs(number)).partition("e")
    whole, _, fraction = mantissa.partition(".")
    digits = (whole + fraction).lstrip("0")
    exponent = int(power or 0) + len(digits) - len(fraction) - 1
    digits = digits.rstrip("0")
    if not digits:
        return sign + "0"
    if not exponent_below <= exponent < exponent_from:
        return f"{sign}{digits[0]}{'.' if digits[1:] else ''}{digits[1:]}e{exponent:+03d}"
    if exponent < 0:
        return f"{sign}0.{'0' * (-exponent - 1)}{digits}"
    whole, fraction = digits[: exponent + 1].ljust(exponent + 1, "0"), digits[exponent + 1 :]
    return f"{sign}{whole}.{fraction}" if fraction else sign + whole


def quote(text: str, mark: str = '"', *, ascii_only: bool = False) -> str:
    def escaped(character: str) -> str:
        code = ord(character)
        if character == mark:
            return "\\" + mark
        if character in _ESCAPED:
            return _ESCAPED[character]
        if character.isprintable() and (code < 0x80 or not ascii_only):
            return character
        if code < 0x80 or 0xDC80 <= code <= 0xDCFF:
            return f"\\x{code & 0xFF:02x}"
        return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"

    if text.isascii() and text.isprintable():
        return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark
    return mark + "".join(map(escaped, text)) + mark


def unquote(literal: str) -> str:
    """The value of a string or character literal. Raises ``ValueError`` for a bad escape."""
    mark, body = literal[0], literal[1:-1]
    if mark == "`":
        return body.replace("\r", "")
    if "\\" not in body:
        return body

    def unescaped(found: re.Match[str]) -> str:
        code = found[1]
        if code == mark:
            return mark
        if code in _LETTER_ESCAPES:
            return _LETTER_ESCAPES[code]
        if len(code) == 1:
            raise ValueError(code)
        number = int(code, 8) if code.isdigit() else int(code[1:], 16)
        if 0xD800 <= number <= 0xDFFF or number > 0x10FFFF:
            raise ValueError(code)
        return chr(number) if code[0] in "uU" or mark == "'" else from_bytes(bytes([number]))

    return from_bytes(to_bytes(re.sub(_ESCAPE, unescaped, body)))
