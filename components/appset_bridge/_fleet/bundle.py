"""Everything that one fleet puts on the hub and on its clusters."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from appset_bridge._core.marks import Manifest, Unknown, Value
from appset_bridge._core.names import ADDON_PREFIX
from appset_bridge._core.problems import Location, Problem
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.model import Cluster, DestinationSecret, Release, UndecidedPart
from appset_bridge._fleet.objects import manifests
from appset_bridge._fleet.objects.manifests import HubObject, Role
from appset_bridge._fleet.spec.fleet import FleetSettings
from appset_bridge._terraform.history import Stamp


@dataclass(frozen=True, slots=True)
class StateVersion:
    stamp: Stamp
    accept: Sequence[str]
    at: Location


@dataclass(frozen=True)
class Bundle:
    name: str
    owner: str  # the component's URN, which holds its project and stack
    at: Location
    settings: FleetSettings
    clusters: Mapping[str, Cluster]
    addons: Mapping[str, Addon]
    # ApplicationSets given as manifests, their clusterInfo resources, projects and repositories
    others: Sequence[HubObject]
    shared: Sequence[tuple[str, Manifest]]  # plural and manifest: made when absent, never deleted
    states: Mapping[str, StateVersion]
    allow_delete: Mapping[str, Location]
    adopt: Sequence[str]
    undecided_parts: Sequence[UndecidedPart]
    warnings: Sequence[Problem]
    scope: Mapping[str, Value] = field(repr=False)

    @property
    def namespace(self) -> str:
        return self.settings.namespace

    def releases(self) -> Iterator[Release]:
        for addon in self.addons.values():
            yield from addon.releases.values()

    def metadata_of(self, cluster: Cluster) -> dict[str, dict[str, Value]]:
        """The labels and annotations that we write on a cluster's Secret."""
        releases = [
            (addon.releases[cluster.name], addon.inline)
            for addon in self.addons.values()
            if cluster.name in addon.releases
        ]
        metadata = manifests.cluster_metadata(cluster, self.name, releases)
        for addon, unknown in self._undecided_addons.get(cluster.name, ()):
            for fields in metadata.values():
                fields[ADDON_PREFIX + addon] = unknown
        return metadata

    @cached_property
    def _undecided_addons(self) -> dict[str | None, list[tuple[str, Unknown]]]:
        by_set = {addon.set_name: name for name, addon in self.addons.items()}
        found: dict[str | None, list[tuple[str, Unknown]]] = {}
        for part in self.undecided_parts:
            if part.application_set in by_set:
                found.setdefault(part.cluster, []).append(
                    (by_set[part.application_set], part.unknown)
                )
        return found

    def secret_of(self, cluster: Cluster) -> HubObject:
        return manifests.cluster_secret(cluster, self.namespace, self.metadata_of(cluster))

    @cached_property
    def objects(self) -> dict[str, HubObject]:
        """What the fleet owns on the hub, by KIND/NAME, before the owner is recorded on it."""
        found = [self.secret_of(each) for each in self.clusters.values() if not each.discovered]
        found += [
            HubObject(Role.SET, each.manifest(), each.fragment.at) for each in self.addons.values()
        ]
        return {item.key: item for item in (*found, *self.others)}

    @cached_property
    def destination_secrets(self) -> dict[str, tuple[DestinationSecret, list[str]]]:
        """By CLUSTER/NAMESPACE/NAME, with the Applications that ask for each."""
        found: dict[str, tuple[DestinationSecret, list[str]]] = {}
        for release in self.releases():
            for secret in release.secrets:
                found.setdefault(secret.key, (secret, []))[1].append(release.name)
        return found

    def may_hold(self, kind: str) -> bool:
        """Whether something unknown may yet give more objects of a kind."""
        return any(
            part.cluster is None and (kind == "Secret" or not part.only_new_clusters)
            for part in self.undecided_parts
        )

    def may_hold_secret(self, key: str) -> bool:
        """The same for a destination Secret."""
        cluster, _, name = key.rsplit("/", 2)
        if any(
            isinstance(secret.namespace, Unknown)
            and (secret.cluster, secret.name) == (cluster, name)
            for secret, _ in self.destination_secrets.values()
        ):
            return True
        return any(self.may_keep(part.application_set, cluster) for part in self.undecided_parts)

    def may_keep(self, application_set: str | None, cluster: str | None) -> bool:
        """Whether something unknown may yet keep what this set makes on this cluster."""
        for part in self.undecided_parts:
            if part.application_set not in (None, application_set):
                continue
            if part.cluster is not None:
                if cluster in (None, part.cluster):
                    return True
            elif not (part.only_new_clusters and cluster in self.clusters):
                return True
        return False
