"""Keep an Application with large values small enough for etcd.

Argo CD copies an Application's sources into its status: several times for the sync that is
running, and once for each sync that it remembers. When the object outgrows etcd's limit, the
sync can never be marked as finished, and no later change arrives.
"""

from __future__ import annotations

from appset_bridge._core.marks import Manifest, revealed, to_json
from appset_bridge._core.problems import BadInput, Location, Problem

DEFAULT_HISTORY_LIMIT = 10

# etcd takes 1.5 MiB. The rest is for the Application's list of objects and its managed fields.
_ROOM = 1408 * 1024
# The history keeps its old entries until a sync succeeds, so it leaves room for values to grow.
_HISTORY_ROOM = 512 * 1024
# spec, status.sync.comparedTo, operation, status.operationState.operation and its syncResult
_WORKING_COPIES = 5
# Sources of this size can never need a lower limit, whatever characters they hold.
ALWAYS_FITS = _HISTORY_ROOM // DEFAULT_HISTORY_LIMIT // 7


def history_limit(sources: list[Manifest], at: Location) -> int:
    """The most syncs that Argo CD may remember. Raises ``BadInput`` if even none is too many."""
    sizes = [_stored_bytes(source) for source in sources]
    size = sum(sizes)
    working = _WORKING_COPIES * size
    if len(sources) > 1:  # an automatic sync also copies the first source into its operation
        working += 2 * sizes[0]
    if working > _ROOM:
        most = _ROOM * size // working
        cause = (
            f"the Application's values and manifests take {size >> 10:,} KiB. Argo CD copies them "
            f"while it syncs, and etcd then has room for {most >> 10:,} KiB"
        )
        fix = "leave plain values files in Git with valuesRepo, or large manifests with directory:"
        raise BadInput(Problem("too-large", at, cause, fix))
    return min(_HISTORY_ROOM, _ROOM - working) // size


def _stored_bytes(source: Manifest) -> int:
    """Go's JSON takes six bytes for each of <, > and &."""
    text = to_json(revealed(source))
    return len(text.encode(errors="replace")) + 5 * sum(map(text.count, "<>&"))
