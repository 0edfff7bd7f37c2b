"""Decrypt and encrypt stack secrets as Pulumi's passphrase provider does.

``salt`` is the ``encryptionsalt`` of the stack's file. Other providers need a service.
"""

from __future__ import annotations

import base64
import hashlib
import os
import secrets
from contextlib import suppress
from functools import cache
from pathlib import Path


def decrypted(ciphertext: str, salt: object) -> str | None:
    """The secret's text, or None without the right passphrase."""
    if (key := key_for(salt)) is None:
        return None
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    try:
        nonce, content = map(base64.b64decode, ciphertext.split(":")[1:])
        return AESGCM(key).decrypt(nonce, content, None).decode()
    except (InvalidTag, ValueError):
        return None


def encrypted(text: str, key: bytes) -> str:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    nonce = secrets.token_bytes(12)
    parts = (nonce, AESGCM(key).encrypt(nonce, text.encode(), None))
    return ":".join(["v1", *(base64.b64encode(part).decode() for part in parts)])


def key_for(salt: object) -> bytes | None:
    """The key that the environment's passphrase gives, which may be a wrong one."""
    passphrase = os.environ.get("PULUMI_CONFIG_PASSPHRASE")
    if passphrase is None and (file := os.environ.get("PULUMI_CONFIG_PASSPHRASE_FILE")):
        with suppress(OSError, ValueError):
            passphrase = Path(file).read_text().strip()
    if passphrase is not None and isinstance(salt, str):
        with suppress(ValueError, IndexError):
            return _derived(passphrase, salt.split(":")[1])
    return None


@cache
def _derived(passphrase: str, salt: str) -> bytes:
    return hashlib.pbkdf2_hmac("sha256", passphrase.encode(), base64.b64decode(salt), 1_000_000, 32)
