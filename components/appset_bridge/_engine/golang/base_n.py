"""Decode base64 and base32 as Go does. Sprig prints its errors, so their wording is Go's too."""

from __future__ import annotations

import base64
import re

from appset_bridge._engine.golang.values import to_bytes

_BASE64 = re.compile(rb"([A-Za-z0-9+/\r\n]*)(?:(=)[\r\n]*(=[\r\n]*)?)?")
_BASE32 = re.compile(rb"([A-Z2-7]*)(=*)")


def from_base64(text: str) -> bytes:
    """Decode base64, or raise ``ValueError`` with Go's message."""
    data = to_bytes(text)
    found = _BASE64.match(data)
    assert found
    digits = found[1].translate(None, b"\r\n")
    spare, padding = len(digits) % 4, bool(found[2]) + bool(found[3])
    fault = None
    if found.end(1) == len(data):
        fault = len(data) - spare if spare else None
    elif not padding or spare < 2:
        fault = found.end(1)
    elif spare + padding > 4:
        fault = found.start(3)
    elif found.end() < len(data):
        fault = found.end() - (spare + padding < 4)
    elif spare + padding < 4:
        fault = len(data)
    if fault is not None:
        raise ValueError(f"illegal base64 data at input byte {fault}")
    return base64.b64decode(digits + b"=" * padding)


def from_base32(text: str) -> bytes:
    """Decode base32, or raise ``ValueError`` with Go's message."""
    data = to_bytes(text).translate(None, b"\r\n")
    found = _BASE32.match(data)
    assert found
    digits, padding = found[1], len(found[2])
    spare, rest = len(digits) % 8, len(data) - len(digits)
    fault = None
    if not rest:
        fault = len(data) - spare if spare else None
    elif not padding or spare < 2 or rest > 8:
        fault = len(digits)
    elif spare + rest < 8:
        fault = len(data)
    elif spare + padding < 8:
        fault = found.end() - 1
    elif spare in (3, 6):
        fault = len(digits)
    if fault is not None:
        raise ValueError(f"illegal base32 data at input byte {fault}")
    return base64.b32decode(digits + b"=" * (-spare % 8))
