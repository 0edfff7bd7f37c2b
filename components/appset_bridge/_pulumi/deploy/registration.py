"""Register a checked schedule as Pulumi resources, in the order that the schedule gives."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import assert_never

import pulumi

from appset_bridge._fleet.objects.manifests import key_of
from appset_bridge._fleet.objects.record import retained_secrets
from appset_bridge._plan.schedule.stages import (
    Delete,
    Disown,
    Move,
    Orphan,
    RollOut,
    Stage,
    Step,
    StepTarget,
    Wait,
    Write,
)
from appset_bridge._pulumi.deploy.declarations import Declarations, Resources
from appset_bridge._pulumi.deploy.gates import Gates
from appset_bridge._pulumi.deploy.leftovers import keep_leftovers
from appset_bridge._pulumi.deploy.preflight import Checked
from appset_bridge._pulumi.deploy.rollout import RolloutSteps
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
        self._gates = Gates()
        self._checks = WriteChecks(checked)
        self._rollout = RolloutSteps(component, checked)
        self._shared = {key_of(manifest): (plural, manifest) for plural, manifest in bundle.shared}
        self._clusters = {f"Secret/{each.secret_name}": each for each in bundle.clusters.values()}
        self._retained = retained_secrets(bundle)
        self._secrets: list[pulumi.Resource] = []
        self._has_teardown = False

    @without_source_positions()
    def run(self) -> None:
        stages = self._checked.comparison.schedule.stages
        removals = [stage for stage in stages if all(map(_removes, stage.steps))]
        self._begin_rollout()
        for stage in stages:
            if not all(map(_removes, stage.steps)):
                self._write_stage(stage)
                self._orphan_stage(stage)
                self._rollout_stage(stage)
        self._declare_teardown()
        keep_leftovers(self._declare, self._checked)
        deleted = self._delete(removals)
        self._finish(deleted)

    def _write_stage(self, stage: Stage) -> None:
        writes = [step for step in stage.steps if isinstance(step, Write)]
        if any(write.target is StepTarget.HUB for write in writes):
            self._declare_teardown()
        changes = [write.key for write in writes if write.changes]
        gate = self._gates.open(changes, partial(self._checks.prepare, writes))
        resources = {write: self._write(write, gate) for write in writes}
        self._gates.close(partial(self._checks.skipped, resources))

    def _orphan_stage(self, stage: Stage) -> None:
        for step in stage.steps:
            if isinstance(step, Orphan):
                self._gates.open([f"cluster {name}" for name in step.clusters])
                self._gates.close(self._checks.orphan)

    def _begin_rollout(self) -> None:
        addons = self._checked.comparison.delivery.addons
        if addons or self._bundle.rollout_policy.waits:
            self._gates.close(partial(self._rollout.begin, self._declare.rollout(addons)))

    def _rollout_stage(self, stage: Stage) -> None:
        for step in stage.steps:
            if isinstance(step, Move | RollOut):
                self._declare_teardown()
                self._gates.open([f"add-on {name}" for name in step.addons])
                self._gates.close(partial(self._rollout.take, step))

    def _write(self, write: Write, after: Resources) -> pulumi.Resource:
        bundle, declare = self._bundle, self._declare
        match write.target:
            case StepTarget.HUB:
                return declare.hub_object(bundle.objects[write.key].owned_by(bundle.owner), after)
            case StepTarget.SHARED:
                return declare.shared_object(*self._shared[write.key], after)
            case StepTarget.LABELS:
                return declare.labels(self._clusters[write.key], after)
            case StepTarget.DESTINATION:
                secret, _ = bundle.destination_secrets[write.key]
                resource = declare.secret(secret, after, retain=write.key in self._retained)
                self._secrets.append(resource)
                return resource
            case _:
                assert_never(write.target)

    def _declare_teardown(self) -> None:
        """Declare the Teardown before the first hub object, so that a destroy leaves none behind.

        It depends on the destination Secrets declared so far, so that they outlast the workloads.
        """
        if self._has_teardown:
            return
        self._has_teardown = True
        teardown = self._declare.teardown(self._secrets)

        async def registered() -> list[str]:
            await value_of(teardown.urn)
            return []

        self._gates.close(registered)

    def _delete(self, stages: Sequence[Stage]) -> list[str]:
        """Declare the run's deletions, and return the keys of all that it deletes or disowns.

        Our provider deletes the hub objects. Pulumi asks it to delete labels and destination
        Secrets when the program has succeeded, except those that it was told to retain.
        """
        deletions = [step for stage in stages for step in stage.steps if isinstance(step, Delete)]
        secrets = [
            step.key
            for step in deletions
            if step.target is StepTarget.DESTINATION
            if step.key.rsplit("/", 2)[0] in self._bundle.clusters
        ]
        on_hub = [work for stage in stages if (work := _hub_work(stage))]
        disowned = [key for work in on_hub for key in work.get("disown", ())]
        deleted = [*(step.key for step in deletions), *disowned]
        resource = self._declare.deletions(on_hub, secrets, self._gates.open(deleted))

        async def not_deleted() -> list[str]:
            await value_of(resource.urn)
            keys = [step.key for step in deletions if step.target is StepTarget.HUB]
            return await self._checks.not_deleted([*keys, *disowned])

        self._gates.close(not_deleted)
        return deleted

    def _finish(self, deleted: Sequence[str]) -> None:
        """Write the record last. Until then it lists what to delete, so a killed run can resume."""
        if self._alone:
            self._declare.last(self._gates.open(deleted))
            return
        write = Write(StepTarget.HUB, self._checked.record.key, changes=True)
        gate = self._gates.open(deleted and [write.key], partial(self._checks.prepare, [write]))
        self._gates.close(partial(self._checks.skipped, {write: self._declare.last(gate)}))


def _removes(step: Step) -> bool:
    return isinstance(step, Delete | Disown) or (isinstance(step, Wait) and step.until == "gone")


def _hub_work(stage: Stage) -> dict[str, list[str]]:
    """A stage of removals, as the Deletions resource takes it."""
    work: dict[str, list[str]] = {}
    for step in stage.steps:
        if isinstance(step, Wait):
            work.setdefault("wait", []).extend(f"Application/{name}" for name in step.applications)
        elif isinstance(step, Disown):
            work.setdefault("disown", []).append(step.key)
        elif isinstance(step, Delete) and step.target is StepTarget.HUB:
            work.setdefault("delete", []).append(step.key)
    return work
