"""Read PEM text as Go does, which passes over a malformed block in silence."""

import base64
import re
from collections.abc import Iterator

_BLOCK = re.compile(
    rb"^-----BEGIN ([^\n]*)-----[ \t\r]*\n(?:[^\n]*:[^\n]*\n)*([\w+/= \t\r\n]*)"
    rb"^-----END \1-----[ \t\r]*$",
    re.MULTILINE,
)
_SEQUENCE = b"\x30"


def whole_blocks(text: bytes, kind: str) -> Iterator[bytes]:
    """The DER of each well-formed block whose type ends in ``kind``, such as PRIVATE KEY."""
    for label, body in _BLOCK.findall(text):
        try:
            der = base64.b64decode(b"".join(body.split()), validate=True)
        except ValueError:
            continue
        if label.endswith(kind.encode()) and _is_one_sequence(der):
            yield der


def _is_one_sequence(der: bytes) -> bool:
    """Whether the bytes are as long as their header says. Every certificate and key has one."""
    if len(der) < 2 or not der.startswith(_SEQUENCE):
        return False
    digits = max(der[1] - 0x80, 0)
    length = int.from_bytes(der[2 : 2 + digits]) if digits else der[1]
    return len(der) == 2 + digits + length
