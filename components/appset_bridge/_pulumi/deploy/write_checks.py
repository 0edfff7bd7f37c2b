"""Prepare the hub for each stage of Pulumi's writes, check them afterwards, and repair drift.

Pulumi skips a write when `--target` leaves it out, when it fails under `--continue-on-error`, and
when its own state holds it already. Only in the last case do we write the object ourselves.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, TypeVar

import pulumi

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._deploy.hand_over import drop_keys, orphan
from appset_bridge._deploy.managed.destination_secret import DestinationSecretKind
from appset_bridge._deploy.managed.kind import Refusal
from appset_bridge._deploy.objects import HubObjects, annotation, is_terminating
from appset_bridge._deploy.repair import (
    apply_object,
    as_sent,
    holds,
    holds_metadata,
    keep_skip_reconcile,
    restore,
)
from appset_bridge._kube.client import KubeError
from appset_bridge._plan.deployed import is_cluster
from appset_bridge._plan.schedule.stages import StepTarget, Write
from appset_bridge._pulumi.deploy.preflight import Checked
from appset_bridge._pulumi.deploy.unknowns import last_written
from appset_bridge._pulumi.private_api import value_of
from appset_bridge._pulumi.provider.resources import OwnResource

T = TypeVar("T")

TERMINATING_SECONDS = 60
_CLUSTERS_AT_ONCE = 16


class WriteChecks:
    def __init__(self, checked: Checked) -> None:
        self._checked = checked
        self._bundle = checked.bundle
        self._deployed = checked.comparison.deployed

    async def prepare(self, writes: Sequence[Write]) -> None:
        """Before a stage, recreate deleted or terminating objects, which Pulumi cannot update."""
        on_hub = [write for write in writes if write.target is StepTarget.HUB]
        keys = [w.key for w in on_hub if self._is_due(w) or self._is_paused(w.key)]
        written = [key for key in keys if self._was_written(key)]
        await in_thread(lambda: self._prepare(written))

    async def skipped(self, resources: Mapping[Write, pulumi.Resource]) -> list[str]:
        """After a stage, the keys of the writes that were skipped or failed."""
        for resource in resources.values():
            await value_of(resource.urn)
        due = {
            w.key: it
            for w, it in resources.items()
            if w.target is StepTarget.HUB and self._is_due(w)
        }
        stored = {key: await _stored_object(resource) for key, resource in due.items()}
        skipped = await in_thread(lambda: self._check_objects(stored))

        secrets = []
        for write, resource in resources.items():
            if isinstance(resource, OwnResource):
                properties = await resource.if_stored()
                if properties is None:
                    skipped.append(write.key)
                elif write.target is StepTarget.DESTINATION:
                    secrets.append((write.key, await value_of(resource.id), properties))
        labelled = [w.key for w in resources if w.target is StepTarget.LABELS and w.changes]
        skipped += await in_thread(lambda: self._check_labels(labelled))
        await _repair_secrets(secrets)
        return sorted(set(skipped))

    async def orphan(self) -> list[str]:
        """Detach handed-over Applications from their sets. It raises rather than skip one."""
        hand_over = self._checked.comparison.hand_over
        by_set: dict[str, set[str]] = {}
        for name, left in hand_over.applications.items():
            by_set.setdefault(f"ApplicationSet/{left.set_name}", set()).add(name)
        await in_thread(lambda: orphan(self._hub, by_set))
        if keys := {f"ApplicationSet/{n}": key for n, key in self._bundle.carried_keys.items()}:
            secrets = [*hand_over.secrets, *hand_over.labelled]
            await in_thread(lambda: drop_keys(self._hub, secrets, keys, self._bundle.name))
        return []

    async def not_deleted(self, keys: Collection[str]) -> list[str]:
        def remaining() -> list[str]:
            found = self._hub.get_many(keys)
            return sorted(
                key for key, live in found if self._is_ours(live) and not is_terminating(live)
            )

        return await in_thread(remaining)

    @cached_property
    def _hub(self) -> HubObjects:
        namespace = self._checked.project.view(self._bundle.namespace).namespace
        return HubObjects(namespace.client, namespace.name)

    @cached_property
    def _terminating(self) -> set[str]:
        """The objects that were being deleted when the guard read the hub, even if unchanged."""
        namespace = self._checked.project.view(self._bundle.namespace).namespace
        read = (*namespace.secrets, *namespace.other_secrets, *namespace.sets, *namespace.projects)
        return {f"{it['kind']}/{it['metadata']['name']}" for it in read if is_terminating(it)}

    def _is_due(self, write: Write) -> bool:
        return write.changes or write.key in self._terminating

    def _is_ours(self, live: Manifest) -> bool:
        return annotation(live, names.OWNER_ANNOTATION) in self._checked.owners

    def _is_paused(self, key: str) -> bool:
        stored = self._deployed.objects.get(key)
        return bool(stored and _pauses(stored.manifest))

    def _manifest(self, key: str) -> Manifest:
        record = self._checked.record
        item = record if key == record.key else self._bundle.objects[key]
        return item.owned_by(self._bundle.owner)

    def _was_written(self, key: str) -> bool:
        """Whether Pulumi's state may record the object as existing."""
        record, is_record = self._deployed.record, key == self._checked.record.key
        if key in self._deployed.objects:
            return True
        if record:
            return is_record or key in record.objects
        written, _ = last_written(self._checked.project.claim)
        return written.record is not None if is_record else key in written.objects

    def _prepare(self, written: Collection[str]) -> None:
        found = dict(self._hub.get_many(written))
        for key in written:
            live = found.get(key)
            if live is None or is_terminating(live):
                self._wait_until_gone(key)
                apply_object(self._hub, self._manifest(key))
            elif is_cluster(live) and _pauses(live) and not _pauses(self._manifest(key)):
                keep_skip_reconcile(self._hub, key)

    def _wait_until_gone(self, key: str) -> None:
        deadline = time.monotonic() + TERMINATING_SECONDS
        while (live := self._hub.get(key)) and is_terminating(live):
            if time.monotonic() > deadline:
                raise Refusal(
                    f"{key} is still being deleted from the hub, so it cannot be made again yet."
                    " Its finalizers, or those of its Applications, hold it."
                    " Run `pulumi up` again once it is gone"
                )
            time.sleep(0.25)

    def _check_objects(self, stored: Mapping[str, Manifest | None]) -> list[str]:
        found, skipped = dict(self._hub.get_many(stored)), []
        for key, in_state in stored.items():
            live, manifest = found.get(key), self._manifest(key)
            wanted = as_sent(manifest)
            if live and (is_terminating(live) or not self._is_ours(live)):
                skipped.append(key)
            elif live and holds(live, wanted):
                continue
            elif in_state and _contains(in_state, wanted):
                restore(self._hub, manifest)
            elif not (live and holds_metadata(live, wanted)):  # a webhook may alter the content
                skipped.append(key)
        return skipped

    def _check_labels(self, keys: Collection[str]) -> list[str]:
        clusters = {f"Secret/{each.secret_name}": each for each in self._bundle.clusters.values()}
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


async def _repair_secrets(secrets: Sequence[tuple[str, Any, dict[str, Any]]]) -> None:
    """Repair drift in destination Secrets. A cluster that fails only causes a warning.

    Each item holds the Secret's key, its resource's id and its properties.
    """
    warnings: list[str] = []
    kind = DestinationSecretKind(warnings.append)

    def repair(key: str, claim: str, properties: dict[str, Any]) -> None:
        try:
            if kind.repair(claim, properties):
                warnings.append(f"Secret {key} had drifted on its cluster, and was put back.")
        except Refusal as refusal:
            warnings.append(str(refusal))

    def repair_all() -> None:
        with ThreadPoolExecutor(_CLUSTERS_AT_ONCE) as pool:
            list(pool.map(lambda secret: repair(*secret), secrets))

    await in_thread(repair_all)
    for warning in sorted(warnings):
        pulumi.log.warn(warning)


async def in_thread(work: Callable[[], T]) -> T:
    try:
        return await asyncio.to_thread(work)
    except (KubeError, Refusal) as error:
        raise pulumi.RunError(str(error)) from None
