"""Mark the parts of a login that may hold secrets, such as an exec plugin's arguments."""

from __future__ import annotations

import re

from appset_bridge._core.marks import Sensitive, Value
from appset_bridge._core.url_logins import logins_in

# The origins of the marks. The second kind is kept secret only because it might be one.
CREDENTIAL = "a credential"
PRECAUTION = "a login setting"

_STOCK_USERS = ("git", "oauth2", "x-access-token", "x-token-auth", "AWS", "_json_key", "admin")
_PLUGIN_WORDS = ("aws", "gcp", "azure", "eks", "get-token", "token", "-c")
_FLAG = re.compile(r"--[a-z-]+")
_SECRET_SETTING = re.compile(r"secret|password|key|token(?![_-]file)", re.IGNORECASE)
_HARMLESS_SETTING = re.compile(
    r"(region|profile|arn|id|name|file|host|method|login|environment|output|endpoints)$",
    re.IGNORECASE,
)


def marked_arguments(arguments: list[Value]) -> list[Value]:
    """Mark a credential plugin's arguments as sensitive, except those of harmless flags."""
    return list(map(_marked_argument, ["", *arguments], arguments))


def _marked_argument(previous: Value, word: Value) -> Value:
    if not isinstance(word, str) or _FLAG.fullmatch(word) or word in _PLUGIN_WORDS:
        return word
    flag = word.partition("=")[0] if word.startswith("--") else previous
    return marked_setting(flag if isinstance(flag, str) and _FLAG.fullmatch(flag) else "", word)


def marked_setting(name: str, text: Value) -> Value:
    """Mark the value of a flag or an environment variable, unless it is known to be harmless."""
    if not isinstance(text, str) or not text:
        return text
    if _SECRET_SETTING.search(name) or logins_in(text):
        return Sensitive(text, CREDENTIAL)
    return text if _HARMLESS_SETTING.search(name) else Sensitive(text, PRECAUTION)


def marked_username(name: Value) -> Value:
    """Mark a user name unless it is a well-known one, since some hosts take a token there."""
    is_doubtful = isinstance(name, str) and name not in _STOCK_USERS
    return Sensitive(name, PRECAUTION) if is_doubtful else name
