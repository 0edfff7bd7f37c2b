"""List the Applications that have failed in a rollout, with their reasons."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from appset_bridge._applications.readiness import Readiness, State
from appset_bridge._rollout.tracking import NOT_SEEN, Tracker


@dataclass(frozen=True, slots=True)
class Failure:
    application: str
    reason: str  # Argo CD's, with sensitive values masked
    timed_out: bool = False
    # For one that was not written: the dependency that is not ready on its cluster.
    waits_for: str | None = None


def failures_of(trackers: Iterable[Tracker], seen: Mapping[str, Readiness]) -> list[Failure]:
    return [each for tracker in trackers if tracker.has_failed for each in _failures(tracker, seen)]


def _failures(tracker: Tracker, seen: Mapping[str, Readiness]) -> Iterator[Failure]:
    if blocker := tracker.blocker:
        # A dependency that this run changes reports its own failure.
        causes = [] if blocker.installation.written else list(_failures(blocker, seen))
        reason = causes[0].reason if causes else ""
        for name in tracker.installation.written:
            yield Failure(name, reason, waits_for=blocker.addon)
        return
    for name in tracker.installation.applications:
        found = seen.get(name, NOT_SEEN)
        if tracker.objection:
            yield Failure(name, tracker.objection)
        elif found.state is not State.READY:
            yield Failure(name, found.reason, tracker.timed_out)
