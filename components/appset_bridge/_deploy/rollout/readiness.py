"""Compute the readiness of watched Applications against the entry that was last written."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from appset_bridge._applications.application import App
from appset_bridge._applications.quotable_secrets import QuotableSecrets
from appset_bridge._applications.readiness import Readiness, State, readiness
from appset_bridge._core.marks import Manifest, Value
from appset_bridge._core.redaction import redacted
from appset_bridge._plan.comparison import Comparison
from appset_bridge._rollout.order import AddonOrder
from appset_bridge._rollout.tracking import NOT_SEEN


class _Expected(NamedTuple):
    wanted: App
    earlier: App | None  # the entry that the hub had, if this run changes it
    ignored: list[Manifest]  # the set's ignoreApplicationDifferences
    secrets: Value
    may_roll_back: bool


class Judge:
    """Keeps each Application's readiness but not its manifest, so a large hub needs little memory.

    A write that leaves an Application unchanged causes no watch event. So if a rollback is
    possible, each Application is judged against both its wanted and its earlier entry.
    """

    def __init__(self, comparison: Comparison, orders: Iterable[AddonOrder]) -> None:
        self._expected: dict[str, _Expected] = {}
        secrets = QuotableSecrets(comparison.bundle)
        for order in orders:
            self._expected |= _expected(comparison, order, secrets)
        self._for_wanted: dict[str, Readiness] = {}
        self._for_earlier: dict[str, Readiness] = {}
        self._put_back: set[str] = set()
        self._news: set[str] = set()
        self._set_errors: dict[str | None, str] = {}
        self._comparison, self._secrets = comparison, secrets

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

    def take_set_error(self, key: str, message: str) -> None:
        """Record a set's error as the reason why its Applications are missing or out of date."""
        name, transition = key.partition("/")[2], self._comparison.transition
        own = {n: each for n, each in self._expected.items() if each.wanted.set_name == name}
        entries = [app.entry for each in own.values() for app in each[:2] if app]
        hidden = [
            transition.after.get(key),
            [e and e.values for e in entries],
            self._secrets.logins,
        ]
        self._set_errors[name] = " ".join(redacted(message, hidden).split())
        self._news.update(own)

    def verdict(self, name: str) -> Readiness:
        verdicts = self._for_earlier if name in self._put_back else self._for_wanted
        found = verdicts.get(name, NOT_SEEN)
        error = self._set_errors and self._set_errors.get(self._expected[name].wanted.set_name)
        return replace(found, reason=error) if error and waits_for_its_set(found) else found

    def news(self) -> dict[str, Readiness]:
        """The verdicts that have changed since the last call."""
        names, self._news = self._news, set()
        return {name: self.verdict(name) for name in names if name in self._expected}


def waits_for_its_set(verdict: Readiness) -> bool:
    return verdict.differs or verdict.state is State.MISSING


def _expected(
    comparison: Comparison, order: AddonOrder, secrets: QuotableSecrets
) -> dict[str, _Expected]:
    set_name = comparison.delivery.set_name(order.name)
    apps = comparison.forecast.outcomes[set_name].apps
    spec = comparison.bundle.objects[f"ApplicationSet/{set_name}"].manifest["spec"]
    ignored = spec.get("ignoreApplicationDifferences") or []
    change = comparison.delivery.changes.get(order.name)
    found = {}
    for cluster, installation in order.installations.items():
        for name in installation.applications:
            earlier = None
            if change and name in installation.changed:
                earlier = App.of_entry(change.before.entries[name], change.before)
            # A hand-written set's Application may be on any cluster.
            hidden = secrets.on(cluster) if change else secrets.anywhere()
            found[name] = _Expected(apps[name], earlier, ignored, hidden, order.rolls_back)
    return found
