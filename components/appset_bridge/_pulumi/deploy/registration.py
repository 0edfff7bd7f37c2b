"""Register a checked schedule with Pulumi, and have `execute` take its turns between the stages."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import assert_never

import pulumi

from appset_bridge._core.object_key import ObjectKey
from appset_bridge._deploy.bookkeeping import give_up
from appset_bridge._fleet.objects.manifests import key_of
from appset_bridge._plan.schedule import stages
from appset_bridge._plan.schedule.phases import Phase
from appset_bridge._plan.schedule.stages import Stage, StepTarget, Write
from appset_bridge._pulumi.deploy.declarations import Declarations, Resources
from appset_bridge._pulumi.deploy.execution import Execution, PulumiLog, in_thread
from appset_bridge._pulumi.deploy.gates import Gates
from appset_bridge._pulumi.deploy.leftovers import keep_leftovers
from appset_bridge._pulumi.deploy.preflight import Checked
from appset_bridge._pulumi.deploy.write_checks import WriteChecks
from appset_bridge._pulumi.private_api import value_of, without_source_positions


class Registration:
    def __init__(
        self,
        component: pulumi.Resource,
        name: str,
        checked: Checked,
        depends_on: Sequence[pulumi.Resource],
        *,
        alone: bool,
    ) -> None:
        self._checked = checked
        self._bundle = bundle = checked.bundle
        self._alone = alone
        self._declare = Declarations(component, name, checked, depends_on, alone=alone)
        self._gates = Gates(self._give_up)
        self._shared = {key_of(manifest): (plural, manifest) for plural, manifest in bundle.shared}
        self._clusters = {
            ObjectKey.of("Secret", each.secret_name): each for each in bundle.clusters.values()
        }
        if run := checked.run:  # a preview has none, and its gates call nothing
            assert isinstance(run.log, PulumiLog)
            run.log.component = component
            self._execution = Execution(run)
            self._checks = WriteChecks(checked, self._execution)

    @without_source_positions()
    def run(self) -> None:
        self._ask_pulumi()
        for stage in self._checked.schedule.stages:
            if writes := [step for step in stage.steps if isinstance(step, Write)]:
                self._write_stage(stage.phase, writes)
            else:
                self._gates.open(list(_changes(stage)))
                self._gates.close(partial(self._execute, stage))
            if stage.phase is Phase.BEGIN and not self._alone:
                self._note_ledger()
        for addon_set in self._bundle.addon_sets.values():
            self._declare.addon(addon_set)
        keep_leftovers(self._declare, self._checked)
        self._finish()
        if self._bundle.unread:
            self._gates.close(self._fail_for_unread)

    async def _fail_for_unread(self) -> list[str]:
        raise pulumi.RunError(self._bundle.unread.summary)

    def _ask_pulumi(self) -> None:
        """The Teardown comes before any write too, so that a destroy leaves nothing behind."""
        teardown, rollout = self._declare.teardown(), self._declare.rollout()

        async def registered() -> list[str]:
            await value_of(teardown.urn)
            if await rollout.if_stored() is not None:
                self._execution.is_agreed = True
            return []

        self._gates.close(registered)

    def _note_ledger(self) -> None:
        """Note in Pulumi's state that the hub has a ledger, but never before it has."""

        async def once_stored() -> list[str]:
            if self._execution.run.ledger.ledger.is_stored:
                with without_source_positions():
                    await value_of(self._declare.ledger().urn)
            return []

        if self._checked.run is None or self._checked.comparison.deployed.ledger.is_stored:
            self._declare.ledger()
        else:
            self._gates.close(once_stored)

    async def _execute(self, stage: Stage) -> list[str]:
        """Returns what was left undone, as ``Gates.close`` expects."""
        if self._gates.has_skipped:  # so this stage changes nothing, but notes what has landed
            if stage.phase is Phase.END:
                await self._give_up()
            return []
        if await self._execution.take(stage):
            return []
        if stage.phase is Phase.BEGIN:
            text = "Pulumi has skipped the rollout resource, so no add-on or Secret of one changes."
            self._execution.run.log.warn(text)
        return list(_changes(stage))

    async def _give_up(self) -> None:
        await in_thread(partial(give_up, self._execution.run))

    def _write_stage(self, phase: Phase, writes: Sequence[Write]) -> None:
        async def prepare() -> None:
            await in_thread(self._execution.run.check)
            await self._checks.prepare(phase, writes)

        gate = self._gates.open([write.key for write in writes if write.changes], prepare)
        resources = {write: self._write(write, gate) for write in writes}
        self._gates.close(lambda: self._checks.skipped(phase, resources))

    def _write(self, write: Write, after: Resources) -> pulumi.Resource:
        bundle, declare = self._bundle, self._declare
        match write.target:
            case StepTarget.HUB:
                return declare.hub_object(bundle.objects[write.key].owned_by(bundle.owner), after)
            case StepTarget.SHARED:
                return declare.shared_object(*self._shared[write.key], after)
            case StepTarget.LABELS:
                return declare.labels(self._clusters[write.key], after)
            case _:
                assert_never(write.target)

    def _finish(self) -> None:
        """Write the record last. If anything was skipped, Pulumi must then drop no resource."""
        removals = (stages.Delete, stages.DeleteSecret, stages.Disown)
        steps = self._checked.schedule.steps()
        removed = [step.key for step in steps if isinstance(step, removals)]
        if self._alone:
            self._declare.last(self._gates.open(removed))
            return
        write = Write(StepTarget.HUB, self._checked.record.key, changes=True)
        is_new = not self._checked.comparison.deployed.has_ledger_in_record
        gate = self._gates.open(
            [write.key] * bool(removed or is_new), lambda: self._checks.prepare(Phase.END, [write])
        )
        record = self._declare.last(gate)
        self._gates.close(lambda: self._checks.skipped(Phase.END, {write: record}))


def _changes(stage: Stage) -> Iterator[str]:
    """What one of `execute`'s stages changes, for a message."""
    for step in stage.steps:
        match step:
            case stages.Begin(ledger=ledger) if ledger and not ledger.is_stored:
                yield "the ledger"
            case stages.Adopt(manifest):
                yield key_of(manifest)
            case stages.WriteSecret(secret):
                yield f"Secret {secret.key}"
            case stages.Orphan(clusters):
                yield from (f"cluster {name}" for name in clusters)
            case stages.Move(change) | stages.WriteEntries(change):
                yield f"add-on {change.addon}"
            case stages.RollOut(delivery):
                yield from (f"add-on {name}" for name, it in delivery.orders.items() if it.is_due)
                yield from (
                    f"add-on {name}" for name in delivery.staged.difference(delivery.orders)
                )
            case stages.Delete(key=key) | stages.DeleteSecret(key) | stages.Disown(key):
                yield key
