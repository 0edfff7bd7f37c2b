"""The chart versions and values files from which an add-on's wanted entries are made."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, lru_cache

from appset_bridge._core.names import short_hash
from appset_bridge._expr.template import compile_tree
from appset_bridge._fleet.addons.addon import Addon
from appset_bridge._fleet.model import Release
from appset_bridge._ledger.ingredients import Ingredient, Ingredients, charts_of

_ABSENT = "absent"


class AddonIngredients:
    def __init__(self, addon: Addon) -> None:
        self.addon = addon

    @cached_property
    def by_application(self) -> dict[str, Ingredients]:
        known: dict[tuple[int, tuple[str, ...]], Ingredients] = {}
        found = {}
        for release in self.addon.releases.values():
            key = id(release.options), release.files  # the options give the sources
            if key not in known:
                known[key] = charts_of(release.entry).union(self._files(release))
            found[release.entry.name] = known[key]
        return found

    @cached_property
    def files_of_every_stack(self) -> frozenset[str]:
        """The values files whose path depends on no stack and no cluster."""
        addon, paths = self.addon, set[str]()
        for layer in filter(None, (addon.context.defaults, addon.fragment)):
            listed = layer.data.get("valuesFiles")
            for item in listed if isinstance(listed, list) else ():
                template = compile_tree(
                    item.get("path") if isinstance(item, dict) else item, layer.at
                )
                path = template.evaluate(addon.scope, []) if template.names <= {"addon"} else None
                paths.update([layer.path(path)] if isinstance(path, str) else ())
        return frozenset(paths)

    def _files(self, release: Release) -> Iterator[Ingredient]:
        for path in release.files:
            if (text := self.addon.context.inputs.text(path)) is not None:
                yield Ingredient("file", path, _digest(text))
            elif path in self.files_of_every_stack:  # so that its deletion is promoted too
                yield Ingredient("file", path, _ABSENT)


@lru_cache(maxsize=256)
def _digest(text: str) -> str:
    return short_hash(text.replace("\r\n", "\n"), 16)
