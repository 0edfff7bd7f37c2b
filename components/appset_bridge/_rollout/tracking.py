"""Follow one add-on on one cluster over time, from each of its Applications' readiness."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto

from appset_bridge._applications.readiness import Readiness, State
from appset_bridge._rollout.order import Installation
from appset_bridge._rollout.verification import Finding

_LONGEST_GRACE = 30.0  # seconds
NOT_SEEN = Readiness(State.MISSING, "the Application does not exist")


class Progress(Enum):
    WAITING = auto()  # for its wave, its batch or a dependency
    BLOCKED = auto()  # its turn has come, but a dependency has failed on its cluster
    HELD = auto()  # its turn has come, and it is left to a later run
    RUNNING = auto()
    READY = auto()
    FAILED = auto()


class Tracker:
    """The progress of one add-on on one cluster.

    A failure counts once it has lasted a tenth of the timeout, or 30 seconds if that is shorter.
    Health lags behind a sync, so the version that a fix replaces is still Degraded for a moment.
    """

    def __init__(self, addon: str, cluster: str, installation: Installation, timeout: float):
        self.addon = addon
        self.cluster = cluster
        self.installation = installation
        self.progress = Progress.WAITING
        self.blocker: Tracker | None = None
        self.hold: str | None = None  # why it is held
        self.silence: str | None = None  # why its cluster counts as not answering
        self.finding: Finding | None = None  # of its wave's checks
        self.is_started = False  # it is written, or had nothing to write, and its clock runs
        self.was_ready = False
        self.timed_out = False
        self._timeout = timeout
        self._grace = min(_LONGEST_GRACE, timeout / 10)
        self._unready_since: float | None = None
        self._failing_since: float | None = None

    @property
    def objection(self) -> str | None:
        """Why it has failed, whatever Argo CD's status says."""
        if self.finding and self.finding.fault:
            return self.finding.fault
        return self.silence and f"its cluster does not answer: {self.silence}"

    @property
    def is_failing(self) -> bool:
        """Whether Argo CD reports a failure, even one that has not lasted long enough to count."""
        return self._failing_since is not None

    @property
    def has_failed(self) -> bool:
        return self.progress in (Progress.FAILED, Progress.BLOCKED)

    @property
    def is_held(self) -> bool:
        return self.progress is Progress.HELD

    @property
    def is_unready(self) -> bool:
        """Whether it is being watched, and at this moment is neither ready nor given up."""
        return self.progress is Progress.RUNNING

    @property
    def is_settled(self) -> bool:
        """Whether the rollout has stopped waiting for it: it failed, is held, or was ready.

        Becoming Progressing later, as when it scales up, does not restart the wait.
        """
        return self.has_failed or self.is_held or (self.was_ready and not self.is_failing)

    def start(self, now: float) -> None:
        """Start the timeout, and forget what was observed about the previous entry."""
        self.progress, self.blocker, self.silence = Progress.RUNNING, None, None
        self.finding = None
        self.is_started, self.was_ready, self.timed_out = True, False, False
        self._unready_since, self._failing_since = now, None

    def update(self, seen: Mapping[str, Readiness], now: float, *, strict: bool = False) -> None:
        """Update the progress from the Applications' readiness.

        With ``strict``, as during a soak, a failure after being ready counts at once.
        """
        if self.objection:
            self.progress = Progress.FAILED
            return
        states = {seen.get(name, NOT_SEEN).state for name in self.installation.applications}
        if states <= {State.READY}:
            self.progress, self.was_ready, self.timed_out = Progress.READY, True, False
            self._unready_since = self._failing_since = None
            return
        if self._unready_since is None:
            self._unready_since = now
        if State.FAILED not in states:
            self._failing_since = None
        elif self._failing_since is None:
            self._failing_since = now
        grace = 0 if strict and self.was_ready else self._grace
        if self._failing_since is not None and now - self._failing_since >= grace:
            self.progress = Progress.FAILED
        elif self.progress is not Progress.FAILED:  # only getting ready ends a failure
            self.timed_out = now - self._unready_since >= self._timeout
            self.progress = Progress.FAILED if self.timed_out else Progress.RUNNING
