"""The hub's objects before and after a bundle is written."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from appset_bridge._core.marks import Manifest, Value, same, without_nulls
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._engine.reads import Reads, reads_of
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.entries.addon_set import joined
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._fleet.objects.manifests import HubObject, Role, key_of
from appset_bridge._fleet.objects.secret_data import same_to_argocd
from appset_bridge._plan.cluster_changes import METADATA, ObjectChange, changed_keys, cluster_name
from appset_bridge._plan.deployed import Deployed, Stored, is_cluster
from appset_bridge._plan.prediction import HubSnapshot, cluster_secrets

if TYPE_CHECKING:
    from appset_bridge._plan.prediction import Git

_READ_BY_SETS = ("Secret", "ApplicationSet", "AppProject")


class Transition:
    """The hub's objects before and after a bundle is written, and a snapshot of each state."""

    def __init__(self, deployed: Deployed, bundle: Bundle, git: Git | None) -> None:
        self.deployed = deployed
        self._reads: dict[int, tuple[Manifest, Reads]] = {}
        self.bundle = bundle
        self.adopted = sorted(
            key
            for key in bundle.objects
            if key in deployed.objects and deployed.objects[key].owner is None
            if key in bundle.adoptable
        )
        self.handed_over = sorted(  # the keys of cluster Secrets that stay, with no owner
            key
            for key, stored in (deployed.objects.items() if bundle.hand_over else ())
            if stored.ours and key not in bundle.objects and is_cluster(stored.manifest)
            if cluster_name(stored.manifest) in bundle.hand_over
        )
        self.before = {
            key: _as_written(stored, bundle.objects.get(key))
            for key, stored in deployed.objects.items()
        }
        self.after = self._after()
        self.changes = {
            key: ObjectChange(key, self.before.get(key), self.after.get(key))
            for key in sorted(self.before.keys() | self.after.keys())
            if not _same_content(self.before.get(key), self.after.get(key))
        }
        self.old = self._snapshot(self.before, deployed.git or git)
        self.new = self._snapshot(self.after, git)

    def sets(self, objects: Mapping[ObjectKey, Manifest]) -> dict[str, Manifest]:
        found = (each for each in objects.values() if each["kind"] == "ApplicationSet")
        return {each["metadata"]["name"]: each for each in found}

    def reads(self, application_set: Manifest) -> Reads:
        if id(application_set) not in self._reads:
            self._reads[id(application_set)] = (application_set, reads_of(application_set))
        return self._reads[id(application_set)][1]

    def entries_before(self, set_name: str) -> Mapping[str, Entry] | None:
        """The deployed entries of one of the fleet's add-ons, or None if they cannot be read."""
        parts = self.deployed.addon_parts(set_name, self.bundle.addon_sets[set_name])
        return None if parts is None else joined(parts).entries if parts else {}

    def follows_replacement(self, cluster: str | None, server: Value) -> bool:
        """Whether the server is the new address of a cluster that `allowReplace` names."""
        if cluster is None or cluster not in self.bundle.checks.replaceable:
            return False
        return cluster in self.new.servers and self.new.servers[cluster].rstrip("/") == server

    def cluster_changes(self) -> list[ObjectChange]:
        return [
            each for each in self.changes.values() if is_cluster(each.before or each.after or {})
        ]

    @cached_property
    def visible_cluster_changes(self) -> list[ObjectChange]:
        """The cluster changes that a set can see, which excludes changes to credentials alone."""
        return [each for each in self.cluster_changes() if changed_keys(each) != []]

    @cached_property
    def context_changes(self) -> bool:
        """Whether an object changes that is neither a Secret nor a set, and generators may read."""
        return any(key.kind not in ("Secret", "ApplicationSet") for key in self.changes)

    @cached_property
    def metadata_keys(self) -> tuple[set[tuple[str, str]], set[tuple[str, str]]]:
        """The metadata that clusters gain and lose, as ("labels" or "annotations", key) pairs."""
        gained: set[tuple[str, str]] = set()
        lost: set[tuple[str, str]] = set()
        for change in self.visible_cluster_changes:
            for kind in METADATA:
                if change.before and change.after:
                    then, now = (content(side)[kind] for side in (change.before, change.after))
                    gained |= {(kind, key) for key in now.keys() - then.keys()}
                    lost |= {(kind, key) for key in then.keys() - now.keys()}
        return gained, lost

    def with_keys(self, snapshot: HubSnapshot, keys: set[tuple[str, str]]) -> HubSnapshot:
        """The old or the new snapshot, as if its clusters had these keys from the other one."""
        other = self.before if snapshot is self.new else self.after

        def filled(secret: Manifest) -> Manifest:
            there = content(other.get(key_of(secret), secret))
            more = {
                kind: {k: v for k, v in there[kind].items() if (kind, k) in keys}
                for kind in METADATA
            }
            return _overlaid(secret, more, content(secret))

        return replace(snapshot, secrets=list(map(filled, snapshot.secrets)))

    def _after(self) -> dict[ObjectKey, Manifest]:
        bundle, stored = self.bundle, self.deployed.objects
        adopted = set(self.adopted)
        after = {}
        for key, old in stored.items():
            if not old.ours:
                after[key] = _overlaid(old.manifest, old.kept, {})
            elif key in self.handed_over or (
                key not in bundle.objects and bundle.may_hold(old.manifest["kind"])
            ):
                after[key] = old.manifest
        for key, item in bundle.objects.items():
            after[key] = _written(item, None if key in adopted else stored.get(key))
        for cluster, secret in zip(bundle.clusters.values(), cluster_secrets(bundle), strict=True):
            if cluster.discovered:
                found = stored.get(key_of(secret))
                ours = bundle.metadata_of(cluster)
                after[key_of(secret)] = (
                    _overlaid(found.manifest, found.kept, ours) if found else secret
                )
        if any(
            part.only_new_clusters for part in bundle.undecided_parts
        ):  # they may still be discovered
            known = {
                ObjectKey.of("Secret", cluster.secret_name) for cluster in bundle.clusters.values()
            }
            after |= {
                k: old.manifest for k, old in stored.items() if k not in known and not old.ours
            }
        return after

    def _snapshot(self, objects: Mapping[ObjectKey, Manifest], git: Git | None) -> HubSnapshot:
        manifests = objects.values()
        projects = frozenset(m["metadata"]["name"] for m in manifests if m["kind"] == "AppProject")
        context = [*self.deployed.context, *(manifest for _, manifest in self.bundle.shared)]
        context += [each for each in manifests if each["kind"] not in _READ_BY_SETS]
        return HubSnapshot(
            [each for each in manifests if is_cluster(each)],
            list({key_of(each): each for each in context}.values()),
            projects if self.deployed.live else None,
            git,
            self.bundle.settings.argocd.version,
            lambda: self.deployed.argocd_version,
        )


def _as_written(stored: Stored, item: HubObject | None) -> Manifest:
    """The object as we wrote it, if Argo CD has only rewritten it in an equivalent form."""
    if item and item.role is Role.CLUSTER and stored.editors:
        data = item.manifest["stringData"]
        if same_to_argocd(data, stored.manifest.get("stringData") or {}):
            return stored.manifest | {"stringData": data}
    if (
        item
        and item.role in (Role.SET, Role.ADDON)
        and stored.editors
        and stored.digest == item.digest
    ):
        ours, live = item.manifest["spec"], stored.manifest["spec"]
        if same(without_empty_fields(ours), without_empty_fields(live)):
            return stored.manifest | {"spec": ours}
    return stored.manifest


def _written(item: HubObject, stored: Stored | None) -> Manifest:
    if stored is None:
        return item.manifest
    ours = item.manifest["metadata"]
    untouched = _overlaid(item.manifest, stored.kept, ours)
    if stored.kept_on_write == stored.kept or (
        stored.digest == item.digest and _same_content(stored.manifest, untouched)
    ):
        return untouched
    return _overlaid(item.manifest, stored.kept_on_write, ours)


def _overlaid(
    manifest: Manifest, kept: Mapping[str, Mapping[str, str]], ours: Mapping[str, Value]
) -> Manifest:
    if not kept:
        return manifest
    metadata = {kind: {**kept[kind], **ours.get(kind, {})} for kind in METADATA}
    return manifest | {"metadata": manifest["metadata"] | metadata}


def content(manifest: Manifest) -> Manifest:
    """The parts of an object that count when two versions of it are compared."""
    found = {kind: manifest["metadata"].get(kind) or {} for kind in METADATA}
    found["stringData"] = manifest.get("stringData")
    # Pulumi drops nulls on the way to a custom resource.
    found |= without_nulls({key: manifest.get(key) for key in ("spec", "status")})
    return found


def _same_content(one: Manifest | None, other: Manifest | None) -> bool:
    if one is None or other is None or one is other:
        return one is other
    return same(content(one), content(other))


def without_empty_fields(value: Value) -> Value:
    """Remove the empty fields that a Go client adds when it writes an object back."""
    if isinstance(value, dict):
        items = ((key, without_empty_fields(item)) for key, item in value.items())
        return {key: item for key, item in items if item not in ({}, "", [], None)}
    return [without_empty_fields(item) for item in value] if isinstance(value, list) else value
