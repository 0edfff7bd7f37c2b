"""A bundle: everything that one fleet writes to the hub and to its clusters."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from appset_bridge._core.marks import Manifest, Unknown, Value
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.patterns import NamePatterns, ObjectPatterns
from appset_bridge._core.problems import Location, Problem
from appset_bridge._engine.reads import Reads
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.checks import Checks
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._fleet.includes import Parts
from appset_bridge._fleet.model import DestinationSecret, FleetCluster, Release, UndecidedPart
from appset_bridge._fleet.objects import manifests, sizes
from appset_bridge._fleet.objects.manifests import HubObject, Role
from appset_bridge._fleet.renames import Renames
from appset_bridge._fleet.rollouts.policy import RolloutPolicy
from appset_bridge._fleet.spec.fleet import FleetSettings
from appset_bridge._fleet.spec.notify import WebhookSpec
from appset_bridge._fleet.unread import UnreadHolds
from appset_bridge._terraform.history import Stamp

_MOST_OVERSIZED = 5  # clusters to report before giving up, since each costs a large encoding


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
    clusters: Mapping[str, FleetCluster]
    addons: Mapping[str, Addon]
    addon_sets: Mapping[str, AddonSet]  # by the first set's name: the entries to write
    read_by_sets: Reads  # what the hand-written sets read of the clusters
    # ApplicationSets given as manifests, their clusterInfo resources, projects and repositories
    others: Sequence[HubObject]
    shared: Sequence[tuple[str, Manifest]]  # plural and manifest: made when absent, never deleted
    states: Mapping[str, StateVersion]
    allow_delete: Mapping[str, Location]
    adopt: Sequence[str]
    hand_over: Mapping[str, Location]  # by cluster
    undecided_parts: Sequence[UndecidedPart]
    warnings: Sequence[Problem]
    scope: Mapping[str, Value] = field(repr=False)
    # Sets that something else deploys. None: the fleet does not say which there are.
    external_sets: Sequence[HubObject] | None = None
    allow_unproven: Mapping[str, Location] = field(default_factory=dict)
    parts: Parts = field(default_factory=Parts, repr=False, compare=False)  # as it is written
    renames: Renames = field(default_factory=Renames)
    unread: UnreadHolds = field(default_factory=UnreadHolds)
    checks: Checks = field(default_factory=Checks)
    webhooks: Sequence[WebhookSpec] = ()
    rollout_policy: RolloutPolicy = field(default_factory=RolloutPolicy)
    # Destination Secrets that are held as they are, with their users as the record has them.
    held_secrets: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def namespace(self) -> str:
        return self.settings.namespace

    @cached_property
    def allowed(self) -> NamePatterns:
        """What `allowDelete` lets this change remove."""
        return ObjectPatterns(self.allow_delete)

    @cached_property
    def adoptable(self) -> NamePatterns:
        return NamePatterns(self.adopt)

    def releases(self) -> Iterator[Release]:
        for addon in self.addons.values():
            yield from addon.releases.values()

    def metadata_of(self, cluster: FleetCluster) -> dict[str, dict[str, Value]]:
        """The labels and annotations that we write on a cluster's Secret."""
        return {
            "labels": dict(sorted(cluster.own_labels.items())),
            "annotations": dict(sorted(cluster.annotations.items())),
        }

    def annotation_problems(self) -> list[Problem]:
        """Report the first few clusters whose Secrets would exceed the limit on annotations."""
        found = (
            problem
            for cluster in self.clusters.values()
            for problem in sizes.annotation_problems(cluster)
        )
        return list(islice(found, _MOST_OVERSIZED))

    def secret_of(self, cluster: FleetCluster) -> HubObject:
        return manifests.cluster_secret(cluster, self.namespace, self.metadata_of(cluster))

    @cached_property
    def objects(self) -> dict[ObjectKey, HubObject]:
        """What the fleet owns on the hub, before the owner is recorded on it."""
        found = [self.secret_of(each) for each in self.clusters.values() if not each.discovered]
        for each in self.addon_sets.values():
            addon = self.addons.get(each.addon)  # a freeze may hold one that the fleet has dropped
            at = addon.fragment.at if addon else self.at
            found += (HubObject(Role.ADDON, part.manifest, at) for part in each.parts)
        return {item.key: item for item in (*found, *self.others)}

    @cached_property
    def destination_secrets(self) -> dict[str, tuple[DestinationSecret, list[str]]]:
        """The Secrets for clusters by CLUSTER/NAMESPACE/NAME, each with its Applications."""
        found: dict[str, tuple[DestinationSecret, list[str]]] = {}
        for release in self.releases():
            for secret in release.secrets:
                if secret.key not in self.held_secrets:
                    found.setdefault(secret.key, (secret, []))[1].append(release.name)
        return found

    def may_hold(self, kind: str) -> bool:
        """Whether the bundle may get more objects of a kind once unknown values are known."""
        return any(
            part.cluster is None and (kind == "Secret" or not part.only_new_clusters)
            for part in self.undecided_parts
        )

    def may_hold_secret(self, key: str) -> bool:
        """Whether the bundle may hold this destination Secret once unknown values are known."""
        cluster, _, name = key.rsplit("/", 2)
        if key in self.held_secrets or (cluster, name) in self._secrets_in_unknown_namespaces:
            return True
        return any(self.may_keep(part.application_set, cluster) for part in self.undecided_parts)

    @cached_property
    def _secrets_in_unknown_namespaces(self) -> set[tuple[str, str]]:
        secrets = (secret for secret, _ in self.destination_secrets.values())
        return {(s.cluster, s.name) for s in secrets if isinstance(s.namespace, Unknown)}

    def may_keep(self, application_set: str | None, cluster: str | None) -> bool:
        """Whether the set may still generate for the cluster once unknown values are known."""
        for part in self.undecided_parts:
            if part.application_set not in (None, application_set):
                continue
            if part.cluster is not None:
                if cluster in (None, part.cluster):
                    return True
            elif not (part.only_new_clusters and cluster in self.clusters):
                return True
        return False
