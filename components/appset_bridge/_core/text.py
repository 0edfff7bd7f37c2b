"""Decode a file's bytes, whichever Unicode encoding and line endings it was saved with."""

import json

from appset_bridge._core.problems import BadInput, Location, Problem


def decode(content: bytes, file: str) -> str:
    """Read UTF-8, UTF-16 or UTF-32, with or without a BOM and CRLF."""
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        at = Location(file, content.count(b"\n", 0, error.start) + 1)
        cause = "the file is not UTF-8 or UTF-16 text"
        raise BadInput(Problem("encoding", at, cause, "save it as UTF-8")) from None
    return text.replace("\r\n", "\n")
