"""Decide which texts of a sensitive value are secrets, whose copies are then secret too.

A sensitive map or a Secret also holds hosts, regions and user names, which turn up elsewhere by
right. Those keep their own marks, but give none to their copies.
"""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from appset_bridge._core.marks import JsonText, Sensitive, Value, revealed
from appset_bridge._core.url_logins import logins_in

_WORD_OF_KEY = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECRET_WORD = re.compile(r"\w*(password|passwd|passphrase|secret|token|apikey)|pass|pwd?|key|pat")
_SECRET_ID = re.compile(r"\b(\w*secret|\w*token|password|session|auth|licen[cs]e|external) id$")
_MAP_OF_SECRETS = re.compile(r"\b(passwords|tokens|keys)$")
_IDENTIFIER = re.compile(r"\b(ids?|arns?)$")
_ORDINARY = re.compile(
    r"\b(regions?|zones?|location|hosts?|server|endpoints?|address|port|(host|user|db)?names?|user"
    r"|database|schema|bucket|namespaces?|cluster|context|project|profile|env|environment|engine"
    r"|type|kind|mode|version|command|file|path|email|domain)$"
)
_RANDOM = re.compile(r"(?=[\w+/=-]{20,}$).*?(?<![^\W_])(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}", re.I)
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z]{1,10}|\d{1,11}")
# A host, a URL whose path is plain words, an IP address or range, a region, and a cloud's ID.
_ADDRESS = re.compile(
    r"(https?://)?([\w-]+\.)+[a-z]{2,12}(:\d+)?/?|(https?://)?[\d.]+([:/]\d+)?"
    r"|(?!.*hook)[a-z]+://(git@)?[a-z\d.:-]++(?=/)([/._-][a-z]{0,20}\d{0,2})++"
    r"|[a-z]{2,12}-[a-z]+-?\d[a-z]?|[a-z]+-[\da-f]{8}([\da-f]{9})?|(/subscriptions|projects)/\S+"
)
_PEM_IN_BASE64 = "LS0tLS1CRUdJTi"
_PRIVATE_KEY = re.compile(r"PRIVATE KEY-----([^-]+)-----END")
_NEVER_SECRET = ("arn:", "-----BEGIN CERTIFICATE-----", "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t")


def is_plain_word(text: str) -> bool:
    """Whether a text is one that others equal or contain by chance, such as "postgres"."""
    return _PLAIN_WORD.fullmatch(text) is not None


def is_ordinary_key(key: str) -> bool:
    return _ORDINARY.search(_words(key)) is not None


@lru_cache(maxsize=4096)
def is_secret_key(key: str) -> bool:
    """True for password, tls.key and secret_id. False for secretName, key_id and public_key."""
    words = _words(key)
    if _SECRET_ID.search(words):
        return True
    if _IDENTIFIER.search(words) or _ORDINARY.search(words) or "public" in words:
        return False
    return not words.endswith(("url", "uri")) and any(map(_SECRET_WORD.fullmatch, words.split()))


def secrets_in(value: Value, key: str = "", *, by_key: bool = False) -> Iterator[tuple[str, str]]:
    """Each secret among the sensitive leaves of a value, with its origin.

    ``by_key`` is for data that is marked for where it goes, and not for where it came from. There a
    text counts only if its key says that it is a secret.
    """
    for keys, text, origin in _marked_texts(value, ("", key), None):
        yield from ((part, origin) for part in _secrets_inside(text))
        if _is_secret(*keys, text.strip(), by_key):
            yield text.strip(), origin


def _secrets_inside(text: str) -> Iterator[str]:
    """The parts of a text that are secrets alone: of a URL, a JSON object or a private key."""
    yield from logins_in(text)
    with suppress(ValueError, RecursionError):
        if text.startswith("{"):
            yield from (s for s, _ in secrets_in(Sensitive(json.loads(text), ""), by_key=True))
        elif text.startswith(_PEM_IN_BASE64):
            text = base64.b64decode(text).decode()
    for block in _PRIVATE_KEY.findall(text) if "PRIVATE KEY" in text else ():
        yield from filter(_RANDOM.match, block.split())  # a copy may be indented


def _is_secret(parent: str, key: str, text: str, by_key: bool) -> bool:
    if text.startswith(_NEVER_SECRET) and "PRIVATE KEY" not in text:
        return False
    if is_secret_key(key) or _MAP_OF_SECRETS.search(_words(parent)):
        return True
    if by_key:
        return key == "username" and _RANDOM.match(text) is not None
    if _IDENTIFIER.search(_words(key)) or _ADDRESS.fullmatch(text):
        return False
    return _RANDOM.match(text) is not None if is_ordinary_key(key) else not is_plain_word(text)


def _marked_texts(
    value: Value, keys: tuple[str, str], origin: str | None
) -> Iterator[tuple[tuple[str, str], str, str]]:
    """Each sensitive text, with the last two keys above it and its origin."""
    if isinstance(value, Sensitive):
        value, origin = _content(value), value.origin
    if isinstance(value, JsonText):
        value = value.value
    if isinstance(value, str) and origin is not None:
        yield keys, value, origin
    elif isinstance(value, dict):
        for key, item in value.items():
            if origin is not None or type(item) is not str:
                yield from _marked_texts(item, (keys[1], key), origin)
    elif isinstance(value, list) and keys[1] == "args":
        yield from _arguments(value, origin)
    elif isinstance(value, list):
        for item in value:
            yield from _marked_texts(item, keys, origin)


def _arguments(
    words: list[Value], origin: str | None
) -> Iterator[tuple[tuple[str, str], str, str]]:
    """Like ``_marked_texts`` for a command line, where a flag is the key of its value."""
    flag = "command"
    for word in words:
        own = word.origin if isinstance(word, Sensitive) else origin
        if not isinstance(text := _content(word), str):
            continue
        if text.startswith("-"):
            flag, _, text = text.partition("=")
        if text:
            yield from [(("", flag), text, own)] if own is not None else ()
            flag = "command"


def _content(leaf: Value) -> Value:
    return revealed(leaf, keep_unknown=True)


@lru_cache(maxsize=4096)
def _words(key: str) -> str:
    return " ".join(_WORD_OF_KEY.findall(key)).lower()
