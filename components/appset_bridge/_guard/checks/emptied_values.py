"""Stop a change that deploys an empty value in place of a filled one, or loses a glob's state."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from appset_bridge._core.emptiness import Loss, Path, empty_form
from appset_bridge._core.problems import Location, Problem, Step, counted, dotted, listed, warning
from appset_bridge._expr.usage import Sources, sources_in
from appset_bridge._fleet.bundle import Bundle
from appset_bridge._fleet.filled import FILE, input_states
from appset_bridge._fleet.source_use import FilledValues, Part, Tree
from appset_bridge._guard.checks.empty_arrivals import Arrival, arrivals
from appset_bridge._guard.checks.empty_causes import Cause, Causes
from appset_bridge._plan.deployed import Deployed
from appset_bridge._plan.transition import Transition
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


class _Refused(NamedTuple):
    arrival: Arrival
    cause: Cause


def emptied(transition: Transition, allowance: EmptyAllowance) -> Iterator[Problem]:
    """Report each loss once: at its source if that has been emptied, and else where it arrives."""
    deployed, bundle = transition.deployed, transition.bundle
    in_sources = _source_losses(deployed, bundle)
    refused = [loss for loss in in_sources if not allowance.allows(*loss.path)]
    before, now = deployed.record.inputs if deployed.record else None, input_states(bundle)
    empty = [name for name, filled in now.items() if not filled]
    files = [n.removeprefix(FILE) for n in empty if n.startswith(FILE) and before and before.get(n)]
    files = [path for path in files if not allowance.allows(path)]
    reported = [loss.path for loss in in_sources if loss.code == "emptied"]
    newly_empty = before is not None and any(before.get(name, True) for name in empty)
    found = arrivals(transition, inputs_emptied=newly_empty)
    arrived = list(_refused(found, Causes(bundle, before), reported, allowance))

    stopping = [loss.path for loss in refused if loss.code != "lost-key"]
    line = allowance.line([*_source_entries(stopping, bundle), *files, *_arrival_entries(arrived)])
    allow = f"If this is meant, put this line in the fleet:\n{line}"
    then = "the last deploy" if deployed.live else "the base"
    yield from _source_problems(refused, bundle, then, allow)
    for path in files:
        cause = f"this values file is now empty, and was filled at {then}"
        fix = f"restore it, or write {{}} in it if it is to hold nothing. {allow}"
        yield Problem("emptied", Location(path, 1), cause, fix)
    yield from _arrival_problems(arrived, then, allow)


def _refused(
    found: Iterable[Arrival], causes: Causes, reported: Sequence[Path], allowance: EmptyAllowance
) -> Iterator[_Refused]:
    """The unwanted losses that are neither allowed nor ``reported`` at their source."""
    exact = set(reported)
    above = {path[:end] for path in reported for end in range(len(path))}
    for arrival in found:
        if (cause := causes.of(arrival)) is None:
            continue
        inputs = cause.empty_inputs or cause.inputs
        if not any([allowance.allows(owner, *arrival.path) for owner in arrival.owners]):  # noqa: C419
            covered = [
                path in above
                or any(path[: end + 1] in exact for end in range(len(path)))
                or allowance.allows(*path)
                for path in inputs
            ]
            if not (all(covered) if cause.empty_inputs else any(covered)):
                yield _Refused(arrival, cause)


def _arrival_entries(refused: Sequence[_Refused]) -> Iterator[str]:
    """The entries of `allowEmpty` that let them pass: by input, by Application or by set."""
    widest = -1 if len(refused) > _MOST_SHOWN else 0
    for arrival, cause in refused:
        if cause.empty_inputs and not widest and not arrival.is_new:
            yield from map(dotted, cause.empty_inputs)
        else:
            yield ".".join(map(str, (arrival.owners[widest], *arrival.path)))


def _arrival_problems(refused: Sequence[_Refused], then: str, allow: str) -> Iterator[Problem]:
    by_line: dict[tuple[Location, bool], list[str]] = {}
    for arrival, cause in refused:
        owner = arrival.owners[0].replace("/", " ", 1)
        line = f"{owner}: {dotted(arrival.path)} {_what(arrival)}"
        if cause.empty_inputs:
            line += f", as {listed(list(map(dotted, cause.empty_inputs)))} gives nothing"
        by_line.setdefault((cause.at, arrival.is_new), []).append(line)
    for (at, is_new), lines in by_line.items():
        head = f"this change empties what was filled at {then}:"
        if is_new:
            head = "a cluster would get nothing where every other cluster has a value:"
        fix = f"repair what gives the value, or write the empty value out. {allow}"
        yield Problem("emptied", at, "\n".join([head, *_shown(lines)]), fix)


def _what(arrival: Arrival) -> str:
    lost, verb = arrival.lost, "is" if arrival.is_new else "is now"
    if lost.loss is Loss.EMPTY:
        return f"{verb} {empty_form(lost.after) or 'empty'}"
    return "is gone" if lost.loss is Loss.GONE else f"{verb} empty in part"


def _shown(lines: Sequence[str]) -> list[str]:
    more = [f"and {len(lines) - _MOST_SHOWN:,} more"] * (len(lines) > _MOST_SHOWN)
    return [*lines[:_MOST_SHOWN], *more]


def _source_losses(deployed: Deployed, bundle: Bundle) -> list[_Loss]:
    if not (sources := sources_in(bundle.scope)):
        return []
    before = _filled_before(deployed, sources)
    root = Part.root(sources, sources.usage)
    return [*_lost_states(sources, before), *_emptied(root, before.tree, ("sources",))]


def _source_entries(paths: Sequence[Path], bundle: Bundle) -> Iterator[str]:
    sources = sources_in(bundle.scope)
    if sources and len(paths) > _MOST_SHOWN:  # as when every state of a glob loses the same output
        paths = [(*p[:2], "*", *p[3:]) if p[1] in sources.globs and p[3:] else p for p in paths]
    return (dotted(path).replace('["*"]', ".*") for path in paths)


def _source_problems(
    refused: Sequence[_Loss], bundle: Bundle, then: str, allow: str
) -> Iterator[Problem]:
    for name, code in dict.fromkeys((str(loss.path[1]), loss.code) for loss in refused):
        found = [loss for loss in refused if (loss.path[1], loss.code) == (name, code)]
        lines = _shown([f"{dotted(loss.path)} {loss.what}" for loss in found])
        at = bundle.checks.source_places.get(name, bundle.at)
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
