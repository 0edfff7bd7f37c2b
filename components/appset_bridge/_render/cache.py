"""Keep renderings on disk between runs, each under a digest of all that went into it.

No program is given a sensitive value, so none is in a rendering. A chart can still put a plain
value into a Secret, so each entry is encrypted with a key that only its input gives.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import tempfile
import threading
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from appset_bridge._core.marks import Value
from appset_bridge._render.objects import Objects, keyed, objects_in
from appset_bridge._sources.cache_directory import cache_directory

SETTING = "APPSET_BRIDGE_RENDER_CACHE"  # a directory, or "off"
MOST_BYTES = 256 * 1024 * 1024
_FORMAT = 1  # raise it when the same output would be parsed or stored in another way
_SUFFIX = ".rendering"
_DOCUMENT_START = re.compile(r"^---$", re.MULTILINE)
_NONCE_BYTES = 12
_SHARED_DOCUMENTS = 4096


class RenderCache:
    """An entry that cannot be read or written only costs a rendering."""

    def __init__(self) -> None:
        chosen = os.environ.get(SETTING)
        self._directory: Path | None = None
        with suppress(RuntimeError):  # the user has no home
            if chosen != "off":
                self._directory = Path(chosen or cache_directory() / "renderings").absolute()
        self._first_write = threading.Lock()
        # Most objects are alike on all clusters. Each is parsed once, and held in memory once.
        self._as_json = lru_cache(_SHARED_DOCUMENTS)(_as_json)
        self._loaded = lru_cache(_SHARED_DOCUMENTS)(json.loads)

    def objects(self, inputs: Value, namespace: str, render: Callable[[], str]) -> Objects:
        """The objects in what ``render`` prints. With None for ``inputs``, it always runs."""
        digest = hashlib.sha512(json.dumps([_FORMAT, inputs]).encode()).digest()
        path = None
        if self._directory and inputs is not None:
            path = self._directory / f"{digest[:32].hex()}{_SUFFIX}"
        cipher = AESGCM(digest[32:])
        if path is None or (lines := _read(path, cipher)) is None:
            documents = _DOCUMENT_START.split(render())
            lines = [line for document in documents for line in self._as_json(document)]
            if path:
                self._write(path, cipher, lines)
        return keyed(map(self._loaded, lines), namespace)

    def _write(self, path: Path, cipher: AESGCM, lines: list[str]) -> None:
        nonce = os.urandom(_NONCE_BYTES)
        content = cipher.encrypt(nonce, zlib.compress("\n".join(lines).encode(), 1), None)
        with suppress(OSError):
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            if self._first_write.acquire(blocking=False):
                _trim(path.parent)
            handle, name = tempfile.mkstemp(_SUFFIX, dir=path.parent)
            with os.fdopen(handle, "wb") as file:
                file.write(nonce + content)
            Path(name).replace(path)


def digest_of(files: Mapping[str, bytes]) -> str:
    digests = sorted((name, hashlib.sha256(each).hexdigest()) for name, each in files.items())
    return hashlib.sha256(json.dumps(digests).encode()).hexdigest()


def _as_json(document: str) -> list[str]:
    return [json.dumps(each) for each in objects_in(document, "").values()]


def _read(path: Path, cipher: AESGCM) -> list[str] | None:
    try:
        content = path.read_bytes()
        plain = cipher.decrypt(content[:_NONCE_BYTES], content[_NONCE_BYTES:], None)
    except (OSError, ValueError, InvalidTag):
        return None
    with suppress(OSError):
        os.utime(path)
    return zlib.decompress(plain).decode().splitlines()


def _trim(directory: Path) -> None:
    """Delete the entries that were used longest ago, down to ``MOST_BYTES``."""
    entries = [(path.stat(), path) for path in directory.glob(f"*{_SUFFIX}")]
    room = MOST_BYTES
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        if (room := room - status.st_size) < 0:
            path.unlink(missing_ok=True)
