"""Evaluate an add-on's `rollout`, and sort the fleet's clusters into its waves."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from appset_bridge._core.problems import BadInput, Location, Problem, Problems, suggestion
from appset_bridge._fleet.addons.rollout_keys import RolloutLayers
from appset_bridge._fleet.evaluation import given_fields
from appset_bridge._fleet.model import FleetCluster
from appset_bridge._fleet.rollouts.choices import Choices
from appset_bridge._fleet.rollouts.policy import AddonRollout, Amount, Wave
from appset_bridge._fleet.rollouts.verify import Verify, checks_of
from appset_bridge._fleet.spec.rollout import WaveSpec, seconds_in


class RolloutReader:
    """Reads add-ons' rollouts. Clusters are sorted into waves once for each distinct list."""

    def __init__(
        self,
        choices: Choices,
        timeout: float,
        problems: Problems,
        clusters: Mapping[str, FleetCluster],
    ) -> None:
        self._clusters = clusters
        self._choices = choices
        self._timeout = timeout  # for a rollout that gives none
        self._problems = problems
        self._sorted: dict[Location, tuple[Sequence[WaveSpec], list[Wave]]] = {}
        self._verifies: dict[Location, Verify] = {}

    def read(self, layers: RolloutLayers, selected: Collection[str]) -> AddonRollout:
        """Raises ``BadInput``."""
        at = layers.place_of("waves")
        waves = self._waves(layers.get("waves") or [], at.child("waves"))
        waves = [self._verified(wave, n, layers, selected) for n, wave in enumerate(waves)]
        if waves and (left := set(selected).difference(*(wave.clusters for wave in waves))):
            fix = "end the list with a wave that has no select, which takes the rest"
            cause = "an add-on goes to a cluster that is in no wave"
            self._problems.add(
                Problem("no-wave", at.child("waves"), cause, fix, clusters=tuple(sorted(left)))
            )
        until, at = layers.get("until"), layers.place_of("until")
        if until and until not in (names := [wave.name for wave in waves]):
            cause = f'there is no wave "{until}"'
            fix = suggestion(until, names, "The waves")
            raise BadInput(Problem("unknown-wave", at.child("until"), cause, fix))
        timeout, max_wait = layers.get("timeout"), layers.get("max_wait")
        return AddonRollout(
            waves=waves,
            timeout=seconds_in(timeout) if timeout else self._timeout,
            rolls_back=layers.get("on_failure") == "rollback",
            until=until or None,
            pins=bool(layers.get("pin")) and len(waves) > 1,
            max_wait=seconds_in(max_wait) if max_wait else math.inf,
        )

    def _verified(
        self, wave: Wave, index: int, layers: RolloutLayers, selected: Collection[str]
    ) -> Wave:
        """The wave with one add-on's checks."""
        if written := layers.per_cluster.get((index, "verify")):
            if written.at not in self._verifies:
                self._verifies[written.at] = Verify(written, self._problems)
            members = [self._clusters[name] for name in selected if name in wave.clusters]
            found = self._verifies[written.at].by_cluster(members, layers.scope, wave.soak)
            return replace(wave, checks=found)
        if specs := layers.get("waves")[index].verify:  # an expression gave the whole wave
            at = layers.place_of("waves").child("waves", index, "verify")
            checks = checks_of(list(map(given_fields, specs)), at, wave.soak)
            return replace(wave, checks=dict.fromkeys(wave.clusters, checks))
        return wave

    def _waves(self, specs: Sequence[WaveSpec], at: Location) -> list[Wave]:
        if at not in self._sorted or self._sorted[at][0] != specs:
            self._sorted[at] = (specs, self._sort_clusters(specs, at))
        return self._sorted[at][1]

    def _sort_clusters(self, specs: Sequence[WaveSpec], at: Location) -> list[Wave]:
        found = Problems()
        taken: set[str] = set()
        waves = []
        for index, spec in enumerate(specs):
            here = at.child(index)
            if any(earlier.name == spec.name for earlier in specs[:index]):
                cause = f'two waves are named "{spec.name}"'
                found.add(Problem("duplicate", here.child("name"), cause, "rename one of the two"))
            if index + 1 < len(specs) and not {"select", "clusters"} & spec.model_fields_set:
                cause = f'wave "{spec.name}" takes all the clusters that are left, but is not last'
                found.add(Problem("wave-order", here, cause, "give it a select, or put it last"))
            with found.caught():
                members = self._choices.read(spec, here).members - taken
                taken |= members
                waves.append(_wave(spec, members))
        found.check()
        return waves


def _wave(spec: WaveSpec, clusters: frozenset[str]) -> Wave:
    return Wave(
        name=spec.name,
        clusters=clusters,
        batch=Amount.parse(spec.batch or "100%"),
        soak=seconds_in(spec.soak) if spec.soak else 0,
        max_failures=Amount.parse(spec.max_failures or "0"),
    )
