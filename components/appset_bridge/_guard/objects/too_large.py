"""Find an object that is too large for the way in which Argo CD would write it."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core.marks import Manifest
from appset_bridge._core.object_size import bytes_of
from appset_bridge._guard.objects.model import (
    SECRET,
    Contents,
    Finding,
    Key,
    described,
    map_at,
)
from appset_bridge._guard.objects.syncing import has_option, is_replaced, turn_of

_MAX_ANNOTATION_BYTES = 256 * 1024
_MAX_DATA_BYTES = 1024 * 1024


def too_large(before: Contents | None, after: Contents) -> Iterator[Finding]:
    is_written_alike = before is not None and before.spec == after.spec
    for key, manifest in after.objects.items():
        if before and is_written_alike and before.objects.get(key) == manifest:
            continue
        if (size := bytes_of(manifest)) <= _MAX_ANNOTATION_BYTES or turn_of(manifest) is None:
            continue
        if _data_bytes(key, manifest) > _MAX_DATA_BYTES:
            cause = f"would not sync: {described(key)} holds more than Kubernetes' limit of 1 MiB"
            yield Finding("will-not-sync", cause, "split it", key=key)
        elif not (has_option(after, manifest, "ServerSideApply") or is_replaced(after, manifest)):
            cause = (
                f"would not sync: {described(key)} takes {size // 1024} KiB, and client-side "
                "apply copies it into an annotation, of which Kubernetes takes 256 KiB"
            )
            fix = "add ServerSideApply=true to the syncOptions"
            yield Finding("will-not-sync", cause, fix, key=key)


def _data_bytes(key: Key, manifest: Manifest) -> int:
    if key[:2] not in (SECRET, ("", "ConfigMap")):
        return 0
    plain, encoded = ("stringData", "data") if key[:2] == SECRET else ("data", "binaryData")
    sizes = [sum(map(bytes_of, map_at(manifest, name).values())) for name in (plain, encoded)]
    return sizes[0] + sizes[1] * 3 // 4
