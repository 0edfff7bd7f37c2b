"""Sprig's JSON, base64 and checksums."""

from __future__ import annotations

import binascii
import hashlib
from typing import Any

from appset_bridge._engine.golang.json_text import from_json, to_json
from appset_bridge._engine.golang.values import to_bytes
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
    return binascii.b2a_base64(to_bytes(text), newline=False).decode()


@table.add("sha1sum")
def _sha1(text: str) -> str:
    return hashlib.sha1(to_bytes(text), usedforsecurity=False).hexdigest()


@table.add("sha256sum")
def _sha256(text: str) -> str:
    return hashlib.sha256(to_bytes(text)).hexdigest()


@table.add("sha512sum")
def _sha512(text: str) -> str:
    return hashlib.sha512(to_bytes(text)).hexdigest()
