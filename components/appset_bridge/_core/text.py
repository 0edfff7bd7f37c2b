"""Bytes to text, however the file was saved."""

import json

from appset_bridge._core.problems import BadInput, Location, Problem


def decode(content: bytes, file: str) -> str:
    """Read UTF-8, UTF-16 or UTF-32, with or without a BOM, and turn CRLF into LF."""
    try:
        return content.decode(json.detect_encoding(content)).replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        at = Location(file, content.count(b"\n", 0, error.start) + 1)
        cause = "the file is not UTF-8 or UTF-16 text"
        raise BadInput(Problem("encoding", at, cause, "save it as UTF-8")) from None
