"""Sprig's JSON, base64, base32 and checksums."""

from __future__ import annotations

import base64
import hashlib
import zlib
from collections.abc import Callable
from typing import Any

from appset_bridge._engine.golang.base_n import from_base32, from_base64
from appset_bridge._engine.golang.json_text import from_json, to_json
from appset_bridge._engine.golang.values import from_bytes, to_bytes
from appset_bridge._engine.run import Rejected
from appset_bridge._engine.template.functions.table import Deep, Table

table = Table()


@table.add("mustFromJson")
def _must_from_json(text: str) -> Any:
    return from_json(text)


@table.add("fromJson")
def _from_json(text: str) -> Any:
    try:
        return from_json(text)
    except Rejected:
        return None


@table.add("mustToJson")
def _must_to_json(value: Deep) -> str:
    return to_json(value)


@table.add("mustToPrettyJson")
def _must_to_pretty_json(value: Deep) -> str:
    return to_json(value, indent="  ")


@table.add("toRawJson", "mustToRawJson")
def _to_raw_json(value: Deep) -> str:
    return to_json(value, escape_html=False)


def _json_or_nothing(value: Any, indent: str) -> str:
    try:
        return to_json(value, indent=indent)
    except Rejected:
        return ""


@table.add("toJson")
def _to_json(value: Deep) -> str:
    return _json_or_nothing(value, "")


@table.add("toPrettyJson")
def _to_pretty_json(value: Deep) -> str:
    return _json_or_nothing(value, "  ")


@table.add("b64enc")
def _base64(text: str) -> str:
    return base64.b64encode(to_bytes(text)).decode()


@table.add("b32enc")
def _base32(text: str) -> str:
    return base64.b32encode(to_bytes(text)).decode()


def _decoded_or_error(decode: Callable[[str], bytes], text: str) -> str:
    try:
        return from_bytes(decode(text))
    except ValueError as error:
        return str(error)


@table.add("b64dec")
def _from_base64(text: str) -> str:
    return _decoded_or_error(from_base64, text)


@table.add("b32dec")
def _from_base32(text: str) -> str:
    return _decoded_or_error(from_base32, text)


@table.add("adler32sum")
def _adler32(text: str) -> str:
    return str(zlib.adler32(to_bytes(text)))


@table.add("sha1sum")
def _sha1(text: str) -> str:
    return hashlib.sha1(to_bytes(text), usedforsecurity=False).hexdigest()


@table.add("sha256sum")
def _sha256(text: str) -> str:
    return hashlib.sha256(to_bytes(text)).hexdigest()


@table.add("sha512sum")
def _sha512(text: str) -> str:
    return hashlib.sha512(to_bytes(text)).hexdigest()
