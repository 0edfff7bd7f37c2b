"""The field types for a server that a run calls. All of them are sensitive, wherever from."""

from __future__ import annotations

import re
from typing import Annotated, TypeAlias
from urllib.parse import urlsplit

from pydantic import AfterValidator

from appset_bridge._core.marks import Sensitive, as_unknown, measured
from appset_bridge._core.validation import invalid
from appset_bridge._fleet.spec.fields import Credential, PlainKeys

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def _is_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        is_http = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
    return is_http and _is_one_line(text) and " " not in text


def _is_one_line(text: str) -> bool:
    return text.isascii() and text.isprintable()


def _url(value: Sensitive) -> Sensitive:
    if as_unknown(value) is None and not measured(value, lambda text: _is_url(text.strip())):
        raise invalid("value", "this is not a URL", "write https://HOST[:PORT][/PATH]")
    return value


def _header_name(name: str) -> str:
    if not _HEADER_NAME.fullmatch(name):
        raise invalid("name", "this is not the name of a header", "write one such as Authorization")
    return name


def _header_value(value: Sensitive) -> Sensitive:
    if not measured(value, lambda text: _is_one_line(text.strip())):
        raise invalid("value", "a header holds one line of ASCII", "correct it at its source")
    return value


Url: TypeAlias = Annotated[Credential, AfterValidator(_url)]
Headers: TypeAlias = Annotated[
    dict[
        Annotated[str, AfterValidator(_header_name)],
        Annotated[Credential, AfterValidator(_header_value)],
    ],
    PlainKeys,
]
