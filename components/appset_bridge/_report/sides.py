"""The two sides of a comparison, and the causes that several kinds of change share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from appset_bridge._core.names import (
    CLUSTER_NAME_LABEL,
    FLEET_LABEL,
    RESERVED_PREFIXES,
    SECRET_TYPE_LABEL,
    SHARD_LABEL,
)
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Location, Problem
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.explain import ABSENT, Origin, Path, lookup, of_cluster, trace
from appset_bridge._fleet.includes import read_fragments
from appset_bridge._fleet.inputs import Fragment, Inputs
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._plan.comparison import Comparison
from appset_bridge._report.causes import NOT_SET, between, set_by
from appset_bridge._report.diff import Differ
from appset_bridge._report.secrets import secrets_of_fleets

DRIFTED = "it was changed on the hub"
_SETTINGS: dict[Path, str] = {("labels", FLEET_LABEL): "name", ("labels", SHARD_LABEL): "shards"}


class Sides:
    def __init__(
        self,
        comparison: Comparison,
        warnings: Sequence[Problem],
        inputs: Inputs,
        base_inputs: Inputs | None,
    ) -> None:
        self.comparison = comparison
        self.new = comparison.bundle
        self.old = comparison.deployed.bundle  # None: the hub
        self.differ = Differ(secrets_of_fleets(comparison))
        self.drifted = {each.subject for each in warnings if each.code == "drift"}
        self._inputs = inputs
        self._base_inputs = base_inputs
        self._documents = cache(self._read)
        self.cluster_cause = cache(self._cluster_cause)

    def cause(self, origin: Callable[[Bundle], Origin | None]) -> str:
        """Explain a changed value. ``origin`` finds the value's origin in either bundle."""
        new = origin(self.new)
        return between(origin(self.old), new) if self.old else set_by(new)

    def _cluster_cause(self, name: str, path: Path) -> str:
        def origin(bundle: Bundle) -> Origin | None:
            cluster = bundle.clusters.get(name)
            found = cluster and of_cluster(cluster, bundle.scope, path)
            return found if found and found.written is not ABSENT else None

        cluster = self.new.clusters.get(name)
        if cluster and path == ("labels", SHARD_LABEL) and "shard" in cluster.fragment.data:
            path = ("shard",)
        elif setting := _SETTINGS.get(path):
            return f"it follows the fleet's {setting} ({self.new.at.child(setting)})"
        place = cluster.fragment.at if cluster else self.new.at
        cause = self.cause(origin)
        if cluster and cause == NOT_SET:
            return self._unwritten_cause(cluster, path) or cause
        return cause or f"{place} gives another value"

    def _unwritten_cause(self, cluster: FleetCluster, path: Path) -> str | None:
        """Explain a label or annotation that a cluster gets although its entry does not set it."""
        if len(path) != 2 or path[0] not in ("labels", "annotations"):
            return None
        kind, key = str(path[0]), str(path[1])
        if key not in self.new.metadata_of(cluster)[kind]:
            return (
                "the owner of its cluster's Secret sets it" if key in cluster.scope[kind] else None
            )
        if key in (CLUSTER_NAME_LABEL, SECRET_TYPE_LABEL) or key.startswith(RESERVED_PREFIXES):
            return "appset-bridge sets it"
        return "another discover entry sets it"

    def presence_cause(self, name: str) -> str:
        """Why a cluster is added or removed."""
        comes = name in self.new.clusters
        here, there = (self.new, self.old) if comes else (self.old, self.new)
        if here is None or name not in here.clusters:
            return ""
        cluster = here.clusters[name]
        fragment = cluster.fragment
        written = f"{'added' if comes else 'it was'} at {fragment.at}"
        if cluster.each is None:
            return written
        place = ("forEach", cluster.each["key"])
        origin = trace((), ABSENT, fragment, place, here.scope)
        if there is None:
            return set_by(origin)
        pair = (trace((), ABSENT, fragment, place, there.scope), origin)
        return between(*(pair if comes else pair[::-1])) or written

    def object_cause(self, key: ObjectKey, path: Path) -> str:
        """Explain a changed field of a hand-written ApplicationSet, a project or a repository."""

        def origin(bundle: Bundle) -> Origin | None:
            if key not in bundle.objects:
                return None
            at = bundle.objects[key].at
            fragment = self._written(at, bundle is self.new)
            if fragment is None:
                return Origin(path, ABSENT, at.child(*path), None)
            # A project or a repository is written without its manifest's outer keys.
            place = path if key.kind == "ApplicationSet" else path[1:]
            for end in range(len(place), 1 if place is path else 0, -1):
                found = trace(path, ABSENT, fragment, place[:end], bundle.scope)
                if found.written is not ABSENT or "generators" not in place[: end - 1]:
                    return found  # generators are compiled, so their fields may have moved
            return None

        return self.cause(origin) or f"{self.new.objects[key].at} changed"

    def _written(self, at: Location, is_new: bool) -> Fragment | None:
        documents = self._documents(at.file, is_new) if at.line else []
        above = [each for each in documents if (each.at.line or 0) <= (at.line or 0)]
        data = lookup(above[-1].data, at.path) if above else ABSENT
        return None if data is ABSENT else Fragment(data, at)

    def _read(self, file: str, is_new: bool) -> list[Fragment]:
        inputs = self._inputs if is_new else self._base_inputs
        return read_fragments(file, inputs, Location(file)) if inputs else []
