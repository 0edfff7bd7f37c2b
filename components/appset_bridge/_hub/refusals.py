"""Explain why the API server refused a request, without repeating a Secret's content."""

import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from appset_bridge._core.marks import SENSITIVE_TEXT, Manifest

_LONGEST_REASON = 1500
_SHARED_CHARACTERS = 8  # a word that shares a run of this length with a secret is hidden
_WORD = re.compile(r"\S+")


def causes(status: Manifest) -> list[dict[str, str]]:
    return (status.get("details") or {}).get("causes") or []


def explain(
    code: int, status: Manifest, method: str, secrets: Callable[[], Iterable[Manifest]]
) -> str:
    """``secrets`` gives the Secret that was sent and the stored one. A policy can quote either."""
    if code == 401:
        return "the credentials were not accepted"
    if code == 410:
        return "the list changed too much while it was being read; run the command again"
    message = str(status.get("message", ""))
    if method == "GET" or code == 404 or (code == 403 and " is forbidden: User " in message):
        return message
    # An admission policy's cause names no field, and a webhook's answer may have no cause at all.
    is_policy = code == 403 or any(not cause.get("field") for cause in causes(status))
    if is_policy or message.startswith("admission webhook") or method == "DELETE":
        return _without(message, {text for each in secrets() for text in _contents(each)})
    # Validation errors quote what was written, so name only the fields.
    fields = [
        f"{cause.get('field')} ({cause.get('message' if code == 409 else 'reason')})"
        for cause in causes(status)
    ]
    return " at ".join(filter(None, (status.get("reason"), ", ".join(fields))))


def _contents(secret: Manifest) -> Iterator[str]:
    """Each value of a Secret, in the forms in which a message might hold it."""
    plain = [text.encode() for text in _texts(secret.get("stringData"))]
    for encoded in _texts(secret.get("data")):
        yield encoded
        with suppress(ValueError):
            plain.append(base64.b64decode(encoded))
    for content in plain:
        yield base64.b64encode(content).decode()
        texts = [content.decode(errors="replace")]
        with suppress(ValueError, RecursionError):
            if isinstance(fields := json.loads(content), dict):
                texts = list(_texts(fields))  # a reason may well name a key of a cluster's config
        yield from (form for text in texts for form in (text.strip(), json.dumps(text)[1:-1]))


def _texts(data: object) -> Iterator[str]:
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _texts(item)
    elif data is not None and not isinstance(data, bool):
        yield str(data)


def _without(message: str, secrets: set[str]) -> str:
    """Hide each word that overlaps a secret, so that escaping or cutting one does not show it."""
    text, hidden = message[: 2 * _LONGEST_REASON], set[int]()
    everything = "\0".join(secrets)
    for start in range(len(text) - _SHARED_CHARACTERS + 1):
        if text[start : start + _SHARED_CHARACTERS] in everything:
            hidden.update(range(start, start + _SHARED_CHARACTERS))
    for short in (each for each in secrets if 0 < len(each) < _SHARED_CHARACTERS):
        for found in re.finditer(rf"(?<![a-zA-Z0-9]){re.escape(short)}(?![a-zA-Z0-9])", text):
            hidden.update(range(*found.span()))
    return " ".join(
        word[0] if hidden.isdisjoint(range(*word.span())) else SENSITIVE_TEXT
        for word in _WORD.finditer(text)
        if word.start() < _LONGEST_REASON
    )
