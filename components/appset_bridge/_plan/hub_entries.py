"""Compare each add-on's entries on the hub with those that the fleet wants."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from appset_bridge._core.marks import same
from appset_bridge._core.problems import Location, Problem
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.entries.addon_set import AddonSet, Carrier
from appset_bridge._fleet.entries.carrier import HOW_TO_SHRINK
from appset_bridge._fleet.rollouts.sets import DEPENDS_ON_ANNOTATION, names_in
from appset_bridge._plan.deployed import Deployed
from appset_bridge._plan.prediction import place_of


@dataclass(frozen=True)
class SetChange:
    """One add-on's set before and after. A side on which it does not exist has no entries."""

    before: AddonSet
    after: AddonSet
    depended_on: Sequence[str] = ()  # the sets that the hub says it depends on
    is_unreadable: bool = False  # the hub has a set of this name, whose entries are not known

    @property
    def name(self) -> str:
        return self.after.name

    @property
    def addon(self) -> str:
        return self.after.addon

    @cached_property
    def created(self) -> list[str]:
        return [name for name in self.after.entries if name not in self.before.entries]

    @cached_property
    def changed(self) -> list[str]:
        old = self.before.entries
        return [n for n, e in self.after.entries.items() if n in old and not e.same_as(old[n])]

    @cached_property
    def removed(self) -> list[str]:
        return [name for name in self.before.entries if name not in self.after.entries]

    @cached_property
    def written(self) -> set[str]:
        """The clusters on which an entry is created or changed."""
        return {self.after.entries[name].cluster for name in (*self.created, *self.changed)}

    def skips_waves(self, cluster: str, new_clusters: Collection[str]) -> bool:
        """Whether a cluster is new or has a new address, and so has no working entry to protect."""
        old, new = self.before.by_cluster.get(cluster), self.after.by_cluster.get(cluster)
        if not old:
            return cluster in new_clusters
        return bool(new and not old[0].by_name and not same(old[0].server, new[0].server))

    def keeping(self, applications: Collection[str]) -> AddonSet:
        """The wanted set, but with these Applications left as they are on the hub, or absent."""
        old = self.before.entries
        entries = {
            name: old[name] if name in applications else entry
            for name, entry in self.after.entries.items()
            if name in old or name not in applications
        }
        entries |= {name: old[name] for name in self.removed if name in applications}
        return replace(self.after, entries=entries)

    def too_large(self, at: Location) -> Problem:
        cause = f"ApplicationSet {self.name} has no room for old and new entries side by side"
        fix = f"{HOW_TO_SHRINK}; or make this change without waves, dependencies or a freeze"
        return Problem("too-large", at, cause, fix)


def set_changes(bundle: Bundle, deployed: Deployed) -> Iterator[SetChange]:
    """The change to each of the fleet's add-ons, and to each add-on that only the hub still has."""
    for name, wanted in bundle.addon_sets.items():
        stored = deployed.objects.get(f"ApplicationSet/{name}")
        if stored is None:
            yield SetChange(replace(wanted, entries={}), wanted)
            continue
        is_same = wanted.carrier is Carrier.SET and same(
            stored.manifest.get("spec"), wanted.manifest["spec"]
        )
        old = wanted if is_same else deployed.addon_set(name)
        depended_on = names_in(stored.manifest, DEPENDS_ON_ANNOTATION)
        yield SetChange(old or wanted, wanted, depended_on, is_unreadable=old is None)
    for key, stored in deployed.objects.items():
        kind, _, name = key.partition("/")
        if kind != "ApplicationSet" or not stored.ours or key in bundle.objects:
            continue
        if (old := deployed.addon_set(name)) and old.addon not in bundle.addons:
            theirs = stored.kept.get("annotations", {})
            ours = {key: text for key, text in old.annotations.items() if key not in theirs}
            emptied = replace(old, entries={}, annotations=ours)
            yield SetChange(old, emptied, names_in(stored.manifest, DEPENDS_ON_ANNOTATION))


def new_clusters(bundle: Bundle, deployed: Deployed) -> frozenset[str]:
    """The clusters that no completed run has deployed.

    This reads the record and not the cluster Secrets, because an interrupted run may have left a
    Secret behind.
    """
    record = deployed.record
    known = {*record.objects, *(f"Secret/{name}" for name in record.labelled)} if record else ()
    clusters = bundle.clusters.items()
    return frozenset(name for name, each in clusters if f"Secret/{each.secret_name}" not in known)


def unreadable_problem(change: SetChange, bundle: Bundle) -> Problem:
    cause = (
        f"ApplicationSet {change.name} on the hub does not hold entries that appset-bridge wrote, "
        "so no cluster can keep its entry while another changes"
    )
    fix = "deploy the add-on once with rollout: false and dependsOn: [], and outside any freeze"
    return Problem("unreadable-entries", place_of(bundle, change.name), cause, fix)
