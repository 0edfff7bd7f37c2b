"""Carry out a schedule's rollout from the program, and show its progress in Pulumi's display.

Pulumi writes a resource only once in a run, so the program itself writes a set's intermediate
states. A provider is unsuitable for that: it would have to store every entry, and it has only four
threads.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial

import pulumi

from appset_bridge._core.problems import listed
from appset_bridge._deploy.objects import HubObjects
from appset_bridge._deploy.rollout.runner import Runner
from appset_bridge._deploy.rollout.sets import StagedSets
from appset_bridge._plan.schedule.stages import Move, RollOut
from appset_bridge._pulumi.deploy.preflight import Checked
from appset_bridge._pulumi.deploy.write_checks import in_thread
from appset_bridge._pulumi.private_api import engine_is_running
from appset_bridge._pulumi.provider.resources import OwnResource
from appset_bridge._rollout.run import RolloutRun


class RolloutSteps:
    """The steps of a rollout. Each returns what it left undone, as ``Gates.close`` expects."""

    def __init__(self, component: pulumi.Resource, checked: Checked) -> None:
        self._component = component
        self._checked = checked
        self._comparison = checked.comparison
        self._delivery = checked.comparison.delivery
        self._may_run = False

    async def begin(self, resource: OwnResource) -> list[str]:
        """Before any write: note what is about to change, in case the run is killed."""
        self._may_run = await resource.if_stored() is not None
        if self._may_run:
            for name, addon in RolloutRun(self._delivery.orders).addons.items():
                if addon.order.is_due:
                    await in_thread(partial(self._sets.note_unconfirmed, name, addon.unconfirmed()))
        return []

    async def take(self, step: Move | RollOut) -> list[str]:
        if not self._may_run:
            return [f"add-on {addon}" for addon in step.addons]
        if isinstance(step, Move):
            for addon in step.addons:
                await in_thread(partial(self._sets.advance, addon, ()))
            return []
        if any(order.is_due for order in self._delivery.orders.values()):
            await self._deliver()
        for addons in self._delivery.removals[:-1]:  # the last go as any other removal does
            if self._delivery.staged.issuperset(addons):
                await self._remove(addons)
        return []

    @cached_property
    def _hub(self) -> HubObjects:
        namespace = self._checked.project.view(self._checked.bundle.namespace).namespace
        return HubObjects(namespace.client, namespace.name)

    @cached_property
    def _sets(self) -> StagedSets:
        return StagedSets(self._hub, self._comparison, self._checked.owners)

    async def _deliver(self) -> None:
        runner = Runner(self._hub, self._comparison, self._sets)
        with runner.watching():
            while not runner.is_finished:
                await in_thread(_check_pulumi_runs)
                for line in await in_thread(runner.step):
                    pulumi.log.info(line.text, self._component, ephemeral=line.is_status)
        if failure := runner.failure():
            raise pulumi.RunError(failure)

    async def _remove(self, addons: Sequence[str]) -> None:
        await in_thread(_check_pulumi_runs)
        text = f"{listed(addons)}: removing, and waiting until that is done"
        pulumi.log.info(text, self._component)
        warnings: list[str] = []
        await in_thread(partial(self._sets.remove, addons, warnings.append))
        for warning in warnings:
            pulumi.log.warn(warning, self._component)


def _check_pulumi_runs() -> None:
    """Fail if `pulumi` was cancelled or killed, since the program outlives it and must stop."""
    if not engine_is_running():
        raise pulumi.RunError("the rollout was cancelled. The next `pulumi up` resumes it")
