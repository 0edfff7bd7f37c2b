"""Explain why the API server refused a request, without repeating a Secret's content."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator

from appset_bridge._core.marks import Manifest, Sensitive
from appset_bridge._core.redaction import redacted

_LONGEST_REASON = 1500


def causes(status: Manifest) -> list[dict[str, str]]:
    return (status.get("details") or {}).get("causes") or []


def explain(
    code: int, status: Manifest, method: str, secrets: Callable[[], Iterable[Manifest]]
) -> str:
    """The reason for an error response, with Secret content removed.

    ``secrets`` returns the Secret that was sent and the stored one, since an admission policy can
    quote either.
    """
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
        hidden = Sensitive([text for each in secrets() for text in _contents(each)], "a Secret")
        return " ".join(redacted(message, hidden).split())[:_LONGEST_REASON]
    # Validation errors quote what was written, so name only the fields.
    fields = [
        f"{cause.get('field')} ({cause.get('message' if code == 409 else 'reason')})"
        for cause in causes(status)
    ]
    return " at ".join(filter(None, (status.get("reason"), ", ".join(fields))))


def _contents(secret: Manifest) -> Iterator[str]:
    """Each value of a Secret. For JSON it yields only the leaves, as a reason may name a key."""
    texts = list(_leaves(secret.get("stringData")))
    for encoded in _leaves(secret.get("data")):
        try:
            texts.append(base64.b64decode(encoded).decode())
        except ValueError:
            texts.append(encoded)
    for text in texts:
        try:
            fields = json.loads(text)
        except (ValueError, RecursionError):
            fields = None
        yield from _leaves(fields) if isinstance(fields, dict) else [text]


def _leaves(data: object) -> Iterator[str]:
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _leaves(item)
    elif data is not None and not isinstance(data, bool):
        yield str(data)
