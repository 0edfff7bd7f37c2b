"""Compare each add-on's entries on the hub with those that the fleet wants."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from appset_bridge._core.marks import same
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Problem
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.entries.addon_set import AddonSet, joined
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._fleet.rollouts.sets import DEPENDS_ON_ANNOTATION, names_in
from appset_bridge._plan.deployed import Deployed
from appset_bridge._plan.prediction import place_of


@dataclass(frozen=True)
class SetChange:
    """One add-on's entries before and after. A side on which it does not exist has none."""

    before: AddonSet
    after: AddonSet
    # The sets that the hub has for it, each with the Applications whose entries it holds.
    layout: Mapping[str, Collection[str]] = field(default_factory=dict)
    depended_on: Sequence[str] = ()  # the sets that the hub says it depends on
    is_unreadable: bool = False  # the hub has a set of this name, whose entries are not known
    is_on_secrets: bool = False  # an earlier version has left its entries on the cluster Secrets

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

    @cached_property
    def moved(self) -> list[str]:
        """The Applications that must go to another of the add-on's sets."""
        if len(self.layout) < 2 and self.after.set_count == 1:
            return []
        homes = {n: part.name for part in self.placed.parts for n in part.entries}
        found = ((name, own) for name, entries in self.layout.items() for own in entries)
        return sorted({own for name, own in found if homes.get(own, name) != name})

    @cached_property
    def placed(self) -> AddonSet:
        """The hub's entries, in as many sets as are wanted."""
        return replace(self.before, set_count=self.after.set_count)

    def pairs(self, applications: Collection[str]) -> list[tuple[Entry | None, Entry]]:
        """The hub's entry, if any, and the wanted one, for each of these Applications."""
        return [(self.before.entries.get(n), self.after.entries[n]) for n in applications]

    def is_readdressed(self, cluster: str) -> bool:
        old, new = self.before.by_cluster.get(cluster), self.after.by_cluster.get(cluster)
        return bool(old and new and not old[0].by_name and not same(old[0].server, new[0].server))

    def skips_waves(self, cluster: str, new_clusters: Collection[str]) -> bool:
        """Whether a cluster is new or has a new address, and so has no working entry to protect."""
        if cluster not in self.before.by_cluster:
            return cluster in new_clusters
        return self.is_readdressed(cluster)

    def keeping(self, applications: Collection[str]) -> AddonSet:
        """The wanted entries, but with these Applications as they are on the hub, or absent."""
        if not applications:
            return self.after
        old = self.before.entries
        entries = {
            name: old[name] if name in applications else entry
            for name, entry in self.after.entries.items()
            if name in old or name not in applications
        }
        entries |= {name: old[name] for name in self.removed if name in applications}
        return replace(self.after, entries=entries)


def set_changes(bundle: Bundle, deployed: Deployed) -> Iterator[SetChange]:
    """The change to each of the fleet's add-ons, and to each add-on that only the hub still has."""
    for name, wanted in bundle.addon_sets.items():
        parts = deployed.addon_parts(name, wanted)
        if parts is None:
            yield SetChange(wanted, wanted, is_unreadable=True)
        elif parts:
            yield _change(parts, wanted, deployed)
        else:
            yield SetChange(replace(wanted, entries={}), wanted)
    for name in sorted(deployed.addon_set_names.keys() - bundle.addon_sets.keys()):
        parts = deployed.addon_parts(name)
        if parts and parts[0].addon not in bundle.addons:
            old = joined(parts)
            theirs = deployed.objects[ObjectKey.of("ApplicationSet", parts[0].name)].kept.get(
                "annotations", {}
            )
            ours = {key: text for key, text in old.annotations.items() if key not in theirs}
            yield _change(parts, replace(old, entries={}, annotations=ours), deployed)


def _change(parts: Sequence[AddonSet], wanted: AddonSet, deployed: Deployed) -> SetChange:
    manifests = [
        deployed.objects[ObjectKey.of("ApplicationSet", each.name)].manifest for each in parts
    ]
    return SetChange(
        before=joined(parts),
        after=wanted,
        layout={each.name: each.entries.keys() for each in parts},
        depended_on=names_in(manifests[0], DEPENDS_ON_ANNOTATION),
        is_on_secrets=any("list" not in each["spec"]["generators"][0] for each in manifests),
    )


def unreadable_problem(change: SetChange, bundle: Bundle) -> Problem:
    cause = (
        f"ApplicationSet {change.name} on the hub does not hold entries that appset-bridge wrote, "
        "so no cluster can keep its entry while another changes"
    )
    fix = "deploy the add-on once with rollout: false and dependsOn: [], and outside any freeze"
    return Problem("unreadable-entries", place_of(bundle, change.name), cause, fix)
