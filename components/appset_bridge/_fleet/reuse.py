"""Keep the releases of an earlier build whose inputs are the same, so that a plan costs little."""

from __future__ import annotations

from collections.abc import Iterable

from appset_bridge._core.marks import Value
from appset_bridge._core.problems import BadInput, Step
from appset_bridge._expr.template import references
from appset_bridge._fleet.addons import Addon
from appset_bridge._fleet.model import Release, same


class Reuse:
    def __init__(self, addon: Addon, earlier: Addon | None, same_clusters: set[str]) -> None:
        self._addon = addon
        self._earlier = earlier if earlier and _same_definition(addon, earlier) else None
        self._same_clusters = same_clusters
        self._same_files: dict[str, bool] = {}

    def release(self, cluster: str) -> Release | None:
        earlier = self._earlier
        if not earlier or cluster not in self._same_clusters or not self._addon.is_decided(cluster):
            return None
        release = earlier.releases.get(cluster)
        if not release or release.options.restart_paths:
            return None
        applied = (
            [layer.entry.at.path for layer in a.layers_for(cluster)] for a in (self._addon, earlier)
        )
        if next(applied) != next(applied):
            return None
        return release if all(self._same_file(path, earlier) for path in release.files) else None

    def _same_file(self, path: str, earlier: Addon) -> bool:
        if path not in self._same_files:
            try:
                text = self._addon.around.inputs.text(path)
                unchanged = text == earlier.around.inputs.text(path)
            except BadInput:
                unchanged = False
            if unchanged and path.endswith(".j2"):
                template = earlier.around.files.get(path)
                read = [(name,) for name in getattr(template, "names", ())]
                unchanged = _same_reads(read, self._addon, earlier)
            self._same_files[path] = unchanged
        return self._same_files[path]


def _same_definition(addon: Addon, earlier: Addon) -> bool:
    now, then = (
        [(each.entry.data, each.entry.directory) for each in a.layers] for a in (addon, earlier)
    )
    return (
        same(now, then)
        and addon.inline == earlier.inline
        and addon.around.settings.values_repo == earlier.around.settings.values_repo
        and _same_reads(references([data for data, _ in now]), addon, earlier)
    )


def _same_reads(paths: Iterable[tuple[Step, ...]], addon: Addon, earlier: Addon) -> bool:
    return all(same(_at(addon.scope, path), _at(earlier.scope, path)) for path in set(paths))


def _at(value: Value, path: tuple[Step, ...]) -> Value:
    """The value at a path, or the last one on the way where the path stops leading on."""
    if path[0] not in value:  # `cluster` and `values`, which are compared through their sources
        return None
    for step in path:
        if not isinstance(value, dict) or step not in value:
            break
        value = value[step]
    return value
