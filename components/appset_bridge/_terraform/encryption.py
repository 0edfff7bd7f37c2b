"""OpenTofu's state encryption, with the pbkdf2 key provider and the aes_gcm method."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from appset_bridge._terraform.faults import Unreadable, damaged

MAX_ITERATIONS = 10_000_000

_NONCE_BYTES = 12
_PULL = "run `tofu state pull` with its encryption settings, and read that file"
_PASSPHRASE = re.compile(r'\bpassphrase"?\s*[=:]\s*("(?:\\.|[^"\\\n])*")')


class _Recipe(NamedTuple):
    hash_name: str
    salt: bytes
    iterations: int
    length: int

    def key(self, passphrase: str) -> bytes:
        secret = passphrase.encode(errors="surrogateescape")
        return hashlib.pbkdf2_hmac(self.hash_name, secret, self.salt, self.iterations, self.length)


def passphrases_in(configuration: str) -> list[str]:
    """The literal passphrases in a value of TF_ENCRYPTION, which is HCL or JSON."""
    found = []
    for literal in _PASSPHRASE.findall(configuration):
        with suppress(ValueError):
            found.append(json.loads(literal).replace("$${", "${").replace("%%{", "%{"))
    return found


def decrypt(document: dict[str, Any], passphrases: Sequence[str]) -> bytes:
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    recipes = list(_recipes(document.get("meta")))
    if document.get("encryption_version") != "v0" or not recipes:
        cause = "is encrypted, but not with a pbkdf2 passphrase"
        raise Unreadable("state-encryption", cause, _PULL)
    if not passphrases:
        fix = "give the source a passphrase, such as ${{ secrets.statePassphrase }}"
        raise Unreadable("passphrase-missing", "is encrypted", f"{fix}, or set TF_ENCRYPTION")
    try:
        sealed = base64.b64decode(document["encrypted_data"], validate=True)
        for recipe in recipes:
            for passphrase in passphrases:
                with suppress(InvalidTag):
                    cipher = AESGCM(recipe.key(passphrase))
                    return cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)
    except (TypeError, ValueError):
        raise damaged("its encrypted data is not well formed") from None
    fix = f"correct the passphrase; if the method sets aad, {_PULL}"
    raise Unreadable("passphrase-wrong", "cannot be decrypted with this passphrase", fix)


def _recipes(meta: Any) -> Iterator[_Recipe]:
    """The pbkdf2 settings in a state's metadata, found by their fields since names can vary."""
    for encoded in meta.values() if isinstance(meta, dict) else ():
        try:
            fields = json.loads(base64.b64decode(encoded))
            salt, iterations = base64.b64decode(fields["salt"]), int(fields["iterations"])
            recipe = _Recipe(fields["hash_function"], salt, iterations, fields["key_length"])
        except (KeyError, TypeError, ValueError):
            continue
        if iterations > MAX_ITERATIONS:
            cause = f"asks for more than the limit of {MAX_ITERATIONS:,} pbkdf2 iterations"
            raise Unreadable("state-encryption", cause, _PULL)
        if recipe.hash_name in ("sha256", "sha512") and recipe.length in (16, 24, 32):
            yield recipe
