"""Stop a hand-written set that reads the keys which add-ons once had on cluster Secrets."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core import names
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.problems import Problem, listed
from appset_bridge._fleet.entries.addon_set import addon_of
from appset_bridge._plan.prediction import place_of
from appset_bridge._plan.transition import Transition


def addon_key_readers(transition: Transition) -> Iterator[Problem]:
    """Another owner's set counts only for our add-ons, since others may still have keys."""
    bundle = transition.bundle
    sets = transition.sets(transition.after)
    sets |= {
        each.name: each.manifest for each in bundle.external_sets or () if each.name not in sets
    }
    for name, manifest in sets.items():
        if addon_of(manifest):
            continue
        read = {path[2] for path in transition.reads(manifest).paths if len(path) > 2}
        addons = {
            key.removeprefix(names.ADDON_PREFIX)
            for key in read
            if key.startswith(names.ADDON_PREFIX)
        }
        if ObjectKey.of("ApplicationSet", name) not in bundle.objects:
            addons &= bundle.addons.keys()
        if addons:
            keys = listed(names.ADDON_PREFIX + addon for addon in sorted(addons))
            cause = f"ApplicationSet {name} reads {keys}, which cluster Secrets no longer carry"
            fix = (
                f"select the clusters by their own labels, as {listed(sorted(addons))} does, "
                "and put a value that the set needs into the cluster's info"
            )
            yield Problem("addon-key", place_of(bundle, name), cause, fix)
