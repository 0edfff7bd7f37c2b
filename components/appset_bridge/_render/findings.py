"""Gather what rendering found, and add it to a plan."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from operator import attrgetter

from appset_bridge._applications.application import App
from appset_bridge._applications.data_kinds import lost_with
from appset_bridge._core.copies import Secrets
from appset_bridge._core.problems import (
    BadInput,
    Location,
    Problem,
    arranged,
    dotted,
    listed,
    warning,
)
from appset_bridge._core.url_logins import without_logins
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.explain import Explained, Origin, Path, leaves
from appset_bridge._guard.allow_delete import fleet_line
from appset_bridge._plan.prediction import place_of
from appset_bridge._render.chart import Chart
from appset_bridge._render.failures import NotRendered, WillNotSync
from appset_bridge._render.objects import Key, shown_name
from appset_bridge._render.unknown_keys import Keys, advice
from appset_bridge._report.model import Action, Plan, PlannedChange

_LONGEST_REASON = 600
_NAMES = 4


class Findings:
    def __init__(self, bundle: Bundle, scratch: str) -> None:
        self._bundle = bundle
        self._scratch = re.compile(re.escape(scratch) + r"(/tmp\w+)?/?")
        self._changes: list[PlannedChange] = []
        self._warnings: list[Problem] = []
        # Each of these maps what several Applications share to their names.
        self._errors: dict[tuple[Location, str, str], list[str]] = {}
        self._incomplete: dict[str, list[str]] = {}
        self._prunes: dict[tuple[Location, Key], list[str]] = {}
        self._used_allowances: set[str] = set()

    def changes(
        self,
        app: App,
        cluster: str | None,
        changes: Iterable[PlannedChange],
        pruned: Collection[Key],
    ) -> None:
        allowed = {(key[1], shown_name(key)): self._allows(app, key) for key in pruned}
        for change in changes:
            verdict = allowed.get((change.kind, change.name))
            change = replace(change, application=app.name, cluster=cluster)
            if verdict is not None and change.action is Action.DELETE:
                change = replace(change, cause="it would be pruned", allowed=verdict)
            self._changes.append(change)

    def _allows(self, app: App, key: Key) -> bool:
        names = (app.name, _allowance(key))
        matching = {pattern for name in names for pattern in self._bundle.allowed.matching(name)}
        self._used_allowances |= matching
        if not matching:
            place = place_of(self._bundle, app.set_name)
            self._prunes.setdefault((place, key), []).append(app.name)
        return bool(matching)

    def not_rendered(self, app: App, error: NotRendered, secrets: Secrets) -> None:
        self.incomplete(app, f"not rendered: {self._safe(error, secrets)}")

    def incomplete(self, app: App, predicate: str) -> None:
        self._incomplete.setdefault(predicate, []).append(app.name)

    def will_not_sync(self, app: App, error: WillNotSync, secrets: Secrets) -> None:
        key = place_of(self._bundle, app.set_name), self._safe(error, secrets), error.fix
        self._errors.setdefault(key, []).append(app.name)

    def _safe(self, error: NotRendered, secrets: Secrets) -> str:
        if secrets.found_in(str(error)):
            return "the program's message holds a sensitive value"
        text = without_logins(self._scratch.sub("", str(error)))
        return text[:_LONGEST_REASON].rstrip(".")

    def unused_value(self, app: App, cluster: str | None, path: Keys, chart: Chart) -> None:
        at = place_of(self._bundle, app.set_name)
        if (release := app.release) and release.options.kind == "chart":
            explained = Explained(self._bundle.addons[release.addon], release)
            if _is_read_by_expression(explained, path):
                return
            origin = explained.value(path)
            at = origin.at if origin and origin.at else at
        cause = f"chart {chart.name} has no value {dotted(path)}, and it changes nothing rendered"
        found = warning("unused-value", at, cause, advice(path, chart))
        self._warnings.append(replace(found, clusters=(cluster,) if cluster else ()))

    def exponent(self, app: App, cluster: str | None, path: Path) -> None:
        at = place_of(self._bundle, app.set_name)
        if (release := app.release) and release.options.kind == "chart":
            origin = Explained(self._bundle.addons[release.addon], release).value(path)
            at = origin.at if origin and origin.at else at
        cause = f"the chart prints the number {dotted(path)} with an exponent, as in 1e+06"
        found = warning("exponent", at, cause, "add | string, or put the number in quotes")
        self._warnings.append(replace(found, clusters=(cluster,) if cluster else ()))

    def check(self) -> None:
        """Raise ``BadInput`` if an Application cannot sync."""
        if self._errors:
            raise BadInput(
                *(
                    Problem(
                        "will-not-sync", at, f"{listed(names, _NAMES)} would not sync: {why}", fix
                    )
                    for (at, why, fix), names in self._errors.items()
                )
            )

    def sentences(self) -> list[str]:
        """What is incomplete."""
        return [f"{listed(names, _NAMES)} {text}" for text, names in self._incomplete.items()]

    def added_to(self, plan: Plan) -> Plan:
        """The plan with these findings. Raises ``BadInput`` if an Application cannot sync."""
        self.check()
        used = {self._bundle.allow_delete[pattern] for pattern in self._used_allowances}
        warnings = [w for w in plan.warnings if w.code != "unused-allow-delete" or w.at not in used]
        return replace(
            plan,
            changes=[*plan.changes, *sorted(self._changes, key=attrgetter("application"))],
            incomplete=[*plan.incomplete, *self.sentences()],
            stops=arranged([*plan.stops, *self._stops()]),
            warnings=arranged([*warnings, *self._warnings]),
        )

    def _stops(self) -> Iterator[Problem]:
        refused = (_allowance(key) for _, key in self._prunes)
        line = fleet_line("allowDelete", dict.fromkeys([*self._bundle.allow_delete, *refused]))
        fix = (
            "to keep it, first deploy it with the annotation "
            "argocd.argoproj.io/sync-options: Prune=false. Or,\n"
            f"if this is meant, put this line in the fleet:\n{line}"
        )
        for (at, key), names in self._prunes.items():
            subject = f"{key[1]} {shown_name(key)}"
            cause = f"{listed(names, 30)} would prune {subject}, with {lost_with(*key[:2])}"
            yield Problem("pruned", at, cause, fix)


def _allowance(key: Key) -> str:
    """The `allowDelete` entry for this one object. Its Application's name would allow more."""
    return f"{key[1]}/{shown_name(key)}"


def _is_read_by_expression(explained: Explained, path: Keys) -> bool:
    """Whether a `${{ values.… }}` expression reads the key, which makes it a used value."""

    def reads(origin: Origin) -> bool:
        wanted = ("values", *path)
        return any(each.name[: len(wanted)] == wanted or reads(each) for each in origin.reads)

    computed = (
        (index, place)
        for index, piece in enumerate(explained.pieces)
        if not piece.plain_file
        for place, _ in leaves(piece.data)
    )
    return any(reads(explained.in_piece(index, place)) for index, place in computed)
