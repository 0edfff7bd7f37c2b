"""The state machine of a rollout, which turns Argo CD's reports and the time into writes.

It does no I/O and reads no clock. All add-ons advance together, each cluster on its own.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from appset_bridge._applications.readiness import Readiness
from appset_bridge._rollout.addon_run import AddonRun, HoldCheck
from appset_bridge._rollout.answers import Answers, Question, nobody_is_asked
from appset_bridge._rollout.failures import Failure, failures_of
from appset_bridge._rollout.order import AddonOrder
from appset_bridge._rollout.tracking import Progress
from appset_bridge._rollout.verification import Findings, Soak, Subject, nothing_is_found


@dataclass(frozen=True, slots=True)
class EntryWrite:
    """Entries of one add-on that change in one write to its ApplicationSet."""

    addon: str
    applications: tuple[str, ...]
    is_rollback: bool = False  # they become what the hub had, and not what is wanted


class RolloutRun:
    def __init__(
        self,
        orders: Mapping[str, AddonOrder],
        answers: Answers = nobody_is_asked,
        findings: Findings = nothing_is_found,
    ) -> None:
        """In ``orders``, each add-on must come after its dependencies."""
        self.addons: dict[str, AddonRun] = {}
        for name, order in orders.items():
            direct = [self.addons[each] for each in order.depends_on]
            every = [run for each in direct for run in (*each.dependencies, each)]
            self.addons[name] = AddonRun(order, list(dict.fromkeys(every)), answers, findings)
        self.seen: dict[str, Readiness] = {}
        # What had failed when each add-on halted, since a rollback then hides it.
        self._at_halt: dict[str, list[Failure]] = {}

    @property
    def is_finished(self) -> bool:
        return all(each.is_finished for each in self.addons.values())

    @property
    def has_succeeded(self) -> bool:
        if any(each.trouble for each in self.addons.values()):
            return False
        return self.is_finished and not self._at_halt and not any(map(self.failures, self.addons))

    def failures(self, addon: str) -> list[Failure]:
        if addon in self._at_halt:
            return self._at_halt[addon]
        return failures_of(self.addons[addon].due, self.seen)

    def questions(self) -> dict[str, Question]:
        """The clusters that must be known to answer."""
        found: dict[str, Question] = {}
        for addon in self.addons.values():
            for tracker, since in addon.questions():
                known = found.get(tracker.cluster, Question([], since))
                known.applications.extend(tracker.installation.applications)
                found[tracker.cluster] = known._replace(since=max(known.since, since))
        return found

    def soaks(self) -> dict[Subject, Soak]:
        """The soaks whose checks are to be made now."""
        return {it: soak for addon in self.addons.values() for _, it, soak in addon.soaks()}

    def without(self, write: EntryWrite, held: Mapping[str, str]) -> EntryWrite:
        """A write less the clusters that have been held since, by Application and with reasons."""
        if write.is_rollback or held.keys().isdisjoint(write.applications):
            return write
        addon = self.addons[write.addon]
        left = set(write.applications)
        for tracker in list(addon.written):
            if name := next((n for n in tracker.installation.written if n in held), None):
                tracker.progress, tracker.hold, tracker.is_started = (
                    Progress.HELD,
                    held[name],
                    False,
                )
                addon.written.remove(tracker)
                left.difference_update(tracker.installation.written)
        return EntryWrite(write.addon, tuple(sorted(left)))

    def advance(
        self,
        changes: Mapping[str, Readiness],
        now: float,
        why_held: HoldCheck = lambda *_: None,
        lag: float = 0,
    ) -> list[EntryWrite]:
        """Record changes of readiness, and return the writes to make before the next call.

        An Application's readiness refers to the entry that was last written, so the caller must
        report it again after each write that names it. ``lag`` is how far ``now`` is behind the
        wall clock.
        """
        self.seen.update(changes)
        writes, rollbacks = [], []
        for name, addon in self.addons.items():
            addon.observe(self.seen, now, lag)
            if started := addon.advance(now, why_held):
                names = (each for tracker in started for each in tracker.installation.written)
                writes.append(EntryWrite(name, tuple(names)))
            if addon.is_halted and name not in self._at_halt:
                self._at_halt[name] = failures_of(addon.due, self.seen)
            if restored := addon.restore(now):
                names = (each for tracker in restored for each in tracker.installation.changed)
                rollbacks.append(EntryWrite(name, tuple(names), is_rollback=True))
        every = [*reversed(rollbacks), *writes]  # dependents are put back first
        for write in every:
            for application in write.applications:
                self.seen.pop(application, None)
        return every
