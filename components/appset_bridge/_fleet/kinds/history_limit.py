"""Keep an Application with large values small enough for etcd.

Argo CD copies an Application's sources into its status: several times for the sync that is
running, and once for each sync that it remembers. When the object outgrows etcd's limit, the
sync can never be marked as finished, and no later change arrives.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from appset_bridge._core.marks import JsonText, Value
from appset_bridge._core.object_size import bytes_of
from appset_bridge._core.problems import BadInput, Location, Problem, Problems, warning
from appset_bridge._fleet.entries.entry import Entry

_KEY = "revisionHistoryLimit"
_DEFAULT_LIMIT = 10
# etcd takes 1.5 MiB. The rest is for the Application's list of objects and its managed fields.
_ROOM = 1408 * 1024
# The history keeps its old entries until a sync succeeds, so it leaves room for values to grow.
_HISTORY_ROOM = 512 * 1024
# spec, status.sync.comparedTo, operation, status.operationState.operation and its syncResult
_WORKING_COPIES = 5
_MARGIN = 1024  # more than any source takes beside the parts that an estimate counts


def stored_size(part: Value) -> int:
    """The bytes that some data takes as part of `helm.values`, which is JSON inside JSON."""
    return bytes_of([JsonText(part)])


class HistoryLimits:
    """Lowers `revisionHistoryLimit` where needed. Each shared part is measured only once."""

    def __init__(self, at: Location) -> None:
        self._at = at
        self._sizes: dict[int, tuple[Value, int]] = {}  # holds each part, so no id is used again

    def applied(
        self, entry: Entry, parts: Iterable[Value], values: int, problems: Problems
    ) -> Entry:
        """The entry, with a lower limit if it needs one.

        Its values take at most ``values`` bytes, and ``parts`` hold all else that may be large.
        """
        wanted = entry.settings.get(_KEY, _DEFAULT_LIMIT)
        estimate = _MARGIN + values + sum(map(self._size, parts))
        if estimate * max(wanted, _DEFAULT_LIMIT) <= _HISTORY_ROOM:
            return entry
        most = self._most_remembered(entry)
        if wanted <= most:
            return entry
        if _KEY in entry.settings:
            cause = f"etcd has no room for {wanted} syncs of these values, so fewer are remembered"
            fix = f"remove {_KEY}, or make the values smaller"
            problems.add(warning("history-limit", self._at.child(_KEY), cause, fix))
        return replace(entry, settings={**entry.settings, _KEY: most})

    def _size(self, part: Value) -> int:
        if id(part) not in self._sizes:
            self._sizes[id(part)] = (part, stored_size(part))
        return self._sizes[id(part)][1]

    def _most_remembered(self, entry: Entry) -> int:
        sizes = [bytes_of(source) for source in entry.sources]
        size = sum(sizes)
        working = _WORKING_COPIES * size
        if len(sizes) > 1:  # an automatic sync also copies the first source into its operation
            working += 2 * sizes[0]
        if working > _ROOM:
            most = _ROOM * size // working
            cause = (
                f"the Application's values and manifests take {size >> 10:,} KiB. Argo CD copies "
                f"them while it syncs, and etcd then has room for {most >> 10:,} KiB"
            )
            fix = (
                "leave plain values files in Git with valuesRepo: {url, revision}, "
                "or deploy large manifests with directory:"
            )
            raise BadInput(Problem("too-large", self._at, cause, fix))
        return min(_HISTORY_ROOM, _ROOM - working) // size
