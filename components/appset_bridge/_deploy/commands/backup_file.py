"""A backup as an encrypted file.

Stored format: a first line, the SHA-256 of the rest, a salt for scrypt, a nonce, and compressed
JSON under AES-GCM. The hash only tells a damaged file from a wrong passphrase.
"""

from __future__ import annotations

import hashlib
import os
import secrets
import tempfile
import zlib
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._deploy.commands.backup import Backup

PASSPHRASE = "APPSET_BRIDGE_BACKUP_PASSPHRASE"

_MAGIC = b"appset-bridge backup "
_FIRST_LINE = _MAGIC + b"1\n"
_HASH, _SALT, _NONCE = 32, 16, 12  # bytes


def passphrase() -> str:
    if text := os.environ.get(PASSPHRASE):
        return text
    fix = "set it to a long random text, and keep that apart from the hub"
    raise BadInput(Problem("backup", Location(PASSPHRASE), "the variable is not set", fix))


def write_backup(path: Path, backup: Backup, passphrase: str) -> None:
    """An earlier backup at that path stays until the new one is whole."""
    salt, nonce = secrets.token_bytes(_SALT), secrets.token_bytes(_NONCE)
    packed = zlib.compress(backup.model_dump_json().encode(), 3)
    body = salt + nonce + _cipher(passphrase, salt).encrypt(nonce, packed, _FIRST_LINE)
    try:
        if path.exists() and not (path.is_file() and _MAGIC.startswith(_start_of(path))):
            raise _bad(path, "this exists, and is not a backup", "choose another name")
        with tempfile.TemporaryDirectory(dir=path.resolve().parent) as directory:
            draft = Path(directory, "backup")
            draft.touch(0o600)
            with draft.open("wb") as file:
                file.write(_FIRST_LINE + hashlib.sha256(body).digest() + body)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path.resolve())
    except OSError as error:
        raise _bad(path, f"it cannot be written: {error.strerror}", "check the path") from None


def read_backup(path: Path, passphrase: str) -> Backup:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise _bad(path, f"it cannot be read: {error.strerror}", "check the path") from None
    if not content.startswith(_MAGIC):
        raise _bad(path, "this is not a backup", "take a file that `appset-bridge backup` wrote")
    damaged = _bad(path, "the backup is damaged, or from a newer version", "take another copy")
    rest = content.removeprefix(_FIRST_LINE)
    digest, body = rest[:_HASH], rest[_HASH:]
    if hashlib.sha256(body).digest() != digest:
        raise damaged
    salt, nonce, sealed = body[:_SALT], body[_SALT : _SALT + _NONCE], body[_SALT + _NONCE :]
    try:
        packed = _cipher(passphrase, salt).decrypt(nonce, sealed, _FIRST_LINE)
        return Backup.model_validate_json(zlib.decompress(packed))
    except InvalidTag:
        fix = f"set {PASSPHRASE} as it was for the backup"
        raise _bad(path, "the passphrase is wrong", fix) from None
    except (ValueError, zlib.error):
        raise damaged from None


def _cipher(passphrase: str, salt: bytes) -> AESGCM:
    derivation = Scrypt(salt=salt, length=32, n=2**17, r=8, p=1)
    return AESGCM(derivation.derive(os.fsencode(passphrase)))


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_MAGIC))


def _bad(path: Path, cause: str, fix: str) -> BadInput:
    return BadInput(Problem("backup", Location(str(path)), cause, fix))
