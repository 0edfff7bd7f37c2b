"""Stop a change in which a source value in use becomes empty, or a glob loses a state."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from appset_bridge._core.problems import Location, Problem, Step, counted, dotted, warning
from appset_bridge._expr.usage import Sources, sources_in
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.source_use import FilledValues, Part, Tree
from appset_bridge._plan.deployed import Deployed
from appset_bridge._terraform.rules import parse_path

_MOST_SHOWN = 30


class EmptyAllowance:
    """A fleet's `allowEmpty` list. An entry covers the path it names and everything below it."""

    def __init__(self, entries: Mapping[str, Location]) -> None:
        self._entries = entries
        self._forms = {entry: _form(entry) for entry in entries}
        self._used: set[str] = set()

    def allows(self, *path: Step) -> bool:
        text = ".".join(map(str, path))
        matching = [entry for entry, form in self._forms.items() if form.fullmatch(text)]
        self._used.update(matching)
        return bool(matching)

    def line(self, more: Iterable[str]) -> str:
        """The `allowEmpty` line that keeps the existing entries and adds ``more``."""
        entries = dict.fromkeys([*self._entries, *more])
        plain = re.compile(r"[A-Za-z][\w./*-]*[./][\w*-]+").fullmatch
        return f"allowEmpty: [{', '.join(e if plain(e) else json.dumps(e) for e in entries)}]"

    def unused(self) -> Iterator[Problem]:
        for entry, at in self._entries.items():
            if entry not in self._used:
                cause = f'allowEmpty entry "{entry}" matches nothing that this change empties'
                fix = "remove it, so it allows no later accident"
                yield warning("unused-allow-empty", at, cause, fix)


def _form(entry: str) -> re.Pattern[str]:
    steps = parse_path(entry) or (entry,)
    text = ".".join("*" if step is ... else str(step) for step in steps)
    return re.compile(".*".join(map(re.escape, re.split(r"\*+", text))) + r"(\..*)?", re.DOTALL)


class _Loss(NamedTuple):
    path: tuple[Step, ...]
    what: str
    code: str


def emptied_sources(
    deployed: Deployed, bundle: Bundle, allowance: EmptyAllowance
) -> Iterator[Problem]:
    sources = sources_in(bundle.scope)
    if not sources:
        return
    before = _filled_before(deployed, sources)
    losses = [*_lost_states(sources, before)]
    losses += _emptied(Part.root(sources, sources.usage), before.tree, ("sources",))
    refused = [loss for loss in losses if not allowance.allows(*loss.path)]
    stopping = [loss.path for loss in refused if loss.code != "lost-key"]
    if len(stopping) > _MOST_SHOWN:  # as when every state of a glob loses the same output
        stopping = [
            (*p[:2], "*", *p[3:]) if p[1] in sources.globs and p[3:] else p for p in stopping
        ]
    line = allowance.line(dotted(path).replace('["*"]', ".*") for path in stopping)
    then = "the last deploy" if deployed.live else "the base"
    for name, code in dict.fromkeys((str(loss.path[1]), loss.code) for loss in refused):
        found = [loss for loss in refused if (loss.path[1], loss.code) == (name, code)]
        lines = [f"{dotted(loss.path)} {loss.what}" for loss in found[:_MOST_SHOWN]]
        lines += [f"and {len(found) - _MOST_SHOWN:,} more"] * (len(found) > _MOST_SHOWN)
        at = bundle.checks.source_places.get(name, bundle.at)
        allow = f"If this is meant, put this line in the fleet:\n{line}"
        if code == "lost-state":
            head = f"the glob has lost {counted(len(found), 'state')} since {then}:"
            fix = f"restore it, or check the pattern and your access. {allow}"
            yield Problem("lost-state", at, "\n".join([head, *lines]), fix)
        elif code == "emptied":
            head = f"this change empties what is in use and was filled at {then}:"
            yield Problem("emptied", at, "\n".join([head, *lines]), f"repair the source. {allow}")
        else:
            head = f"a look-up that found a value at {then} now falls back to its default:"
            yield warning("lost-key", at, "\n".join([head, *lines]), "check that this is meant")


def _filled_before(deployed: Deployed, sources: Sources) -> FilledValues:
    if deployed.bundle:
        return FilledValues.of(sources_in(deployed.bundle.scope) or Sources({}), sources.usage)
    record = deployed.record
    if record and record.filled:
        return record.filled
    states: dict[str, list[str]] = {}  # an older record tells only the states that have a lineage
    for name, _, match in (key.partition("/") for key in (record.states if record else ())):
        states.setdefault(name, []).extend([match] if match else [])
    return FilledValues({}, states)


def _lost_states(sources: Sources, before: FilledValues) -> Iterator[_Loss]:
    for name in sorted(sources.globs):
        for match in before.states.get(name, ()):
            if match not in sources[name]:
                yield _Loss(("sources", name, match), "is gone", "lost-state")


def _emptied(holder: Part, before: Tree, path: tuple[Step, ...]) -> Iterator[_Loss]:
    # Terraform leaves a null output out of its state. A null further down stays.
    holds_outputs = path[-1] == "outputs" and len(path) in (3, 4)
    parts = list(holder.parts())
    for part in parts:
        here = (*path, part.step)
        if part.label not in before:
            continue
        if part.is_absent and holds_outputs:
            yield _Loss(here, "is now null, or gone", "emptied")
        elif part.is_absent:
            yield from [_Loss(here, "is gone", "lost-key")] if len(here) > 3 else []
        elif part.emptiness:
            yield _Loss(here, f"is now {part.emptiness}", "emptied")
        else:
            yield from _emptied(part, before[part.label], here)
    if holds_outputs and holder.is_whole and isinstance(holder.value, dict):
        for name in sorted(before.keys() - {part.label for part in parts}):
            yield _Loss((*path, name), "is now null, or gone", "emptied")
