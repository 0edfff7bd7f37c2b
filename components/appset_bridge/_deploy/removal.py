"""Delete hub objects that are still ours, and wait for Argo CD to finish with them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial

from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import listed
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.objects import HubObjects, annotation, is_terminating, version_of
from appset_bridge._kube.client import KubeError
from appset_bridge._kube.conflicts import despite_conflicts
from appset_bridge._rollout.removals import removal_stages

# A wait ends when nothing has gone for this long,
STALLED_SECONDS = 120
# or for this long, if Argo CD reports that it cannot delete any of what is left.
FAILING_SECONDS = 10

_PROPAGATION_ANNOTATION = "pulumi.com/deletionPropagationPolicy"
_NAMES_IN_A_SELECTOR = 100


class Remover:
    def __init__(
        self,
        hub: HubObjects,
        owners: Collection[str],
        warn: Callable[[str], None],
        clock: Clock,
        check: Callable[[], None] = lambda: None,
    ) -> None:
        """``check`` raises if nothing more may be deleted."""
        self._clock, self._check = clock, check
        self._hub = hub
        self._owners = owners
        self._warn = warn
        self._given_up: set[ObjectKey] = set()

    def is_ours(self, live: Manifest) -> bool:
        return annotation(live, names.OWNER_ANNOTATION) in self._owners

    def delete(self, keys: Iterable[ObjectKey]) -> None:
        """Delete the objects, and wait until they are gone."""
        # It loads the fleet's models, and the provider starts in every run, while few delete.
        from appset_bridge._fleet.entries.addon_set import first_set_of
        from appset_bridge._fleet.rollouts.sets import DEPENDS_ON_ANNOTATION, names_in

        found = {key: live for key, live in self._hub.get_many([*keys]) if self.is_ours(live)}
        self.wait_until_gone(set(self._being_deleted_from(found.values())) - self._given_up)
        needs = {
            key: [each for each in found if first_set_of(each.name)[0] in needed]
            for key, live in found.items()
            if (needed := names_in(live, DEPENDS_ON_ANNOTATION))
        }
        for stage in removal_stages(found, needs):  # an add-on before those that it depends on
            deleted = [key for key in stage if despite_conflicts(partial(self._delete, key))]
            applications = self._applications_of(deleted)
            self.wait_until_gone([*applications, *deleted], applications)
        if any(key.kind == "Secret" for key in found):
            self._retry_given_up()

    def wait_until_gone(
        self, keys: Iterable[ObjectKey], uids: Mapping[ObjectKey, str] | None = None
    ) -> None:
        """Wait for objects to be deleted, and give up with a warning if the deletion stalls.

        An unreachable cluster would otherwise block the run for ever. Argo CD releases that
        cluster's Applications once the cluster's Secret is deleted. ``uids`` tell an object from
        the one that another set makes in its place.
        """

        def is_there(key: ObjectKey, live: Manifest) -> bool:
            return (uids or {}).get(key) in (None, live["metadata"]["uid"])

        left = list(keys)
        progressed, pause = self._clock.now(), 0.02
        while left:
            live = self._hub.get(left[0])
            if live is None or not is_there(left[0], live):
                del left[0]
                progressed, pause = self._clock.now(), 0.02
                continue
            waited = self._clock.now() - progressed
            if waited > FAILING_SECONDS:
                remaining = {k: it for k, it in self._hub.get_many(left) if is_there(k, it)}
                if len(remaining) < len(left):
                    left, progressed = [key for key in left if key in remaining], self._clock.now()
                elif waited > STALLED_SECONDS or _are_failing(remaining.values()):
                    self._give_up(left)
                    return
            self._clock.sleep(pause := min(pause * 1.5, 2))
            self._check()

    def _give_up(self, keys: list[ObjectKey]) -> None:
        self._given_up.update(keys)
        self._warn(
            f"Argo CD has not finished deleting {listed(sorted(keys))}, and the run goes on."
            " If their cluster no longer answers, whatever still runs there is left behind."
        )

    def _retry_given_up(self) -> None:
        """Refresh stalled Applications, or Argo CD takes minutes to see their cluster is gone."""
        refresh = {"metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal"}}}
        for key in sorted(self._given_up):
            try:
                if key.kind == "Application":
                    self._hub.client.patch(*self._hub.address(key), refresh)
            except KubeError as error:
                if error.status == 403:  # the right is optional
                    return
                if error.status != 404:
                    raise

    def _delete(self, key: ObjectKey) -> bool:
        """Delete one object. Return False if it is already gone, or now has another owner."""
        live = self._hub.get(key)
        if live is None or not self.is_ours(live):
            return False
        self._check()
        return self._hub.client.delete(
            *self._hub.address(key), preconditions=version_of(live), propagation=_propagation(live)
        )

    def _being_deleted_from(self, objects: Iterable[Manifest]) -> list[ObjectKey]:
        """The Applications that are being deleted from the clusters among these objects."""
        labels = (live["metadata"].get("labels") or {} for live in objects)
        clusters = sorted({name for each in labels if (name := each.get(names.CLUSTER_NAME_LABEL))})
        found = []
        for start in range(0, len(clusters), _NAMES_IN_A_SELECTOR):
            some = ",".join(clusters[start : start + _NAMES_IN_A_SELECTOR])
            selector = f"{names.CLUSTER_NAME_LABEL} in ({some})"
            listing = self._hub.each("Application", selector=selector, metadata_only=True)
            found += [key for key, live in listing if is_terminating(live)]
        return found

    def _applications_of(self, keys: Collection[ObjectKey]) -> dict[ObjectKey, str]:
        """The uid of each Application that is deleted with these sets. Some sets orphan theirs."""
        sets = {
            live["metadata"]["uid"]
            for _, live in self._hub.get_many([k for k in keys if k.kind == "ApplicationSet"])
            if _propagation(live) != "Orphan"
        }
        return {
            key: live["metadata"]["uid"]
            for key, live in (self._hub.each("Application", metadata_only=True) if sets else ())
            if any(each["uid"] in sets for each in live["metadata"].get("ownerReferences") or ())
        }


def _propagation(live: Manifest) -> str:
    """The deletion policy. A set defaults to Foreground, so it outlasts its Applications."""
    asked = (annotation(live, _PROPAGATION_ANNOTATION) or "").capitalize()
    if asked in ("Orphan", "Background"):
        return asked
    return "Foreground" if live["kind"] == "ApplicationSet" else "Background"


def _are_failing(objects: Iterable[Manifest]) -> bool:
    """Whether the objects include Applications, and Argo CD fails to delete all of those."""
    failing = [
        any(each["type"] == "DeletionError" for each in status.get("conditions") or ())
        for live in objects
        if live["kind"] == "Application"
        for status in [live.get("status") or {}]
    ]
    return bool(failing) and all(failing)
