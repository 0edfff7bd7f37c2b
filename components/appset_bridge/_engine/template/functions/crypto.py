"""Sprig's cryptography, where it draws no random numbers."""

from __future__ import annotations

import hashlib
import hmac
from typing import Any

from appset_bridge._engine.golang.base_n import from_base64
from appset_bridge._engine.golang.values import from_bytes, to_bytes
from appset_bridge._engine.run import Rejected, SetEvaluation, Unpredictable
from appset_bridge._engine.template.functions.table import Table

table = Table()

_STEPS_PER_KEY_DERIVATION = 100_000
_BLOCK = 16

# The constants of the Master Password algorithm. In a pattern, each letter names an alphabet.
_SCOPE = b"com.lyndir.masterpassword"
_VOWELS, _CONSONANTS, _DIGITS = "aeiou", "bcdfghjklmnpqrstvwxyz", "0123456789"
_LETTERS = _VOWELS.upper() + _VOWELS + _CONSONANTS.upper() + _CONSONANTS
_ALPHABETS = {
    "v": _VOWELS,
    "c": _CONSONANTS,
    "C": _CONSONANTS.upper(),
    "a": _LETTERS,
    "n": _DIGITS,
    "o": "@&%?,=[]_:-+*$#!'^~;()/.",
    "x": f"{_LETTERS}{_DIGITS}!@#$%^&*()",
}
_PATTERNS = {
    "maximum": [f"ano{'x' * 17}", f"a{'x' * 17}no"],
    "long": [
        "".join(f"Cvc{end}{'no' * (word == marked)}" for word, end in enumerate(ends))
        for ends in ("vvv", "cvv", "vcv", "vvc", "ccv", "vcc", "cvc")
        for marked in range(3)
    ],
    "medium": ["CvcnoCvc", "CvcCvcno"],
    "short": ["Cvcn"],
    "basic": ["aaanaaan", "aannaaan", "aaannaaa"],
    "pin": ["nnnn"],
}


def _scoped(text: str) -> bytes:
    return _SCOPE + len(to_bytes(text)).to_bytes(4) + to_bytes(text)


@table.add("derivePassword")
def _derive_password(
    run: SetEvaluation, counter: int, form: str, password: str, user: str, site: str
) -> str:
    if not 0 <= counter < 2**32:
        raise Rejected("the counter does not fit 32 bits")
    if form not in _PATTERNS:
        return f"cannot find password template {form}"
    run.spend(_STEPS_PER_KEY_DERIVATION)
    key = hashlib.scrypt(to_bytes(password), salt=_scoped(user), n=2**15, r=8, p=2, maxmem=2**26)
    choice, *picks = hmac.digest(key, _scoped(site) + counter.to_bytes(4), "sha256")
    alphabets = [_ALPHABETS[name] for name in _PATTERNS[form][choice % len(_PATTERNS[form])]]
    return "".join(each[pick % len(each)] for each, pick in zip(alphabets, picks, strict=False))


@table.add("decryptAES")
def _decrypt(password: str, text: str) -> str:
    if not text:
        return ""
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    key = algorithms.AES(to_bytes(password)[:32].ljust(32, b"\0"))
    try:
        data = from_base64(text)
        decryptor = Cipher(key, modes.CBC(data[:_BLOCK])).decryptor()
        padded = decryptor.update(data[_BLOCK:]) + decryptor.finalize()
    except ValueError:
        padded = b""
    if not padded or padded[-1] > len(padded):
        raise Rejected("the text is not what encryptAES makes with this password")
    return from_bytes(padded[: len(padded) - padded[-1]])


@table.add("buildCustomCert")
def _build_custom_certificate(certificate: str, key: str) -> Any:
    raise Unpredictable("certificates are not modelled")
