"""Decide whether an expression reads a given input, by itself or through `cluster` or `each`."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.explain import Origin, Path, of_cluster, of_for_each
from appset_bridge._fleet.model import Release
from appset_bridge._report.uses.sites import Site, overlap


class Reach:
    def __init__(self, bundle: Bundle, target: Path, *, exists: bool) -> None:
        """An input that does not exist is in no collection, so only its own path reads it."""
        self._shortest = 1 if exists else len(target)
        self.target = target
        self._bundle = bundle
        self.clusters_at = cache(self._clusters_at)
        self.always = cache(self._always)
        self.may = cache(self._may)

    def ends_in(self, origin: Origin) -> bool:
        return self.among(end.name for end in origin.ends())

    def among(self, paths: Iterable[Path]) -> bool:
        return any(len(path) >= self._shortest and overlap(path, self.target) for path in paths)

    def _clusters_at(self, path: Path) -> frozenset[str]:
        """The clusters whose field at this path comes from the input."""
        scope, clusters = self._bundle.scope, self._bundle.clusters
        return frozenset(n for n, c in clusters.items() if self.ends_in(of_cluster(c, scope, path)))

    def _always(self, site: Site) -> bool:
        """Whether the site reads the input whatever its computed keys are."""
        return self.among(p for p in site.references(None) if len(p) >= len(self.target))

    def _may(self, site: Site) -> bool:
        """Whether the site reads the input for any Application, other than through `values`."""
        return any(
            overlap(path, self.target)
            or path[0] == "each"
            or (path[0] == "cluster" and bool(self.clusters_at(path[1:])))
            for path in site.references(None)
            if path
        )

    def through(self, path: Path, addon: Addon, release: Release) -> bool:
        """Whether a path that an add-on's expression reads for one Application is the input."""
        if path[0] == "cluster":
            return release.cluster.name in self.clusters_at(path[1:])
        if path[0] == "each" and release.instance:
            place = (release.instance.step, *path[2:])
            return self.gives(of_for_each(addon, release.cluster, place), path[1:2] == ("key",))
        return self.among([path])

    def gives(self, item: Origin, is_key: bool) -> bool:
        """Whether an item of a `forEach`, or only its key, comes from the input.

        A key does not come from an input that lies inside the item.
        """
        names = (end.name for end in item.ends())
        return self.among(name for name in names if not is_key or len(name) >= len(self.target))
