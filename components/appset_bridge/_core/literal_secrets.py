"""Secrets that show by their form: a login in a URL, and the data of a Secret inside a value.

A fleet may write these out, so they carry no mark. Whatever prints or stores a value marks them.
"""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from contextlib import suppress

from appset_bridge._core.copies import Secrets, plain_nodes
from appset_bridge._core.marks import JsonText, Sensitive, Value, first_sensitive, mark_sensitive
from appset_bridge._core.secret_texts import secrets_in
from appset_bridge._core.url_logins import logins_in

_LOGIN, _SECRET_DATA = "a login in a URL", "a Secret's data"
_DATA_KEYS = ("data", "stringData")
# In YAML or JSON, however often that has been escaped.
_KIND = re.compile(r"""kind[\\"']*:[ \\"']*Secret\b""")
_SECRET_WORD = re.compile(r"Secret\b(?<![A-Za-z]Secret)")
_DATA = re.compile(r"""(?:\b|\\n)(?:data|stringData)[\\"']*:""")


def shows_secret(text: str) -> bool:
    """Whether a text holds a login, or is YAML or JSON with a Secret in it."""
    return bool(logins_in(text) or ("Secret" in text and _KIND.search(text) and _DATA.search(text)))


def may_show_secret(text: str) -> bool:
    """Whether ``concealed`` may mark something in the value that this text is written from."""
    return bool(logins_in(text) or ("Secret" in text and _SECRET_WORD.search(text)))


def with_data_marked(value: Value) -> Value:
    """A Secret with its data marked. Anything else is returned as it is."""
    if not _is_secret(value) or value.keys().isdisjoint(_DATA_KEYS):
        return value
    return value | {k: mark_sensitive(value[k], _SECRET_DATA) for k in _DATA_KEYS if k in value}


def literal_secrets(value: Value) -> Iterator[tuple[str, str]]:
    """The secrets that ``concealed`` marks, with their origins, to look for their copies."""
    for texts, maps in plain_nodes(value):
        yield from ((login, _LOGIN) for text in texts if "://" in text for login in logins_in(text))
        for secret in filter(_is_secret, maps):
            data = [secret.get("stringData"), secret.get("data"), _decoded(secret.get("data"))]
            yield from secrets_in(mark_sensitive(data, _SECRET_DATA), by_key=True)


def unmarked_secret_objects(value: Value) -> list[Value]:
    """The Secrets inside a value that have no mark, each with its data marked."""
    found = (each for _, maps in plain_nodes(value) for each in maps if _is_secret(each))
    return [with_data_marked(each) for each in found if first_sensitive(each) is None]


def holds_literal_secret(value: Value) -> bool:
    return any(
        any(map(shows_secret, texts)) or any(with_data_marked(m) is not m for m in maps)
        for texts, maps in plain_nodes(value)
    )


def concealed(value: Value, beside: Value = None) -> Value:
    """The value with marks on its literal secrets, and on copies of those and of ``beside``'s.

    A value that is itself a Secret is one of ours, whose data has its marks already.
    """
    inner = list(value.values()) if isinstance(value, dict) else value
    found = Secrets(literal_secrets([inner, beside]))
    return found.marked(_marked(value, is_top=True))


def _marked(value: Value, *, is_top: bool = False) -> Value:
    if isinstance(value, str):
        return Sensitive(value, _LOGIN) if shows_secret(value) else value
    if isinstance(value, JsonText):
        return JsonText(_marked(value.value))
    if isinstance(value, dict):
        items = (value if is_top else with_data_marked(value)).items()
        return {key: _marked(item) for key, item in items}
    return [_marked(item) for item in value] if isinstance(value, list) else value


def _is_secret(value: Value) -> bool:
    return isinstance(value, dict) and value.get("kind") == "Secret"


def _decoded(data: Value) -> dict[str, str]:
    found = {}
    for key, text in data.items() if isinstance(data, dict) else ():
        with suppress(ValueError, TypeError):
            found[key] = base64.b64decode(text, validate=True).decode()
    return found
