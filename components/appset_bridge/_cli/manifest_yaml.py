"""Write thousands of similar manifests as YAML, many times faster than a general emitter."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from appset_bridge._core.marks import Manifest, to_json
from appset_bridge._core.yaml_scalars import resolve

_BARE = re.compile(r"[A-Za-z_/](?:[\w./=@+,-]|:(?=[\w/])| (?=\w))*+", re.ASCII)
_NEEDS_ESCAPES = re.compile("[\0-\t\v-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_LONGEST_SIMPLE_KEY = 250  # characters; YAML allows 1,024 bytes


def manifest_yaml(manifest: Manifest) -> str:
    """One document of unmarked data, which Helm, Argo CD and PyYAML read back the same."""
    lines = ["---"]
    _map(manifest, "\n", "\n", lines)
    return "".join(lines) + "\n"


@lru_cache(maxsize=1 << 14)
def _one_line(text: str) -> str:
    return text if _BARE.fullmatch(text) and resolve(text) is text else to_json(text)


def _scalar(value: Any, margin: str) -> str:
    if type(value) is not str:
        # PyYAML takes 1e+30 for text unless it has a decimal point.
        return re.sub(r"^(-?[0-9]+)e", r"\1.0e", to_json(value))
    if "\n" not in value:
        return _one_line(value)
    if value[0] in " \n" or value.rstrip(" \n") != value.removesuffix("\n"):
        return to_json(value)
    if _NEEDS_ESCAPES.search(value):
        return to_json(value)
    header = "|" if value[-1] == "\n" else "|-"
    return header + ("\n" + value.removesuffix("\n")).replace("\n", margin + "  ")


def _map(entries: Manifest, start: str, margin: str, lines: list[str]) -> None:
    """``start`` goes before the first entry, and ``margin`` before each of the others."""
    for key, value in entries.items():
        name = _one_line(key)
        if len(name) > _LONGEST_SIMPLE_KEY:
            name = f"? {name}{margin}"
        if type(value) is str and "\n" not in value:
            lines.append(f"{start}{name}: {_one_line(value)}")
        elif value and type(value) is dict:
            lines.append(f"{start}{name}:")
            _map(value, margin + "  ", margin + "  ", lines)
        elif value and type(value) is list:
            lines.append(f"{start}{name}:")
            _list(value, margin, margin, lines)
        else:
            lines.append(f"{start}{name}: {_scalar(value, margin)}")
        start = margin


def _list(items: list[Any], start: str, margin: str, lines: list[str]) -> None:
    for item in items:
        if item and type(item) is dict:
            _map(item, start + "- ", margin + "  ", lines)
        elif item and type(item) is list:
            _list(item, start + "- ", margin + "  ", lines)
        else:
            lines.append(f"{start}- {_scalar(item, margin)}")
        start = margin
