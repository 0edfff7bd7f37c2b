"""Evaluate an add-on's `rollout` and `dependsOn`, which are the same on all its clusters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from appset_bridge._core.problems import Location, Problems
from appset_bridge._fleet.evaluation import resolved
from appset_bridge._fleet.inputs import Fragment, Scope
from appset_bridge._fleet.spec.addon import Defaults
from appset_bridge._fleet.spec.rollout import RolloutSpec

_PER_CLUSTER = ("verify", "window")  # the keys of a wave that may read `cluster`


@dataclass(frozen=True, slots=True)
class RolloutLayers:
    """The `rollout` of the defaults and of the add-on, where a later key wins."""

    layers: Sequence[tuple[RolloutSpec, Location]]
    scope: Scope  # the add-on's
    # What the waves that count leave to be evaluated for each cluster, by number and key.
    per_cluster: Mapping[tuple[int, str], Fragment]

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
    per_cluster: dict[tuple[int, str], Fragment] = {}
    for common, own in map(_split, filter(None, fragments)):
        for spec, fragment in layers_with("rollout", [common], scope, problems):
            if spec.rollout is False:
                layers.clear()
            elif spec.rollout:
                layers.append((spec.rollout, fragment.at.child("rollout")))
                per_cluster = per_cluster if spec.rollout.waves is None else own
    return RolloutLayers(layers, scope, per_cluster)


def _split(fragment: Fragment) -> tuple[Fragment, dict[tuple[int, str], Fragment]]:
    """The fragment without the keys of its waves that may read `cluster`, and those keys."""
    match fragment.data:
        case {"rollout": {"waves": list(waves)} as rollout}:
            given = [fragment.child("rollout").child("waves").child(n) for n in range(len(waves))]
        case _:
            return fragment, {}
    maps = {index: wave for index, wave in enumerate(given) if isinstance(wave.data, dict)}
    own = {
        (n, k): wave.child(k) for n, wave in maps.items() for k in _PER_CLUSTER if k in wave.data
    }
    common = [
        maps[n].without(*_PER_CLUSTER).data if n in maps else it for n, it in enumerate(waves)
    ]
    return replace(fragment, data={"rollout": rollout | {"waves": common}}), own
