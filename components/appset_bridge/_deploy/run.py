"""What the stages of one run share: the hub, the clock, the ledger, and what has happened."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from appset_bridge._core.owner import Owner
from appset_bridge._deploy.clock import Clock
from appset_bridge._deploy.destinations import Destinations
from appset_bridge._deploy.ledger_writer import LedgerWriter
from appset_bridge._deploy.objects import HubObjects
from appset_bridge._deploy.owned_secret import SecretPlace
from appset_bridge._deploy.removal import Remover
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._fleet.entries.pins import Revisions
from appset_bridge._fleet.spec.notify import WebhookSpec
from appset_bridge._ledger.history import Outcome
from appset_bridge._plan.delivery import Delivery
from appset_bridge._plan.hub_entries import SetChange


class RunLog(Protocol):
    """Whoever has started the run."""

    def say(self, text: str, *, is_status: bool = False) -> None:
        """On a terminal, the next status takes the place of the last."""

    def warn(self, text: str) -> None: ...

    def check_running(self) -> None:
        """Raise ``DeployFailure`` if the run was cancelled."""


class Audience(NamedTuple):
    """Who hears how a run's delivery ends."""

    webhooks: Sequence[WebhookSpec]
    fleet: str
    delivery: Delivery


@dataclass
class Run:
    hub: HubObjects
    clock: Clock
    log: RunLog
    owners: Sequence[str]  # the component's URN, and then its aliases
    ledger: LedgerWriter  # a lone component never opens it
    destinations: Destinations
    # By the name of each of the fleet's sets: its digest when the run read the hub.
    set_digests: Mapping[str, str | None] = field(default_factory=dict)
    has_work: bool = True  # without any, it only notes a new commit and the entries now ready
    directory: Path = Path()  # the project's, where the commands of `verify` run
    audience: Audience | None = None  # None without `notify`, and once they have heard

    written_digests: dict[str, set[str | None]] = field(default_factory=dict)  # by set
    entries: dict[str, AddonSet] = field(default_factory=dict)  # by add-on, as last written
    pins: dict[str, Revisions] = field(default_factory=dict)  # by Application, beyond the plan's
    held: dict[str, str] = field(default_factory=dict)  # by Application: why it is left as it is
    unwritten_secrets: dict[SecretPlace, str] = field(default_factory=dict)  # why
    absent_secrets: list[str] = field(default_factory=list)  # those of them that were to be new
    # Of the Applications that it changes, as they were before: what held data, what was left
    # unpruned, and who was ailing.
    data: dict[str, tuple[str, ...]] = field(default_factory=dict)
    left_over: dict[str, tuple[str, ...]] = field(default_factory=dict)
    unready: set[str] = field(default_factory=set)
    failed_soaks: set[str] = field(default_factory=set)  # Applications, since an earlier run
    unverified: set[str] = field(default_factory=set)  # add-ons whose checks could not be made
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # by add-on
    # By add-on: its whole change and its timeout, until the first write notes them in the ledger.
    unnoted: dict[str, tuple[SetChange, float]] = field(default_factory=dict)
    size_of_sets: int | None = None

    def __post_init__(self) -> None:
        self.removal = Remover(self.hub, self.owners, self.log.warn, self.clock, self.check)

    @property
    def secret_owners(self) -> list[str]:
        return [Owner.of(urn).on_secrets for urn in self.owners]

    def check(self) -> None:
        """Raise ``DeployFailure`` if the run may write no more."""
        self.log.check_running()
        if self.ledger.is_open:
            self.ledger.check()
