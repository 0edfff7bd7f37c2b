"""Avoid listing every Application of a large hub when the add-ons' entries describe them."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from appset_bridge._applications.application import App
from appset_bridge._fleet.entries.addon_set import addon_of
from appset_bridge._plan.cluster_changes import changes_what_is_read
from appset_bridge._plan.deployed import ApplicationMetadata, Deployed, is_cluster
from appset_bridge._plan.transition import Transition

_MOST_READ_ONE_BY_ONE = 500  # Applications that come or go


def without_listing(transition: Transition) -> Deployed | None:
    """The deployed state, with each add-on's Applications derived from its entries on the hub.

    Only the Applications that are added or removed are read. The result is None if a full listing
    is needed, as when the change may affect another set.
    """
    bundle, deployed = transition.bundle, transition.deployed
    if bundle.undecided_parts or transition.adopted or _reaches_other_sets(transition):
        return None
    assumed: dict[str, App] = {}
    moving: set[str] = set()
    for name, wanted in bundle.addon_sets.items():
        old = transition.entries_before(name)
        if old is None:
            return None
        moving |= old.keys() ^ wanted.entries.keys()
        assumed |= {key: App.of_entry(entry, wanted) for key, entry in old.items()}
    if len(moving) > _MOST_READ_ONE_BY_ONE:
        return None
    assumed = {name: app for name, app in assumed.items() if name not in moving}
    assumed |= {app.name: app for app in deployed.fetch(moving)}

    def fetch(wanted: Collection[str]) -> Iterator[App]:
        yield from (assumed[name] for name in wanted if name in assumed)
        yield from deployed.fetch([name for name in wanted if name not in assumed])

    metadata = {name: ApplicationMetadata.of(app) for name, app in assumed.items()}
    return replace(deployed, applications_metadata=metadata, fetch=fetch)


def _reaches_other_sets(transition: Transition) -> bool:
    ours = {f"ApplicationSet/{name}" for name in transition.bundle.addon_sets}
    for key, change in transition.changes.items():
        if key not in ours and not is_cluster(change.before or change.after or {}):
            return True
    for name, manifest in transition.sets(transition.after).items():
        if name in transition.bundle.addon_sets or not transition.visible_cluster_changes:
            continue
        reads = transition.reads(manifest)
        if addon_of(manifest) and not reads.paths:  # another fleet's, with its own clusters
            continue
        if any(changes_what_is_read(each, reads) for each in transition.visible_cluster_changes):
            return True
    return False
