"""What a change starts from: the hub as it is, or an earlier revision of the fleet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from appset_bridge._applications.application import App
from appset_bridge._core import names
from appset_bridge._core.marks import Manifest, same
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._engine.versions import Version
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.entries.addon_set import (
    AddonSet,
    addon_of,
    first_set_of,
    joined,
    read_addon_set,
)
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._fleet.objects.manifests import key_of
from appset_bridge._fleet.objects.record import Record
from appset_bridge._ledger.addon import AddonLedger
from appset_bridge._ledger.ledger import Ledger
from appset_bridge._plan.prediction import cluster_secrets, external_outcomes, predict, snapshot_of

if TYPE_CHECKING:
    from appset_bridge._plan.prediction import Git


@dataclass(frozen=True, slots=True)
class Stored:
    """A deployed object in the form that a bundle uses: with marks, and without our bookkeeping."""

    manifest: Manifest
    owner: str | None  # a URN
    ours: bool
    digest: str | None = None
    # The labels and annotations that others set, which are there beside ours.
    kept: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # The same after a write: the Kubernetes provider takes over, and drops, what kubectl added.
    kept_on_write: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    editors: Sequence[str] = ()  # other field managers of its data or spec
    is_terminating: bool = False


class ApplicationMetadata(NamedTuple):
    """The set that owns an Application, and whether deleting it deletes its workloads."""

    set_name: str | None
    cascades: bool

    @classmethod
    def of(cls, app: App) -> ApplicationMetadata:
        return cls(app.set_name, app.cascades)


@dataclass(frozen=True, slots=True)
class OtherNamespaces:
    """The Applications and ApplicationSets outside Argo CD's namespace."""

    applications: Sequence[App] = ()
    sets: Sequence[Manifest] = ()
    is_forbidden: bool = False  # there is no right to list them


@dataclass(frozen=True, slots=True)
class EarlierStack:
    """One add-on in the stack that its `promotion` names."""

    ledger: AddonLedger = field(default_factory=AddonLedger)
    broken: frozenset[str] = frozenset()  # its Applications that have failed, as they are now
    trouble: str | None = None  # why it proves nothing, as the end of a sentence about the stack
    is_unreadable: bool = False


@dataclass(frozen=True)
class Deployed:
    """The objects and Applications that exist before the change.

    Of a hub it holds only the Applications that the change needs, which ``compare_with_hub`` reads.
    """

    objects: Mapping[ObjectKey, Stored]
    applications_metadata: Mapping[str, ApplicationMetadata]  # of all, if ``is_listed``
    applications: Mapping[str, App | None]  # None: it was asked for, and the hub lacks it
    record: Record | None
    context: Sequence[Manifest] = ()  # ConfigMaps and resources of cluster-decision generators
    bundle: Bundle | None = None  # None: this is the hub
    git: Git | None = None
    # Of a hub, where a Terraform plan changes them: the clusters as the fleet declares them today.
    clusters: Mapping[str, FleetCluster] | None = None
    # On a large hub, listing the Applications is most of the work. So it waits until it is needed.
    is_listed: bool = True
    # What the program's earlier components make of Applications. None is a deletion.
    pending: Mapping[str, ApplicationMetadata | None] = field(default_factory=dict)
    # The ApplicationSets that the hub lacks though an Application deploys them, with its name.
    awaited_sets: Mapping[str, str] = field(default_factory=dict)
    other_namespaces: OtherNamespaces = OtherNamespaces()
    argocd_version: Version | None = None  # if the hub shows it
    ledger: Ledger = field(default_factory=Ledger)  # ``record`` is the ledger's, if there is one
    has_ledger_in_record: bool = False  # a run that kept a ledger has succeeded
    has_lost_ledger: bool = False
    read_at: float | None = None  # the time at which the hub was read. A revision has none
    # Of the Applications that a window or a promotion may keep from going back, those not ready.
    ailing: frozenset[str] = frozenset()
    earlier_stacks: Mapping[str, EarlierStack] = field(default_factory=dict)  # by add-on
    _parts: dict[str, list[AddonSet] | None] = field(default_factory=dict, repr=False)

    @cached_property
    def addon_set_names(self) -> dict[str, list[str]]:
        """The sets of each of the fleet's add-ons, by the name of the first."""
        found: dict[str, list[str]] = {}
        for stored in self.objects.values():
            if (
                stored.ours
                and stored.manifest["kind"] == "ApplicationSet"
                and addon_of(stored.manifest)
            ):
                name = stored.manifest["metadata"]["name"]
                found.setdefault(first_set_of(name)[0], []).append(name)
        return {first: sorted(own, key=first_set_of) for first, own in found.items()}

    @property
    def set_digests(self) -> dict[str, str | None]:
        """The digest of each set that is the fleet's, or nobody's."""
        return {
            key.name: stored.digest
            for key, stored in self.objects.items()
            if key.kind == "ApplicationSet" and (stored.ours or stored.owner is None)
        }

    def addon_parts(self, name: str, like: AddonSet | None = None) -> list[AddonSet] | None:
        """Each deployed set of one of the fleet's add-ons. None if one holds no entries of ours.

        ``like`` is what the sets probably hold, which saves decoding that.
        """
        if self.bundle and name in self.bundle.addon_sets:
            return self.bundle.addon_sets[name].parts
        if name not in self._parts:
            own = self.addon_set_names.get(name, [])
            found = [self._read(each, like) for each in own]
            is_foreign = ObjectKey.of("ApplicationSet", name) in self.objects and name not in own
            self._parts[name] = None if is_foreign or None in found else list(filter(None, found))
        return self._parts[name]

    def addon_set(self, name: str) -> AddonSet | None:
        """One of the fleet's add-ons as it is deployed. None if it is absent, or damaged."""
        return joined(parts) if (parts := self.addon_parts(name)) else None

    def _read(self, name: str, like: AddonSet | None) -> AddonSet | None:
        manifest = self.objects[ObjectKey.of("ApplicationSet", name)].manifest
        twin = next((each for each in like.parts if each.name == name), None) if like else None
        if twin and same(manifest.get("spec"), twin.manifest["spec"]):
            return twin
        secrets = (each.manifest for each in self.objects.values() if is_cluster(each.manifest))
        return read_addon_set(manifest, secrets, twin)

    def whole(self, wanted: Iterable[str]) -> Iterator[App]:
        """Those of these Applications that exist. It is a ``KeyError`` if one was not read."""
        return filter(None, (self.applications[name] for name in wanted))

    def having(self, read: Mapping[str, App | None]) -> Deployed:
        return replace(self, applications={**self.applications, **read}) if read else self

    def with_listing(self, listing: Mapping[str, ApplicationMetadata]) -> Deployed:
        known = {name: each for name, each in {**listing, **self.pending}.items() if each}
        return replace(self, applications_metadata=known, is_listed=True)

    @property
    def live(self) -> bool:
        return self.bundle is None


def is_cluster(manifest: Manifest) -> bool:
    labels = manifest["metadata"].get("labels") or {}
    return manifest["kind"] == "Secret" and labels.get(names.SECRET_TYPE_LABEL) == "cluster"


def deployed_from(bundle: Bundle, git: Git | None, later: Bundle | None = None) -> Deployed:
    """The state of a hub that holds only this bundle and its external sets.

    ``later`` is the bundle that it will be compared with. An external set that only ``later`` lists
    is assumed to have existed already. One that ``later`` no longer lists is assumed to have been
    deleted, leaving its Applications behind.
    """
    objects = {
        key: Stored(item.manifest, bundle.owner, True) for key, item in bundle.objects.items()
    }
    for cluster, secret in zip(bundle.clusters.values(), cluster_secrets(bundle), strict=True):
        if cluster.discovered:
            ours = bundle.metadata_of(cluster)
            kept = {
                kind: {k: v for k, v in secret["metadata"][kind].items() if k not in ours[kind]}
                for kind in ours
            }
            objects[key_of(secret)] = Stored(secret, None, False, kept=kept)
    external = {item.name: item for item in bundle.external_sets or ()}
    listed = {item.name: item for item in (later or bundle).external_sets or ()}
    external |= {
        name: item
        for name, item in listed.items()
        if name not in external and item.key not in objects
    }
    on_this_hub = bundle
    if later and (argocd := later.settings.argocd) != bundle.settings.argocd:
        # Stating the hub's version does not change the hub, so it holds for both sides.
        on_this_hub = replace(
            bundle, settings=bundle.settings.model_copy(update={"argocd": argocd})
        )
    outcomes = predict(on_this_hub, git)
    if newly_listed := [item for name, item in external.items() if name not in outcomes]:
        outcomes |= external_outcomes(newly_listed, snapshot_of(on_this_hub, git))
    apps = {name: app for each in reversed(outcomes.values()) for name, app in each.apps.items()}
    for name, item in external.items():
        if name in listed or (later and item.key in later.objects):
            objects[item.key] = Stored(item.manifest, None, False)
        else:
            left = [each for each in outcomes[name].apps.values() if apps[each.name] is each]
            apps |= {each.name: replace(each, set_name=None) for each in left}
    return Deployed(
        objects=objects,
        applications_metadata={name: ApplicationMetadata.of(app) for name, app in apps.items()},
        applications=apps,
        record=Record.of(bundle),
        context=[manifest for _, manifest in bundle.shared],
        bundle=bundle,
        git=git,
    )
