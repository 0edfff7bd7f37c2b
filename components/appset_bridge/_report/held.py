"""The Applications that a run holds back, as they are and as the fleet wants them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from appset_bridge._applications.application import App
from appset_bridge._fleet.model import Release
from appset_bridge._plan.comparison import Comparison
from appset_bridge._plan.holds import Hold


class HeldPair(NamedTuple):
    name: str
    hold: Hold
    apps: tuple[App, App] | None  # None unless it exists on both sides


def held_pairs(comparison: Comparison) -> Iterator[HeldPair]:
    bundle, base = comparison.bundle, comparison.deployed.bundle

    @cache
    def releases(addon: str) -> dict[str, Release]:
        own = bundle.addons[addon].releases.values() if addon in bundle.addons else ()
        return {release.name: release for release in own}

    for name, hold in comparison.delivery.holds.items():
        apps = None
        if hold.action == "change" and (release := releases(hold.addon).get(name)):
            held = bundle.addon_sets[bundle.addons[hold.addon].set_name]
            earlier = base.addons.get(hold.addon) if base else None
            was = earlier.releases.get(release.key) if earlier else None
            before = App.of_entry(held.entries[name], held, was)
            apps = before, App.of_entry(release.entry, held, release)
        yield HeldPair(name, hold, apps)
