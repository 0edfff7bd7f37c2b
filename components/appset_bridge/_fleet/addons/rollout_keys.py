"""Evaluate an add-on's `rollout` and `dependsOn`, which are the same on all its clusters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from appset_bridge._core.problems import Location, Problems
from appset_bridge._fleet.evaluation import resolved
from appset_bridge._fleet.inputs import Fragment, Scope
from appset_bridge._fleet.spec.addon import Defaults
from appset_bridge._fleet.spec.rollout import RolloutSpec


@dataclass(frozen=True, slots=True)
class RolloutLayers:
    """The `rollout` of the defaults and of the add-on, where a later key wins."""

    layers: Sequence[tuple[RolloutSpec, Location]]

    def get(self, field: str) -> Any:
        return getattr(self._last_with(field)[0], field) if self.layers else None

    def place_of(self, field: str) -> Location:
        return self._last_with(field)[1]

    def _last_with(self, field: str) -> tuple[RolloutSpec, Location]:
        giving = [layer for layer in self.layers if getattr(layer[0], field) is not None]
        return (giving or self.layers)[-1]


def layers_with(
    key: str, fragments: Iterable[Fragment | None], scope: Scope, problems: Problems
) -> Iterator[tuple[Defaults, Fragment]]:
    """Those of the defaults and the add-on that give this key."""
    for fragment in fragments:
        given = fragment.only(key) if fragment and key in fragment.data else None
        if fragment and given and (spec := resolved(Defaults, given, scope, problems)):
            yield spec, fragment


def rollout_layers(
    fragments: Iterable[Fragment | None], scope: Scope, problems: Problems
) -> RolloutLayers:
    layers: list[tuple[RolloutSpec, Location]] = []
    for spec, fragment in layers_with("rollout", fragments, scope, problems):
        if spec.rollout is False:
            layers.clear()
        elif spec.rollout:
            layers.append((spec.rollout, fragment.at.child("rollout")))
    return RolloutLayers(layers)
