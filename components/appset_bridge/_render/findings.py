"""Gather what rendering found, and add it to a plan."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter

from appset_bridge._applications.application import App
from appset_bridge._core.copies import Secrets
from appset_bridge._core.problems import (
    BadInput,
    Location,
    Problem,
    Problems,
    arranged,
    dotted,
    listed,
    warning,
)
from appset_bridge._core.url_logins import without_logins
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.explain import Explained, Origin, Path, leaves
from appset_bridge._guard.objects.verdicts import ObjectVerdicts
from appset_bridge._plan.prediction import place_of
from appset_bridge._render.chart import Chart
from appset_bridge._render.failures import NotRendered, WillNotSync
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
        self.verdicts = ObjectVerdicts(bundle)

    def changes(self, app: App, cluster: str | None, changes: Iterable[PlannedChange]) -> None:
        self._changes += (replace(each, application=app.name, cluster=cluster) for each in changes)

    def _with_verdict(self, change: PlannedChange) -> PlannedChange:
        pruned = change.application or "", f"{change.kind}/{change.name}"
        if change.action is not Action.DELETE or pruned not in self.verdicts.allowed:
            return change
        return replace(change, cause="it would be pruned", allowed=self.verdicts.allowed[pruned])

    def not_rendered(self, app: App, error: NotRendered, secrets: Secrets) -> None:
        self.incomplete(app, f"not rendered: {self.safe(error, secrets)}")

    def incomplete(self, app: App, predicate: str) -> None:
        self._incomplete.setdefault(predicate, []).append(app.name)

    def will_not_sync(self, app: App, error: WillNotSync, secrets: Secrets) -> None:
        key = place_of(self._bundle, app.set_name), self.safe(error, secrets), error.fix
        self._errors.setdefault(key, []).append(app.name)

    def safe(self, error: Exception, secrets: Secrets) -> str:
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
        found = Problems()
        found.add(*plan.stops, *self.verdicts.without_used(plan.warnings), *self._warnings)
        found.extend(self.verdicts.problems())
        changes = sorted(map(self._with_verdict, self._changes), key=attrgetter("application"))
        return replace(
            plan,
            changes=[*plan.changes, *changes],
            incomplete=[*plan.incomplete, *self.sentences()],
            stops=arranged(found.errors),
            warnings=arranged(found.warnings),
        )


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
