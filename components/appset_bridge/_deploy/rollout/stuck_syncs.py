"""Terminate the sync of a replaced entry, so that a fix does not queue behind the failure.

A sync operation keeps the source that it started with, and Argo CD starts no other until its
retries or its hooks have ended.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from appset_bridge._applications.operations import last_sync
from appset_bridge._core.marks import Manifest
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.objects import HubObjects
from appset_bridge._deploy.rollout.application_patches import (
    END_OF_OPERATION,
    Patched,
    patch_as_seen,
)

_LONGEST_PATIENCE = 120.0  # seconds for which a sync that has not failed may still be at work


@dataclass(frozen=True, slots=True)
class _Sync:
    resource_version: str
    started: datetime
    is_retrying: bool


class StuckSyncs:
    def __init__(self, hub: HubObjects, clock: Clock) -> None:
        self._hub, self._clock = hub, clock
        self._running: dict[str, _Sync] = {}
        self._is_forbidden = False

    @property
    def running(self) -> list[str]:
        """The Applications that have a sync in progress."""
        return list(self._running)

    def take(self, applications: Mapping[str, Manifest | None]) -> None:
        for name, live in applications.items():
            state = last_sync(live or {})
            if live and state.get("phase") == "Running":
                started = datetime.fromisoformat(state["startedAt"])
                version = live["metadata"]["resourceVersion"]
                self._running[name] = _Sync(version, started, bool(state.get("retryCount")))
            else:
                self._running.pop(name, None)

    def end(self, timeouts: Mapping[str, float]) -> Iterator[str]:
        """Terminate syncs that are retrying or stuck, and yield log lines.

        ``timeouts`` lists the Applications that are syncing a replaced entry.
        """
        for name, timeout in timeouts.items():
            sync = self._running[name]
            age = self._clock.now() - sync.started.timestamp()
            is_stuck = age >= min(_LONGEST_PATIENCE, timeout / 2)
            if (sync.is_retrying or is_stuck) and not self._is_forbidden:
                yield from self._end(name, sync)

    def _end(self, name: str, sync: _Sync) -> Iterator[str]:
        result = patch_as_seen(self._hub, name, sync.resource_version, END_OF_OPERATION)
        if result is Patched.DONE:
            what = "still retrying" if sync.is_retrying else "stuck"
            yield f"{name}: ended the sync of its earlier entry, which was {what}"
        elif result is Patched.FORBIDDEN:
            self._is_forbidden = True
            yield (
                f"{name} waits behind the sync of its earlier entry. Ending that needs the"
                f" right to patch Applications; or run `argocd app terminate-op {name}`"
            )
        del self._running[name]
