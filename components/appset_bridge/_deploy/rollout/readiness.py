"""Compute the readiness of watched Applications against the entry that was last written."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from appset_bridge._applications.application import App
from appset_bridge._applications.readiness import Readiness, State, readiness
from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.object_key import ObjectKey
from appset_bridge._core.redaction import redacted
from appset_bridge._fleet.entries.addon_set import AddonSet
from appset_bridge._fleet.entries.entry import Entry
from appset_bridge._plan.schedule.stages import RollOut
from appset_bridge._rollout.order import AddonOrder
from appset_bridge._rollout.tracking import NOT_SEEN


class _Expected(NamedTuple):
    set_name: str  # of the very set that has its entry
    wanted: App
    earlier: App | None  # the entry that the hub had, if this run changes it
    ignored: list[Manifest]  # the set's ignoreApplicationDifferences
    secrets: Value
    may_roll_back: bool


class Verdicts:
    """Keeps each Application's readiness but not its manifest, so a large hub needs little memory.

    A write that leaves an Application unchanged causes no watch event. So if a rollback is
    possible, each Application is judged against both its wanted and its earlier entry.
    """

    def __init__(self, step: RollOut, orders: Iterable[AddonOrder]) -> None:
        self._expected: dict[str, _Expected] = {}
        for order in orders:
            self._expected |= _expected(step, order)
        self._for_wanted: dict[str, Readiness] = {}
        self._for_earlier: dict[str, Readiness] = {}
        self._put_back: set[str] = set()
        self._news: set[str] = set()
        self._set_errors: dict[str | None, str] = {}
        self._step = step

    def take(self, applications: Mapping[str, Manifest | None]) -> None:
        for name, live in applications.items():
            if each := self._expected.get(name):
                earlier = each.earlier.manifest if each.earlier else None
                self._for_wanted[name] = readiness(
                    live,
                    each.wanted.manifest,
                    ignored=each.ignored,
                    secrets=[each.secrets, earlier],
                )
                if earlier and each.may_roll_back:
                    secrets = [each.secrets, each.wanted.manifest]
                    self._for_earlier[name] = readiness(
                        live, earlier, ignored=each.ignored, secrets=secrets
                    )
                self._news.add(name)

    def written(self, names: Iterable[str], *, is_rollback: bool) -> None:
        for name in names:
            self._news.add(name)
            if is_rollback:
                self._put_back.add(name)

    def expect(self, entry: Entry, addon_set: AddonSet) -> None:
        """Wait for this entry in place of the planned one."""
        known = self._expected[entry.name]
        self._expected[entry.name] = known._replace(wanted=App.of_entry(entry, addon_set))

    def report_again(self, names: Iterable[str]) -> None:
        self._news.update(names)

    def take_set_error(self, key: ObjectKey, message: str) -> None:
        """Record a set's error as the reason why its Applications are missing or out of date."""
        name, hand_written = key.name, self._step.hand_written.get(key)
        own = {n: each for n, each in self._expected.items() if each.set_name == name}
        entries = [app.entry for it in own.values() for app in (it.wanted, it.earlier) if app]
        hidden = [
            hand_written and hand_written.manifest,
            [e and e.values for e in entries],
            self._step.secrets.logins,
        ]
        self._set_errors[name] = " ".join(redacted(message, hidden).split())
        self._news.update(own)

    def masked(self, application: str, text: str) -> str:
        each = self._expected[application]
        hidden = [each.secrets, each.wanted.manifest, each.earlier and each.earlier.manifest]
        return " ".join(redacted(text, hidden).split())

    def set_of(self, application: str) -> str:
        return self._expected[application].set_name

    def verdict(self, name: str) -> Readiness:
        verdicts = self._for_earlier if name in self._put_back else self._for_wanted
        found = verdicts.get(name, NOT_SEEN)
        error = self._set_errors and self._set_errors.get(self.set_of(name))
        return replace(found, reason=error) if error and waits_for_its_set(found) else found

    def news(self) -> dict[str, Readiness]:
        """The verdicts that have changed since the last call."""
        names, self._news = self._news, set()
        return {name: self.verdict(name) for name in names if name in self._expected}


def waits_for_its_set(verdict: Readiness) -> bool:
    return verdict.differs or verdict.state is State.MISSING


def _expected(step: RollOut, order: AddonOrder) -> dict[str, _Expected]:
    names = {name for each in order.installations.values() for name in each.applications}
    if hand_written := step.hand_written.get(ObjectKey(order.name)):
        manifest, hidden = hand_written.manifest, step.secrets.anywhere()  # on any cluster
        ignored = manifest["spec"].get("ignoreApplicationDifferences") or []
        return {
            name: _Expected(manifest["metadata"]["name"], app, None, ignored, hidden, False)
            for name, app in hand_written.applications.items()
            if name in names
        }
    change = step.delivery.changes[order.name]
    ignored, changed = (
        change.after.settings.get("ignoreApplicationDifferences") or [],
        {*change.changed},
    )
    return {
        name: _Expected(
            part.name,
            App.of_entry(entry, change.after),
            App.of_entry(change.before.entries[name], change.before) if name in changed else None,
            ignored,
            step.secrets.on(entry.cluster),
            order.rolls_back,
        )
        for part in change.after.parts
        for name, entry in part.entries.items()
        if name in names
    }
