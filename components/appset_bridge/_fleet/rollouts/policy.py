"""A fleet's `wait`, `dependsOn`, `rollout`, `promotion` and `freeze`, after evaluation."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from appset_bridge._core.problems import Location
from appset_bridge._core.windows import Window
from appset_bridge._fleet.addons.layers import named_by
from appset_bridge._fleet.rollouts.checks import Check
from appset_bridge._selectors.selector import Labels, Selector

DEFAULT_TIMEOUT = 600.0  # seconds


@dataclass(frozen=True, slots=True)
class Amount:
    """A number of clusters, or a percentage of a wave's clusters."""

    number: int
    is_percentage: bool = False

    @classmethod
    def parse(cls, text: str) -> Amount:
        return cls(int(text.removesuffix("%")), text.endswith("%"))

    def out_of(self, total: int) -> int:
        """The number of clusters. A percentage is rounded down, the safe way for both its uses."""
        return self.number * total // 100 if self.is_percentage else self.number


@dataclass(frozen=True, slots=True)
class Wave:
    name: str
    clusters: frozenset[str]  # of the fleet, whether or not they get the add-on
    batch: Amount = Amount(100, is_percentage=True)
    soak: float = 0  # seconds
    max_failures: Amount = Amount(0)
    checks: Mapping[str, Sequence[Check]] = field(default_factory=dict)  # by cluster


@dataclass(frozen=True, slots=True)
class AddonRollout:
    waves: Sequence[Wave] = ()
    timeout: float = DEFAULT_TIMEOUT
    rolls_back: bool = False
    until: str | None = None
    pins: bool = False
    max_wait: float = math.inf  # seconds

    def with_earlier_clusters(self) -> Iterator[tuple[Wave, frozenset[str]]]:
        """Each wave, with its clusters and those of the waves before it."""
        reached = frozenset[str]()
        for wave in self.waves:
            reached |= wave.clusters
            yield wave, reached

    def held_waves(self) -> Sequence[Wave]:
        """The waves that come after `until`."""
        names = [wave.name for wave in self.waves]
        return self.waves[names.index(self.until) + 1 :] if self.until else ()


@dataclass(frozen=True, slots=True)
class ClusterChoice:
    """The `clusters` and `select` of a wave or a freeze. A cluster must pass each that is given."""

    patterns: Sequence[str] | None
    selector: Selector | None
    members: frozenset[str]  # the fleet's clusters that it includes

    def includes(self, cluster: str, labels: Labels) -> bool:
        """Whether the cluster is chosen. A label that is not known yet counts as a match."""
        if self.patterns is not None and not named_by(cluster, self.patterns):
            return False
        return self.selector is None or self.selector.matches(labels) is not False


@dataclass(frozen=True, slots=True)
class Freeze:
    clusters: ClusterChoice
    addons: Sequence[str]  # names or globs
    reason: str | None
    at: Location
    identity: str  # stored format: a hash of how it chooses clusters


@dataclass(frozen=True, slots=True)
class Typo:
    """A name in a wave or a freeze that matches nothing, and is one slip from one that would."""

    noun: str  # cluster, add-on or label
    typed: str  # a label is KEY or KEY=VALUE
    meant: str
    at: Location


@dataclass(frozen=True, slots=True)
class Promotion:
    stack: str  # that must prove a change first
    context: str | None  # of that stack's hub, if it is another
    proven_for: float  # seconds
    at: Location  # of `from`


@dataclass(frozen=True, slots=True)
class RolloutPolicy:
    wait: float | None = None  # the seconds that `wait` allows; None if the fleet does not wait
    rollouts: Mapping[str, AddonRollout] = field(default_factory=dict)  # by add-on
    # By add-on, for those that have any. An add-on comes after its own dependencies.
    dependencies: Mapping[str, Sequence[str]] = field(default_factory=dict)
    freezes: Sequence[Freeze] = ()
    typos: Sequence[Typo] = ()  # which another stack may yet excuse
    # By add-on: the `rollout` or `dependsOn` that makes it change cluster by cluster.
    ordered_at: Mapping[str, Location] = field(default_factory=dict)
    # By add-on, and then by cluster: the window of the cluster's wave.
    windows: Mapping[str, Mapping[str, Window]] = field(default_factory=dict)
    promotions: Mapping[str, Promotion] = field(default_factory=dict)  # by add-on

    @property
    def waits(self) -> bool:
        """Whether `pulumi up` has to watch Applications."""
        return self.wait is not None or bool(self.ordered_at)

    @property
    def may_hold(self) -> bool:
        return bool(self.freezes) or any(each.until for each in self.rollouts.values())

    def timeout_of(self, addon: str) -> float:
        rollout = self.rollouts.get(addon)
        return rollout.timeout if rollout else self.wait or DEFAULT_TIMEOUT
