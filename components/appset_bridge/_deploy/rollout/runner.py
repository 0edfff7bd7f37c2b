"""Drive a rollout's state machine with a watch of the hub and a clock."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from appset_bridge._applications.readiness import Readiness, State
from appset_bridge._core import names
from appset_bridge._deploy.application_watch import ApplicationWatch
from appset_bridge._deploy.managed.kind import Refusal
from appset_bridge._deploy.objects import HubObjects
from appset_bridge._deploy.rollout.readiness import Judge, waits_for_its_set
from appset_bridge._deploy.rollout.refreshes import Refreshes
from appset_bridge._deploy.rollout.sets import StagedSets
from appset_bridge._deploy.rollout.stuck_syncs import StuckSyncs
from appset_bridge._kube.client import KubeError
from appset_bridge._plan.comparison import Comparison
from appset_bridge._rollout.addon_run import AddonRun
from appset_bridge._rollout.order import AddonOrder
from appset_bridge._rollout.outcome import failure_text
from appset_bridge._rollout.progress import LogLine, ProgressLog
from appset_bridge._rollout.run import EntryWrite, RolloutRun
from appset_bridge._rollout.tracking import NOT_SEEN

_POLL_SECONDS = 0.2
_CATCH_UP_SECONDS = 1.0  # for the watch to bring what happened during an outage
_TRANSIENT = (None, 429, 500, 502, 503, 504)  # None: there was no answer


class Runner:
    """Call ``step`` until ``is_finished``. Each call is short, so the caller can stop in between.

    The run's clock stands still while the hub does not answer. So an outage neither times a batch
    out nor counts towards a soak.
    """

    def __init__(self, hub: HubObjects, comparison: Comparison, sets: StagedSets) -> None:
        self._run = RolloutRun(comparison.delivery.orders)
        needed = [each for run in self._due for each in (run, *run.dependencies)]
        orders = [each.order for each in dict.fromkeys(needed)]
        self._judge = Judge(comparison, orders)
        self._delivery = comparison.delivery
        self._sets = sets
        self._refreshes = Refreshes(hub)
        self._stuck = StuckSyncs(hub)
        self._log = ProgressLog(self._run)
        selector = _selector(comparison, orders)
        self._watch = ApplicationWatch(hub.client, hub.namespace, selector)
        self._longest_outage = max(order.timeout for order in orders)
        self._clock = 0.0
        self._last_step = self._last_contact = time.monotonic()
        self._trouble: str | None = None
        self._resumes_at = 0.0
        self._unwritten: list[EntryWrite] = []
        self._noted_at: dict[str, object] = {}  # by add-on: its milestone at the last note
        # The Applications for which a stuck sync may be ended, with their timeouts.
        self._replaced = {
            name: run.order.timeout
            for run in self._due
            for each in run.order.installations.values()
            if each.unconfirmed and not (each.held or each.written)
            for name in each.applications
        }
        self.is_finished = False

    @property
    def _due(self) -> list[AddonRun]:
        return [each for each in self._run.addons.values() if each.order.is_due]

    @contextmanager
    def watching(self) -> Iterator[None]:
        with self._watch:
            yield

    def failure(self) -> str | None:
        """The error message of a finished rollout, or None if it succeeded."""
        return None if self._run.has_succeeded else failure_text(self._run)

    def step(self) -> list[LogLine]:
        """Poll the watch once and act. Raises ``Refusal`` or ``KubeError`` if the run must stop."""
        news = self._watch.poll(_POLL_SECONDS)
        self._judge.take(news)
        self._stuck.take(news)
        now = time.monotonic()
        elapsed, self._last_step = now - self._last_step, now
        if not self._watch.is_current:
            return self._outage(self._watch.trouble)
        if now < self._resumes_at:
            return []
        self._clock += 0 if self._trouble else elapsed
        try:
            lines = self._act()
        except KubeError as error:
            if error.status not in _TRANSIENT:
                raise
            return self._outage(str(error))
        if self._trouble:
            lines.insert(0, LogLine("the hub answers again"))
        self._trouble, self._last_contact = None, time.monotonic()
        return lines

    def _outage(self, trouble: str | None) -> list[LogLine]:
        now = time.monotonic()
        if trouble is None:  # the first list is still being read
            return []
        if now - self._last_contact > self._longest_outage:
            cause = f"the hub has not answered for as long as the timeout: {trouble}"
            raise Refusal(failure_text(self._run, cause))
        is_new, self._trouble = trouble != self._trouble, trouble
        self._resumes_at = now + _CATCH_UP_SECONDS
        return (
            [LogLine(f"waiting for the hub, with the clock stopped: {trouble}")] if is_new else []
        )

    def _act(self) -> list[LogLine]:
        self._unwritten += self._run.advance(self._judge.news(), self._clock)
        has_written = bool(self._unwritten)
        self._note_unconfirmed()
        while self._unwritten:
            self._write(self._unwritten[0])
            del self._unwritten[0]
            self._last_step = time.monotonic()  # a slow write is not taken from the timeout
        blocked = {
            name: self._replaced[name]
            for name in self._stuck.running
            if name in self._replaced and self._judge.verdict(name).blocked
        }
        ended = [LogLine(text) for text in self._stuck.end(blocked)]
        for key, message in self._refreshes.ask(dict(self._unready()), self._clock).items():
            self._judge.take_set_error(key, message)
        self.is_finished = self._run.is_finished and not has_written
        return [*self._log.lines(self._clock), *ended]

    def _unready(self) -> Iterator[tuple[str, Readiness]]:
        """The objects that Argo CD must process next, each with the readiness that waits on it."""
        for name, addon in self._run.addons.items():
            for application in addon.unready():
                verdict = self._judge.verdict(application)
                if waits_for_its_set(verdict):
                    yield f"ApplicationSet/{self._delivery.set_name(name)}", NOT_SEEN
                elif verdict.state is not State.READY:
                    yield f"Application/{application}", verdict

    def _write(self, write: EntryWrite) -> None:
        addon = self._run.addons[write.addon]
        if write.is_rollback:
            self._sets.put_back(write.addon, write.applications)
        elif not addon.is_halted:  # it may have halted while an outage held this write up
            self._sets.advance(write.addon, write.applications)
            self._sets.note_unconfirmed(write.addon, addon.unconfirmed())  # the set may be new
        self._judge.written(write.applications, is_rollback=write.is_rollback)
        self._replaced |= dict.fromkeys(write.applications, addon.order.timeout)

    def _note_unconfirmed(self) -> None:
        """Record what is not yet ready. This precedes the writes, so an interrupted run resumes."""
        for addon in self._due:
            milestone = (addon.milestone, len(self._run.failures(addon.order.name)))
            if self._noted_at.get(addon.order.name) != milestone:
                self._sets.note_unconfirmed(addon.order.name, addon.unconfirmed())
                self._noted_at[addon.order.name] = milestone


def _selector(comparison: Comparison, orders: Sequence[AddonOrder]) -> str:
    """The watch's label selector. It is empty with a hand-written set, which lacks our labels."""
    if any(order.is_hand_written for order in orders):
        return ""
    fleet = f"{names.FLEET_LABEL}={comparison.bundle.name}"
    sets = (comparison.delivery.changes[order.name].before for order in orders)
    # An entry that an earlier version wrote does not label its Application with the add-on.
    if all(names.ADDON_LABEL in entry.labels for each in sets for entry in each.entries.values()):
        return f"{fleet},{names.ADDON_LABEL} in ({','.join(order.name for order in orders)})"
    return fleet
