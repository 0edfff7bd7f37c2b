"""Apply a source's ``sensitive`` and ``nonsensitive`` lists, and report entries that do nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from appset_bridge._core.marks import Value
from appset_bridge._core.problems import Problem, suggestion
from appset_bridge._sources.access import SourceRequest
from appset_bridge._terraform.masks import below
from appset_bridge._terraform.rules import SensitivityRule, rules_from
from appset_bridge._terraform.state import State


class Marking:
    """Applies one source's lists. For a glob, an entry needs to match in only one state."""

    def __init__(self, request: SourceRequest) -> None:
        self._at = request.at
        self.rules = rules_from(request.spec.sensitive, request.spec.nonsensitive)
        self._matched: set[SensitivityRule] = set()

    def on_values(self, values: Value, origin: str) -> Value:
        for rule in self.rules:
            if (changed := rule.on_values(values, origin)) is not None:
                values = changed
                self._matched.add(rule)
        return values

    def on_state(self, state: State, origin: str) -> State:
        resources = state.resources
        for rule in self.rules:
            if (changed := rule.on_resources(resources, below(origin, "resources"))) is not None:
                resources = changed
                self._matched.add(rule)
        outputs = self.on_values(state.outputs, below(origin, "outputs"))
        return replace(state, outputs=outputs, resources=resources)

    def unmatched(self, names: Iterable[str]) -> Iterator[Problem]:
        """Report the entries that matched nothing, since a typo could leave a secret unmarked."""
        known = set(names)
        for rule in self.rules:
            if rule in self._matched:
                continue
            first = str(rule.path[0])
            if first in known or first == "resources":
                fix = f'correct the part after "{first}", or remove the entry'
            else:
                fix = suggestion(first, known, "The names here")
            at = self._at.child("sensitive" if rule.sensitive else "nonsensitive", rule.position)
            yield Problem(
                "mark-unmatched", at, f'"{rule.text}" matches nothing in this source', fix
            )
