"""Drive a rollout's state machine with a watch of the hub and a clock."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing

from appset_bridge._applications.readiness import Readiness, State
from appset_bridge._core import names
from appset_bridge._core.marks import Value
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import listed
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.rollout.first_wave import FirstWave
from appset_bridge._deploy.rollout.probes import Probes
from appset_bridge._deploy.rollout.readiness import Verdicts, waits_for_its_set
from appset_bridge._deploy.rollout.refreshes import Refreshes
from appset_bridge._deploy.rollout.stuck_syncs import StuckSyncs
from appset_bridge._deploy.rollout.syncs import Syncs
from appset_bridge._deploy.rollout.travelling_secrets import TravellingSecrets
from appset_bridge._deploy.rollout.window_checks import WindowChecks
from appset_bridge._deploy.rollout.writes import StagedWrites, note_failure, note_progress
from appset_bridge._deploy.run import Run
from appset_bridge._deploy.verify.verifier import Verifier
from appset_bridge._kube.connection import KubeError
from appset_bridge._ledger.addon import Proof
from appset_bridge._ledger.history import Outcome
from appset_bridge._net.retries import is_transient
from appset_bridge._plan.delivery import Delivery
from appset_bridge._plan.hold_reasons import held_by_trials
from appset_bridge._plan.schedule.stages import RollOut, WriteSecret
from appset_bridge._rollout.addon_run import AddonRun
from appset_bridge._rollout.order import AddonOrder
from appset_bridge._rollout.outcome import failure_text
from appset_bridge._rollout.progress import ProgressLog
from appset_bridge._rollout.run import EntryWrite, RolloutRun
from appset_bridge._rollout.tracking import NOT_SEEN

_POLL_SECONDS = 0.2
_CHECK_SECONDS = 1.0  # between two looks at whether the run may go on
_CATCH_UP_SECONDS = 1.0  # for the watch to bring what happened during an outage


def roll_out(step: RollOut, secrets: Sequence[WriteSecret], run: Run) -> None:
    """Each of ``secrets`` is written just before the first entry that uses it."""
    delivery = step.delivery
    writes = StagedWrites(delivery, run)
    writes.put_back_drift()
    if any(order.is_due for order in delivery.orders.values()):
        _Runner(step, writes, TravellingSecrets(secrets, run), run).finish()
    for addons in delivery.removals[:-1]:  # the last go as any other removal does
        if delivery.staged.issuperset(addons) and not run.unwritten_secrets:
            run.log.say(f"{listed(addons)}: removing, and waiting until that is done")
            writes.remove(addons)


class _Runner:
    """The rollout's own time stands still while the hub does not answer.

    So an outage neither times a batch out nor counts towards a soak.
    """

    def __init__(
        self, step: RollOut, writes: StagedWrites, secrets: TravellingSecrets, run: Run
    ) -> None:
        self._secrets = secrets
        self._run, self._writes, self._delivery = run, writes, step.delivery
        self._verifier = Verifier(run.directory, lambda it: _quotable(step, it.addon, it.cluster))
        self._rollout = RolloutRun(
            step.delivery.orders,
            lambda it: self._probes.answers.get(it),
            self._verifier.findings.get,
        )
        self._due = [each for each in self._rollout.addons.values() if each.order.is_due]
        needed = [each for addon in self._due for each in (addon, *addon.dependencies)]
        orders = [each.order for each in dict.fromkeys(needed)]
        self._judge = Verdicts(step, orders)
        self._probes: Probes = Probes(run, _clusters_to_ask(orders), self._judge.masked)
        due = (each for order in orders for each in order.installations.values() if each.is_due)
        self._syncs = Syncs(run, {name for each in due for name in each.applications})
        self._first_waves = {
            each.order.name: FirstWave(each, step.delivery.changes[each.order.name], run)
            for each in self._due
            if each.order.leading
        }
        self._refreshes = Refreshes(run.hub)
        self._stuck = StuckSyncs(run.hub, run.clock)
        self._windows = WindowChecks(step.delivery, run.clock)
        self._log = ProgressLog(self._rollout)
        self._watch = run.hub.watch_applications(_selector(step.delivery, orders))
        self._longest_outage = max(order.timeout for order in orders)
        self._time = self._started = self._last_step = self._last_contact = run.clock.now()
        self._trouble: str | None = None
        self._lag = 0.0  # of the rollout's time behind the wall clock, which the ledger keeps
        self._resumes_at = self._checked_at = 0.0
        self._unwritten: list[EntryWrite] = []
        self._noted_at: dict[str, object] = {}  # by add-on: its milestone at the last note
        self._failures_noted: set[str] = set()
        # The Applications for which a stuck sync may be ended, with their timeouts.
        self._replaced = {
            name: addon.order.timeout
            for addon in self._due
            for each in addon.order.installations.values()
            if each.unconfirmed and not (each.held or each.written)
            for name in each.applications
        }
        self._has_begun = self._is_finished = False

    def finish(self) -> None:
        """Raises ``DeployFailure`` or ``KubeError`` unless every change is ready or held."""
        run = self._run
        for addon in self._due:
            self._prepare(addon)
        try:
            with self._watch, closing(self._verifier):
                while not self._is_finished:
                    self._step()
        finally:
            for addon in (each for each in self._due if each.is_finished and not self._unwritten):
                run.outcomes[addon.order.name] = _outcome(addon, self._rollout)
                run.unverified.update([addon.order.name] if addon.trouble else ())
                self._report_held(addon)
        if not self._rollout.has_succeeded:
            raise DeployFailure(failure_text(self._rollout))
        for each in self._first_waves.values():
            each.pin_the_rest()

    def _prepare(self, addon: AddonRun) -> None:
        order, run = addon.order, self._run
        ledger = run.ledger.ledger.addon(order.name)
        for cluster, each in order.installations.items():
            is_ailing = not run.unready.isdisjoint(each.changed)
            if each.goes_back and is_ailing:
                addon.repair(cluster)
            if each.goes_back and (is_ailing or each.unconfirmed):
                for name in each.applications:
                    self._syncs.goes_back(name, ledger.previous_left_over.get(name, ()))
        if order.is_hand_written:  # Pulumi has written its set
            written = (name for each in order.installations.values() for name in each.written)
            run.ledger.put_addon(order.name, ledger.marked(written, Proof.PENDING, self._time))

    def _step(self) -> None:
        news = self._watch.poll(_POLL_SECONDS)
        self._judge.take(news)
        self._stuck.take(news)
        self._syncs.take(news)
        for each in self._first_waves.values():
            each.take(news)
        self._probes.take(news, self._time)
        now = self._run.clock.now()
        elapsed, self._last_step = max(now - self._last_step, 0), now
        # The first list takes long on a large hub, and a first batch needs nothing from it.
        is_first, self._has_begun = not (self._has_begun or self._watch.trouble), True
        if not (self._watch.is_current or is_first):
            self._run.log.check_running()
            self._outage(self._watch.trouble)
            return
        if now < self._resumes_at:
            return
        self._time += 0 if self._trouble else elapsed
        self._lag = now - self._time
        try:
            if now - self._checked_at >= _CHECK_SECONDS:
                self._run.check()
                self._checked_at = now
            self._act()
        except KubeError as error:
            if error.status is not None and not is_transient(error.status):
                raise
            self._outage(str(error))
            return
        if self._trouble:
            self._run.log.say("the hub answers again")
        self._trouble, self._last_contact = None, self._run.clock.now()

    def _outage(self, trouble: str | None) -> None:
        now = self._run.clock.now()
        if trouble is None:  # the first list is still being read
            return
        if now - self._last_contact > self._longest_outage:
            cause = f"the hub has not answered for as long as the timeout: {trouble}"
            raise DeployFailure(failure_text(self._rollout, cause))
        if trouble != self._trouble:
            self._run.log.say(f"waiting for the hub, with the clock stopped: {trouble}")
        self._trouble, self._resumes_at = trouble, now + _CATCH_UP_SECONDS

    def _act(self) -> None:
        run = self._run
        if not self._unwritten:
            news = {n: self._syncs.applied_to(n, it) for n, it in self._judge.news().items()}
            self._unwritten = self._rollout.advance(news, self._time, self._why_held, self._lag)
        for each in self._first_waves.values():
            each.note()
        has_written = bool(self._unwritten)
        self._note_progress()
        if has_written:
            self._write()
        run.ledger.commit()
        blocked = {
            name: self._replaced[name]
            for name in self._stuck.running
            if name in self._replaced and self._judge.verdict(name).blocked
        }
        ended = list(self._stuck.end(blocked))
        unready = dict(self._unready())
        awaited = {key.name for key in unready if key.kind == "Application"}
        self._judge.report_again(self._syncs.start(awaited))
        self._probes.ask(self._rollout.questions(), self._time)
        self._verifier.ask(self._rollout.soaks(), self._time + self._lag)
        for key, message in self._refreshes.ask(unready, self._time).items():
            self._judge.take_set_error(key, message)
        self._is_finished = self._rollout.is_finished and not has_written
        for line in self._log.lines(self._time, since=self._started):
            run.log.say(line.text, is_status=line.is_status)
        for text in ended:
            run.log.say(text)

    def _why_held(self, addon: str, cluster: str, wave: str | None) -> str | None:
        order, held = self._rollout.addons[addon].order, self._run.held
        written = order.installations[cluster].written
        if reason := next((held[name] for name in written if name in held), None):
            return reason
        if reason := self._windows.why_held(addon, cluster):
            return reason
        if wave is None or order.may_be_unproven or addon not in self._delivery.staged:
            return None
        ledger = self._run.ledger.ledger.addon(addon)
        waves = [each.name for each in order.waves]
        pairs = self._delivery.changes[addon].pairs(written)
        why = held_by_trials(
            ledger.trials, ledger, pairs, ledger.trials.keys() - waves[waves.index(wave) :]
        )
        return why.reason if why else None

    def _note_progress(self) -> None:
        """Note what is proven or has failed. That precedes the writes which rest on it."""
        for addon in self._due:
            name = addon.order.name
            if self._noted_at.get(name) != addon.milestone:
                change = self._delivery.changes.get(name)
                if change and addon.halted_at and name not in self._failures_noted:
                    failures = self._rollout.failures(name)
                    failed = (each.application for each in failures if not each.waits_for)
                    note_failure(addon, failed, change, self._run)
                    self._failures_noted.add(name)
                note_progress(addon, change, self._run, self._time + self._lag)
                self._noted_at[name] = addon.milestone

    def _write(self) -> None:
        for write in self._unwritten:
            (self._secrets.put_back if write.is_rollback else self._secrets.write)(
                write.applications
            )
        self._unwritten = [self._rollout.without(each, self._run.held) for each in self._unwritten]
        for write in self._unwritten:
            self._pin(write)
        self._writes.take(self._unwritten, self._rollout)
        for write in self._unwritten:
            self._judge.written(write.applications, is_rollback=write.is_rollback)
            self._syncs.written(write.applications)
            for name in write.applications if write.is_rollback else ():
                self._syncs.goes_back(name, self._run.left_over.get(name, ()))
            timeout = self._rollout.addons[write.addon].order.timeout
            self._replaced |= dict.fromkeys(write.applications, timeout)
        self._unwritten = []
        self._last_step = self._run.clock.now()  # a slow write is not taken from the timeout

    def _pin(self, write: EntryWrite) -> None:
        if write.is_rollback:
            for name in write.applications:
                self._run.pins.pop(name, None)
        elif first_wave := self._first_waves.get(write.addon):
            for entry in first_wave.pin(write.applications):
                self._judge.expect(entry, self._delivery.changes[write.addon].after)

    def _unready(self) -> Iterator[tuple[ObjectKey, Readiness]]:
        """The objects that Argo CD must process next, each with the readiness that waits on it."""
        for addon in self._rollout.addons.values():
            for application in addon.unready():
                verdict = self._syncs.applied_to(application, self._judge.verdict(application))
                if waits_for_its_set(verdict):
                    yield ObjectKey.of("ApplicationSet", self._judge.set_of(application)), NOT_SEEN
                elif verdict.state is not State.READY:
                    yield ObjectKey.of("Application", application), verdict

    def _report_held(self, addon: AddonRun) -> None:
        by_reason: dict[str, list[str]] = {}
        for cluster, reason in addon.held.items():
            by_reason.setdefault(reason, []).append(cluster)
            self._run.held |= dict.fromkeys(addon.order.installations[cluster].written, reason)
        if addon.trouble:  # the run's error says so
            return
        if addon.pause and not by_reason:
            self._run.log.say(f"{addon.order.name}: {addon.pause}")
        for reason, clusters in by_reason.items():
            self._run.log.warn(f"{addon.order.name} is held on {listed(clusters)}: {reason}")


def _clusters_to_ask(orders: Sequence[AddonOrder]) -> dict[str, str]:
    """By Application."""
    return {
        name: cluster
        for order in orders
        if any(wave.must_answer for wave in order.waves)
        for cluster, each in order.installations.items()
        for name in each.applications
    }


def _quotable(step: RollOut, addon: str, cluster: str) -> Value:
    """The sensitive values that a check of an add-on on a cluster might come across."""
    entries = step.delivery.changes[addon].after.by_cluster[cluster]
    return [step.secrets.on(cluster), step.secrets.of_the_fleet, [each.values for each in entries]]


def _outcome(addon: AddonRun, rollout: RolloutRun) -> Outcome:
    if addon.restored:
        return Outcome.ROLLED_BACK
    if addon.is_halted or rollout.failures(addon.order.name):
        return Outcome.FAILED
    return Outcome.HELD if addon.pause else Outcome.READY


def _selector(delivery: Delivery, orders: Sequence[AddonOrder]) -> str:
    """The watch's label selector. It is empty with a hand-written set, which lacks our labels."""
    if any(order.is_hand_written for order in orders):
        return ""
    changes = [delivery.changes[order.name] for order in orders]
    fleet = f"{names.FLEET_LABEL}={changes[0].after.fleet}"
    # An entry of format 1 does not label its Application with the add-on.
    if all(
        names.ADDON_LABEL in it.labels for each in changes for it in each.before.entries.values()
    ):
        return f"{fleet},{names.ADDON_LABEL} in ({','.join(order.name for order in orders)})"
    return fleet
