"""A source's ``sensitive`` and ``nonsensitive`` lists."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from types import EllipsisType
from typing import TypeAlias

from appset_bridge._core.marks import Value, as_unknown, revealed
from appset_bridge._core.problems import Step
from appset_bridge._terraform.masks import below, children, marked
from appset_bridge._terraform.resources import Resources

Path: TypeAlias = tuple[Step | EllipsisType, ...]  # ... stands for *

_STEP = re.compile(
    r"""\.(?P<name>[^.\[\]'"\s]+) | \[(?: (?P<index>\d{1,9}|\*)
      | (?P<json>"(?:\\["\\nrt]|[^"\\\x00-\x1f])*") | '(?P<quoted>[^']*)' )\]""",
    re.VERBOSE,
)


def parse_path(text: str) -> Path | None:
    """Read ``database.host``, ``clusters.*.token`` or ``resources['a.b["c"]'].ids[0]``."""
    text = text if text.startswith("[") else f".{text}"
    steps: list[Step | EllipsisType] = []
    position = 0
    while found := _STEP.match(text, position):
        position = found.end()
        if "*" in (found["name"], found["index"]):
            steps.append(...)
        elif found["index"]:
            steps.append(int(found["index"]))
        elif found["json"]:
            steps.append(json.loads(found["json"]))
        else:
            steps.append(found["name"] or found["quoted"])
    return tuple(steps) if position == len(text) else None


@dataclass(frozen=True, slots=True)
class SensitivityRule:
    text: str
    path: Path
    sensitive: bool
    position: int  # in its list

    def on_values(self, values: Value, origin: str) -> Value | None:
        """The outputs or data with this rule applied, or None if it matches nothing."""
        whole_key = isinstance(values, dict) and self.text in values  # such as ca.crt
        changed = self._at(values, (self.text,) if whole_key else self.path, origin)
        return None if changed is _NO_MATCH else changed

    def on_resources(self, resources: Resources, origin: str) -> Resources | None:
        if len(self.path) < 2 or self.path[0] != "resources":
            return None
        address, path = self.path[1], self.path[2:]
        if not isinstance(address, str) or address not in resources:
            return None
        addresses = [address]
        if members := resources.members(address):
            step, path = (path[0], path[1:]) if path else (..., ())
            addresses = [member for key, member in members.items() if _selects(step, key)]
        tried = {each: self._at(resources[each], path, below(origin, each)) for each in addresses}
        changed = {each: value for each, value in tried.items() if value is not _NO_MATCH}
        return resources.replacing(changed) if changed else None

    def selected(self, values: Value) -> list[Value]:
        """The parts of the values that this rule names."""
        found = [values]
        for step in (self.text,) if isinstance(values, dict) and self.text in values else self.path:
            found = [part for each in found for part in _parts(each, step)]
        return found

    def _at(self, value: Value, path: Path, origin: str) -> Value:
        if not path:
            if self.sensitive:
                return marked(value, origin, True)
            return revealed(value, keep_unknown=True)
        if (unknown := as_unknown(value)) is not None:
            # Its parts cannot be told apart, and it has no content to give away.
            return value if self.sensitive else unknown
        items = dict(children(value))
        tried = {
            key: self._at(item, path[1:], below(origin, key))
            for key, item in items.items()
            if _selects(path[0], key)
        }
        changed = {key: item for key, item in tried.items() if item is not _NO_MATCH}
        if not changed:
            return _NO_MATCH
        items |= changed
        return items if isinstance(value, dict) else list(items.values())


_NO_MATCH = object()


def _parts(value: Value, step: Step | EllipsisType) -> list[Value]:
    if isinstance(value, Resources):
        return [value[step]] if isinstance(step, str) and step in value else []
    return [item for key, item in children(value) if _selects(step, key)]


def _selects(step: Step | EllipsisType, key: Step) -> bool:
    return step is ... or str(step) == str(key)


def rules_from(sensitive: Iterable[str], nonsensitive: Iterable[str]) -> list[SensitivityRule]:
    """The rules in the order to apply them: a longer path wins, and in a tie ``sensitive`` does."""
    rules = [
        SensitivityRule(text, parse_path(text) or (text,), is_sensitive, position)
        for is_sensitive, texts in ((True, sensitive), (False, nonsensitive))
        for position, text in enumerate(texts)
    ]
    return sorted(rules, key=lambda rule: (len(rule.path), rule.sensitive))
