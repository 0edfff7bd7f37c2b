"""Turn the findings on objects into errors and warnings, less what `allowDelete` allows."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator

from appset_bridge._applications.application import App
from appset_bridge._core.problems import Location, Problem, listed
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._guard.allow_delete import fleet_line
from appset_bridge._guard.objects.model import EXTERNAL_SECRET, Finding, Key, allowance, name_of
from appset_bridge._guard.objects.placeholders import without_stand_ins
from appset_bridge._plan.prediction import place_of


class ObjectVerdicts:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._names: dict[tuple[str | None, Finding], dict[str, None]] = {}
        self._used: set[str] = set()
        self.allowed: dict[tuple[str, str], bool] = {}  # by Application and KIND/NAME

    def add(
        self, found: Iterable[tuple[App, Finding]], reported: Container[tuple[str, Finding]] = ()
    ) -> None:
        """``reported`` holds the findings, by Application, that the plan has already."""
        for app, finding in found:
            is_allowed = finding.is_allowable and self._allows(app.name, _entry(app.name, finding))
            if not is_allowed and (app.name, finding) not in reported:
                self._names.setdefault((app.set_name, finding), {})[app.name] = None

    def _allows(self, name: str, entry: str) -> bool:
        matching = {p for each in (name, entry) for p in self._bundle.allowed.matching(each)}
        self._used |= matching
        self.allowed[name, entry] = bool(matching)
        return bool(matching)

    def has_judged(self, app: App, key: Key) -> bool:
        """Whether a rule has stopped the change of this object, or `allowDelete` has allowed it."""
        return (app.name, allowance(key)) in self.allowed

    def without_used(self, problems: Iterable[Problem]) -> list[Problem]:
        """Drop the warnings that an entry of `allowDelete` is unused, where it was used here."""
        used = {self._bundle.allow_delete[pattern] for pattern in self._used}
        return [p for p in problems if p.code != "unused-allow-delete" or p.at not in used]

    def problems(self) -> Iterator[Problem]:
        lacking = (entry for (_, entry), is_allowed in self.allowed.items() if not is_allowed)
        line = fleet_line("allowDelete", dict.fromkeys([*self._bundle.allow_delete, *lacking]))
        for (set_name, finding), names in self._names.items():
            cause, fix = f"{listed(sorted(names), 30)} {finding.cause}", finding.fix
            if finding.is_allowable:
                way = "to do it by hand" if finding.code == "will-not-sync" else "if this is meant"
                fix += f". Or,\n{way}, put this line in the fleet:\n{line}"
            texts = without_stand_ins(cause), without_stand_ins(fix)
            at = self._place(set_name, finding)
            yield Problem(finding.code, at, texts[0], texts[1], finding.severity)

    def _place(self, set_name: str | None, finding: Finding) -> Location:
        at = place_of(self._bundle, set_name)
        steps: tuple[str, ...] = ()
        if finding.key is None and finding.code == "sync-option":
            steps = ("syncOptions",)
        elif finding.key and finding.key[:2] == EXTERNAL_SECRET:
            steps = ("externalSecrets", name_of(finding.key))
        return inner if (inner := at.child(*steps)).layout else at


def _entry(application: str, finding: Finding) -> str:
    return allowance(finding.key) if finding.key else application
