"""Address, read and write a fleet's objects on the hub without going through Pulumi."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from appset_bridge._appsets.info_objects import INFO_API_VERSION
from appset_bridge._core import names
from appset_bridge._core.marks import Manifest
from appset_bridge._kube.client import Client

API_VERSIONS = {
    "ApplicationSet": names.ARGO_API_VERSION,
    "Application": names.ARGO_API_VERSION,
    "AppProject": names.ARGO_API_VERSION,
    "ClusterInfo": INFO_API_VERSION,
    "Secret": "v1",
    "ConfigMap": "v1",
}
_FEW = 25  # objects of one kind that are cheaper to get one by one than to list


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


def set_error(application_set: Manifest) -> str:
    """What the controller reports about a set, if anything. It may quote sensitive values."""
    for condition in (application_set.get("status") or {}).get("conditions") or ():
        if (condition.get("type"), condition.get("status")) == ("ErrorOccurred", "True"):
            return str(condition.get("message", ""))
    return ""


class HubObjects:
    """The objects in Argo CD's namespace, by KIND/NAME. Nothing is cached."""

    def __init__(self, client: Client, namespace: str) -> None:
        self.client = client
        self.namespace = namespace

    def address(self, key: str) -> tuple[str, str, str, str]:
        kind, _, name = key.partition("/")
        return API_VERSIONS[kind], plural(kind), self.namespace, name

    def get(self, key: str) -> Manifest | None:
        return self.client.get(*self.address(key))

    def each(
        self, kind: str, *, selector: str = "", metadata_only: bool = False
    ) -> Iterator[tuple[str, Manifest]]:
        place = API_VERSIONS[kind], plural(kind), self.namespace
        for live in self.client.list(*place, selector=selector, metadata_only=metadata_only):
            yield f"{kind}/{live['metadata']['name']}", live

    def get_many(self, keys: Collection[str]) -> Iterator[tuple[str, Manifest]]:
        """Read several objects, and yield the key and manifest of each that exists."""
        by_kind: dict[str, set[str]] = {}
        for key in keys:
            by_kind.setdefault(key.partition("/")[0], set()).add(key)
        for kind, wanted in by_kind.items():
            if len(wanted) > _FEW:
                yield from (pair for pair in self.each(kind) if pair[0] in wanted)
            else:
                yield from ((key, live) for key in wanted if (live := self.get(key)))
