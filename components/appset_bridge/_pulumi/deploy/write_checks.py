"""Prepare the hub for each stage of Pulumi's writes, check them afterwards, and repair drift.

Pulumi skips a write when `--target` leaves it out, when it fails under `--continue-on-error`, and
when its own state holds it already. Only in the last case does `execute` write the object.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pulumi

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._deploy.objects import annotation, holds_metadata, is_terminating
from appset_bridge._deploy.repair import as_sent, holds, keep_skip_reconcile
from appset_bridge._plan.deployed import is_cluster
from appset_bridge._plan.schedule.phases import Phase
from appset_bridge._plan.schedule.stages import Restore, Stage, StepTarget, Write
from appset_bridge._pulumi.deploy.execution import Execution, in_thread
from appset_bridge._pulumi.deploy.preflight import Checked
from appset_bridge._pulumi.deploy.state import last_written
from appset_bridge._pulumi.private_api import value_of
from appset_bridge._pulumi.provider.resources import OwnResource


class WriteChecks:
    def __init__(self, checked: Checked, execution: Execution) -> None:
        self._checked, self._execution = checked, execution
        self._bundle = checked.bundle
        self._deployed = checked.comparison.deployed
        self._hub = execution.run.hub

    async def prepare(self, phase: Phase, writes: Sequence[Write]) -> None:
        """Before a stage, recreate deleted or terminating objects, which Pulumi cannot update."""
        on_hub = [write for write in writes if write.target is StepTarget.HUB]
        keys = [w.key for w in on_hub if w.changes or self._is_paused(w.key)]
        written = [key for key in keys if self._was_written(key)]
        await self._restore(phase, await in_thread(lambda: self._prepare(written)))

    async def skipped(self, phase: Phase, resources: Mapping[Write, pulumi.Resource]) -> list[str]:
        """After a stage, the keys of the writes that were skipped or failed."""
        for resource in resources.values():
            await value_of(resource.urn)
        due = {w.key: it for w, it in resources.items() if w.target is StepTarget.HUB and w.changes}
        stored = {key: await _stored_object(resource) for key, resource in due.items()}
        skipped, drifted = await in_thread(lambda: self._check_objects(stored))
        skipped += [] if await self._restore(phase, drifted) else drifted
        for write, resource in resources.items():
            if isinstance(resource, OwnResource) and await resource.if_stored() is None:
                skipped.append(write.key)
        labelled = [w.key for w in resources if w.target is StepTarget.LABELS and w.changes]
        skipped += await in_thread(lambda: self._check_labels(labelled))
        return sorted(set(skipped))

    async def _restore(self, phase: Phase, keys: Sequence[ObjectKey]) -> bool:
        steps = [Restore(self._manifest(key)) for key in keys]
        return not steps or await self._execution.take(Stage(phase, steps))

    def _is_paused(self, key: ObjectKey) -> bool:
        stored = self._deployed.objects.get(key)
        return bool(stored and _pauses(stored.manifest))

    def _manifest(self, key: ObjectKey) -> Manifest:
        record = self._checked.record
        item = record if key == record.key else self._bundle.objects[key]
        return item.owned_by(self._bundle.owner)

    def _was_written(self, key: ObjectKey) -> bool:
        """Whether Pulumi's state may record the object as existing."""
        record, is_record = self._deployed.record, key == self._checked.record.key
        if key in self._deployed.objects:
            return True
        if record:
            return is_record or key in record.objects
        written, _ = last_written(self._checked.project.claim)
        return written.record is not None if is_record else key in written.objects

    def _prepare(self, written: Collection[ObjectKey]) -> list[ObjectKey]:
        """Keep the clusters paused that are, and return the objects that are gone or going."""
        found = {key: live for key, live in self._hub.get_many(written) if not is_terminating(live)}
        for key, live in found.items():
            if is_cluster(live) and _pauses(live) and not _pauses(self._manifest(key)):
                keep_skip_reconcile(self._hub, key)
        return [key for key in written if key not in found]

    def _check_objects(
        self, stored: Mapping[ObjectKey, Manifest | None]
    ) -> tuple[list[ObjectKey], list[ObjectKey]]:
        """The objects that Pulumi has not written, and those that it takes for written."""
        found, skipped, drifted = dict(self._hub.get_many(stored)), [], []
        for key, in_state in stored.items():
            live, wanted = found.get(key), as_sent(self._manifest(key))
            if live and (is_terminating(live) or not self._execution.run.removal.is_ours(live)):
                skipped.append(key)
            elif live and holds(live, wanted):
                continue
            elif in_state and _contains(in_state, wanted):
                drifted.append(key)
            elif not (live and holds_metadata(live, wanted)):  # a webhook may alter the content
                skipped.append(key)
        return skipped, drifted

    def _check_labels(self, keys: Collection[ObjectKey]) -> list[ObjectKey]:
        clusters = {
            ObjectKey.of("Secret", each.secret_name): each
            for each in self._bundle.clusters.values()
        }
        return [
            key
            for key, live in self._hub.get_many(keys)
            if not holds_metadata(
                live, as_sent({"metadata": self._bundle.metadata_of(clusters[key])})
            )
        ]


def _pauses(manifest: Manifest) -> bool:
    return annotation(manifest, names.SKIP_RECONCILE_ANNOTATION) is not None


async def _stored_object(resource: pulumi.Resource) -> Manifest | None:
    """An object as Pulumi's state has it now, or None if it was never created, or has failed."""
    outputs = vars(resource)
    if not await value_of(outputs["id"]):
        return None
    parts = ("apiVersion", "kind", "metadata", "data", "spec", "status")
    return {part: await value_of(outputs[part]) for part in parts if part in outputs}


def _contains(whole: Any, part: Any) -> bool:
    if isinstance(whole, dict) and isinstance(part, dict):
        return all(key in whole and _contains(whole[key], item) for key, item in part.items())
    return bool(whole == part)
