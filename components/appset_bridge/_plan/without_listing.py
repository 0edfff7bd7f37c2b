"""Avoid listing every Application of a large hub when the add-ons' entries describe them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from appset_bridge._applications.application import App
from appset_bridge._fleet.entries.addon_set import addon_of
from appset_bridge._fleet.objects.manifests import Role
from appset_bridge._plan.cluster_changes import changes_what_is_read
from appset_bridge._plan.deployed import ApplicationMetadata, Deployed, is_cluster
from appset_bridge._plan.transition import Transition

_MOST_READ_ONE_BY_ONE = 500  # Applications that come or go


def coming_or_going(transition: Transition) -> set[str] | None:
    """The add-ons' Applications that are added or removed, which is all that must be read.

    The result is None if a full listing is needed, as when the change may affect another set.
    """
    bundle = transition.bundle
    if bundle.undecided_parts or transition.adopted or _reaches_other_sets(transition):
        return None
    names: set[str] = set()
    for name, wanted in bundle.addon_sets.items():
        old = transition.entries_before(name)
        if old is None:
            return None
        names |= old.keys() ^ wanted.entries.keys()
    return names if len(names) <= _MOST_READ_ONE_BY_ONE else None


def without_listing(transition: Transition, read: Mapping[str, App | None]) -> Deployed:
    """The deployed state, with each add-on's Applications derived from its entries on the hub.

    ``read`` has the hub's answer for each name that ``coming_or_going`` gave.
    """
    assumed = {
        name: App.of_entry(entry, wanted)
        for set_name, wanted in transition.bundle.addon_sets.items()
        for name, entry in (transition.entries_before(set_name) or {}).items()
    }
    applications = {**assumed, **read}
    metadata = {name: ApplicationMetadata.of(app) for name, app in applications.items() if app}
    return replace(transition.deployed, applications_metadata=metadata, applications=applications)


def _reaches_other_sets(transition: Transition) -> bool:
    ours = {key for key, item in transition.bundle.objects.items() if item.role is Role.ADDON}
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
