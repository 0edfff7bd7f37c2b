"""Mark a sensitive text also where another source repeats it without the mark.

Terraform drops the mark of an output that one state reads from another.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from appset_bridge._core.marks import Sensitive, Value, marks_in, revealed
from appset_bridge._core.problems import Step
from appset_bridge._sources.access import Loaded, SourceRequest
from appset_bridge._terraform.lost_marks import SHORTEST_EQUAL, SHORTEST_INSIDE, found_inside
from appset_bridge._terraform.masks import levels
from appset_bridge._terraform.rules import SensitivityRule, rules_from

# In a sensitive map or a Secret, these stand beside the secret and turn up elsewhere by right.
_ORDINARY_KEY = re.compile(
    r"(region|zone|host|endpoint|address|port|name|user|database|namespace|engine|type|version"
    r"|environment|[_.-]id|^id)$",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class _Secret:
    origin: str
    holders: set[tuple[str, str]]  # each source that marks it, with the match if that is a glob


def with_repeats_marked(
    loaded: Mapping[str, Loaded], requests: Mapping[str, SourceRequest]
) -> dict[str, Loaded]:
    """The sources, with each text marked that another source holds as sensitive.

    Each state of a glob counts as a source. A source's `nonsensitive` list still applies.
    """
    members = {
        (name, match): value
        for name, source in loaded.items()
        for match, value in (source.value.items() if source.is_glob else [("", source.value)])
        if isinstance(value, dict)
    }
    secrets: dict[str, _Secret] = {}
    for member, value in members.items() if len(members) > 1 else ():
        for text, origin in _secrets_of(value):
            secrets.setdefault(text, _Secret(origin, set())).holders.add(member)
    if not secrets:
        return dict(loaded)

    long_ones = [text for text in secrets if len(text) >= SHORTEST_INSIDE]
    texts = {member: _plain_texts(value) for member, value in members.items()}
    inside = found_inside(long_ones, [text for each in texts.values() for text in each])
    result = dict(loaded)
    for (name, match), value in members.items():
        spec = requests[name].spec
        marker = _Marker(secrets, (name, match), rules_from((), spec.nonsensitive))
        marked = dict(value)
        if inside or not secrets.keys().isdisjoint(texts[name, match]):
            marked[_part(value)] = marker.marked(value[_part(value)], (), inside)
        if "resources" in value:
            marked["resources"] = value["resources"].changing(partial(marker.resource, long_ones))
        if not loaded[name].is_glob:
            result[name] = replace(loaded[name], value=marked)
            continue
        if result[name] is loaded[name]:
            result[name] = replace(loaded[name], value=dict(loaded[name].value))
        result[name].value[match] = marked
    return result


def _part(member: Mapping[str, Value]) -> str:
    return "outputs" if "outputs" in member else "data"


def _plain_texts(member: Mapping[str, Value]) -> list[str]:
    return _texts_in(member[_part(member)])


def _texts_in(value: Value) -> list[str]:
    return [node for level in levels(value, has_marks=True) for node in level if type(node) is str]


def _secrets_of(member: Mapping[str, Value]) -> Iterator[tuple[str, str]]:
    part = _part(member)
    for name, value in member[part].items() if isinstance(member[part], dict) else ():
        nodes = (node for level in levels(value, has_marks=True) for node in level)
        for path, mark in marks_in(value) if Sensitive in map(type, nodes) else ():
            text = revealed(mark, keep_unknown=True)
            is_an_output = part == "outputs" and not path
            key = next(step for step in reversed((name, *path)) if isinstance(step, str))
            is_long = isinstance(text, str) and len(text.strip()) >= SHORTEST_EQUAL
            if is_long and (is_an_output or not _ORDINARY_KEY.search(key)):
                yield text.strip(), mark.origin


@dataclass(frozen=True, slots=True)
class _Marker:
    secrets: Mapping[str, _Secret]
    member: tuple[str, str]
    exemptions: Sequence[SensitivityRule]

    def resource(self, long_ones: list[str], address: str, attributes: Value) -> Value:
        inside = found_inside(long_ones, _texts_in(attributes))
        return self.marked(attributes, ("resources", address), inside)

    def marked(self, value: Value, path: tuple[Step, ...], inside: Sequence[str]) -> Value:
        if isinstance(value, dict):
            return {key: self.marked(item, (*path, key), inside) for key, item in value.items()}
        if isinstance(value, list):
            return [self.marked(item, (*path, n), inside) for n, item in enumerate(value)]
        if not isinstance(value, str):
            return value
        held = [value] if value in self.secrets else (text for text in inside if text in value)
        # A copy within one state gets a warning instead, which names the entry that settles it.
        secret = next((s for t in held if (s := self.secrets[t]).holders != {self.member}), None)
        if secret is None or any(self._exempts(rule, path) for rule in self.exemptions):
            return value
        return Sensitive(value, secret.origin)

    @staticmethod
    def _exempts(rule: SensitivityRule, path: tuple[Step, ...]) -> bool:
        return rule.covers(path) or path[:1] == (rule.text,)  # a key such as ca.crt
