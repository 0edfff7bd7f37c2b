"""The ledger's head: who writes, the holds of commands, and where the other parts lie.

Stored format. The head is a ConfigMap, so nothing here may derive from a sensitive value.
"""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

EVERY_ADDON = "*"


class LedgerModel(BaseModel):
    """The base class of what the ledger stores. Times are seconds since 1970."""

    model_config = ConfigDict(frozen=True, defer_build=True, hide_input_in_errors=True)


class Commit(LedgerModel):
    id: str
    time: int  # the committer's


class CommandHold(LedgerModel):
    """A hold that `stop` or `rollback` has set."""

    since: float
    by: str
    reason: str = ""


class Writer(LedgerModel):
    """A run of `pulumi up`, or of a command that writes to the hub."""

    id: str
    started: float
    by: str
    commit: Commit | None = None
    is_over: bool = False  # it has ended, or a hold has ended it
    stopped: CommandHold | None = None  # the `stop` that has ended it, or for which it pins
    writing: tuple[str, ...] = ()  # the sets that its current step may write
    claims: tuple[str, ...] = ()  # hashes of the names that it is about to take on the hub


class Part(LedgerModel):
    secrets: tuple[str, ...]  # whose data, joined, is the compressed JSON
    size: int  # compressed


class Head(LedgerModel):
    format: Literal[3] = 3
    fleet: str = ""
    writer: Writer | None = None
    commit: Commit | None = None  # the last that was deployed
    stops: dict[str, CommandHold] = Field(default_factory=dict)  # by add-on, or EVERY_ADDON
    resumed: tuple[str, ...] = ()  # the add-ons that a stop of EVERY_ADDON no longer holds
    rollbacks: dict[str, CommandHold] = Field(default_factory=dict)  # by add-on
    parts: dict[str, Part] = Field(default_factory=dict)

    @property
    def active_writer(self) -> Writer | None:
        """The run that is writing, or that was killed."""
        return self.writer if self.writer and not self.writer.is_over else None

    def stop_of(self, addon: str) -> CommandHold | None:
        of_all = None if addon in self.resumed else self.stops.get(EVERY_ADDON)
        return self.stops.get(addon) or of_all

    def with_writer(self, **changes: object) -> Head:
        assert self.writer
        return self.model_copy(update={"writer": self.writer.model_copy(update=changes)})
