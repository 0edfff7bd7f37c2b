"""A schedule as data: the stages of writes, waits and deletions that one run goes through."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, TypeAlias


class StepTarget(StrEnum):
    """What a step acts on. Each has its own form of key."""

    HUB = "hub"  # KIND/NAME of an object that the fleet owns
    SHARED = "shared"  # KIND/NAME of an object that is made when absent, and never deleted
    LABELS = "labels"  # Secret/NAME of a discovered cluster, of which only our labels are ours
    DESTINATION = "destination"  # CLUSTER/NAMESPACE/NAME of a Secret on a destination cluster


@dataclass(frozen=True, slots=True)
class Write:
    target: StepTarget
    key: str
    changes: bool  # False if the hub holds it already. It is declared to Pulumi all the same.


@dataclass(frozen=True, slots=True)
class Wait:
    applications: tuple[str, ...]
    until: Literal["gone"]


@dataclass(frozen=True, slots=True)
class Delete:
    target: StepTarget
    key: str


@dataclass(frozen=True, slots=True)
class Move:
    """Copy add-ons' entries from the cluster Secrets into their sets, before a rollout."""

    addons: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class RollOut:
    """Write entries step by step and wait for them, in the order of ``Comparison.delivery``."""

    addons: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Orphan:
    """Take the Applications of ``Comparison.hand_over`` away from their sets."""

    clusters: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Disown:
    """Leave a hub object in place, with no owner."""

    key: str


Step: TypeAlias = Write | Wait | Delete | Orphan | Disown | Move | RollOut


class Phase(StrEnum):
    """The stages, in the order in which they run."""

    DESTINATION_SECRETS = "Secrets on destination clusters"
    FOUNDATIONS = "projects and shared objects"
    PREREQUISITES = "repositories and cluster information"
    ORPHANED_APPLICATIONS = "Applications that are handed over"
    EARLY_SETS = "ApplicationSets that must change before their clusters"
    NEW_CLUSTERS = "new clusters"
    MOVING_SETS = "add-ons whose entries leave the cluster Secrets"
    CLUSTERS = "clusters"
    SETS = "ApplicationSets"
    ROLLOUT = "waves, dependencies and waits"
    ROLLED_OUT_SETS = "ApplicationSets that the rollout has written step by step"
    REMOVED_SETS = "removed ApplicationSets"
    REMOVED_APPLICATIONS = "removed Applications"
    REMOVED_CLUSTERS = "removed clusters"
    REMOVED_OTHERS = "other removed objects"


@dataclass(frozen=True, slots=True)
class Stage:
    """A group of steps that may run in any order, once every earlier stage has succeeded."""

    phase: Phase
    steps: Sequence[Step]


@dataclass(frozen=True, slots=True)
class Schedule:
    """The stages of one run.

    Every object of the fleet has one ``Write``, and every write comes before any deletion.
    """

    stages: Sequence[Stage]  # none is empty

    def steps(self, *phases: Phase) -> Iterator[Step]:
        """The steps of the given phases, or of all phases if none is given."""
        for stage in self.stages:
            if not phases or stage.phase in phases:
                yield from stage.steps
