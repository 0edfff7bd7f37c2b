"""Address, read and write a fleet's objects on the hub without going through Pulumi."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from appset_bridge._appsets.info_objects import INFO_API_VERSION
from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._deploy.application_watch import ApplicationWatch
from appset_bridge._kube.client import Client
from appset_bridge._kube.conflicts import despite_conflicts
from appset_bridge._kube.connection import KubeError

T = TypeVar("T")
R = TypeVar("R")

API_VERSIONS = {
    "ApplicationSet": names.ARGO_API_VERSION,
    "Application": names.ARGO_API_VERSION,
    "AppProject": names.ARGO_API_VERSION,
    "ClusterInfo": INFO_API_VERSION,
    "Secret": "v1",
    "ConfigMap": "v1",
}
NOTES_MANAGER = "appset-bridge-rollout"  # not that of our writes, so that those leave its notes
_MOST_IN_MEMORY = 250
FEW = 25  # objects of one kind that are cheaper to get one by one than to list


def plural(kind: str) -> str:
    return f"{kind.lower()}s"


def annotation(live: Manifest, key: str) -> str | None:
    text: str | None = (live["metadata"].get("annotations") or {}).get(key)
    return text


def version_of(live: Manifest) -> dict[str, str]:
    """An object's uid and resourceVersion, as a precondition that it has not changed since."""
    return {key: live["metadata"][key] for key in ("uid", "resourceVersion")}


def is_terminating(live: Manifest) -> bool:
    return "deletionTimestamp" in live["metadata"]


def owning_set(application: Manifest) -> str | None:
    references = application["metadata"].get("ownerReferences") or ()
    return next((each["name"] for each in references if each["kind"] == "ApplicationSet"), None)


def holds_metadata(live: Manifest, wanted: Manifest) -> bool:
    """Whether an object has the wanted labels and annotations. It may have others too."""
    return all(
        (wanted["metadata"].get(part) or {}).items() <= (live["metadata"].get(part) or {}).items()
        for part in ("labels", "annotations")
    )


def set_error(application_set: Manifest) -> str:
    """What the controller reports about a set, if anything. It may quote sensitive values."""
    for condition in (application_set.get("status") or {}).get("conditions") or ():
        if (condition.get("type"), condition.get("status")) == ("ErrorOccurred", "True"):
            return str(condition.get("message", ""))
    return ""


class HubObjects:
    """The objects in Argo CD's namespace. Nothing is cached."""

    def __init__(self, client: Client, namespace: str) -> None:
        self.client = client
        self.namespace = namespace

    def address(self, key: ObjectKey) -> tuple[str, str, str, str]:
        return API_VERSIONS[key.kind], plural(key.kind), self.namespace, key.name

    def get(self, key: ObjectKey) -> Manifest | None:
        return self.client.get(*self.address(key))

    def each(
        self, kind: str, *, selector: str = "", metadata_only: bool = False
    ) -> Iterator[tuple[ObjectKey, Manifest]]:
        place = API_VERSIONS[kind], plural(kind), self.namespace
        for live in self.client.list(*place, selector=selector, metadata_only=metadata_only):
            yield ObjectKey.of(kind, live["metadata"]["name"]), live

    def get_many(
        self, keys: Collection[ObjectKey], *, selector: str = "", brief: bool = False
    ) -> Iterator[tuple[ObjectKey, Manifest]]:
        """Read several objects, and yield the key and manifest of each that exists.

        They must all match ``selector``. With ``brief``, their metadata is enough.
        """
        by_kind: dict[str, set[ObjectKey]] = {}
        for key in keys:
            by_kind.setdefault(key.kind, set()).add(key)
        for kind, wanted in by_kind.items():
            if len(wanted) > FEW:
                found = self.each(kind, selector=selector, metadata_only=brief)
                yield from (pair for pair in found if pair[0] in wanted)
            else:
                yield from ((key, live) for key in sorted(wanted) if (live := self.get(key)))

    def applications_by_name(self, wanted: Sequence[str]) -> Iterator[Manifest]:
        """Quicker than a list if they are a small part of a large hub's."""
        for start in range(0, len(wanted), _MOST_IN_MEMORY):
            keys = [ObjectKey.of("Application", n) for n in wanted[start : start + _MOST_IN_MEMORY]]
            yield from filter(None, self.side_by_side(self.get, keys))

    def edit(self, key: ObjectKey, changes_to: Callable[[Manifest], Manifest]) -> None:
        """Patch an object, if it exists, with the changes that it needs as it is at that moment."""

        def attempt() -> None:
            if (live := self.get(key)) and (changes := changes_to(live)):
                changes = changes | {"metadata": changes.get("metadata", {}) | version_of(live)}
                self.client.patch(*self.address(key), changes, manager=NOTES_MANAGER)

        try:
            despite_conflicts(attempt)
        except KubeError as error:
            if error.status != 404:
                raise

    def watch_applications(self, selector: str) -> ApplicationWatch:
        return ApplicationWatch(self.client, self.namespace, selector)

    def side_by_side(self, work: Callable[[T], R], items: Collection[T], most: int = 8) -> list[R]:
        """Make several requests at once. After an error, those not yet started are dropped."""
        if len(items) < 2:
            return list(map(work, items))
        with ThreadPoolExecutor(most) as pool:
            return list(pool.map(work, items))
