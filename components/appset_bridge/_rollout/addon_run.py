"""Track one add-on's progress through its waves and batches during one run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from appset_bridge._applications.readiness import Readiness
from appset_bridge._ledger.addon import Proof
from appset_bridge._rollout.answers import FRESH_SECONDS, Answers
from appset_bridge._rollout.order import AddonOrder, WaveOrder
from appset_bridge._rollout.tracking import Progress, Tracker
from appset_bridge._rollout.verification import Finding, Findings, Soak, Subject
from appset_bridge._rollout.wording import soaks_until

# Given an add-on, a cluster and its wave's name, the reason why it may not be written now.
HoldCheck: TypeAlias = Callable[[str, str, str | None], str | None]


@dataclass
class WaveRun:
    order: WaveOrder
    due: list[Tracker]  # those whose turn has come
    opened: int = 0  # batches
    soak_ends: float | None = None
    soaked: bool = False
    # The soak's start and its end by the wall clock, each once it has come.
    began_at: float | None = None
    ended_at: float | None = None
    passed: bool = False
    repairs: set[str] = field(default_factory=set)  # its clusters that did not wait for it

    @property
    def failures(self) -> list[Tracker]:
        return [each for each in self.due if each.has_failed]

    @property
    def is_soaking(self) -> bool:
        return self.soak_ends is not None and not self.passed

    def must_verify(self, tracker: Tracker) -> bool:
        """Whether the cluster has checks that it has not passed."""
        has_checks = tracker.cluster in self.order.checks and tracker.cluster not in self.repairs
        return has_checks and tracker.is_started and tracker.finding != Finding()

    @property
    def unverified(self) -> list[Tracker]:
        """The clusters whose checks the wave is waiting for."""
        due = self.due if self.order.checks and self.is_soaking else ()
        return [each for each in due if self.must_verify(each) and not each.has_failed]

    @property
    def answers_count_from(self) -> float | None:
        """From when its clusters' answers count. None while they are not asked for."""
        if not self.order.must_answer or self.opened < len(self.order.batches):
            return None
        if not self.order.soak:
            return 0
        return self.soak_ends if self.soaked else None


class AddonRun:
    def __init__(
        self,
        order: AddonOrder,
        dependencies: Sequence[AddonRun],
        answers: Answers,
        findings: Findings,
    ) -> None:
        """``dependencies`` holds the add-on's direct and indirect dependencies."""
        self.order = order
        self.dependencies = dependencies
        self._answers, self._findings = answers, findings
        self._lag = 0.0  # seconds by which the rollout's clock is behind the wall clock
        self._asked_at: float | None = None  # since when the next step waits for answers alone
        self._trackers: dict[str, Tracker] = {}
        self._unordered = [self.tracker(cluster) for cluster in order.unordered]
        self.waves = [WaveRun(each, list(map(self.tracker, each.checked))) for each in order.waves]
        self.halted_at: WaveRun | None = None
        self.is_halted = False
        self.written: list[Tracker] = []  # by this run
        self.restored: list[Tracker] = []
        self.pause: str | None = None  # why the rest is left to a later run
        self.trouble: str | None = None  # why a check could not be made, which pauses it too
        self._wave_of = {
            cluster: wave
            for wave in self.waves
            for batch in wave.order.batches
            for cluster in batch
        }

    def tracker(self, cluster: str) -> Tracker:
        if cluster not in self._trackers:
            installation = self.order.installations[cluster]
            tracker = Tracker(self.order.name, cluster, installation, self.order.timeout)
            self._trackers[cluster] = tracker
        return self._trackers[cluster]

    def repair(self, cluster: str) -> None:
        """Let a cluster that is not ready go back to its proven entry, ahead of its wave."""
        if wave := self._wave_of.get(cluster):
            wave.repairs.add(cluster)
            self._unordered.append(self.tracker(cluster))

    def soak_again(self, wave: WaveRun) -> None:
        wave.order = replace(wave.order, soaking_since=None)
        wave.soak_ends, wave.soaked = None, False
        wave.began_at = wave.ended_at = None
        for each in wave.due:
            each.finding = None

    def wave_of(self, cluster: str) -> WaveRun | None:
        """The wave that a cluster's write waits for, if any."""
        wave = self._wave_of.get(cluster)
        return None if wave is None or cluster in wave.repairs else wave

    @property
    def held(self) -> dict[str, str]:
        """The clusters that this run leaves to a later one, each with the reason."""
        found = {each.cluster: each.hold for each in self._trackers.values() if each.hold}
        if self.pause:
            waiting = (c for c in self._wave_of if not self.tracker(c).is_started)
            return dict.fromkeys(waiting, self.pause) | found
        return found

    @property
    def current_wave(self) -> WaveRun | None:
        return next((wave for wave in self.waves if not wave.passed), None)

    @property
    def due(self) -> list[Tracker]:
        """The tracker of every cluster whose turn has come, without duplicates."""
        return list(dict.fromkeys([*self._unordered, *(t for w in self.waves for t in w.due)]))

    @property
    def is_finished(self) -> bool:
        if self.is_halted:
            return all(each.is_settled for each in self.restored)
        is_over = self.current_wave is None or self.pause is not None
        return is_over and all(each.is_settled for each in self.due) and not self._has_relapsed

    @property
    def _has_relapsed(self) -> bool:
        """Whether a cluster of a wave that others have followed is no longer ready."""
        followed = self.waves[: max(sum(wave.passed for wave in self.waves), 1) - 1]
        return any(each.is_unready for wave in followed for each in wave.due)

    @property
    def milestone(self) -> tuple[object, ...]:
        """A value that changes at each step: a new batch, a soak, a passed wave, or the end."""
        steps = ((wave.opened, wave.is_soaking, wave.passed) for wave in self.waves)
        failed = sum(each.has_failed for each in self._trackers.values())
        return (self.is_halted, self.is_finished, failed, *steps)

    def observe(self, seen: Mapping[str, Readiness], now: float, lag: float = 0) -> None:
        self._lag = lag
        for tracker, subject, _ in self.soaks():
            tracker.finding = self._findings(subject)
            if tracker.finding and tracker.finding.trouble:
                self.pause = self.trouble = f"on {tracker.cluster}, {tracker.finding.trouble}"
        for tracker, since in self._asked():
            answer = self._answers(tracker.cluster)
            tracker.silence = answer.trouble if answer and answer.at >= since else None
        soaking = {each for wave in self.waves if wave.is_soaking for each in wave.due}
        for tracker in self._trackers.values():
            if tracker.is_started:
                tracker.update(seen, now, strict=tracker in soaking)

    def advance(self, now: float, why_held: HoldCheck) -> list[Tracker]:
        """Open every batch that may start, and return the clusters whose entries to write now.

        It returns when a wave has passed, since what that proves may lift a hold on the next.
        """
        written: list[Tracker] = []
        wave = self.current_wave
        while not self.is_halted and self.current_wave is wave:
            written += self._start(self.due, now, why_held)
            if self._must_halt() or not self._open_next(now):
                break
        if self.is_halted:  # a failure that was found on the way cancels these writes
            for tracker in written:
                tracker.progress, tracker.is_started = Progress.WAITING, False
            return []
        self.written += written
        return written

    def restore(self, now: float) -> list[Tracker]:
        """The clusters to roll back after a halt with `onFailure: rollback`, returned only once.

        An entry that this run created stays, since removing it would delete its workloads.
        """
        if not (self.is_halted and self.order.rolls_back) or self.restored:
            return []
        self.restored = [each for each in self.written if each.installation.changed]
        for tracker in self.restored:
            tracker.start(now)
        return self.restored

    def unready(self) -> Iterator[str]:
        """The Applications that are being watched and are not ready."""
        for tracker in self._trackers.values():
            if tracker.is_started and tracker.progress is not Progress.READY:
                yield from tracker.installation.applications

    def questions(self) -> Iterator[tuple[Tracker, float]]:
        """The clusters to probe, each with the time from which an answer counts."""
        for tracker, since in () if self.is_finished else self._asked():
            if tracker.progress is Progress.READY or tracker.silence:
                yield tracker, since

    def soaks(self) -> Iterator[tuple[Tracker, Subject, Soak]]:
        """The clusters whose checks are to be made now."""
        wave = None if self.is_halted or self.pause else self.current_wave
        if wave and wave.began_at is not None:
            for each in wave.unverified:
                subject = Subject(self.order.name, each.cluster, wave.began_at)
                yield each, subject, Soak(wave.order.checks[each.cluster], wave.ended_at)

    def _asked(self, waves: Iterable[WaveRun] | None = None) -> Iterator[tuple[Tracker, float]]:
        for wave in () if self.is_halted or self.order.may_be_unproven else waves or self.waves:
            if (since := wave.answers_count_from) is not None:
                askable = (each for each in wave.due if each.installation.applications)
                yield from ((each, since) for each in askable if each.was_ready)

    def _have_answered(self, waves: Sequence[WaveRun], now: float) -> bool:
        """An answer's age counts from when the wait began, or a large wave would never be done."""
        self._asked_at = self._asked_at or now
        for tracker, since in self._asked(waves) if waves else ():
            answer = self._answers(tracker.cluster)
            is_fresh = answer and answer.at >= max(since, self._asked_at - FRESH_SECONDS)
            if not (is_fresh or tracker.has_failed):
                return False
        self._asked_at = None
        return True

    def proofs(self) -> Iterator[tuple[Tracker, Proof, WaveRun | None]]:
        """How far each watched cluster has got, and in which wave."""
        waves = {each: wave for wave in self.waves for each in wave.due}
        restored = set(self.restored)
        for each in self._trackers.values():
            wave = None if each in restored else waves.get(each)
            if each.progress is Progress.FAILED:
                yield each, Proof.FAILED, wave
            elif each.progress is not Progress.READY:
                continue
            elif wave and wave.is_soaking:
                yield each, Proof.SOAKING, wave
            elif wave and wave.must_verify(each):  # it got ready after its wave had gone on
                continue
            elif wave.passed if wave else each in restored or each in self._unordered:
                yield each, Proof.PROVEN, wave

    def _start(
        self, trackers: Iterable[Tracker], now: float, why_held: HoldCheck
    ) -> Iterator[Tracker]:
        for tracker in trackers:
            if tracker.is_started or tracker.is_held:
                continue
            if not tracker.installation.written:
                tracker.start(now)
                continue
            cluster, wave = tracker.cluster, self.wave_of(tracker.cluster)
            needed = self._needed(cluster, now)
            behind = next((run for run, each in needed if run.has_left(each)), None)
            if behind or (
                hold := why_held(self.order.name, cluster, wave.order.name if wave else None)
            ):
                tracker.progress = Progress.HELD
                tracker.hold = (
                    f"it depends on {behind.order.name}, which is held" if behind else hold
                )
                continue
            tracker.blocker = next((each for run, each in needed if run.has_lost(each)), None)
            tracker.progress = Progress.BLOCKED if tracker.blocker else Progress.WAITING
            if not tracker.blocker and all(each.progress is Progress.READY for _, each in needed):
                tracker.start(now)
                yield tracker

    def has_left(self, tracker: Tracker) -> bool:
        """Whether this add-on leaves its change on that cluster to a later run."""
        return tracker.is_held or (self.pause is not None and not tracker.is_started)

    def _needed(self, cluster: str, now: float) -> list[tuple[AddonRun, Tracker]]:
        """The trackers of the dependencies on a cluster.

        A dependency that this run does not change is watched from now on.
        """
        needed = [
            (run, run.tracker(cluster))
            for run in self.dependencies
            if cluster in run.order.installations
        ]
        for _, tracker in needed:
            if not (tracker.is_started or tracker.installation.written):
                tracker.start(now)
        return needed

    def has_lost(self, tracker: Tracker) -> bool:
        """Whether this add-on has failed on that cluster, or will not be deployed there."""
        if tracker.has_failed:
            return True
        is_undone = self.order.rolls_back and bool(tracker.installation.changed)
        return (
            self.is_halted
            and (is_undone or not tracker.is_started)
            and bool(tracker.installation.written)
        )

    def _must_halt(self) -> bool:
        """Decide whether to halt. A wave that has passed still stops later ones if it fails."""
        current = self.current_wave
        reached = self.waves[: self.waves.index(current) + 1] if current else self.waves[:-1]
        self.halted_at = next((w for w in reached if len(w.failures) > w.order.max_failures), None)
        self.is_halted = (
            self.halted_at is not None
            or self._follows_a_rollback()
            or self._is_left_without_dependencies()
            # With no waves there is nothing to stop, but there may be something to undo.
            or (
                self.order.rolls_back
                and not self.waves
                and any(each.has_failed and each.installation.changed for each in self.written)
            )
        )
        return self.is_halted

    def _follows_a_rollback(self) -> bool:
        undone = {each.cluster for run in self.dependencies for each in run.restored}
        return bool(undone) and any(each.cluster in undone for each in self.written)

    def _is_left_without_dependencies(self) -> bool:
        """Whether a halted dependency blocks every remaining cluster, so waiting is pointless."""
        halted = [run for run in self.dependencies if run.is_halted]
        left = [
            cluster
            for wave in (self.waves if halted else ())
            for batch in wave.order.batches[wave.opened :]
            for cluster in batch
        ]
        return (
            bool(left)
            and all(each.is_settled for each in self.due)
            and all(
                any(
                    run.has_lost(run.tracker(cluster))
                    for run in halted
                    if cluster in run.order.installations
                )
                for cluster in left
            )
        )

    def _open_next(self, now: float) -> bool:
        """Open a batch, or pass a wave. False if there is nothing to do but wait."""
        for each in self.waves:  # those that an earlier run wrote soak side by side
            self._soak(each, now)
        wave = self.current_wave
        if wave is None or self.pause:
            return False
        earlier = self.waves[: self.waves.index(wave)]
        if not all(tracker.is_settled for each in (*earlier, wave) for tracker in each.due):
            self._asked_at = None
            return False
        if wave.opened < len(wave.order.batches):
            if any(tracker.is_unready for each in earlier for tracker in each.due):
                self._asked_at = None
                return False
            if not self._have_answered(earlier, now):
                return False
            wave.due += map(self.tracker, wave.order.batches[wave.opened])
            wave.opened += 1
            return True
        is_last = wave is self.waves[-1]
        held = [each for each in wave.due if each.is_held]
        runs_it = any(each.is_started and each.installation.is_due for each in wave.due)
        if held and not (runs_it or is_last or self.order.may_be_unproven):
            self.pause = f"wave {wave.order.name} has not proven it: {held[0].hold}"
            return False
        if wave.soak_ends is not None and wave.soak_ends - now > self.order.max_wait:
            self.pause = soaks_until(wave.order.name, wave.soak_ends + self._lag)
            return False
        wave.passed = wave.soaked and not wave.unverified and self._have_answered([wave], now)
        return wave.passed

    def _soak(self, wave: WaveRun, now: float) -> None:
        if wave.soaked or wave.opened < len(wave.order.batches):
            return
        if wave.soak_ends is None and all(each.is_settled for each in wave.due):
            tried = {
                each.cluster for each in wave.due if each.is_started and each.installation.is_due
            }
            soak = wave.order.soak if tried - wave.repairs else 0
            wall = now + self._lag
            wave.began_at = min(wall, wave.order.soaking_since or wall) if soak else wall
            wave.soak_ends = now - (wall - wave.began_at) + soak
        if wave.soak_ends is not None and now >= wave.soak_ends:
            wave.soaked, wave.ended_at = True, wave.soak_ends + self._lag
            for each in wave.due if wave.order.soak else ():  # it must be ready at the end too
                each.was_ready = each.progress is Progress.READY
