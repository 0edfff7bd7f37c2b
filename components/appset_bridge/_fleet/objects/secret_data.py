"""Read and write the data of Secrets."""

from __future__ import annotations

import base64
import json

from appset_bridge._core.marks import Manifest, Value, mark_sensitive


def encoded(text: str) -> str:
    """Base64. Bytes that are not UTF-8 ride in text as surrogate escapes."""
    return base64.b64encode(text.encode(errors="surrogateescape")).decode()


def secret_field(secret: Manifest, key: str) -> str:
    """One key of a Secret as the API server returns it, or empty text."""
    return base64.b64decode((secret.get("data") or {}).get(key, "")).decode(errors="replace")


def secret_config(secret: Manifest) -> Value:
    """A live cluster Secret's credentials."""
    try:
        config = json.loads(secret_field(secret, "config"))
    except ValueError:
        config = {}
    return mark_sensitive(config, f"Secret {secret['metadata']['name']}")
