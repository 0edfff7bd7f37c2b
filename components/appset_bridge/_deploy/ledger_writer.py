"""One run's turn at the ledger. A later run, or a hold, ends it before its next write."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import count

from appset_bridge._core import names
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._deploy.failure import DeployFailure
from appset_bridge._deploy.ledger_store import LedgerStore, StoredHead, secrets_of
from appset_bridge._deploy.objects import NOTES_MANAGER
from appset_bridge._kube.connection import KubeError
from appset_bridge._ledger.addon import AddonLedger
from appset_bridge._ledger.head import Head, LedgerModel, Writer
from appset_bridge._ledger.history import Day, day_part
from appset_bridge._ledger.ledger import ADDON_PREFIX, FLEET_PART, FleetLedger, Ledger


class RunEnded(DeployFailure):
    """This run may write no more."""


class LedgerWriter:
    """Collects changes to the ledger, which ``commit`` stores in one step."""

    def __init__(self, store: LedgerStore, ledger: Ledger, writer: Writer) -> None:
        """``ledger`` is as the run has read it."""
        self.store, self.writer = store, writer
        self.ledger = self._read = ledger
        self.is_open = False
        self._known: StoredHead | None = None
        self._unsaved: dict[str, LedgerModel | None] = {}
        self._numbers = count()
        self._day: Day | None = None

    def open(self, claims: Collection[str] = (), *, only_if_idle: bool = False) -> None:
        """Become the writer. Raises ``RunEnded`` if the ledger has changed since it was read."""
        read, me = self._read.head, self.writer.model_copy(update={"claims": tuple(claims)})

        def take_over(head: Head) -> Head:
            if head.writer and head.writer.id == me.id:  # the reply was lost
                return _ours(head, me)
            if head == read:
                writing = head.active_writer.writing if head.active_writer else ()
                return head.model_copy(
                    update={"writer": me.model_copy(update={"writing": writing})}
                )
            raise RunEnded(_changed_meanwhile(head, read))

        try:
            self._known = self.store.update_head(take_over)
        except RunEnded:
            if not only_if_idle and read.active_writer:
                end_run(self.store, read.active_writer.id)
            raise
        self.is_open = True
        fence(self.store, self._known.head)

    def check(self) -> None:
        """Raise ``RunEnded`` unless this run is still the writer."""
        self._known = self.store.read_head()
        self._still_ours(self._known.head)

    def put(self, part: str, content: LedgerModel | None) -> None:
        """Note a part for the next commit. None removes it."""
        self._unsaved[part] = content

    def put_fleet(self, fleet: FleetLedger) -> None:
        if fleet != self.ledger.fleet or not self.ledger.is_stored:
            self.put(FLEET_PART, fleet)
        self.ledger = replace(self.ledger, fleet=fleet)

    def put_addon(self, name: str, addon: AddonLedger | None) -> None:
        addons = dict(self.ledger.addons)
        if addon is None:
            del addons[name]
        elif addon is self.ledger.addon(name):
            return
        else:
            addons[name] = addon
        self.put(ADDON_PREFIX + name, addon)
        self.ledger = replace(self.ledger, addons=addons)

    def change_history(self, change: Callable[[Day], Day]) -> None:
        part = day_part(self.writer.started)
        if self._day is None:
            stored = self.ledger.head.parts.get(part)
            self._day = self.store.read_part(stored, Day) if stored else Day()
        if (day := change(self._day)) != self._day:
            self._day = self._unsaved[part] = day

    def commit(self, change: Callable[[Head], Head] | None = None, **writer: object) -> None:
        """Store what was noted, with changes to the head and to its writer's fields."""
        if not (self._unsaved or change or writer):
            return
        if any(self._unsaved.values()):
            self.check()
        contents = [(name, it, next(self._numbers)) for name, it in self._unsaved.items() if it]
        created = self.store.hub.side_by_side(
            lambda each: self.store.create_part(each[0], each[1], f"{self.writer.id}-{each[2]}"),
            contents,
        )
        news = {name: part for (name, _, _), part in zip(contents, created, strict=True)}
        gone = {name for name, content in self._unsaved.items() if content is None}
        before = secrets_of(self.ledger.head.parts.values())

        def changed(head: Head) -> Head:
            has_landed = writer.get("is_over") and head == sent  # and the reply was lost
            self._still_ours(head.with_writer(is_over=False) if has_landed else head)
            parts = {name: part for name, part in (head.parts | news).items() if name not in gone}
            head = head.model_copy(update={"parts": parts}).with_writer(**writer)
            return remember(change(head) if change else head)

        sent: Head | None = None

        def remember(head: Head) -> Head:
            nonlocal sent
            sent = head
            return head

        self._known = self.store.update_head(changed, self._known)
        self._unsaved.clear()
        self.ledger = replace(self.ledger, head=self._known.head)
        self.store.delete_secrets(before - secrets_of(self.ledger.head.parts.values()))

    def close(self, change: Callable[[Head], Head] | None = None) -> None:
        """Commit for the last time, and delete the Secrets that a killed run has left."""
        found = self.store.secret_names()  # while no later run can have made any
        before = secrets_of(self.ledger.head.parts.values())  # the commit deletes what it replaces
        self.commit(change, is_over=True, writing=(), claims=())
        self.is_open = False
        known = secrets_of(self._read.head.parts.values()) | secrets_of(
            self.ledger.head.parts.values()
        )
        self.store.delete_secrets([name for name in found if name not in known | before])

    def _still_ours(self, head: Head) -> None:
        try:
            _ours(head, self.writer)
        except RunEnded:
            self.is_open = False
            raise


def end_run(
    store: LedgerStore, run: str | None = None, change: Callable[[Head], Head] | None = None
) -> Head:
    """End the run that is writing, or only the one named. Afterwards it can write no set.

    ``change`` is made in the same step, and sees the head with that run still active.
    """

    def ended(head: Head) -> Head:
        is_meant = head.active_writer and run in (None, head.active_writer.id)
        head = change(head) if change else head
        return head.with_writer(is_over=True) if is_meant else head

    head = store.update_head(ended).head
    fence(store, head)
    return head


def fence(store: LedgerStore, head: Head) -> None:
    """Touch the sets that an ended run may be writing, so that a write on its way conflicts."""
    touch = {"metadata": {"annotations": {names.FENCE_ANNOTATION: names.short_hash(repr(head))}}}

    def touched(name: str) -> None:
        try:
            address = store.hub.address(ObjectKey.of("ApplicationSet", name))
            store.hub.client.patch(*address, touch, manager=NOTES_MANAGER)
        except KubeError as error:
            if error.status != 404:
                raise

    store.hub.side_by_side(touched, head.writer.writing if head.writer else ())


def _ours(head: Head, me: Writer) -> Head:
    if head.writer is None:
        raise RunEnded("the ledger was deleted from the hub, so this run stops")
    if (stop := head.writer.stopped) and (head.writer.is_over or head.writer.id != me.id):
        reason = f": {stop.reason}" if stop.reason else ""
        raise RunEnded(f"this run was stopped by {stop.by}{reason}")
    if head.writer.id != me.id:
        raise RunEnded(
            f"a later run, which {head.writer.by} started, has taken over, so this one stops"
        )
    if head.writer.is_over:
        raise RunEnded("a later run or a hold has ended this one")
    return head


def _changed_meanwhile(head: Head, read: Head) -> str:
    is_earlier = read.active_writer and head.writer and head.writer.id == read.active_writer.id
    what = "an earlier run, which is now ended," if is_earlier else "another run or a hold"
    return (
        f"{what} has changed the ledger since this run read the hub. This run has written nothing."
        " Run `pulumi up` again"
    )
