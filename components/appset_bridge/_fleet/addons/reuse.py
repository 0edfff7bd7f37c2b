"""Reuse the releases of an earlier build whose inputs are unchanged, to make a plan faster.

A release depends on its add-on's definition, its cluster, the overrides that apply, its values and
manifest files, and what their expressions read. Whatever cannot be shown to be the same counts as
changed.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from appset_bridge._core.marks import Unknown, Value, same
from appset_bridge._core.problems import BadInput, Layout, Step
from appset_bridge._expr.j2 import J2
from appset_bridge._expr.template import Template
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.addons.context import BuildContext
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.model import FleetCluster, Release

# A key that is computed from one of these is not followed, so its whole map is compared.
_NOT_FOLLOWED = dict.fromkeys(("cluster", "each", "values"), Unknown("an earlier build"))


class Reuse:
    def __init__(self, context: BuildContext, earlier: Bundle) -> None:
        self._context = context
        self._earlier = earlier
        self._same_clusters = {
            name: cluster
            for name, cluster in context.clusters.items()
            if _same_cluster(cluster, earlier.clusters.get(name))
        }
        self._same_at = cache(self._compare_at)

    def releases(self, addon: Addon) -> dict[str, list[Release]]:
        """The earlier releases that evaluating the add-on would give again, by cluster."""
        earlier = self._earlier.addons.get(addon.name)
        if earlier is None or earlier.warned or not _same_definition(addon, earlier):
            return {}
        reselected = {
            name
            for now, then in zip(addon.selections, earlier.selections, strict=True)
            for name, _ in now.items() ^ then.items()
        }

        @cache
        def in_doubt(
            files: tuple[str, ...], patterns: tuple[tuple[str, str], ...]
        ) -> list[Template | J2] | None:
            """What reads something that changed, if only for some clusters. None: a file did."""
            manifests = earlier.context.manifest_files
            paths = [path for each in patterns for path in manifests.matched(*each)]
            if not all(self._same_text(path, earlier) for path in (*files, *paths)):
                return None
            if not all(self._same_matches(*each, earlier) for each in patterns):
                return None
            parsed = map(earlier.context.files.get, files)
            readers: list[Template | J2] = [
                *addon.templates,
                *(each for path in paths for each in manifests.templates_in(path)),
                *(each for each in parsed if isinstance(each, J2)),
            ]
            return [each for each in readers if not self._same_reads(each, unbound)]

        unbound = addon.scope | _NOT_FOLLOWED

        def is_current(release: Release) -> bool:
            readers = in_doubt(release.files, release.manifest_patterns)
            if readers is None or release.options.restart_paths:
                return False
            cluster = release.cluster.scope
            return all(self._same_reads(each, unbound | {"cluster": cluster}) for each in readers)

        return {
            name: releases
            for name, releases in earlier.by_cluster.items()
            if name in self._same_clusters
            and name not in reselected
            and all(map(is_current, releases))
        }

    def _same_matches(self, directory: str, pattern: str, earlier: Addon) -> bool:
        then = earlier.context.manifest_files.matched(directory, pattern)
        try:
            return "*" not in pattern or self._context.inputs.glob(directory, pattern) == then
        except BadInput:
            return False

    def _same_text(self, path: str, earlier: Addon) -> bool:
        try:
            return self._context.inputs.text(path) == earlier.context.inputs.text(path)
        except BadInput:
            return False

    def _same_reads(self, reader: Template | J2, scope: Mapping[str, Value]) -> bool:
        try:
            paths = reader.reads(scope) if isinstance(reader, J2) else reader.references(scope)
            # The other names are `cluster`, `each`, `values` and `addon`, which are compared apart.
            return all(self._same_at(path) for path in paths if path[0] in self._context.scope)
        except (BadInput, RecursionError):  # the evaluation reports them, if it gets there
            return False

    def _compare_at(self, path: tuple[Step, ...]) -> bool:
        now: Value = self._context.scope
        then: Value = self._earlier.scope
        for depth, step in enumerate(path):
            if not all(isinstance(each, Mapping) and step in each for each in (now, then)):
                return bool(depth) and self._same_at(path[:depth])
            now, then = now[step], then[step]
        return same(now, then, exact=True)


def _same_cluster(now: FleetCluster, then: FleetCluster | None) -> bool:
    return (
        then is not None
        and now == then
        and same([now.scope, now.each], [then.scope, then.each], exact=True)
    )


def _same_definition(addon: Addon, earlier: Addon) -> bool:
    def definition(of: Addon) -> Value:
        fragments = (layer.fragment for layer in of.layers)
        return [[each.data, each.directory, *_as_typed([each.at.layout])] for each in fragments]

    return (
        same(definition(addon), definition(earlier), exact=True)
        and addon.context.manifests_chart == earlier.context.manifests_chart
        and addon.inline == earlier.inline
        and addon.context.settings.values_repo == earlier.context.settings.values_repo
    )


def _as_typed(layouts: Iterable[Layout | None]) -> Iterator[str | None]:
    """Each bare scalar as it was typed, which tells the version 1.1 from 1.10."""
    for layout in filter(None, layouts):
        yield layout.typed
        yield from _as_typed((layout.children or {}).values())
