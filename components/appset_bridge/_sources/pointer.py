"""Read the backend that `terraform init` recorded, and tell whether its block has changed since."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from appset_bridge._sources.declared import STATE_STORE
from appset_bridge._sources.hcl_values import Unevaluated, as_text
from appset_bridge._terraform.faults import Unreadable

# The backends' settings whose type is a map. JSON does not tell these from objects.
_MAPS = ("assume_role_tags", "env", "headers", "labels", "tags")


@dataclass(frozen=True, slots=True)
class Pointer:
    """The content of .terraform/terraform.tfstate."""

    backend: str
    settings: Mapping[str, Any] = field(repr=False)  # the block's, under any -backend-config
    checksum: int | None = None  # of the block alone
    by_terraform: bool = False  # and not by OpenTofu

    def fits(self, block: Mapping[str, Any]) -> bool:
        """Whether Terraform would work with this backend block, and not ask for a new `init`.

        It does if the block has the recorded checksum, or gives exactly the recorded settings.
        """
        typed = _typed(block, self.settings)
        if self.checksum is None:
            return all(typed[name] == self.settings.get(name) for name in block)
        typed = {name: typed[name] for name in self.settings}  # only the schema's settings count
        written = f"<{_hashed(self.backend)};{_hashed(typed)};>".encode(errors="replace")
        return typed == self.settings or zlib.crc32(written) == self.checksum


def read_pointer(content: bytes) -> Pointer | None:
    try:
        stored = json.loads(content) if content else {}
        if stored.get(STATE_STORE):
            return Pointer(STATE_STORE, {})
        backend = stored.get("backend") or {}
        if not backend.get("type"):
            return None
        settings = dict(backend.get("config") or {})
        return Pointer(str(backend["type"]), settings, backend.get("hash"), "modules" not in stored)
    except (AttributeError, TypeError, ValueError, RecursionError):
        cause = "has a damaged .terraform/terraform.tfstate"
        fix = "run `terraform init -reconfigure` there"
        raise Unreadable("not-initialised", cause, fix) from None


def _typed(written: Any, stored: Any, name: str = "") -> Any:
    """A written value in the types of the backend's schema, which the stored value shows."""
    match written, stored:
        case Unevaluated(), _:
            return stored if written.may_be(stored) else written
        case None, _:
            return [] if stored == [] else None  # an absent nested block is an empty list
        case _, {"type": _, "value": value} if len(stored) == 2:  # a setting of any type
            return stored | {"value": _typed(written, value, name)}
        case [dict() as only], dict():
            return _typed(only, stored, name)
        case dict(), list():
            return _typed([written], stored, name)
        case dict(), _ if isinstance(stored, Mapping):
            keys = written if name in _MAPS else {**stored, **written}
            return {key: _typed(written.get(key), stored.get(key), key) for key in keys}
        case list(), list():
            if set(map(as_text, written)) == set(map(as_text, stored)):  # a set is stored sorted
                return stored
            padded = [*stored, *[None] * len(written)]
            return [_typed(*pair, name) for pair in zip(written, padded, strict=False)]
    return stored if as_text(written) == as_text(stored) else written


def _hashed(value: Any, name: str = "") -> str:
    """The text whose CRC-32 is a value's hash in cty, Terraform's library of types."""
    match value:
        case None:
            return "~"
        case bool():
            return "T" if value else "F"
        case int() | float():
            return f"{value:.10g}"
        case str():
            return json.dumps(value, ensure_ascii=False)
        case list():
            return f"[{''.join(f'{_hashed(item)};' for item in value)}]"
        case dict() if name in _MAPS:
            return f"{{{''.join(f'{_hashed(k)}:{_hashed(value[k])};' for k in sorted(value))}}}"
        case dict():
            return f"<{''.join(f'{_hashed(value[key], key)};' for key in sorted(value))}>"
    return "?"
