"""Check the names of add-ons and clusters that a command is given."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from appset_bridge._core.problems import Location, Problem, suggestion
from appset_bridge._fleet.bundle import Bundle


def unknown_addons(names: Iterable[str], *bundles: Bundle) -> Iterator[Problem]:
    """A renamed add-on has both its names."""
    written = {addon.written_name for bundle in bundles for addon in bundle.addons.values()}
    for name in names:
        if name not in written and not any(name in bundle.addons for bundle in bundles):
            cause, fix = f'there is no add-on "{name}"', suggestion(name, written, "The add-ons")
            yield Problem("unknown-addon", Location("ADDON"), cause, fix)


def unknown_cluster(name: str, bundle: Bundle) -> Iterator[Problem]:
    if name not in bundle.clusters:
        cause = f'there is no cluster "{name}"'
        if bundle.undecided_parts:
            cause += " among those that are known here"
        fix = suggestion(name, bundle.clusters, "The clusters")
        yield Problem("unknown-cluster", Location("CLUSTER"), cause, fix)
