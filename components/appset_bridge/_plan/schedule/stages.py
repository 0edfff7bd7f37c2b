"""A schedule as data: the stages of one run, whose steps each hold all that they need."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from appset_bridge._applications.application import App
from appset_bridge._applications.quotable_secrets import QuotableSecrets
from appset_bridge._core.marks import Manifest
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._fleet.model import DestinationSecret
from appset_bridge._ledger.ledger import FleetLedger, Ledger
from appset_bridge._plan.delivery import Delivery
from appset_bridge._plan.gates import Gate
from appset_bridge._plan.hub_entries import SetChange
from appset_bridge._plan.schedule.phases import Phase


class StepTarget(StrEnum):
    """What one of Pulumi's writes, or a deletion, acts on."""

    HUB = "hub"  # an object that the fleet owns
    SHARED = "shared"  # an object that is made when absent, and never deleted
    LABELS = "labels"  # the Secret of a discovered cluster, of which only our labels are ours


@dataclass(frozen=True, slots=True)
class Write:
    """A write that Pulumi makes. ``execute`` carries out every other step."""

    target: StepTarget
    key: ObjectKey
    changes: bool  # False if the hub holds it already. It is declared to Pulumi all the same.


class Right(NamedTuple):
    verb: str
    kind: str
    purpose: str


@dataclass(frozen=True, slots=True)
class Begin:
    """Check the run's rights, become the ledger's writer, and note what is about to change."""

    rights: Sequence[Right]
    ledger: Ledger | None = None  # as it is to be stored now. A lone component has none
    changes: Sequence[SetChange] = ()  # of each add-on, as if nothing were held
    awaited: frozenset[str] = frozenset()  # the add-ons that only a rollout can prove
    left_soaking: frozenset[str] = frozenset()  # Applications whose soak outlasts `maxWait`
    gates: Mapping[str, Gate] = field(default_factory=dict)  # by add-on
    # What the run is about to take on the hub: objects as KIND/NAME, clusters and servers.
    claims: Sequence[str] = ()
    secrets: Sequence[DestinationSecret] = ()  # that it is about to write
    timeouts: Mapping[str, float] = field(default_factory=dict)  # by add-on, for `rollback`
    size_of_sets: int | None = None  # which limits the ledger's size


@dataclass(frozen=True, slots=True)
class Adopt:
    manifest: Manifest


@dataclass(frozen=True, slots=True)
class Restore:
    """Put back a hub object that Pulumi takes for written, as the fleet declares it."""

    manifest: Manifest


@dataclass(frozen=True, slots=True)
class WriteSecret:
    """Add and change the keys of a Secret on its cluster, or with ``trims`` remove the others."""

    secret: DestinationSecret
    users: Sequence[str]  # Applications
    digest: str
    adopts: bool = False
    is_new: bool = False
    trims: bool = False


@dataclass(frozen=True, slots=True)
class Orphan:
    """Take the Applications of clusters that are handed over away from their sets."""

    clusters: tuple[str, ...]
    applications: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Move:
    """Put an add-on's entries, unchanged, into the sets that are to hold them."""

    change: SetChange


@dataclass(frozen=True, slots=True)
class WriteEntries:
    """Give an add-on's sets all their wanted entries at once."""

    change: SetChange
    is_awaited: bool = False


@dataclass(frozen=True, slots=True)
class NoteClusters:
    """From here on, the fleet's clusters are no longer new."""

    fleet: FleetLedger


class HandWrittenSet(NamedTuple):
    manifest: Manifest
    applications: Mapping[str, App]


@dataclass(frozen=True, slots=True)
class RollOut:
    """Write entries step by step, and wait for them."""

    delivery: Delivery
    secrets: QuotableSecrets
    hand_written: Mapping[ObjectKey, HandWrittenSet] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Wait:
    """Wait until these Applications are gone."""

    applications: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Delete:
    target: StepTarget  # Pulumi removes labels, once the program has succeeded
    key: ObjectKey


@dataclass(frozen=True, slots=True)
class DeleteSecret:
    key: str  # CLUSTER/NAMESPACE/NAME


@dataclass(frozen=True, slots=True)
class Disown:
    """Leave a hub object in place, with no owner."""

    key: ObjectKey


@dataclass(frozen=True, slots=True)
class End:
    """Forget what has gone, and give up the ledger."""

    fleet: FleetLedger
    applications: Mapping[str, frozenset[str]]  # those that stay, by their key in the ledger
    changes: Sequence[SetChange]  # of each add-on, as if nothing were held


@dataclass(frozen=True, slots=True)
class EndCommand:
    """Give up the ledger, and leave the rest of it as it is."""

    rolled_back: str | None = None  # an add-on


Step: TypeAlias = (
    Write
    | Begin
    | Adopt
    | Restore
    | WriteSecret
    | Orphan
    | Move
    | WriteEntries
    | NoteClusters
    | RollOut
    | Wait
    | Delete
    | DeleteSecret
    | Disown
    | End
    | EndCommand
)


@dataclass(frozen=True, slots=True)
class Stage:
    """A group of steps that may run in any order, once every earlier stage has succeeded."""

    phase: Phase
    steps: Sequence[Step]


@dataclass(frozen=True, slots=True)
class Schedule:
    """The stages of one run. Every write comes before any deletion."""

    stages: Sequence[Stage]  # none is empty
    # False if the hub and the ledger hold all that is wanted. The run then only notes what it sees.
    has_work: bool = True

    def steps(self, *phases: Phase) -> Iterator[Step]:
        """The steps of the given phases, or of all phases if none is given."""
        for stage in self.stages:
            if not phases or stage.phase in phases:
                yield from stage.steps
