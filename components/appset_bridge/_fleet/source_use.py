"""Record which source values are in use and not empty, so a later run notices one going empty.

What arrives does not always show that: the value may have decided a setting, a loop or a fallback.

Stored format: the fleet's record holds ``FilledValues.encoded()``. It contains names and keys,
which are never sensitive. Its only values are the plain `name` fields that identify list items.
"""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from appset_bridge._core.emptiness import Path, empty_form, is_empty, name_of
from appset_bridge._core.marks import Unknown, Value, as_unknown
from appset_bridge._core.problems import Step
from appset_bridge._expr.usage import Sources, Usage

Tree: TypeAlias = dict[str, "Tree"]

MAX_ENCODED_BYTES = 128 * 1024
_DEEPEST = 32
_ABSENT = object()
_UNREAD = Usage()


class Part(NamedTuple):
    """A value in use, as an item of the collection above it."""

    step: Step
    label: str  # tells it from its neighbours, also after a list has changed
    value: Value
    usage: Usage
    is_whole: bool  # all that lies below it is in use

    @classmethod
    def root(cls, sources: Mapping[str, Value], usage: Usage) -> Part:
        return cls("sources", "", sources, usage, usage.whole_reads > 0)

    @property
    def is_absent(self) -> bool:
        return self.value is _ABSENT

    @property
    def emptiness(self) -> str | None:
        """The value as text if it is null, "", [] or {}, and otherwise None.

        Zero and false are not empty.
        """
        return "null" if self.is_absent else empty_form(self.value)

    @property
    def is_empty(self) -> bool:
        """Whether a look-up ends here, and finds nothing but emptiness."""
        return self.usage.whole_reads > 0 and is_empty(self.value)

    def parts(self) -> Iterator[Part]:
        value, below = self.value, self.usage.below
        steps: list[Step] = list(below)
        if self.is_whole and isinstance(value, dict | list):  # a state's resources stay unread
            steps = [*value, *below] if isinstance(value, dict) else list(range(len(value)))
        for step in dict.fromkeys(steps):
            usage = below.get(step, _UNREAD)
            is_whole = self.is_whole or usage.whole_reads > 0
            if isinstance(value, Mapping):
                yield Part(step, str(step), value.get(step, _ABSENT), usage, is_whole)
            elif isinstance(value, list) and isinstance(step, int) and step < len(value):
                yield Part(step, _item_label(value, step), value[step], usage, is_whole)


def _item_label(items: Sequence[Value], index: int) -> str:
    """Identify a list item by its `name`, or else by its position and the list's length."""
    name = name_of(items[index])
    return f"name={name}" if name else f"{index}/{len(items)}"


@dataclass(frozen=True, slots=True)
class FilledValues:
    tree: Tree  # by source, and then by label
    states: Mapping[str, Sequence[str]]  # of each source with members, those that are in use

    @classmethod
    def of(cls, sources: Sources, usage: Usage | None = None) -> FilledValues:
        """The non-empty values in use. ``usage`` can give what another build reads instead."""
        globs = (name for name in sorted(sources.globs) if isinstance(sources[name], dict))
        tree = _filled(Part.root(sources, usage or sources.usage))
        usages = [sources.usage, *filter(None, [usage])]
        return cls(tree, {name: _members_in_use(sources, name, usages) for name in globs})

    def keeping_unread(self, earlier: FilledValues | None, sources: Sources) -> FilledValues:
        """The same, with what was known ``earlier`` of each member that could not be read."""
        earlier = earlier or FilledValues({}, {})
        tree, states = dict(self.tree), dict(self.states)
        for name, (_, covers) in sources.unread.items():
            then = earlier.tree.get(name, {})
            if name not in states:
                tree[name] = then
                continue
            tree[name] = tree.get(name, {}) | {key: then[key] for key in filter(covers, then)}
            read = [key for key in states[name] if not covers(key)]
            states[name] = sorted([*read, *filter(covers, earlier.states.get(name, ()))])
        return FilledValues(tree, states)

    @classmethod
    def decoded(cls, text: str) -> FilledValues:
        """Raises ``ValueError`` for text that ``encoded`` did not give."""
        try:
            data = unpacked(text)
            return cls(dict(data["filled"]), dict(data["states"]))
        except (KeyError, TypeError) as error:
            raise ValueError("the list of filled values is damaged") from error

    def joined_with(self, other: FilledValues) -> FilledValues:
        """What either has filled."""
        globs = {*self.states, *other.states}
        states = {g: sorted({*self.states.get(g, ()), *other.states.get(g, ())}) for g in globs}
        return FilledValues(_joined(self.tree, other.tree), states)

    def encoded(self) -> str:
        """The compressed text for the record. The deepest levels are dropped if it is too large."""
        for depth in range(_DEEPEST, 0, -1):
            text = packed({"filled": _cut(self.tree, depth), "states": self.states})
            if len(text) <= MAX_ENCODED_BYTES:
                break
        return text


def _joined(one: Tree, other: Tree) -> Tree:
    return {label: _joined(one.get(label, {}), other.get(label, {})) for label in one | other}


def _members_in_use(sources: Sources, name: str, usages: Sequence[Usage]) -> list[str]:
    own = [usage.below.get(name, _UNREAD) for usage in usages]
    if any(usage.whole_reads for usage in (*usages, *own)):
        return sorted(sources[name])
    return sorted(key for key in sources[name] if any(key in usage.below for usage in own))


def packed(data: Value) -> str:
    text = json.dumps(data, sort_keys=True, separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode())).decode()


def unpacked(text: str) -> Value:
    """Raises ``ValueError`` for text that ``packed`` did not give."""
    try:
        return json.loads(zlib.decompress(base64.b64decode(text)))
    except zlib.error as error:
        raise ValueError("the compressed text is damaged") from error


def _filled(holder: Part) -> Tree:
    return {part.label: _filled(part) for part in holder.parts() if part.emptiness is None}


def _cut(tree: Tree, depth: int) -> Tree:
    return {label: _cut(below, depth - 1) for label, below in tree.items()} if depth else {}


def unknowns_in_use(sources: Sources) -> Iterator[Unknown]:
    """The values that an expression has read, although this run cannot have them.

    The members that are held as unreadable do not count.
    """
    for path, part in parts_in_use(sources):
        if (unknown := as_unknown(part.value)) is not None and not sources.is_unread(*path[1:3]):
            yield unknown


def parts_in_use(sources: Sources) -> Iterator[tuple[Path, Part]]:
    pending: list[tuple[Path, Part]] = [(("sources",), Part.root(sources, sources.usage))]
    for path, part in pending:
        yield path, part
        pending += (((*path, each.step), each) for each in part.parts())
