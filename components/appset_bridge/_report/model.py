"""The plan as data. It holds nothing sensitive, so any renderer may show all of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from appset_bridge._core.problems import Problem, Step
from appset_bridge._plan.comparison import Workloads
from appset_bridge._plan.delivery import Delivery
from appset_bridge._plan.holds import Hold
from appset_bridge._rollout.order import AddonOrder
from appset_bridge._status.applications import Row


class Action(StrEnum):
    """What happens to an object. The members are in the order in which a plan lists them."""

    DELETE = "delete"
    REPLACE = "replace"  # it exists afterwards, but the guard counts a removal
    CHANGE = "change"
    CREATE = "create"


class Category(StrEnum):
    APPLICATION = "applications"
    CLUSTER = "clusterSecrets"
    SET = "applicationSets"
    PROJECT = "projects"
    REPOSITORY = "repositories"
    DESTINATION_SECRET = "destinationSecrets"
    OTHER = "otherObjects"
    RENDERED = "chartObjects"


class Field(NamedTuple):
    """One changed leaf.

    ``before`` and ``after`` are JSON texts, or None where the value is absent, sensitive or
    unknown.
    """

    path: tuple[Step, ...]
    action: Action
    before: str | None = None
    after: str | None = None
    sensitive: bool = False
    unknown: bool = False  # the new value is known after apply
    cause: str = ""


@dataclass(frozen=True, slots=True)
class PlannedChange:
    """One object that a plan creates, changes, replaces or deletes."""

    category: Category
    kind: str
    name: str
    action: Action
    cause: str = ""  # of the whole; a field has its own
    fields: tuple[Field, ...] = ()
    cluster: str | None = None
    application_set: str | None = None
    application: str | None = None  # the one whose chart gives this object
    workloads: Workloads | None = None
    allowed: bool | None = None  # by allowDelete; None where the guard asks for no allowance
    implied: bool = False  # it only carries changes that are shown on the Applications
    addon: str | None = None  # or the hand-written set of an Application
    held_by: str | None = None  # the reason, for a change that the run holds back


class Edit(NamedTuple):
    """One field of an add-on that changes for one cause."""

    addon: str
    path: tuple[Step, ...]
    cause: str


@dataclass(frozen=True)
class RunOrder:
    """The order in which `pulumi up` deploys and removes add-ons, and the changes it holds back."""

    addons: Sequence[AddonOrder] = ()
    removals: Sequence[Sequence[str]] = ()
    holds: Mapping[str, Hold] = field(default_factory=dict)  # by Application
    lifted: Mapping[str, Sequence[str]] = field(default_factory=dict)  # clusters, by add-on
    lifted_holds: Sequence[str] = ()  # a sentence for each, with its reason

    @classmethod
    def of(cls, delivery: Delivery) -> RunOrder:
        due = [each for each in delivery.orders.values() if each.is_due]
        return cls(due, delivery.removals, delivery.holds, delivery.no_longer_held, delivery.lifted)


@dataclass(frozen=True)
class Plan:
    stack: str
    against: str  # what it is compared with, in words
    changes: Sequence[PlannedChange]
    unchanged: int  # Applications
    incomplete: Sequence[str] = ()  # sentences
    not_compared: Sequence[str] = ()  # names of values
    undecided: bool = False  # something that is about to change decides what exists
    stops: Sequence[Problem] = ()
    warnings: Sequence[Problem] = ()
    failing: Sequence[Row] = ()  # Applications on the hub, as they are before the change
    order: RunOrder = field(default_factory=RunOrder)
    # By the fleet, its defaults, an add-on or a source. The hub does not record these rules.
    safety: Mapping[str, Sequence[Field]] = field(default_factory=dict)
    held: Sequence[PlannedChange] = ()  # they are not among ``changes``
    overridden: Mapping[Edit, Mapping[str, str]] = field(default_factory=dict)  # why, by cluster
    columns: Mapping[str, str] = field(default_factory=dict)  # of the table, by cluster
    broken_base: Sequence[str] = ()  # sentences, which strict mode does not count
    pending: Plan | None = None  # what the base would change on the hub

    @property
    def has_changes(self) -> bool:
        lifted = self.order.lifted or self.order.lifted_holds
        return bool(self.changes or self.safety or lifted) or self.undecided

    @property
    def has_any_changes(self) -> bool:
        """Whether it has changes of its own or pending ones."""
        return self.has_changes or bool(self.pending and self.pending.has_changes)

    def totals(self) -> dict[Category, dict[Action, int]]:
        counts = Counter((change.category, change.action) for change in self.changes)
        return {kind: {action: counts[kind, action] for action in Action} for kind in Category}
