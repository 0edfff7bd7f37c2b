"""Start the syncs that Argo CD would not.

It syncs no change that is to a hook alone, never tries a failed sync again, and by default leaves
in place what a failed change had added.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from enum import Enum
from typing import NamedTuple

from appset_bridge._applications import operations
from appset_bridge._applications.data_kinds import holds_data
from appset_bridge._applications.readiness import Readiness, State, is_compared, is_synced
from appset_bridge._applications.resources import Resource, renders_nothing, resources_of
from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import listed
from appset_bridge._deploy.rollout.application_patches import (
    MOST_IN_A_STEP,
    Patched,
    patch_as_seen,
    starting,
)
from appset_bridge._deploy.run import Run


class _Purpose(Enum):
    SHOW = "started a sync, since Argo CD would start none for this change"
    RETRY = "started the sync again that had failed"
    PRUNE = "pruning what the change that was taken back had added"


class _Due(NamedTuple):
    purpose: _Purpose
    resource_version: str
    operation: Manifest
    is_sent: bool = False


class Syncs:
    """Each is started at most once for an entry in a run."""

    def __init__(self, run: Run, changing: Collection[str]) -> None:
        """``changing`` are the Applications that only a sync of their sources makes ready."""
        self._run, self._changing = run, changing
        self._going_back: dict[str, Collection[str]] = {}  # with what was left over before
        self._first_seen: dict[str, str | None] = {}  # when its last operation had ended by then
        self._due: dict[str, _Due] = {}
        self._started: dict[str, set[_Purpose]] = {}
        self._is_forbidden = False

    def written(self, applications: Iterable[str]) -> None:
        for name in applications:
            self._started.pop(name, None)

    def goes_back(self, application: str, left_over_before: Collection[str]) -> None:
        self._going_back[application] = left_over_before

    def take(self, applications: Mapping[str, Manifest | None]) -> None:
        for name, live in applications.items():
            self._due.pop(name, None)
            if live:
                self._first_seen.setdefault(name, operations.last_operation(live).get("finishedAt"))
                if not self._is_forbidden and (due := self._needed(name, live)):
                    self._due[name] = due

    def applied_to(self, name: str, verdict: Readiness) -> Readiness:
        """The verdict, unless a sync that is about to start will decide."""
        if name not in self._due or verdict.differs:
            return verdict
        return replace(verdict, state=State.PROGRESSING, reason="a sync is about to start")

    def start(self, awaited: Collection[str]) -> list[str]:
        """Start what is due. Returns the Applications whose verdict now stands without a sync."""
        names = [n for n, due in self._due.items() if n in awaited and not due.is_sent]
        del names[MOST_IN_A_STEP:]

        def send(name: str) -> Patched:
            due = self._due[name]
            return patch_as_seen(self._run.hub, name, due.resource_version, starting(due.operation))

        results = dict(zip(names, self._run.hub.side_by_side(send, names), strict=True))
        if Patched.FORBIDDEN in results.values():
            self._run.log.warn(
                f"{listed(names)} would need a sync, which Argo CD will not start, so hooks have"
                " not run there. Starting one needs the right to patch Applications"
            )
            self._is_forbidden, names, self._due = True, list(self._due), {}
            return names
        by_purpose: dict[_Purpose, list[str]] = {}
        for name, result in results.items():
            due = self._due[name] = self._due[name]._replace(is_sent=True)
            if result is Patched.DONE:
                self._started.setdefault(name, set()).add(due.purpose)
                by_purpose.setdefault(due.purpose, []).append(name)
        for purpose, own in by_purpose.items():
            self._run.log.say(f"{listed(own)}: {purpose.value}")
        return []

    def _needed(self, name: str, live: Manifest) -> _Due | None:
        if operations.is_busy(live) or not (operations.may_be_touched(live) and is_compared(live)):
            return None
        version, started = live["metadata"]["resourceVersion"], self._started.get(name, set())
        purpose = None if started else self._purpose_of_a_whole_sync(name, live)
        if purpose and not renders_nothing(live):
            return _Due(purpose, version, operations.whole_sync(live))
        if _Purpose.PRUNE not in started and (added := self._added_by_the_failure(name, live)):
            return _Due(_Purpose.PRUNE, version, operations.pruning_sync(live, added))
        return None

    def _purpose_of_a_whole_sync(self, name: str, live: Manifest) -> _Purpose | None:
        status, last = live["status"], operations.last_operation(live)
        if status["sync"].get("status") not in ("Synced", "OutOfSync"):
            return None
        was_tried = bool(last) and operations.is_for(live["spec"], None, last)
        is_real = bool(operations.last_sync(live))
        is_from_before = last.get("finishedAt") == self._first_seen[name]
        if operations.has_failed_to_sync(live):
            return _Purpose.RETRY if is_from_before else None
        if name not in self._changing:
            return None
        if is_synced(status):
            return None if operations.has_synced_its_sources(live) else _Purpose.SHOW
        heals = live["spec"]["syncPolicy"]["automated"].get("selfHeal")
        is_stuck = was_tried and (not is_real or (is_from_before and not heals))
        return _Purpose.SHOW if is_stuck else None

    def _added_by_the_failure(self, name: str, live: Manifest) -> list[Resource]:
        if name not in self._going_back or not is_synced(live["status"]):
            return []
        if operations.has_failed_to_sync(live):
            return []  # a pruning sync would hide that failure
        return [
            each
            for each in resources_of(live)
            if each.is_left_over and each.key not in self._going_back[name]
            if not holds_data(each.group, each.kind) and each.kind != "CustomResourceDefinition"
        ]
