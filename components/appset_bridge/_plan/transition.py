"""The hub's objects before and after a bundle is written."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from appset_bridge._core.marks import Manifest, Value, masked, revealed, to_json
from appset_bridge._fleet.addons.layers import named_by
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.objects.manifests import HubObject, key_of
from appset_bridge._plan.deployed import Deployed, Stored, is_cluster
from appset_bridge._plan.prediction import HubSnapshot, cluster_secrets

if TYPE_CHECKING:
    from appset_bridge._plan.prediction import Git

_METADATA = ("labels", "annotations")
_READ_BY_SETS = ("Secret", "ApplicationSet", "AppProject")


@dataclass(frozen=True, slots=True)
class ObjectChange:
    """The two may yet prove equal, where a value cannot be compared."""

    key: str
    before: Manifest | None
    after: Manifest | None


class Transition:
    def __init__(self, deployed: Deployed, bundle: Bundle, git: Git | None) -> None:
        self.deployed = deployed
        self.bundle = bundle
        self.adopted = sorted(
            key
            for key in bundle.objects
            if key in deployed.objects and deployed.objects[key].owner is None
            if named_by(key, bundle.adopt)
        )
        self.before = {key: stored.manifest for key, stored in deployed.objects.items()}
        self.after = self._after()
        self.changes = {
            key: ObjectChange(key, self.before.get(key), self.after.get(key))
            for key in sorted(self.before.keys() | self.after.keys())
            if not _same(self.before.get(key), self.after.get(key))
        }
        self.old = self._snapshot(self.before, deployed.git or git)
        self.new = self._snapshot(self.after, git)

    def sets(self, objects: Mapping[str, Manifest]) -> dict[str, Manifest]:
        found = (each for each in objects.values() if each["kind"] == "ApplicationSet")
        return {each["metadata"]["name"]: each for each in found}

    def foreign_labels(self) -> dict[str, dict[str, str]]:
        """By Secret name: the labels that others have on the fleet's clusters, afterwards."""
        found = {}
        for cluster in self.bundle.clusters.values():
            key = f"Secret/{cluster.secret_name}"
            stored, labels = self.deployed.objects.get(key), self.after[key]["metadata"]["labels"]
            if stored and stored.kept:
                found[cluster.secret_name] = {
                    k: labels[k] for k in stored.kept["labels"] if k in labels
                }
        return found

    def cluster_changes(self) -> list[ObjectChange]:
        return [
            each for each in self.changes.values() if is_cluster(each.before or each.after or {})
        ]

    def landing(self, key: str) -> Literal["first", "last"] | None:
        """When a hand-written set must be written, against the clusters' Secrets.

        Argo CD renders a missing label or annotation as empty text, so one that the set starts
        to read comes before it, and one that it stops reading goes after it.
        """
        if key not in self.changes:
            return None
        then, now = self._texts(key)
        gained, lost = self._metadata_keys
        if any(each in now for each in gained):
            return "last"
        return "first" if any(each in then for each in lost) else None

    def lost_early(self, key: str) -> set[str]:
        """The labels and annotations that go before a set which names them is written."""
        if self.landing(key) != "last":
            return set()
        then, now = self._texts(key)
        return {each for each in self._metadata_keys[1] if then.count(each) > now.count(each)}

    def new_but_keeping(self, keys: set[str]) -> HubSnapshot:
        """The new scene, if no cluster lost these labels and annotations."""

        def keeping(secret: Manifest) -> Manifest:
            old = content(self.before.get(key_of(secret), secret))
            kept = {kind: {k: old[kind][k] for k in keys & old[kind].keys()} for kind in _METADATA}
            return _overlaid(secret, kept, content(secret))

        return replace(self.new, secrets=list(map(keeping, self.new.secrets)))

    def _texts(self, key: str) -> list[str]:
        return [to_json(masked(side[key].get("spec"))) for side in (self.before, self.after)]

    @cached_property
    def _metadata_keys(self) -> tuple[set[str], set[str]]:
        """Those that a cluster which stays gains, and those that one loses."""
        gained: set[str] = set()
        lost: set[str] = set()
        for change in self.cluster_changes():
            if change.before and change.after:
                for kind in _METADATA:
                    then, now = (content(side)[kind] for side in (change.before, change.after))
                    gained |= now.keys() - then.keys()
                    lost |= then.keys() - now.keys()
        return gained, lost

    def _after(self) -> dict[str, Manifest]:
        bundle, stored = self.bundle, self.deployed.objects
        adopted = set(self.adopted)
        after = {}
        for key, old in stored.items():
            if not old.ours:
                after[key] = _overlaid(old.manifest, old.kept, {})
            elif key not in bundle.objects and bundle.may_hold(old.manifest["kind"]):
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
            known = {f"Secret/{cluster.secret_name}" for cluster in bundle.clusters.values()}
            after |= {
                k: old.manifest for k, old in stored.items() if k not in known and not old.ours
            }
        return after

    def _snapshot(self, objects: Mapping[str, Manifest], git: Git | None) -> HubSnapshot:
        manifests = objects.values()
        projects = frozenset(m["metadata"]["name"] for m in manifests if m["kind"] == "AppProject")
        context = [*self.deployed.context, *(manifest for _, manifest in self.bundle.shared)]
        context += [each for each in manifests if each["kind"] not in _READ_BY_SETS]
        return HubSnapshot(
            [each for each in manifests if is_cluster(each)],
            list({key_of(each): each for each in context}.values()),
            projects if self.deployed.live else None,
            git,
        )


def _written(item: HubObject, stored: Stored | None) -> Manifest:
    if stored is None:
        return item.manifest
    ours = item.manifest["metadata"]
    untouched = _overlaid(item.manifest, stored.kept, ours)
    if stored.kept_on_write == stored.kept or (
        stored.digest == item.digest and _same(stored.manifest, untouched)
    ):
        return untouched
    return _overlaid(item.manifest, stored.kept_on_write, ours)


def _overlaid(
    manifest: Manifest, kept: Mapping[str, Mapping[str, str]], ours: Mapping[str, Value]
) -> Manifest:
    if not kept:
        return manifest
    metadata = {kind: {**kept[kind], **ours.get(kind, {})} for kind in _METADATA}
    return manifest | {"metadata": manifest["metadata"] | metadata}


def content(manifest: Manifest) -> Manifest:
    """What counts when two versions of an object are compared."""
    found = {kind: manifest["metadata"].get(kind) or {} for kind in _METADATA}
    found["stringData"] = manifest.get("stringData")
    # Pulumi drops nulls on the way to a custom resource.
    found |= _without_nulls({key: manifest.get(key) for key in ("spec", "status")})
    return found


def _without_nulls(value: Value) -> Value:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value


def _same(one: Manifest | None, other: Manifest | None) -> bool:
    if one is None or other is None or one is other:
        return one is other
    first, second = content(one), content(other)
    if first != second and (first := revealed(first)) != (second := revealed(second)):
        return False
    return bool(_booleans(first.get("spec")) == _booleans(second.get("spec")))


def _booleans(value: Value) -> Value:
    """Where the booleans are, since to Python true equals 1."""
    if isinstance(value, dict):
        return {key: _booleans(item) for key, item in value.items()}
    return list(map(_booleans, value)) if isinstance(value, list) else isinstance(value, bool)
